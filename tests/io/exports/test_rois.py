import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from roifile import roiread

from napari_gsth.io.cells.labels import read_labels
from napari_gsth.io.exports.rois import write_rois


def enclosed(roi, shape):
    """ImageJ's rule: a pixel belongs to a ROI if its centre lies inside an odd number of outlines."""
    from matplotlib.path import Path

    centres = np.indices(shape).reshape(2, -1).T[:, ::-1] + 0.5
    inside = [Path(ring).contains_points(centres) for ring in roi.coordinates(multi=True)]
    return (np.sum(inside, axis=0) % 2 == 1).reshape(shape)


@given(arrays(np.int32, (7, 9), elements=st.sampled_from([0, 3, 40])).filter(np.any))
def test_rois_hold_exactly_the_cells_pixels_with_holes_pieces_and_edges(tmp_path_factory, labels):
    path = tmp_path_factory.mktemp("rois") / "rois.zip"
    write_rois(labels, path)
    again = sum(int(roi.name[4:]) * enclosed(roi, labels.shape) for roi in roiread(path))
    assert np.array_equal(again, labels)


def test_exported_cells_can_be_imported_again(tmp_path):
    labels = np.zeros((20, 20), np.int32)
    labels[:8, :8], labels[3:5, 3:5], labels[12:, 15:] = 1, 0, 2
    write_rois(labels, tmp_path / "rois.zip")
    assert np.array_equal(read_labels(tmp_path / "rois.zip", labels.shape)[0], labels)


def test_a_cell_of_a_volume_has_a_roi_on_each_of_its_slices(tmp_path):
    labels = np.zeros((4, 10, 10), np.int32)
    labels[1:3, 2:5, 2:6], labels[0, 7:, 7:] = 5, 6
    write_rois(labels, tmp_path / "rois.zip", without=[6])
    rois = roiread(tmp_path / "rois.zip")
    assert [roi.z_position for roi in rois] == [2, 3]  # ImageJ counts from 1
    assert np.array_equal(enclosed(rois[0], (10, 10)), labels[1] == 5)
