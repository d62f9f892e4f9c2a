"""How the topology kernels are compiled."""

import numpy as np
from numba import njit
from numba.extending import register_jitable

entry = njit(cache=True, nogil=True, error_model="numpy")
"""A function that Python calls. Other compiled code may call it too."""

step = register_jitable(error_model="numpy")
"""A function that only compiled code calls, which spares compiling a wrapper for Python."""

inner = register_jitable(error_model="numpy", forceinline=True, _nrt=False)
"""A step that allocates nothing. Counting references to its arrays would cost more than its work."""

UNLIMITED = np.int64(1 << 62)
"""The effort given to a kernel that is not run in slices. A plain int would compile it a second time."""
