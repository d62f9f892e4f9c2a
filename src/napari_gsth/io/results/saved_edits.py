"""What the user made by hand in a result that is about to be replaced. The rest of it may be damaged."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np

from ...annotations import Annotations
from ...clock import Clock
from ...errors import InputError
from ...result import Result, Summary
from ...settings import Settings
from .folder import is_result, load_annotations, load_labels, load_result, load_summary

Part = TypeVar("Part")


@dataclass(frozen=True, eq=False)
class SavedEdits:
    """The parts of a result that say what its annotations refer to. None for each that cannot be read."""

    folder: Path
    annotations: Annotations
    summary: Summary | None = None
    settings: Settings | None = None
    labels: np.ndarray | None = None
    result: Result | None = None
    """All of it, read only where its loops have notes or its cells were worked on."""

    @property
    def has_own_outlines(self) -> bool:
        """Without a summary, nothing says that the outlines were not edited."""
        return self.labels is not None and (self.summary is None or self.summary.own_outlines)

    def is_of(self, source: Path | None, settings: Settings) -> bool:
        """Whether it was made from this recording, as far as can be told. One that moved keeps its name."""
        if self.settings is not None and _part_read(self.settings) != _part_read(settings):
            return False
        if self.summary is None or source is None:
            return True
        if self.summary.source is not None and Path(self.summary.source).exists():
            return source.samefile(self.summary.source)
        return Path(self.summary.source or self.summary.name).name in (source.name, source.stem)


def read_edits(folder: Path, clock: Clock | None) -> SavedEdits:
    """Only damaged annotations are refused, since no run could make them again."""
    if not is_result(folder):
        return SavedEdits(folder, Annotations())
    annotations, summary = load_annotations(folder, clock), _if_whole(load_summary, folder)
    worked_on = annotations.notes or annotations.names_cells or (summary and summary.own_outlines)
    return SavedEdits(
        folder,
        annotations,
        summary,
        _if_whole(Settings.from_file, folder / "settings.toml"),
        _if_whole(load_labels, folder),
        _if_whole(load_result, folder) if worked_on else None,
    )


def _if_whole(read: Callable[[Path], Part], path: Path) -> Part | None:
    try:
        return read(path)
    except InputError:
        return None


def _part_read(settings: Settings) -> tuple[int, str | None]:
    """Two stage positions, or two series, of one file are two recordings."""
    return settings.input.position, settings.input.dataset
