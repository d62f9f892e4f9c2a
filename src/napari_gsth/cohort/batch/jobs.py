"""One recording of a batch, and whether its result is up to date."""

import os
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Literal

from ...errors import InputError
from ...io.atomic import replacing_file
from ...io.discovery import files_of
from ...io.results.folder import load_result
from ...io.tables.intervals import read_intervals
from ...pipeline import Pipeline
from ...pipeline.edits import analyze_keeping_edits
from ...result import Summary
from ...settings import Settings
from ..sheet import Row

PACKAGE = "napari-gsth"
ORIGIN_FILE = ".gsth-origin"
"""Its last line is the recording's path, by which that can claim a result whose summary is damaged."""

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
        from ...report.saving import save_result

        result = analyze_keeping_edits(self.folder, self.source, self.settings, self.intervals)
        save_result(result, self.folder)
        with replacing_file(self.folder / ORIGIN_FILE) as scratch:
            scratch.write_bytes(os.fsencode(self.source))
        return result.summary

    def saved(self) -> Summary | None:
        """The result in the folder, if it is whole and was made from this input with these settings."""
        try:
            result = load_result(self.folder)
            given = read_intervals(self.intervals, result.clock) if self.intervals else ()
        except InputError:
            return None
        names = {interval.name for interval in given}
        if set(given) != {interval for interval in result.annotations.intervals if interval.name in names}:
            return None
        summary = result.summary
        same_method = result.settings == self.settings and summary.versions[PACKAGE] == version(PACKAGE)
        return summary if same_method and is_made_from(self.source, self.settings, summary) else None


def is_made_from(source: Path, settings: Settings, summary: Summary) -> bool:
    """Whether a result read this recording, and the files that its settings name, as they are now."""
    return summary.inputs == Pipeline(source, settings).inputs


def is_stale(folder: Path, summary: Summary) -> bool:
    """Whether a file has changed that this result was made from. Where one is gone, the result stands."""
    if summary.source is None:
        return False
    source, settings = Path(summary.source), Settings.from_file(folder / "settings.toml")
    if not all(file.exists() for file in [source, *settings.named_files]):
        return False
    if summary.inputs is None:  # format 1 has no stamp
        made = (folder / "summary.json").stat().st_mtime
        return any(file.stat().st_mtime > made for file in files_of(source) if file.is_file())
    return not is_made_from(source, settings, summary)


@dataclass(frozen=True)
class Outcome:
    """Where a job stands."""

    job: Job
    status: Status = "waiting"
    message: str = ""
    """What it is doing, or why it failed."""
    summary: Summary | None = None

    def __repr__(self) -> str:
        return f"<{self.job.folder.name}, {self.status}: {self.finding}>"

    @property
    def finding(self) -> str:
        """The answer in words, or else the message."""
        return self.message if self.summary is None else finding_of(self.summary)


def finding_of(summary: Summary) -> str:
    return " ".join(loop.sentence for loop in summary.loops if loop.significant) or summary.finding
