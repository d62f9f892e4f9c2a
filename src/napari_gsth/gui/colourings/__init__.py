"""Colours for cells and for frames, each with the legend that explains them."""
