"""What a batch has to do: a folder and settings for each recording."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd

from ...errors import InputError
from ...io.recordings import find_recordings
from ...io.refusals import some
from ...io.results.folder import load_summary
from ...progress import track
from ...settings import Settings
from ..arguments import Paths, full_path, full_paths
from ..sheet import Sheet, stem
from .jobs import ORIGIN_FILE, Job

OVERVIEW_FILES = ("index.html", "recordings.csv", "loops.csv")


@dataclass(frozen=True)
class Plan:
    out: Path
    jobs: list[Job]
    notes: list[str]

    def __repr__(self) -> str:
        return f"<Plan for {self.out}: {some(job.folder.name for job in self.jobs)}>"


def plan_batch(
    inputs: Paths,
    out: str | Path,
    settings: Settings | Mapping[str, Any] | str | Path | None = None,
    *,
    sheet: str | Path | pd.DataFrame | None = None,
    annotations: str | Path | None = None,
) -> Plan:
    """Find the recordings among files and folders, and give each a folder and settings. Nothing is written.

    Parameters
    ----------
    inputs
        A file or a folder, or several. Folders are searched to any depth.
    out
        The folder that will hold a result for each recording.
    settings
        For every recording: a `Settings`, a dict of those that differ from the defaults, or a file's path.
    sheet
        A table, or its path, with one row a recording: its group, frame rate or any other setting.
    annotations
        The path of a table of intervals, for every recording to which the sheet gives none of its own.

    Returns
    -------
    Plan
        For `run_batch`. It has `jobs`, each with a `source`, a `folder` and `settings`, and `notes` to read.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> from napari_gsth import plan_batch
    >>> for name in ("fish1", "fish2"):
    ...     np.save(name, np.random.default_rng(0).normal(size=(60, 8)))
    >>> sheet = pd.DataFrame({"recording": ["fish1", "fish2"], "frame rate": [7.5, None]})
    >>> plan = plan_batch(["fish1.npy", "fish2.npy"], "results", {"input": {"frame_rate": 4}}, sheet=sheet)
    >>> [(job.folder.name, job.settings.input.frame_rate) for job in plan.jobs]
    [('fish1', 7.5), ('fish2', 4.0)]
    """
    out, settings = full_path(out, "the folder for the results"), Settings.of(settings).anchored(Path.cwd())
    intervals = full_path(annotations, "the annotations") if annotations else None
    table = None if sheet is None else Sheet(sheet)
    companions = {intervals, table.path if table else None, *settings.named_files}
    companions |= {out / name for name in OVERVIEW_FILES}
    sources = _sources(full_paths(inputs, "each recording"), companions)
    folders = _folders(sources, out)
    # Settings taken from one recording's analysis may name files that describe that recording alone.
    notes = [f"The settings give {file} to every recording." for file in settings.named_files if sources[1:]]
    jobs = [Job(source, folder, settings, intervals) for source, folder in zip(sources, folders, strict=True)]
    if table is not None:
        matched, unmatched = table.rows_for(folders, sources)
        notes += unmatched
        for place, row in matched.to_dict("index").items():
            own = table.settings_for(row, settings), table.annotations_for(row) or intervals
            jobs[place] = Job(sources[place], folders[place], *own, row)
    return Plan(out, jobs, notes)


def _sources(inputs: list[Path], others: set[Path | None]) -> list[Path]:
    sources = [path for found in find_recordings(inputs) if (path := found.resolve()) not in others]
    if not sources:
        raise InputError(
            f"There is no recording in {some(inputs) or 'the list'}. Choose movies or tables of traces, "
            "or a folder that holds them."
        )
    return sources


def _folders(sources: list[Path], out: Path) -> list[Path]:
    """A recording keeps the folder that it has. A new one takes the plainest name that nothing else uses."""
    present = sorted(out.iterdir()) if out.is_dir() else []
    owners = {folder: _source_of(folder) for folder in track(present, "Looking for earlier results")}
    homes = {source: folder for folder, source in owners.items() if source is not None}
    # A result whose recording is gone goes to the recording of that name: the data were moved.
    orphans = {folder.name: source.name for source, folder in homes.items() if not source.exists()}
    taken = {path.name.casefold() for path in present if path.is_file() or any(path.iterdir())}
    taken |= set(OVERVIEW_FILES)
    namesakes = Counter(stem(source).casefold() for source in sources)
    for source in sources:
        if source in homes:
            continue
        for name in _names(source, shared=namesakes[stem(source).casefold()] > 1):
            moved = orphans.get(name) == source.name and _is_result_of(source, out / name)
            if moved or name.casefold() not in taken:
                orphans.pop(name, None)
                taken.add(name.casefold())
                homes[source] = out / name
                break
    return [homes[source] for source in sources]


def _is_result_of(source: Path, folder: Path) -> bool:
    return Job(source, folder, Settings.from_file(folder / "settings.toml")).saved() is not None


def _names(source: Path, shared: bool) -> Iterator[str]:
    name = stem(source).lstrip(".") or "recording"
    if not shared:
        yield name
    yield f"{source.parent.name}_{name}".lstrip(".")
    yield from (f"{name}_{number}" for number in count(2))


def _source_of(folder: Path) -> Path | None:
    try:
        source = load_summary(folder).source
    except InputError:  # no result, or a damaged one that its recording may still claim
        origin = folder / ORIGIN_FILE
        source = os.fsdecode(origin.read_bytes()).rpartition("\n")[2] if origin.exists() else None
    return Path(source).resolve() if source else None
