"""Neurolabware's Scanbox: raw pixels in a .sbx file, described by the .mat file of the same name."""

from pathlib import Path

import numpy as np

from ...errors import InputError
from ..containers.matlab import read_variables
from ..containers.npy import RawArray
from ..refusals import cut_short
from ..units import positive
from .stack import Proxy, Stack


def open_stack(path: Path, dataset: str | None = None) -> Stack:
    if not (description := path.with_suffix(".mat")).is_file():
        raise InputError(f"{path} does not state its shape. Put {description.name} beside it.")
    info = read_variables(description)["info"]
    # Before version 3, `channels` is a code: 1 for both detectors, 2 or 3 for one of them.
    channels = int(info["chan"]["nchan"]) if "chan" in info else 2 if info["channels"] == 1 else 1
    depths = np.atleast_1d(info.get("etl_table", info.get("otwave", 0)))
    planes = max(len(depths), 1) if info.get("volscan") else 1
    rows, columns = map(int, info["sz"])
    scans, rest = divmod(path.stat().st_size, 2 * rows * columns * channels)
    if rest:
        raise cut_short(path, scans // planes)
    raw = RawArray(path, 0, (scans // planes, planes, rows, columns, channels), np.dtype("<u2"))
    lines_a_sweep = 2 if info.get("scanmode") == 0 else 1
    rate = positive(lines_a_sweep * info["resfreq"] / (info["config"]["lines"] * planes))
    widths = np.ravel(calibration["x"]) if isinstance(calibration := info.get("calibration"), dict) else ()
    width = widths[int(info["config"]["magnification"]) - 1] if len(widths) else None
    # Light is stored as darkness.
    array = Proxy(raw.shape, raw.dtype, lambda key: ~raw[key])
    return Stack(array, "TZYXC", rate, positive(info.get("dxcal", width)))
