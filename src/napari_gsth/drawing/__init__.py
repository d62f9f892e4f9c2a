"""What figures are made of: styled panels, and functions that draw a result on matplotlib axes.

Names load on first use, from the list in `__init__.pyi`, so an analysis can run without matplotlib.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
