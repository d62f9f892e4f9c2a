"""Cells that were drawn or found in other programs, and those programs' traces."""
