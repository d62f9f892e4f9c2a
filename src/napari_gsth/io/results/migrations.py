"""Summaries of earlier formats, brought up to the present one."""

from typing import Any

import numpy as np


def upgraded(summary: dict[str, Any]) -> dict[str, Any]:
    if summary["format_version"] == 1:
        loops = [_loop_of_format_2(loop, summary["frame_rate"]) for loop in summary["loops"]]
        summary = summary | {"format_version": 2, "loops": loops}
    return summary


def _loop_of_format_2(loop: dict[str, Any], frame_rate: float | None) -> dict[str, Any]:
    """The variance that a loop explains was not measured in format 1, and stays unknown."""
    interval = loop["period_frames"]
    if not loop["rhythmic"]:
        between = np.diff([start for start, _ in loop["lap_frames"]])
        interval = float(np.median(between)) if len(between) else None
    return loop | {
        "kind": "rhythm" if loop["rhythmic"] else "sequence",
        "interval_frames": interval,
        "interval_seconds": interval / frame_rate if interval and frame_rate else None,
        "variance_explained": None,
    }
