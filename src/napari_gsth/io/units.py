"""The units that files state, as seconds, hertz and micrometres."""

import math
from typing import Any

import numpy as np

_SECONDS = {
    **dict.fromkeys(["us", "usec", "µs", "μs", "microsecond"], 1e-6),
    **dict.fromkeys(["ms", "msec", "millisecond"], 1e-3),
    **dict.fromkeys(["s", "sec", "second"], 1.0),
    **dict.fromkeys(["min", "minute"], 60.0),
    **dict.fromkeys(["h", "hr", "hour"], 3600.0),
    **dict.fromkeys(["d", "day"], 86400.0),
}
_MICROMETRES = {
    **dict.fromkeys(["nm", "nanometer", "nanometre"], 1e-3),
    **dict.fromkeys(["um", "µm", "μm", "\\u00b5m", "micron", "micrometer", "micrometre"], 1.0),
    **dict.fromkeys(["mm", "millimeter", "millimetre"], 1e3),
    **dict.fromkeys(["cm", "centimeter", "centimetre"], 1e4),
    **dict.fromkeys(["m", "meter", "metre"], 1e6),
}


def positive(value: Any) -> float | None:
    """A calibration as a number, or None for the zeros and blanks by which files say 'unknown'."""
    try:
        number = float(value)
    except (TypeError, ValueError):
        return None
    return number if 0 < number < math.inf else None


def _converted(value: Any, unit: str | None, factors: dict[str, float]) -> float | None:
    name = str(unit).strip().lower()
    factor = factors.get(name) or factors.get(name.removesuffix("s"))
    number = positive(value)
    return number * factor if number and factor else None


def seconds(value: Any, unit: str | None) -> float | None:
    return _converted(value, unit, _SECONDS)


def in_seconds(values: Any, unit: str | None) -> np.ndarray | None:
    factor = seconds(1, unit)
    return np.asarray(values, float) * factor if factor else None


def micrometres(value: Any, unit: str | None) -> float | None:
    return _converted(value, unit, _MICROMETRES)


def rate_from_interval(interval: Any, unit: str | None = "s") -> float | None:
    step = seconds(interval, unit)
    return 1 / step if step else None
