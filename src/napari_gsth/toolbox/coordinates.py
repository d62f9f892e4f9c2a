"""Long descriptions as a few columns of a table."""

import numpy as np

from ..dynamics.states import leading_components


def coordinates(descriptions: np.ndarray, name: str, count: int) -> dict[str, np.ndarray]:
    """The leading principal components, as the columns `name_1` to `name_count`."""
    leading = leading_components(descriptions, count)
    padded = np.pad(leading, ((0, 0), (0, count - leading.shape[1])))
    return {f"{name}_{number}": column for number, column in enumerate(padded.T, 1)}
