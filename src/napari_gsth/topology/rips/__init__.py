"""Exact Vietoris-Rips H1, with a representative cycle and circular coordinates for every bar."""
