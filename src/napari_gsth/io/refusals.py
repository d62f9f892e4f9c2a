"""What every reader says of a file that is missing, damaged, cut short, or ambiguous."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..progress import Cancelled

_OPTIONS = {"channel": "--channel N", "position": "--set input.position=N"}
_DATASET = "--set input.dataset=NAME"


def existing(path: str | PathLike[str]) -> Path:
    """The path, if there is something to read at it."""
    path = Path(path).expanduser()
    with reading(path):
        if not path.exists():
            raise InputError(f"{path} does not exist. Check the name, and that its drive is connected.")
        if path.is_file() and path.stat().st_size == 0:
            raise InputError(f"{path} is empty. Copy or export it again.")
    return path


@contextmanager
def reading(source: Path | str) -> Iterator[None]:
    """Turn whatever a format's library raises on a bad file into a refusal that names the file."""
    try:
        yield
    except (InputError, Cancelled):
        raise
    except PermissionError as error:
        raise InputError(
            f"{source} may not be read. Check its permissions, and close any program that has it open."
        ) from error
    except MemoryError as error:
        raise InputError(
            f"{source} needs more memory than is free. If it is not damaged, crop or shorten it."
        ) from error
    except Exception as error:
        cause = (str(error).splitlines() or [type(error).__name__])[0][:200]
        raise InputError(
            f"{source} cannot be read ({cause}). It is damaged, cut short, or not what its name says. "
            "Copy or export it again."
        ) from error


def cut_short(path: Path, readable: int, promised: int | None = None) -> InputError:
    """The refusal of a movie whose end is missing."""
    count = f"{readable}" if promised is None else f"{readable} of its {promised}"
    return InputError(
        f"{path} is cut short: only {count} frames are readable. Copy or export it again, "
        "or save the readable frames as a new movie."
    )


def some(items: Iterable[object], limit: int = 8) -> str:
    """The first few items, for a message."""
    words = [str(item) for item in items]
    return ", ".join(words[:limit]) + (f" and {len(words) - limit} more" if len(words) > limit else "")


def pick_dataset(
    path: Path, names: Sequence[str], dataset: str | None, what: str
) -> tuple[str, tuple[str, ...]]:
    """The one of a file's `names` that the user asked for, or else the first; and a note on the others."""
    if not names:
        raise InputError(f"{path} holds no {what}. Check that it is the right file.")
    if dataset is None:
        note = f"The file holds {some(names)}. '{names[0]}' was used; pick another with {_DATASET}."
        return names[0], (note,) if len(names) > 1 else ()
    wanted = dataset.strip("/")
    for fits in (wanted.__eq__, lambda name: name.endswith(f"/{wanted}"), lambda name: wanted in name):
        if len(fitting := list(filter(fits, names))) == 1:
            return fitting[0], ()
    raise InputError(
        f"{path} holds no single {what} named '{dataset}'. Give {_DATASET} with one of: {some(names, 20)}."
    )


def note_on_verdicts(accepted: np.ndarray, path: Path) -> tuple[str, ...]:
    """A note where a file rejects some of its ROIs, and a refusal where it rejects all."""
    count, total = accepted.sum(), len(accepted)
    if not count:
        raise InputError(
            f"{path} accepts none of its {total} ROIs as a cell. Accept some, and save it again."
        )
    note = f"The file accepts {count} of its {total} ROIs as cells, and those were used."
    return (note,) if count < total else ()


def pick_index(source: Path | str, what: str, index: int, count: int, notes: list[str]) -> int:
    option = _OPTIONS[what]
    if not 0 <= index < count:
        choices = "0" if count == 1 else f"from 0 to {count - 1}"
        raise InputError(f"{source} has no {what} {index}: it has {count}. Give {option} with N {choices}.")
    if count > 1:
        notes.append(
            f"Of {count} {what}s, {what} {index} was used (they count from 0). Pick another with {option}."
        )
    return index
