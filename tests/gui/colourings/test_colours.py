import numpy as np


def test_equal_values_get_one_swatch_and_no_bar_from_a_number_to_itself():
    from napari_gsth.gui.colourings.colours import GREY, scaled

    colouring = scaled("Onset (s)", np.array([0, 0, np.nan]), "plasma")
    assert (colouring.legend.kind, colouring.legend.labels) == ("swatches", ("0",))
    assert np.array_equal(colouring.rgba, [*colouring.legend.colours] * 2 + [GREY])
