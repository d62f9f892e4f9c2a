"""Comparison of groups, and learning from diagrams."""
