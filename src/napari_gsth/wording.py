"""How numbers are written in sentences, and sentences in a notebook."""

from collections.abc import Iterable
from html import escape


def duration(frames: float, frame_rate: float | None) -> str:
    if frame_rate is None:
        return f"{frames:.{0 if frames >= 100 else 1}f} frames"
    seconds = frames / frame_rate
    for length, unit in ((3600, "h"), (60, "min")):
        if seconds >= 3 * length:
            return f"{seconds / length:.1f} {unit}"
    return f"{seconds:.1f} s" if seconds >= 1 else f"{seconds:.2g} s"


def p_text(p_value: float, floor: float = 0.0) -> str:
    """`floor` is the least p-value that the test can give, and so only a bound."""
    return f"p ≤ {floor:.2g}" if p_value <= floor * (1 + 1e-9) else f"p = {p_value:.2g}"


def html_list(title: str, lines: Iterable[str]) -> str:
    return f"<b>{escape(title)}</b><ul>{''.join(f'<li>{escape(line)}</li>' for line in lines)}</ul>"
