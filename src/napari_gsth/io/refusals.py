"""What every reader says of a file that is missing, damaged or cut short."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from ..errors import InputError
from ..progress import Cancelled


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
