"""What a batch has to do: a folder and settings for each recording, and whether its result is up to date."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Literal

from ...annotations import Annotations
from ...errors import InputError
from ...io.atomic import replacing_file
from ...io.recordings import find_recordings
from ...io.refusals import some
from ...io.results.folder import load_result, load_summary
from ...io.tables.intervals import read_intervals
from ...pipeline import Pipeline
from ...progress import track
from ...result import Summary
from ...settings import Settings
from ..sheet import Identity, Row, Sheet, stem

OVERVIEW_FILES = ("index.html", "recordings.csv", "loops.csv")
ORIGIN_FILE = ".gsth-origin"
"""The fingerprint and source that a batch made a result from. Later edits change the result's own."""

Status = Literal["waiting", "running", "done", "up to date", "failed", "stopped"]


@dataclass(frozen=True)
class Job:
    source: Path
    folder: Path
    settings: Settings
    intervals: Path | None = None
    details: Row = field(default_factory=dict)
    """Its row of the sheet."""

    def run(self) -> Summary:
        from ...report.saving import analyze_into

        summary = analyze_into(self.folder, self.source, self.settings, self.intervals).summary
        with replacing_file(self.folder / ORIGIN_FILE) as scratch:
            scratch.write_bytes(summary.fingerprint.encode() + b"\n" + os.fsencode(self.source))
        return summary

    def saved(self) -> Summary | None:
        """The result in the folder, if it is whole and was made from this input with these settings."""
        try:
            result = load_result(self.folder)
            given = read_intervals(self.intervals, result.summary.frame_rate) if self.intervals else ()
        except InputError:
            return None
        names = {interval.name for interval in given}
        if set(given) != {interval for interval in result.annotations.intervals if interval.name in names}:
            return None
        if self._fingerprint(result.annotations) == result.summary.fingerprint:
            return result.summary
        unedited = self._fingerprint(Annotations(intervals=result.annotations.intervals))
        edited = result.settings == self.settings and _origin(self.folder)[0] == unedited
        return result.summary if edited else None

    def _fingerprint(self, annotations: Annotations) -> str:
        return Pipeline(self.source, self.settings, annotations=annotations).fingerprint


@dataclass(frozen=True)
class Outcome:
    """Where a job stands."""

    job: Job
    status: Status = "waiting"
    message: str = ""
    """What it is doing, or why it failed."""
    summary: Summary | None = None

    @property
    def finding(self) -> str:
        """The answer in words, or else the message."""
        return self.message if self.summary is None else finding_of(self.summary)


def finding_of(summary: Summary) -> str:
    return " ".join(loop.sentence for loop in summary.loops if loop.significant) or summary.finding


@dataclass(frozen=True)
class Plan:
    out: Path
    jobs: list[Job]
    notes: list[str]


def plan_batch(
    inputs: Sequence[str | Path],
    out: str | Path,
    settings: Settings | None = None,
    *,
    sheet: str | Path | None = None,
    annotations: str | Path | None = None,
) -> Plan:
    """Find the recordings among files and folders, and give each a folder under `out`. Nothing is written.

    `annotations` is a table of intervals for every recording to which the sheet gives none of its own.
    """
    out, settings = Path(out).resolve(), (settings or Settings()).anchored(Path.cwd())
    intervals = Path(annotations).resolve() if annotations else None
    table = Sheet(Path(sheet).resolve()) if sheet else None
    companions = {intervals, table.path if table else None, settings.input.positions, settings.cells.labels}
    sources = _sources(inputs, companions | {out / name for name in OVERVIEW_FILES})
    folders = _folders(sources, out)
    rows: dict[int, Row] = {}
    notes = _common_files(settings) if len(sources) > 1 else []
    if table is not None:
        matched, unmatched = table.rows_for(list(map(Identity, folders, sources)))
        rows, notes = matched.to_dict("index"), notes + unmatched
    jobs = []
    for place, (source, folder) in enumerate(zip(sources, folders, strict=True)):
        if table is not None and (row := rows.get(place)):
            own = table.settings_for(row, settings), table.annotations_for(row) or intervals
            jobs.append(Job(source, folder, *own, row))
        else:
            jobs.append(Job(source, folder, settings, intervals))
    return Plan(out, jobs, notes)


def _common_files(settings: Settings) -> list[str]:
    """Settings taken from one recording's analysis may name files that describe that recording alone."""
    files = {
        "positions": settings.input.positions,
        "cells": settings.cells.labels,
        "graph": settings.graph.edges,
    }
    return [
        f"The settings take every recording's {what} from {path}." for what, path in files.items() if path
    ]


def _sources(inputs: Sequence[str | Path], others: set[Path | None]) -> list[Path]:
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
            moved = orphans.get(name) == source.name and _job_there(source, out / name).saved()
            if moved or name.casefold() not in taken:
                orphans.pop(name, None)
                taken.add(name.casefold())
                homes[source] = out / name
                break
    return [homes[source] for source in sources]


def _job_there(source: Path, folder: Path) -> Job:
    return Job(source, folder, Settings.from_file(folder / "settings.toml"))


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
        source = _origin(folder)[1]
    return Path(source).resolve() if source else None


def _origin(folder: Path) -> tuple[str, str]:
    file = folder / ORIGIN_FILE
    fingerprint, _, source = os.fsdecode(file.read_bytes() if file.exists() else b"").partition("\n")
    return fingerprint, source
