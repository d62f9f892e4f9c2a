"""Result folders: plain files that open without this package. docs/results.md gives the format."""

import json
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import ValidationError

from ...annotations import Annotations
from ...clock import Clock
from ...errors import InputError
from ...result import FORMAT_VERSION, TRAJECTORY_COLUMNS, Result, Summary
from ...settings import Settings
from ..atomic import finish_replacing, flush, replacing_files
from ..movies.catalogue import open_stack
from ..movies.stack import check_frame_size
from ..tables.intervals import read_intervals, write_intervals
from ..tables.spelling import unguard
from ..tables.table import write_table
from .migrations import upgraded

TABLES = {
    "cells": ["label", "x", "y"],
    "frames": ["frame", *TRAJECTORY_COLUMNS, "state"],
    "cycles": ["loop", "frame"],
    "diagram": ["dimension", "birth", "death", "loop"],
    "trajectory_diagram": ["dimension", "birth", "death", "state"],
    "edges": ["source", "target", "weight"],
    "flow": ["loop", "source", "target", "strength"],
}
"""Each table, and the columns that it always has."""

_ALWAYS = [*(f"{name}.csv" for name in TABLES), "traces.npy", "settings.toml", "report.html"]

IMAGES = {"labels": "labels.tif", "mean_image": "mean.tif"}
MAP = "trajectory_map.npz"
ARRAYS = {name: f"{name}.npy" for name in ("traces", "raw", "neuropil", "spikes", "warps")}
"""Each has a row for every frame. Only the first is always there."""
TOOLBOX_PREFIX = "toolbox_"
UNPREFIXED = ("events.csv", "event_cells.csv", "relations.csv", "tuning.csv")
"""The tables of the toolbox that programs look for under names of their own."""
_RERUN = "analyse the recording again"


def write_result(result: Result, folder: str | Path, report_html: str) -> None:
    """Write a result, whole or not at all. It replaces an earlier result, and no other file."""
    folder = Path(folder)
    with replacing_files(folder, lambda: _listed_files(folder)) as scratch:
        tables = _tables_by_file(result)
        with ThreadPoolExecutor(1) as disk:  # the arrays go to disk while the tables are turned into text
            arrays_written = disk.submit(_write_arrays, result, scratch)
            for file, table in tables.items():
                write_table(table, scratch / file)
        arrays_written.result()
        for name, file in IMAGES.items():
            if (image := getattr(result, name)) is not None:
                import tifffile

                tifffile.imwrite(scratch / file, image, photometric="minisblack", compression="zlib")
        if (arrays := result.trajectory_map) is not None:
            np.savez(scratch / MAP, allow_pickle=False, **arrays)
        _write_annotations(result.annotations, scratch)
        _write(scratch / "settings.toml", result.settings.to_toml(result.summary.chosen))
        _write(scratch / "report.html", report_html)
        files = sorted(file.name for file in scratch.iterdir())
        extra: dict[str, object] = {
            "source_relative": _relative(result.summary.source, folder),
            "files": files,
        }
        extra["rows"] = {file: len(table) for file, table in tables.items()}
        summary = result.summary.model_dump(mode="json") | extra
        _write(scratch / "summary.json", json.dumps(summary, indent=1, ensure_ascii=False))
        _refuse_clashes(folder, [*files, "summary.json"])


def check_destination(folder: str | Path) -> None:
    """Refuse, ahead of a long run, a place where writing a result would destroy the user's files."""
    folder = Path(folder)
    if folder.is_file():
        raise InputError(f"{folder} is a file. Choose a folder for the result.")
    finish_replacing(folder)
    _refuse_clashes(folder, [*_ALWAYS, "summary.json"])


def is_result(folder: str | Path) -> bool:
    finish_replacing(Path(folder))
    return bool(_own_files(Path(folder)))


def load_summary(folder: str | Path) -> Summary:
    """A result's summary alone. Where the result moved along with its recording, `source` follows."""
    folder = Path(folder)
    finish_replacing(folder)
    if not (folder / "summary.json").is_file():
        raise InputError(
            f"{folder} is not a result: it has no summary.json. Choose a folder that gsth wrote."
        )
    with _reading(folder / "summary.json") as path:
        values = json.loads(path.read_bytes())
        if (version := values["format_version"]) > FORMAT_VERSION:
            raise InputError(f"{folder} has format {version}, which is newer. Update napari-gsth to open it.")
        if values["source"] and values["source_relative"] and not Path(values["source"]).exists():
            moved = (folder / values["source_relative"]).resolve()
            values["source"] = str(moved) if moved.exists() else values["source"]
        return Summary.model_validate(upgraded(values))


def load_annotations(folder: str | Path, clock: Clock | None) -> Annotations:
    """What the user added to a result; nothing where they added nothing."""
    folder, annotations = Path(folder), Annotations()
    if (folder / "annotations.json").exists():
        with _reading(folder / "annotations.json", "delete it to go on without its annotations") as path:
            annotations = Annotations.model_validate_json(path.read_bytes())
    if (folder / "annotations.csv").exists():
        intervals = read_intervals(folder / "annotations.csv", clock)
        annotations = annotations.model_copy(update={"intervals": intervals})
    return annotations


def load_labels(folder: Path) -> np.ndarray | None:
    """A result's outlines alone, if it has any."""
    return _read_image(folder / IMAGES["labels"]) if IMAGES["labels"] in _own_files(folder) else None


def load_map(path: Path) -> dict[str, np.ndarray]:
    """The map of a trajectory, from its file or its result's folder."""
    remedy = "choose a result whose trajectory.method is autoencoder"
    with _reading(path / MAP if path.is_dir() else path, remedy) as file, np.load(file) as arrays:
        return dict(arrays)


def load_result(folder: str | Path) -> Result:
    """Read a result folder back, of this version or of any earlier one.

    Parameters
    ----------
    folder
        What `save_result`, the window or the command wrote.

    Returns
    -------
    Result
        As `analyze` returned it, with the annotations that were added since.

    Examples
    --------
    >>> import numpy as np, napari_gsth as gsth
    >>> gsth.save_result(gsth.analyze(np.random.default_rng(0).normal(size=(30, 5))), "noise-result")
    >>> gsth.load_result("noise-result").summary.n_cells
    5
    """
    return load_part(Path(folder), lambda file: True)


def load_part(folder: Path, wanted: Callable[[str], bool]) -> Result:
    """The files that every result has, and those of the others whose names are `wanted`."""
    summary = load_summary(folder)
    files = _own_files(folder)
    if lost := [name for name in files if name != "report.html" and not (folder / name).exists()]:
        raise InputError(_damaged(folder / lost[0], "it is not there"))
    files = list(filter(wanted, files))
    tables = {name: _read_table(folder / f"{name}.csv", columns) for name, columns in TABLES.items()}
    toolbox = {
        Path(file).stem.removeprefix(TOOLBOX_PREFIX): _read_table(folder / file, [])
        for file in files
        if file.startswith(TOOLBOX_PREFIX) or file in UNPREFIXED
    }
    images = {name: _read_image(folder / file) if file in files else None for name, file in IMAGES.items()}
    arrays: dict[str, Any] = {
        name: _read_array(folder / file) for name, file in ARRAYS.items() if file in {*files, *_ALWAYS}
    }
    result = Result(
        summary=summary,
        settings=Settings.from_file(folder / "settings.toml"),
        labels=images["labels"],
        mean_image=images["mean_image"],
        toolbox=toolbox,
        trajectory_map=load_map(folder) if MAP in files else None,
        **tables,
        **arrays,
    )
    _check_whole(result, folder)
    return replace(result, annotations=load_annotations(folder, result.clock))


def _tables_by_file(result: Result) -> dict[str, pd.DataFrame]:
    tables = {f"{name}.csv": getattr(result, name) for name in TABLES}
    for name, table in result.toolbox.items():
        tables[file if (file := f"{name}.csv") in UNPREFIXED else TOOLBOX_PREFIX + file] = table
    return tables


def _write(path: Path, text: str) -> None:
    path.write_text(text, encoding="utf-8")


def _write_arrays(result: Result, folder: Path) -> None:
    for name, file in ARRAYS.items():
        if (array := getattr(result, name)) is not None:
            np.save(folder / file, array.astype(np.float32, copy=False))
            flush(folder / file)


def _write_annotations(annotations: Annotations, folder: Path) -> None:
    if annotations.intervals:
        write_intervals(annotations.intervals, folder / "annotations.csv")
    if annotations.groups or annotations.notes or annotations.rejected:
        _write(folder / "annotations.json", annotations.model_dump_json(indent=1, exclude={"intervals"}))


def _relative(source: str | None, folder: Path) -> str | None:
    if source is None or Path(source).drive != folder.resolve().drive:
        return None
    return Path(os.path.relpath(source, folder.resolve())).as_posix()


def _listed_files(folder: Path) -> list[str]:
    """The files that the summary in this folder claims. No others are ever deleted."""
    try:
        files = json.loads((folder / "summary.json").read_bytes())["files"]
        return ["summary.json", *(Path(name).name for name in files)]
    except (OSError, ValueError, KeyError, TypeError):
        return []


def _own_files(folder: Path) -> list[str]:
    """The files of the result in this folder. With its summary damaged, it is known by all the others."""
    if (listed := _listed_files(folder)) or not all((folder / name).is_file() for name in _ALWAYS):
        return listed
    optional = [
        *IMAGES.values(),
        *list(ARRAYS.values())[1:],
        "annotations.csv",
        "annotations.json",
        MAP,
        *UNPREFIXED,
        f"{TOOLBOX_PREFIX}*.csv",
    ]
    return ["summary.json", *_ALWAYS, *(file.name for pattern in optional for file in folder.glob(pattern))]


def _refuse_clashes(folder: Path, names: list[str]) -> None:
    own = _own_files(folder)
    # An annotations.csv that the user put into a result has been read into the one being written.
    ours = {*own, "annotations.csv"} if own else set()
    if clashes := [name for name in names if name not in ours and (folder / name).exists()]:
        raise InputError(
            f"{folder} already holds {', '.join(clashes)}, which a result would overwrite. "
            "Choose another folder."
        )


@contextmanager
def _reading(path: Path, remedy: str = _RERUN) -> Iterator[Path]:
    try:
        yield path
    except InputError:
        raise
    except Exception as error:  # each library has its own errors for a damaged file
        cause = "its contents are not as written" if isinstance(error, ValidationError) else repr(error)
        raise InputError(_damaged(path, cause, remedy)) from error


def _damaged(path: Path, cause: str, remedy: str = _RERUN) -> str:
    return f"{path} is missing or damaged ({cause}). Restore it from a copy, or {remedy}."


def _read_table(path: Path, columns: list[str]) -> pd.DataFrame:
    with _reading(path):
        if not (content := path.read_bytes()).endswith(b"\n"):
            raise InputError(_damaged(path, "it is cut short"))
        table = pd.read_csv(BytesIO(content), keep_default_na=False, na_values=[""], low_memory=False)
        if table.empty:
            return table.astype(dict.fromkeys(table[columns], float))
        kinds = {name: dtype.kind for name, dtype in table.dtypes.items()}
        if not all(kinds[name] in "iuf" for name in columns):
            raise InputError(_damaged(path, "it has words where numbers belong"))
        if words := [name for name, kind in kinds.items() if kind == "O" or name == "name"]:
            text = pd.read_csv(BytesIO(content), usecols=words, dtype=object, na_filter=False)
            for name in words:
                table[name] = text[name].map(unguard).astype(object)
        return table


def _read_array(path: Path) -> np.ndarray:
    with _reading(path):
        # Mapping first checks the header against the file's size; the copy lets go of the file.
        return np.array(np.load(path, mmap_mode="r"))


def _read_image(path: Path) -> np.ndarray:
    with _reading(path):
        image = open_stack(path).array
        check_frame_size(image.shape, path)
        return image[(slice(None),) * len(image.shape)]


def _check_whole(result: Result, folder: Path) -> None:
    summary, loops = result.summary, result.loops
    sound = {
        **{
            file: array.shape == (summary.n_frames, summary.n_cells)
            for name, file in ARRAYS.items()
            if name != "warps" and (array := getattr(result, name)) is not None
        },
        "warps.npy": result.warps is None or (result.warps.ndim, len(result.warps)) == (5, summary.n_frames),
        "frames.csv": len(result.frames) == summary.n_frames
        and all(loop.phase_column in result.frames for loop in loops),
        "cells.csv": len(result.cells) == summary.n_cells
        and all({loop.phase_column, loop.participation_column} <= set(result.cells) for loop in loops),
        "cycles.csv": result.cycles["frame"].between(0, summary.n_frames - 1).all()
        and set(result.cycles["loop"]) == {loop.id for loop in loops},
        "edges.csv": result.edges[["source", "target"]].isin(set(result.cells["label"])).all(axis=None),
        "labels.tif": result.labels is None
        or result.mean_image is None
        or result.labels.shape == result.mean_image.shape,
    }
    with _reading(folder / "summary.json") as path:
        rows = json.loads(path.read_bytes()).get("rows", {})
        for file, table in _tables_by_file(result).items():  # a cut at the end of a row shows in nothing else
            sound[file] = sound.get(file, True) and rows.get(file, len(table)) == len(table)
    for name, holds in sound.items():
        if not holds:
            raise InputError(_damaged(folder / name, "it disagrees with the other files"))
