"""Writes that either happen whole or leave the earlier files as they were."""

import errno
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import gettempdir
from uuid import uuid4
from zlib import crc32

from locket import lock_file

from ..errors import InputError

COMMITTED = ".gsth-new"
"""Holds a complete set of new files from the moment of commit until they have all been moved in."""

_STAGING = ".gsth-partial-"
_OBSOLETE = ".obsolete"
# Folders share so many lock files, which cannot safely be deleted.
_LOCKS = 256
_REMEDIES: dict[int | None, str] = {
    errno.ENOSPC: "Free some space, or choose",
    errno.EACCES: "Check its permissions and close programs that have its files open, or choose",
}


@contextmanager
def replacing_file(path: Path) -> Iterator[Path]:
    """Yield a scratch path, which takes the place of `path` if the block succeeds."""
    scratch = path.with_name(f"{_STAGING}{uuid4().hex[:8]}{path.suffix}")
    with _refusing_os_errors(path):
        try:
            yield scratch
            flush(scratch)
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)


@contextmanager
def replacing_files(folder: Path, obsolete: Callable[[], list[str]] = list) -> Iterator[Path]:
    """Yield a scratch folder whose files replace their namesakes in `folder`, all or none.

    One rename commits them. If the process dies while they are being moved in, `finish_replacing`
    completes the move. Other files in `folder` are left alone, apart from those named by `obsolete`.
    A second save to the same folder waits for the first.
    """
    folder = folder.resolve()
    with _turn_at(folder):
        folder.parent.mkdir(parents=True, exist_ok=True)
        existed = folder.exists()
        _move_in(folder)
        home, prefix = (folder, _STAGING) if existed else (folder.parent, f"{_STAGING}{folder.name}~")
        for abandoned in [path for path in home.iterdir() if path.name[:-8] == prefix]:
            shutil.rmtree(abandoned, ignore_errors=True)
        scratch = home / f"{prefix}{uuid4().hex[:8]}"
        scratch.mkdir()
        try:
            yield scratch
            if existed:
                gone = [name for name in obsolete() if not (scratch / name).exists()]
                (scratch / _OBSOLETE).write_text("\n".join(gone), encoding="utf-8")
                _refuse_open_files([folder / name for name in gone + [new.name for new in scratch.iterdir()]])
            for file in scratch.iterdir():
                flush(file)
            scratch.rename(folder / COMMITTED if existed else folder)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
        _move_in(folder)


def finish_replacing(folder: Path) -> None:
    """Move committed files into place. Safe to repeat after a kill at any point."""
    if (folder / COMMITTED).is_dir():
        with _turn_at(folder):
            _move_in(folder)


def _move_in(folder: Path) -> None:
    new = folder / COMMITTED
    if not new.is_dir():
        return
    if (new / _OBSOLETE).exists():
        for name in (new / _OBSOLETE).read_text(encoding="utf-8").splitlines():
            (folder / Path(name).name).unlink(missing_ok=True)
        (new / _OBSOLETE).unlink()
    for file in sorted(new.iterdir()):
        file.replace(folder / file.name)
    new.rmdir()


@contextmanager
def _turn_at(folder: Path) -> Iterator[None]:
    """Keep this user's other threads and processes from writing to the folder. A kill ends the turn."""
    home = os.path.expanduser("~")  # noqa: PTH111 (Path.home fails for a user who has none)
    user, place = (crc32(os.fsencode(path).lower()) for path in (home, folder.resolve()))
    with _refusing_os_errors(folder), lock_file(Path(gettempdir(), f"gsth-{user:x}-{place % _LOCKS}.lock")):
        yield


def _refuse_open_files(files: list[Path]) -> None:
    """Windows cannot replace a file that a program has open. Renaming it to itself fails just then."""
    for file in filter(Path.exists, files):
        with _refusing_os_errors(file):
            file.replace(file)


def flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


@contextmanager
def _refusing_os_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        remedy = _REMEDIES.get(error.errno, "Choose")
        raise InputError(
            f"{path} cannot be written: {error.strerror or error}. Nothing saved earlier is lost. "
            f"{remedy} another place."
        ) from error
