import numpy as np

from napari_gsth.imaging.segmentation.stitching import stitch_planes

Y, X = np.ogrid[:20, :80]


def sections(*planes):
    """Each plane is a list of (column, radius); every disc gets a number of its own."""
    labels, numbers = np.zeros((len(planes), 20, 80), np.int32), iter(range(1, 99))
    for plane, discs in zip(labels, planes, strict=True):
        for column, radius in discs:
            plane[np.hypot(Y - 10, X - column) < radius] = next(numbers)
    return labels


def test_two_cells_on_top_of_each_other_are_cut_at_their_waist():
    cells = stitch_planes(sections(*[[(10, radius)] for radius in (4, 6, 6, 4, 6, 6, 4)]))
    assert cells[:, 10, 10].tolist() == [1, 1, 1, 1, 2, 2, 2]


def test_a_chance_overlap_does_not_join_planes_that_are_far_apart():
    cells = stitch_planes(sections([(6, 4), (16, 4), (36, 4), (56, 4)], [(6, 4), (26, 4), (46, 4), (66, 4)]))
    assert cells.max() == 8


def test_a_lone_section_among_deep_cells_is_dropped():
    cells = stitch_planes(sections([(10, 5)], [(10, 6), (40, 3)], [(10, 6)], [(10, 5)]))
    assert cells.max() == 1 and not cells[:, :, 30:].any()
