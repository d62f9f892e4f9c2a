"""From pixels to traces: motion, cells and their signals. Plain functions on arrays."""
