"""Cells as ROIs for ImageJ's ROI Manager."""

import zipfile
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ...progress import track
from ..atomic import replacing_file

# Codes of Java's PathIterator, in which ImageJ stores a shape of several outlines.
_MOVE, _LINE, _CLOSE = 0, 1, 4


def write_rois(labels: np.ndarray, path: str | Path, without: Collection[int] = ()) -> None:
    """A zip file of ROIs that hold exactly each cell's pixels, named by its label.

    In a volume a cell has one ROI in each plane that it reaches. Labels in `without` are left out.
    """
    cells = [(label, cell) for label, cell in cells_of(labels).items() if label not in without]
    with (
        replacing_file(Path(path)) as scratch,
        zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        for label, cell in track(cells, "Writing ROIs"):
            for roi in _rois(label, cell):
                archive.writestr(f"{roi.name}.roi", roi.tobytes())


def cells_of(labels: np.ndarray) -> dict[int, Any]:
    """scikit-image's region of each label. It would claim memory for every number up to the largest."""
    from skimage.measure import regionprops

    numbers = np.union1d(labels, 0)
    return {int(numbers[cell.label]): cell for cell in regionprops(np.searchsorted(numbers, labels))}


def _rois(label: int, cell: Any) -> Iterator[Any]:
    corner = np.array(cell.bbox[: cell.image.ndim])
    if cell.image.ndim == 2:
        yield _roi(cell.image, corner, f"cell{label}", None)
        return
    for plane, mask in enumerate(cell.image, int(corner[0])):
        if mask.any():
            yield _roi(mask, corner[1:], f"cell{label}-z{plane + 1}", plane)


def _roi(mask: np.ndarray, corner: np.ndarray, name: str, plane: int | None) -> Any:
    from roifile import ROI_TYPE, ImagejRoi
    from skimage.measure import find_contours

    # ImageJ counts from a pixel's corner, and x before y. The padding closes outlines at the mask's edge.
    rings = [
        (ring[:-1] + corner - 0.5)[:, ::-1] for ring in find_contours(np.pad(mask, 1).astype(float), 0.5)
    ]
    if len(rings) == 1:
        roi = ImagejRoi.frompoints(rings[0], name=name, z=plane)
        roi.roitype = ROI_TYPE.POLYGON
        return roi
    steps = [[_MOVE, *ring[0], *np.insert(ring[1:], 0, _LINE, axis=1).ravel(), _CLOSE] for ring in rings]
    path = np.concatenate(steps).astype(np.float32)
    (top, left), (bottom, right) = corner.tolist(), (corner + mask.shape).tolist()
    return ImagejRoi(
        roitype=ROI_TYPE.RECT,
        name=name,
        z_position=0 if plane is None else plane + 1,
        top=top,
        left=left,
        bottom=bottom,
        right=right,
        shape_roi_size=len(path),
        multi_coordinates=path,
    )
