"""suite2p's planes, from their folders, from its combined view of them, or from Fall.mat."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError
from ..containers.npy import read_array
from ..containers.pickles import read_records
from ..refusals import reading

_OWN_FILES = ("stat.npy", "ops.npy", "iscell.npy", "F.npy", "Fall.mat")
# suite2p 1.0 spreads over the last three what ops.npy holds.
_SETTINGS_FILES = ("ops.npy", "settings.npy", "db.npy", "reg_outputs.npy")
# Verdicts that are this much younger than all these were changed by hand, and not merely copied after them.
_MADE_FILES = ("stat.npy", "F.npy", "spks.npy", "ops.npy", "db.npy", "data.bin")
_EDIT_SECONDS = 30


@dataclass(frozen=True, eq=False)
class Plane:
    """`verdicts` has a row for each ROI: whether it is a cell, and perhaps the classifier's belief.

    `load` gives an array of ROIs x frames by its name, or None. `edited` is when the verdicts were changed.
    """

    name: str
    settings: dict[str, Any]
    rois: list[dict[str, Any]]
    verdicts: np.ndarray
    load: Callable[[str], np.ndarray | None]
    edited: float = 0

    @cached_property
    def accepted(self) -> np.ndarray:
        """A merged ROI stands for its parts, and for earlier merges of them."""
        accepted = self.verdicts[:, 0] > 0
        merges = {n: set(np.ravel(roi.get("imerge", ())).astype(int)) for n, roi in enumerate(self.rois)}
        taken: set[int] = set()
        for number, parts in reversed(merges.items()):
            is_part = np.any(np.greater(self.rois[number].get("inmerge", 0), 0))
            if is_part or number in taken or parts & taken:
                accepted[number] = False
            taken |= parts
        return accepted

    @property
    def offset(self) -> tuple[int, int] | None:
        """Where a mesoscope's strip lies in the field."""
        stated: list[Any] = [self.settings.get(key) for key in ("dy", "dx")]
        if not all(np.size(value) == 1 and value is not None for value in stated):
            return None
        return int(np.ravel(stated)[0]), int(np.ravel(stated)[1])


def plane_folders(path: Path) -> list[Path]:
    """The planes of the suite2p results that this folder or file is, if any."""
    folder = path.parent if path.name in _OWN_FILES else path
    if (folder / "stat.npy").is_file():
        return (folder.name == "combined" and _numbered_planes(folder.parent)) or [folder]
    return _numbered_planes(folder) or [stat.parent for stat in folder.glob("combined/stat.npy")]


def _numbered_planes(folder: Path) -> list[Path]:
    planes = [
        stat.parent for stat in folder.glob("plane*/stat.npy") if re.fullmatch(r"plane\d+", stat.parent.name)
    ]
    return sorted(planes, key=lambda plane: int(plane.name.removeprefix("plane")))


def read_planes(path: Path) -> list[Plane]:
    if not (folders := plane_folders(path)):
        return _untiled(_read_matlab(path))
    planes = [_read_folder(folder) for folder in folders]
    combined = folders[0].absolute().with_name("combined")
    if folders[0].name == "combined" or not (combined / "stat.npy").is_file():
        return planes if len(planes) > 1 else _untiled(planes[0])
    views = _split(_read_folder(combined))
    return [_with_newest_verdicts(plane, views) for plane in planes]


def _read_folder(folder: Path) -> Plane:
    settings: dict[str, Any] = {}
    for path in filter(Path.is_file, (folder / name for name in _SETTINGS_FILES)):
        with reading(path):
            settings = read_records(path)[0] | settings
    with reading(stat := folder / "stat.npy"):
        rois = read_records(stat)

    @cache
    def load(name: str) -> np.ndarray | None:
        path = folder / f"{name}.npy"
        return _counted(read_array(path), rois, path) if path.is_file() else None

    verdicts, edited = load("iscell"), 0.0
    if verdicts is not None:
        saved = (folder / "iscell.npy").stat().st_mtime
        made = max(file.stat().st_mtime for file in map(folder.joinpath, _MADE_FILES) if file.is_file())
        edited = saved if saved > made + _EDIT_SECONDS else 0
    return Plane(folder.name, settings, rois, _as_verdicts(verdicts, len(rois)), load, edited)


def _read_matlab(path: Path) -> Plane:
    """A cell array of structs is read as a list, and an array of structs as a list for each field."""
    from ..containers.matlab import read_variables

    stored = read_variables(path)
    rois = stored["stat"]
    if isinstance(rois, dict):
        fields = rois if isinstance(rois["ypix"], list) else {key: [value] for key, value in rois.items()}
        rois = [dict(zip(fields, values, strict=True)) for values in zip(*fields.values(), strict=True)]

    def load(name: str) -> np.ndarray | None:
        if not np.size(values := stored.get(name, ())):
            return None
        return _counted(np.atleast_2d(values) if len(rois) == 1 else values, rois, f"'{name}' in {path}")

    return Plane(path.stem, stored.get("ops", {}), rois, _as_verdicts(load("iscell"), len(rois)), load)


def _counted(values: np.ndarray, rois: list[Any], source: Path | str) -> np.ndarray:
    if len(values) != len(rois):
        raise InputError(
            f"{source} has {len(values)} ROIs, but stat has {len(rois)}. Use the files of one suite2p run."
        )
    return values


def _as_verdicts(stored: np.ndarray | None, count: int) -> np.ndarray:
    return np.ones((count, 1)) if stored is None else stored.reshape(count, -1)


def _split(combined: Plane) -> dict[int, Plane]:
    """The combined view by plane. Its pixels are still those of the canvas on which the planes are tiled."""
    owners = np.array([int(roi.get("iplane", 0)) for roi in combined.rois])

    def part(number: int) -> Plane:
        rows = np.flatnonzero(owners == number)
        places = {row: place for place, row in enumerate(rows)}
        rois = [
            roi | {"imerge": [places[row] for row in np.ravel(roi.get("imerge", ())) if row in places]}
            for roi in (combined.rois[row] for row in rows)
        ]

        def load(name: str) -> np.ndarray | None:
            return None if (values := combined.load(name)) is None else values[rows]

        return replace(
            combined, name=f"plane{number}", rois=rois, verdicts=combined.verdicts[rows], load=load
        )

    return {number: part(number) for number in np.unique(owners).tolist()}


def _moved(plane: Plane, dy: int, dx: int) -> list[dict[str, Any]]:
    return [roi | {"ypix": roi["ypix"] + dy, "xpix": roi["xpix"] + dx} for roi in plane.rois]


def _with_newest_verdicts(plane: Plane, views: dict[int, Plane]) -> Plane:
    """suite2p saves curation only in the folder that was open, which is the plane's or the combined one.

    Where copying has lost the files' dates, the curated verdicts are those that contradict the classifier.
    """

    def is_same(view: Plane) -> bool:
        own, other = plane.load("F"), view.load("F")
        shared = min(len(plane.rois), len(view.rois))
        return (
            own is not None
            and other is not None
            and np.array_equal(own[:shared, 0], other[:shared, 0], equal_nan=True)
        )

    def curation(one: Plane) -> tuple[float, int, int]:
        return one.edited, len(one.rois), int(np.sum((one.verdicts[:, 0] > 0) != (one.verdicts[:, -1] > 0.5)))

    view = next(filter(is_same, sorted(views.values(), key=lambda view: view.name != plane.name)), None)
    if view is None or curation(plane) > curation(view):
        return plane
    dy, dx = (int(np.min(plane.rois[0][key]) - np.min(view.rois[0][key])) for key in ("ypix", "xpix"))
    return replace(view, name=plane.name, settings=plane.settings, rois=_moved(view, dy, dx))


def _untiled(combined: Plane) -> list[Plane]:
    """The planes of a combined view, which suite2p tiles as nearly square as it can."""
    parts, settings = _split(combined), combined.settings
    if len(parts) < 2:
        return [combined]
    height, width = (int(settings.get(key, 0)) for key in ("Ly", "Lx"))
    strips = 1 if combined.offset is None else int(settings.get("nrois", len(parts)))
    depths = max(parts) // strips + 1
    for across in range(1, depths + 1):
        rows, columns = height // math.ceil(depths / across), width // across
        own = {"Ly": rows, "Lx": columns, "fs": settings.get("fs")}
        planes = [
            replace(
                part,
                settings=own | {"depth": (depth := number // strips)},
                rois=_moved(part, -(depth // across) * rows, -(depth % across) * columns),
            )
            for number, part in parts.items()
        ]
        pixels = [np.hstack([roi[key] for one in planes for roi in one.rois]) for key in ("ypix", "xpix")]
        is_inside = np.min(pixels) >= 0 and np.all(np.max(pixels, axis=1) < (rows, columns))
        if is_inside and across == math.ceil(math.sqrt(rows * columns * depths) / columns):
            return planes
    return [replace(part, settings=settings | {"depth": 0, "dx": None}) for part in parts.values()]
