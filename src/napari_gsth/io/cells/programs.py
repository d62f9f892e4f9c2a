"""Which program's results a path holds."""

from pathlib import Path
from types import ModuleType

from ..movies.catalogue import MOVIE_FORMATS
from . import suite2p


def program_of(path: Path) -> ModuleType | None:
    """The module that reads them, with `read_traces(path, dataset)` and `read_drawing(path, shape)`."""
    kind = MOVIE_FORMATS.get(path.suffix.lower())
    if suite2p.plane_folders(path):
        return suite2p
    if kind not in ("nwb", "hdf5"):
        return None
    from . import caiman, nwb

    if kind == "nwb":
        return nwb
    return caiman if caiman.holds_results(path) else None
