"""Arrays that are stored in chunks, of which some may never have been written."""

import math
from collections.abc import Sequence

# So many blank values take a second to read. Even a masked volume stores more than this share of its chunks.
_VAST_VALUES, _LEAST_STORED_SHARE = 2**26, 0.01


def stored_share(shape: Sequence[int], chunk: Sequence[int], stored: int) -> float:
    """Raises within `reading` where a vast array is nearly all unwritten, as a damaged size makes it."""
    share = stored / max(math.prod(-(-size // step) for size, step in zip(shape, chunk, strict=True)), 1)
    if math.prod(shape) > _VAST_VALUES and share < _LEAST_STORED_SHARE:
        raise ValueError(f"it states the shape {tuple(shape)}, and stores next to none of it")
    return share
