"""How numbers are written in sentences."""


def duration(frames: float, frame_rate: float | None) -> str:
    if frame_rate is None:
        return f"{frames:.{0 if frames >= 100 else 1}f} frames"
    seconds = frames / frame_rate
    for length, unit in ((3600, "h"), (60, "min")):
        if seconds >= 3 * length:
            return f"{seconds / length:.1f} {unit}"
    return f"{seconds:.1f} s" if seconds >= 1 else f"{seconds:.2g} s"
