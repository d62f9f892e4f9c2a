"""The nodes of the analysis: cells where they can be seen, otherwise regions of the tissue."""

from .nodes import find_nodes, segment_cells

__all__ = ["find_nodes", "segment_cells"]
