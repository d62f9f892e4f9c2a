"""Which program's results a path holds."""

from pathlib import Path
from types import ModuleType

from ..containers.arrays import HDF5_SUFFIXES
from . import minian, suite2p


def program_of(path: Path) -> ModuleType | None:
    """The module that reads them, with `read_traces(path, dataset)` and `read_drawing(path, shape)`."""
    suffix = path.suffix.lower()
    if suite2p.holds_results(path):
        return suite2p
    if minian.folder_of(path):
        return minian
    if suffix not in (".nwb", *HDF5_SUFFIXES):
        return None
    from . import caiman, nwb

    if suffix == ".nwb":
        return nwb
    return caiman if caiman.holds_results(path) else None
