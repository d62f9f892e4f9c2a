"""suite2p's results: a folder for each plane."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError
from ..containers.npy import open_array, read_array
from ..containers.pickles import read_records
from ..refusals import existing, reading
from ..trace_table import TraceTable, with_regions
from ..units import positive
from .outlines import Drawing, Region, on_planes

_OWN_FILES = ("stat.npy", "ops.npy", "iscell.npy", "F.npy")
# suite2p 1.0 spreads over the last three what ops.npy holds.
_SETTINGS_FILES = ("ops.npy", "settings.npy", "db.npy", "reg_outputs.npy")


@dataclass(frozen=True, eq=False)
class _Plane:
    folder: Path
    settings: dict[str, Any]
    rois: list[dict[str, Any]]
    accepted: np.ndarray

    def traces(self, name: str) -> np.ndarray:
        stored = read_array(existing(self.folder / name))
        _check_count(self.folder / name, len(stored), len(self.rois))
        return stored[self.accepted].T


def plane_folders(path: Path) -> list[Path]:
    """The planes of the suite2p results that this folder or file is, if any."""
    folder = path.parent if path.name in _OWN_FILES else path
    if (folder / "stat.npy").is_file():
        return [folder]
    planes = [
        stat.parent for stat in folder.glob("plane*/stat.npy") if re.fullmatch(r"plane\d+", stat.parent.name)
    ]
    return sorted(planes, key=lambda plane: int(plane.name.removeprefix("plane")))


def read_drawing(path: Path, shape: tuple[int, ...]) -> Drawing:
    return _drawing([_read_plane(folder) for folder in plane_folders(path)])


def read_traces(path: Path, dataset: str | None) -> TraceTable:
    planes = [_read_plane(folder) for folder in plane_folders(path)]
    drawing = _drawing(planes)
    # A recording may stop within a volume, which leaves the first planes a frame longer.
    length = min(open_array(existing(plane.folder / "F.npy")).shape[1] for plane in planes)

    def joined(name: str) -> np.ndarray:
        return np.ascontiguousarray(np.hstack([plane.traces(name)[:length] for plane in planes]), np.float32)

    shape = drawing.shape or tuple(
        np.max([region.pixels.max(axis=0) for region in drawing.regions], axis=0) + 1
    )
    means: list[Any] = [plane.settings.get("meanImg") for plane in planes]
    rate = positive(planes[0].settings.get("fs"))
    table = TraceTable(
        joined("F.npy"),
        mean_image=np.array(means, np.float32).reshape(shape)
        if all(np.shape(m) == shape[-2:] for m in means)
        else None,
        frame_rate=rate,
        notes=drawing.notes + (("The frame rate is the one that was typed into suite2p.",) if rate else ()),
        neuropil=joined("Fneu.npy")
        if all((plane.folder / "Fneu.npy").is_file() for plane in planes)
        else None,
    )
    return with_regions(table, drawing.regions, shape, path)


def _read_plane(folder: Path) -> _Plane:
    settings: dict[str, Any] = {}
    for path in filter(Path.is_file, (folder / name for name in _SETTINGS_FILES)):
        with reading(path):
            settings = read_records(path)[0] | settings
    with reading(folder / "stat.npy"):
        rois = read_records(folder / "stat.npy")
    accepted = np.ones(len(rois), bool)
    if (verdicts := folder / "iscell.npy").is_file():
        accepted = np.atleast_2d(read_array(verdicts).T)[0] > 0
        _check_count(verdicts, len(accepted), len(rois))
    return _Plane(folder, settings, rois, accepted)


def _check_count(path: Path, found: int, expected: int) -> None:
    if found != expected:
        raise InputError(
            f"{path} has {found} ROIs, but stat.npy has {expected}. Use the files of one suite2p run."
        )


def _drawing(planes: list[_Plane]) -> Drawing:
    size = tuple(int(planes[0].settings.get(key, 0)) for key in ("Ly", "Lx"))
    shape = (len(planes), *size) if len(planes) > 1 else size
    regions = []
    for depth, plane in enumerate(planes):
        for index in np.flatnonzero(plane.accepted):
            name = f"{plane.folder.name} " * (len(planes) > 1) + f"roi{index}"
            pixels = np.column_stack([plane.rois[index]["ypix"], plane.rois[index]["xpix"]])
            regions.append(on_planes(Region(name, pixels), depth, shape))
    total = sum(len(plane.rois) for plane in planes)
    if not regions:
        raise InputError(
            f"{planes[0].folder} accepts none of its {total} ROIs as a cell. Accept some in suite2p."
        )
    notes = [
        f"suite2p accepts {len(regions)} of its {total} ROIs as cells. Those were used, and numbered from 1."
    ]
    if len(planes) > 1:
        notes.append(f"The {len(planes)} planes were stacked, and z counts them.")
    return Drawing(regions, shape if all(shape) else None, tuple(notes))
