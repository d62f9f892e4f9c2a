"""Differentiable persistence, and the models built on it. This is the only package that imports PyTorch."""

import lazy_loader

from ..errors import import_extra

import_extra("torch", "learn", "Learning with topology")

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
