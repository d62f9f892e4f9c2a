"""ImageJ's ROIs: one in a .roi file, or the ROI Manager's set in a .zip."""

import re
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from roifile import ROI_OPTIONS, ROI_TYPE, ImagejRoi

from ...errors import InputError
from ...progress import track
from .outlines import Drawing, on_planes, polygon_region

# A hundred thousand freehand outlines take a tenth of this.
MAX_UNPACKED_BYTES = 500 * 10**6
_AREAS = (ROI_TYPE.POLYGON, ROI_TYPE.RECT, ROI_TYPE.OVAL, ROI_TYPE.FREEHAND, ROI_TYPE.TRACED)
_CURVE_VERTICES = 128
# How exported cells are named: by their label, and in a volume by their plane too.
_NUMBERED = re.compile(r"cell([1-9]\d{0,9})(?:-z\d+)?")


def read_drawing(path: Path, shape: tuple[int, ...]) -> Drawing:
    """ROIs in the order of the ROI Manager. In a volume, each lies on its slice, or with none on all."""
    regions, names = [], []
    for number, (name, stored) in enumerate(track(_stored_rois(path), "Reading cells"), 1):
        roi = ImagejRoi.frombytes(stored)
        # ImageJ counts from a pixel's corner, and x before y.
        rings = [ring[:, ::-1] - 0.5 for ring in _outlines(roi)]
        plane = roi.z_position or roi.position
        names.append(roi.name or name)
        region = polygon_region(f"{number} ({names[-1]})", rings, shape)
        regions.append(on_planes(region, plane - 1 if plane else None, shape))
    if len(set(names)) < len(names) or not all(map(_NUMBERED.fullmatch, names)):
        return Drawing(regions)
    return Drawing(regions, numbers=[int(_NUMBERED.sub(r"\1", name)) for name in names])


def _stored_rois(path: Path) -> list[tuple[str, bytes]]:
    if path.suffix.lower() == ".roi":
        return [(path.stem, path.read_bytes())]
    with zipfile.ZipFile(path) as archive:
        members = [
            member
            for member in archive.infolist()
            if member.filename.lower().endswith(".roi") and not Path(member.filename).name.startswith("._")
        ]
        if not members or sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
            raise InputError(
                f"{path} holds no ImageJ ROIs, or over {MAX_UNPACKED_BYTES // 10**6} MB of them. "
                "Save them from ImageJ's ROI Manager."
            )
        return [(Path(member.filename).stem, archive.read(member)) for member in members]


def _outlines(roi: Any) -> list[np.ndarray]:
    """Closed rings of x, y. Lines and points have none."""
    if roi.roitype not in _AREAS:
        return []
    if roi.roitype in (ROI_TYPE.OVAL, ROI_TYPE.RECT) and not roi.composite:
        return [_rounded_box(roi)]
    rings = [np.asarray(ring, float) for ring in roi.coordinates(multi=True) if len(ring) > 2]
    return list(map(_spline, rings)) if roi.options & ROI_OPTIONS.SPLINE_FIT else rings


def _rounded_box(roi: Any) -> np.ndarray:
    """A rectangle whose corners are quarters of an ellipse. In an oval they meet."""
    stated = (roi.xd, roi.yd, roi.widthd, roi.heightd)
    box = stated if roi.subpixelrect else (roi.left, roi.top, roi.right - roi.left, roi.bottom - roi.top)
    corner, size = np.reshape(np.array(box, float), (2, 2))
    arc = size if roi.roitype == ROI_TYPE.OVAL else np.minimum(roi.rounded_rect_arc_size, size)
    angles = (np.arange(_CURVE_VERTICES) + 0.5) * 2 * np.pi / _CURVE_VERTICES
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    return corner + (size + np.sign(circle) * (size - arc) + circle * arc) / 2


def _spline(nodes: np.ndarray) -> np.ndarray:
    """ImageJ stores only the nodes of its closed cubic spline, which has centripetal knots."""
    from scipy.interpolate import CubicSpline

    closed = np.vstack([nodes, nodes[:1]])
    places = np.cumsum([0, *np.sqrt(np.linalg.norm(np.diff(closed, axis=0), axis=1)).clip(1e-3)])
    return CubicSpline(places, closed, bc_type="periodic")(
        np.linspace(0, places[-1], max(_CURVE_VERTICES, 4 * len(nodes)))
    )
