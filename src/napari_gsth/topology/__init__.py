"""Persistence diagrams of point clouds and images. Plain functions on arrays."""
