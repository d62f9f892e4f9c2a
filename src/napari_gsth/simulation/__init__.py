"""Recordings whose truth is known, for the samples, tests and benchmarks."""
