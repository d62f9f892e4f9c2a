import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from napari_gsth.loops.delay_embedding import quantile


@given(st.lists(st.integers(-5, 5) | st.floats(-5, 5), min_size=1), st.floats(0, 1))
def test_the_quantile_is_the_value_at_that_place_in_the_sorted_list(values, share):
    array = np.array(values, float)
    assert quantile(array, share) == sorted(values)[int(share * (len(values) - 1))]
    assert array.tolist() == values
