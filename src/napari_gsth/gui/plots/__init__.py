"""The linked plots."""
