"""The check that every array given by a user passes first."""

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError


def real_array(values: ArrayLike, name: str) -> np.ndarray:
    """The values as an array of their own type, which must be of real numbers. `name` is for the refusal."""
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise InputError(f"The rows of the {name} differ in length. Give a table of real numbers.") from error
    if array.dtype.kind not in "buif":
        raise InputError(f"The {name} cannot be read as real numbers. Give an array of them.")
    return array
