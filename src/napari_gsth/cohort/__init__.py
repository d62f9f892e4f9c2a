"""Many recordings: batches, comparison of groups, and learning from diagrams."""
