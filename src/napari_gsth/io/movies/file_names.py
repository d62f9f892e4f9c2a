"""What the names of a folder's files say: which belong together, and each one's time, plane and channel."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..refusals import some
from ..timing import DAY, PAUSE_FRAMES
from .catalogue import MOVIE_FORMATS, PICTURE_FORMATS, suffix_of

_FIELD = re.compile(r"(?P<word>[A-Za-z]*)[-_ ]?(?P<number>\d+(?:\.\d+)?)")
_WORDS = {
    **dict.fromkeys(["c", "ch", "chan", "channel", "w", "cam"], "C"),
    **dict.fromkeys(["p", "pos", "position", "s", "xy", "stage"], "P"),
    **dict.fromkeys(["z", "plane", "slice"], "Z"),
    **dict.fromkeys(["t", "tm", "tp", "time", "timepoint"], "T"),
    **dict.fromkeys(["cycle", "trial", "block", "run", "sweep", "rep"], "run"),
    "part": "part",
}
# Programs that give their counters no word, rewritten as if they did: Micro-Manager 1.4 and ThorImage.
_KNOWN_NAMES = (
    (re.compile(r"img_(\d{9})_(.*)_(\d{3})"), lambda m: f"img_t{m[1]}_z{m[3]}_{m[2]}"),
    (
        re.compile(r"Chan([A-D])_(\d+)_(\d+)_(\d+)_(\d+)"),
        lambda m: f"ch{ord(m[1]) - 64}_p{m[2]}_p{m[3]}_z{m[4]}_t{m[5]}",
    ),
)


@dataclass(frozen=True)
class FileSeries:
    """Files whose names differ only in numbers. `counters` has a column for each number that varies.

    `roles` gives each column's axis, "run" for trials, "part", or "" where the name says nothing.
    """

    files: list[Path]
    counters: np.ndarray
    roles: list[str]

    def places(self, letters: Iterable[str]) -> list[tuple[Any, ...]]:
        """Each file's place on these axes. Counters that belong to none of P, Z and C run in time."""
        axes = np.array([role if role in ("P", "Z", "C") else "T" for role in self.roles], str)
        return [tuple(tuple(row[axes == letter].tolist()) for letter in letters) for row in self.counters]

    def unnamed_grid(self) -> bool:
        """Whether counters without a word take most combinations of values, as planes and time points do."""
        columns = self.counters[:, [role in ("", "T") for role in self.roles]]
        combinations = math.prod(len(set(column)) for column in columns.T)
        return columns.shape[1] > 1 and len(np.unique(columns, axis=0)) > combinations / 2

    def ticks(self) -> np.ndarray | None:
        """Each time point's number, where one counter runs in time. 125959 is followed by 130000 at once."""
        columns = self.counters[:, [role not in ("P", "Z", "C") for role in self.roles]]
        if columns.shape[1] != 1:
            return None
        values = np.unique(columns)
        hours, minutes, seconds = values // 10_000 % 100, values // 100 % 100, values % 100
        is_time_of_day = values[0] >= 10_000 and hours.max() < 24 and max(minutes.max(), seconds.max()) < 60
        return (
            values // 10**6 * DAY + hours * 3600 + minutes * 60 + seconds
            if is_time_of_day and np.ptp(minutes)
            else values
        )

    def trial_ticks(self) -> np.ndarray | None:
        """Each time point's place where the names count trials and frames: a pause follows each trial."""
        in_time = [role for role in self.roles if role not in ("P", "Z", "C")]
        if len(in_time) < 2 or "run" not in in_time:
            return None
        trials = np.array(sorted({place[0] for place in self.places("T")}))[:, in_time.index("run")]
        return np.arange(len(trials)) + PAUSE_FRAMES * np.cumsum(np.diff(trials, prepend=trials[0]) != 0)

    def gaps(self) -> tuple[str, ...]:
        """A note that names the numbers missing from an otherwise even count."""
        values = self.ticks()
        if values is None or len(values) < 3:
            return ()
        steps = np.diff(values)
        even = np.mean(steps == steps.min()) >= 0.5 and not np.any(steps % steps.min())
        usual = steps.min() if even else np.median(steps)
        spans = [(values[n] + usual, values[n + 1] - usual) for n in np.flatnonzero(steps > 1.8 * usual)]
        names = [
            f"{low:.15g}" if high <= low or not even else f"{low:.15g} to {high:.15g}" for low, high in spans
        ]
        return (f"There is a gap: no file is numbered {some(names)}.",) if names else ()


def series_in(folder: Path) -> dict[str, FileSeries]:
    """The folder's images and movies by their name with # for each number, the longest series first.

    A Miniscope's film of the animal comes last.
    """
    groups: dict[str, list[tuple[Path, list[tuple[str, str]]]]] = defaultdict(list)
    for path in sorted(folder.iterdir()):
        suffix = suffix_of(path)
        if (
            not path.name.startswith((".", "~$"))
            and (suffix in MOVIE_FORMATS or suffix in PICTURE_FORMATS)
            and path.is_file()
        ):
            stem = _with_words(path.name[: -len(suffix)])
            groups[re.sub(r"\d+(?:\.\d+)?", "#", stem) + suffix].append((path, _FIELD.findall(stem)))
    ranked = sorted(groups.items(), key=lambda item: (item[0].startswith("behavCam"), -len(item[1])))
    return {name if len(group) > 1 else group[0][0].name: _series(group) for name, group in ranked}


def _with_words(stem: str) -> str:
    for pattern, rewrite in _KNOWN_NAMES:
        if match := pattern.fullmatch(stem):
            return rewrite(match)
    return stem


def _values(texts: tuple[str, ...]) -> list[float]:
    """Where 1.1 and 1.10 both occur, the digits after the point are a count, and no fraction."""
    if len(set(map(float, texts))) == len(set(texts)) or not all("." in text for text in texts):
        return list(map(float, texts))
    digits = max(map(len, texts))
    return [float(whole + count.zfill(digits)) for whole, count in (text.split(".") for text in texts)]


def _series(group: list[tuple[Path, list[tuple[str, str]]]]) -> FileSeries:
    texts = zip(*([number for _, number in fields] for _, fields in group), strict=True)
    numbers = np.array([_values(column) for column in texts]).reshape(-1, len(group)).T
    varying = [column for column in range(numbers.shape[1]) if np.ptp(numbers[:, column])]
    words = [group[0][1][column][0].lower() for column in varying]
    roles = [_WORDS.get(word, "") for word in words]
    if words in (["slice"], ["s"], ["p"]):  # alone, these only count images
        roles = [""]
    order = sorted(range(len(group)), key=lambda row: numbers[row].tolist())
    return FileSeries([group[row][0] for row in order], numbers[order][:, varying], roles)
