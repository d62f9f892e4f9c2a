"""Recurring patterns in calcium movies. Names load on first use, from the list in `__init__.pyi`."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
