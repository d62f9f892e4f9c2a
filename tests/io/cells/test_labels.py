import nibabel
import numpy as np
import pytest
import tifffile
from PIL import Image
from roifile import ROI_OPTIONS, ROI_TYPE, ImagejRoi, roiwrite

from napari_gsth.errors import InputError
from napari_gsth.io.cells.labels import check_labels, labels_from_polygons, read_labels
from napari_gsth.io.exports.rois import write_rois

CELLS = np.zeros((12, 20), np.uint8)
CELLS[1:4, 2:5], CELLS[6:9, 8:11], CELLS[8:11, 15:18] = 3, 7, 200

WRITERS = {
    "a.tif": tifffile.imwrite,
    "float.tif": lambda path, image: tifffile.imwrite(path, image.astype(np.float32), imagej=True),
    "a.npy": np.save,
    "a_seg.npy": lambda path, image: np.save(path, {"masks": image, "filename": "a.tif"}),
    "a.png": lambda path, image: Image.fromarray(image).save(path),
    "grey as colour.png": lambda path, image: Image.fromarray(image).convert("RGBA").save(path),
    "a.nii.gz": lambda path, image: nibabel.Nifti1Image(image.T[..., None], np.eye(4)).to_filename(path),
}


def box(top, left, bottom, right, kind=ROI_TYPE.RECT, **options):
    return ImagejRoi(roitype=kind, top=top, left=left, bottom=bottom, right=right, **options)


@pytest.mark.parametrize("name", WRITERS)
def test_label_numbers_with_gaps_are_kept(tmp_path, name):
    WRITERS[name](tmp_path / name, CELLS)
    assert np.array_equal(read_labels(tmp_path / name, CELLS.shape)[0], CELLS)


def test_a_mismatch_is_refused_with_both_shapes(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", CELLS)
    with pytest.raises(InputError, match=r"a\.tif.*\(12, 20\).*\(20, 12\)"):
        read_labels(tmp_path / "a.tif", (20, 12))


@pytest.mark.parametrize("image", [CELLS / 2, -CELLS.astype(int), CELLS * 0, np.where(CELLS, np.nan, 0)])
def test_what_is_no_label_image_is_refused(image):
    with pytest.raises(InputError, match="label image"):
        check_labels(image, CELLS.shape)


def test_a_black_and_white_mask_is_split_into_its_pieces(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.uint8(255) * (CELLS > 0))
    labels, notes = read_labels(tmp_path / "a.tif", CELLS.shape)
    assert np.array_equal(labels, np.unique(CELLS, return_inverse=True)[1])
    assert "3 pieces" in notes[0]


def test_imagej_shapes_cover_the_pixels_that_imagej_measures(tmp_path):
    triangle = ImagejRoi.frompoints([[60, 10], [90, 10], [60, 30]])
    roiwrite(
        tmp_path / "a.zip", [box(2, 3, 6, 10), box(10, 10, 40, 50, ROI_TYPE.OVAL), triangle], name=list("abc")
    )
    labels, notes = read_labels(tmp_path / "a.zip", (50, 100))
    assert np.array_equal(np.argwhere(labels == 1)[[0, -1]], [[2, 3], [5, 9]])
    assert np.bincount(labels.ravel())[1:] == pytest.approx([28, np.pi * 15 * 20, 300], rel=0.01)
    assert not notes


def test_rois_that_overlap_or_leave_the_image_are_clipped_and_named(tmp_path):
    rois = [
        box(0, -3, 4, 2),
        box(5, 5, 10, 11),
        box(5, 9, 10, 15),
        box(2, -9, 6, -2),
        box(1, 1, 5, 5, ROI_TYPE.LINE),
    ]
    roiwrite(tmp_path / "a.zip", rois, name=["edge", "left", "right", "outside", "line"])
    labels, (clipped, overlapping, lost) = read_labels(tmp_path / "a.zip", CELLS.shape)
    assert np.array_equal(np.bincount(labels.ravel())[1:], [8, 25, 25])
    assert not labels[:, 15:].any()
    assert "(edge)" in clipped
    assert "2 (left), 3 (right)" in overlapping
    assert "4 (outside), 5 (line)" in lost


@pytest.mark.parametrize("cells", [CELLS, np.stack([CELLS, CELLS * 0, np.roll(CELLS, 1, 0)])])
def test_exported_rois_come_back_as_the_same_numbered_cells(tmp_path, cells):
    cells = cells.copy()
    cells[..., 7, 9] = 0  # a hole
    write_rois(cells, tmp_path / "a.zip")
    assert np.array_equal(read_labels(tmp_path / "a.zip", cells.shape)[0], cells)


def test_a_small_roi_inside_a_large_one_survives():
    square = np.array([[-1, -1], [-1, 1], [1, 1], [1, -1]])
    labels, _ = labels_from_polygons([5 + 4.5 * square, 5 + 1.5 * square], (11, 11))
    assert np.array_equal(np.bincount(labels.ravel())[1:], [72, 9])


def test_polygons_and_rois_lie_on_their_plane_of_a_volume(tmp_path):
    corners = [
        [17, 2, y, x] for y, x in ((0.5, 1.5), (0.5, 4.5), (3.5, 4.5), (3.5, 1.5))
    ]  # drawn at frame 17
    box(1, 2, 4, 5, z_position=3).tofile(tmp_path / "a.roi")
    expected = np.zeros((4, *CELLS.shape), int)
    expected[2] = CELLS == 3
    assert np.array_equal(labels_from_polygons([np.array(corners)], expected.shape)[0], expected)
    assert np.array_equal(read_labels(tmp_path / "a.roi", expected.shape)[0], expected)


@pytest.mark.parametrize("name", ["a.zip", "a.roi", "a.png", "a.tif", "a.hdf5", "a.nwb", "a.csv"])
def test_a_damaged_file_of_cells_is_refused_by_name(tmp_path, name):
    (tmp_path / name).write_bytes(b"damaged" * 30)
    with pytest.raises(InputError, match=name):
        read_labels(tmp_path / name, CELLS.shape)


@pytest.mark.parametrize(
    ("name", "count"),
    [("RoiSet.zip", 10), ("20150429.zip", 4), ("imageJ_ROIs.zip", 2), ("ellipse-center.roi", 1)],
)
def test_real_roi_sets_give_all_their_cells(shared_data, name, count):
    labels, _ = read_labels(shared_data / "formats/imagej_rois" / name, (1040, 1392))
    assert len(np.unique(labels)) - 1 == count


def test_imagejs_rounded_corners_and_fitted_splines_have_their_true_areas(tmp_path):
    """A spline through eight points of a circle is that circle, and their polygon a tenth smaller."""
    angles = np.arange(8) * np.pi / 4
    spline = ImagejRoi.frompoints(50.0 + 30 * np.column_stack([np.cos(angles), np.sin(angles)]))
    spline.roitype, spline.options = ROI_TYPE.POLYGON, spline.options | ROI_OPTIONS.SPLINE_FIT
    roiwrite(tmp_path / "a.zip", [spline, box(10, 100, 70, 180, rounded_rect_arc_size=40, name="rounded")])
    areas = np.bincount(read_labels(tmp_path / "a.zip", (100, 200))[0].ravel())[1:]
    assert areas == pytest.approx([np.pi * 30**2, 60 * 80 - (4 - np.pi) * 20**2], rel=0.01)


def test_the_largest_label_is_exported_and_read_back(tmp_path):
    labels = np.where(CELLS == 200, 2_000_000_000, CELLS.astype(np.int32))
    write_rois(labels, tmp_path / "a.zip")
    assert np.array_equal(read_labels(tmp_path / "a.zip", CELLS.shape)[0], labels)
