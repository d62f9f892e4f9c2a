"""What a batch has to do: a folder and settings for each recording."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd
from natsort import natsorted

from ...errors import InputError
from ...io.discovery import survey
from ...io.refusals import some
from ...io.results.folder import load_summary
from ...progress import track
from ...result import Summary
from ...settings import Settings
from ..arguments import Paths, full_path, full_paths
from ..sheet import Sheet, stem
from .jobs import ORIGIN_FILE, Job, is_made_from

OVERVIEW_FILES = ("index.html", "recordings.csv", "loops.csv")


@dataclass(frozen=True)
class Plan:
    out: Path
    jobs: list[Job]
    notes: list[str]
    left_out: dict[Path, str]
    """The files that were passed over, each with the reason."""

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
        For every recording: a `Settings`, a dict of changes to the defaults, or a file's path.
    sheet
        A table, or its path, with one row a recording: its group, frame rate or any other setting.
    annotations
        The path of a table of intervals, for every recording to which the sheet gives none of its own.

    Returns
    -------
    Plan
        For `run_batch`. It has `jobs`, each with a `source`, a `folder` and `settings`, `notes` to read,
        and the files that were `left_out`, each with the reason.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> from napari_gsth import plan_batch
    >>> for name in ("fish1", "fish2"):
    ...     np.save(name, np.random.default_rng(0).normal(size=(60, 8)))
    >>> sheet = pd.DataFrame({"recording": ["fish1", "fish2"], "frame rate": [7.5, None]})
    >>> plan = plan_batch(["fish1.npy", "fish2.npy"], "results", {"input.frame_rate": 4}, sheet=sheet)
    >>> [(job.folder.name, job.settings.input.frame_rate) for job in plan.jobs]
    [('fish1', 7.5), ('fish2', 4.0)]
    """
    out, settings = full_path(out, "the folder for the results"), Settings.of(settings).anchored(Path.cwd())
    intervals = full_path(annotations, "the annotations") if annotations else None
    table = None if sheet is None else Sheet(sheet)
    companions = {intervals, table.path if table else None, *settings.named_files}
    companions |= {out / name for name in OVERVIEW_FILES} | (table.files() if table else set())
    sources, left_out = _sources(full_paths(inputs, "each recording"), companions)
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
    if left_out:
        notes.append(f"Left out: {_with_reasons(left_out)}.")
    return Plan(out, jobs, notes, left_out)


def saved_results(out: Path) -> dict[Path, Summary]:
    """The results in a batch's folder, whichever run made them."""
    saved = {}
    for folder in track(_contents(out), "Looking for earlier results"):
        with suppress(InputError):
            saved[folder] = load_summary(folder)
    return saved


def _contents(out: Path) -> list[Path]:
    """A hidden folder may hold a whole result that a kill kept from being renamed. It is nobody's."""
    return natsorted(path for path in out.glob("*") if not path.name.startswith("."))


def _sources(inputs: list[Path], others: set[Path | None]) -> tuple[list[Path], dict[Path, str]]:
    """The recordings, and the files that are none, with the reasons. The `others` are known to be neither."""
    found = survey(inputs)
    sources = [path for one in found.recordings if (path := one.resolve()) not in others]
    left_out = {path: why for one, why in found.left_out.items() if (path := one.resolve()) not in others}
    if not sources:
        passed_over = f" Left out: {_with_reasons(left_out)}." if left_out else ""
        raise InputError(
            f"There is no recording in {some(inputs) or 'the list'}.{passed_over} Choose movies or tables "
            "of traces, or a folder that holds them."
        )
    return sources, left_out


def _with_reasons(left_out: dict[Path, str]) -> str:
    return some(f"{path.name} ({reason})" for path, reason in left_out.items())


def _folders(sources: list[Path], out: Path) -> list[Path]:
    """A recording keeps the folder that it has. A new one takes the plainest name that nothing else uses."""
    present, saved = _contents(out), saved_results(out)
    owners = {folder: _source_of(folder, saved.get(folder)) for folder in present}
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
            moved = (
                orphans.get(name) == source.name
                and out / name in saved
                and is_made_from(source, Settings.from_file(out / name / "settings.toml"), saved[out / name])
            )
            if moved or name.casefold() not in taken:
                orphans.pop(name, None)
                taken.add(name.casefold())
                homes[source] = out / name
                break
    return [homes[source] for source in sources]


def _names(source: Path, shared: bool) -> Iterator[str]:
    name = stem(source).lstrip(".") or "recording"
    if not shared:
        yield name
    yield f"{source.parent.name}_{name}".lstrip(".")
    yield from (f"{name}_{number}" for number in count(2))


def _source_of(folder: Path, summary: Summary | None) -> Path | None:
    source, origin = summary.source if summary else None, folder / ORIGIN_FILE
    if summary is None and origin.is_file():
        source = os.fsdecode(origin.read_bytes()).rpartition("\n")[2]
    return Path(source).resolve() if source else None
