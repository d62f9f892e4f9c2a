"""Persistence, cycles, phase and significance. Plain functions on arrays."""
