"""Which cells are the user's after learning, and which the model's."""

import numpy as np
import pandas as pd

from napari_gsth.annotations import Annotations, CellGroup
from napari_gsth.pipeline.extraction import Cells
from napari_gsth.pipeline.sources import Outlines
from napari_gsth.pipeline.teaching import with_rest_from


def test_the_corrected_painted_rejected_and_grouped_cells_stay_and_the_rest_are_the_models():
    mine = np.array([[1, 0, 0, 2, 2, 0, 3, 3, 0, 4, 0, 5, 0, 6, 0, 0, 0]])
    theirs = np.array([[1, 2, 2, 0, 3, 3, 3, 0, 0, 4, 0, 0, 0, 0, 0, 5, 5]])
    found = Cells(np.arange(1, 6), np.zeros((5, 2)), labels=theirs, confidence=np.arange(1, 6) / 10)
    notes = Annotations(rejected=(4,), groups=(CellGroup(name="mine", labels=(5, 9)),))
    outlines = Outlines(mine, confidence=pd.Series(0.9, [1, 2, 3, 4, 5]))
    merged = with_rest_from(found, outlines, notes, (-3, 0, 1, 4))
    assert merged.labels.tolist() == [[1, 0, 0, 2, 2, 10, 10, 0, 0, 4, 0, 5, 0, 6, 0, 11, 11]]
    assert merged.confidence.to_dict() == {1: 0.9, 2: 0.9, 4: 0.9, 5: 0.9, 10: 0.3, 11: 0.5}
    assert merged.edited
