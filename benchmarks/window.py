"""How long the window takes over a slider move and over choosing a loop, on a large result.

It needs a display: `xvfb-run python benchmarks/window.py`. The times hold the plugin's handlers, napari's
slicing of every layer, and a full repaint of every plot. They leave out OpenGL's drawing of the movie.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import napari
import numpy as np
import pandas as pd
from measuring import print_table, timed
from qtpy.QtWidgets import QApplication

from napari_gsth import Settings, analyze
from napari_gsth.dynamics.graph import delaunay_pairs
from napari_gsth.gui.launch import analysis_dock
from napari_gsth.io.results import write_result
from napari_gsth.result import TRAJECTORY_COLUMNS, Result
from napari_gsth.simulation.movies import simulate_movie

PERIODS = (50, 83)
CELL_PX = 14


def large_result(n_cells: int, n_frames: int) -> Result:
    """Two planted waves that cross a grid of cells. A small, real run supplies the summary's other fields."""
    movie = simulate_movie("waves", frames=160, shape=(48, 64), period_frames=16)
    small = analyze(movie.data, Settings().updated({"trajectory": {"method": "pca"}}), labels=movie.labels)
    rng, side = np.random.default_rng(0), int(np.ceil(np.sqrt(n_cells)))
    numbers = np.arange(n_cells) + 1
    grid = np.pad(numbers, (0, side**2 - n_cells)).reshape(side, side)
    labels = np.kron(grid, np.pad(np.ones((CELL_PX - 4,) * 2, int), 2)).astype(np.int32)
    places = (np.column_stack(np.divmod(numbers - 1, side)) + 0.5) * CELL_PX + rng.normal(0, 1, (n_cells, 2))
    pairs = delaunay_pairs(places)
    cells = pd.DataFrame({"label": numbers, "x": places[:, 1], "y": places[:, 0], "quality": 1.0})
    frames = pd.DataFrame({"frame": np.arange(n_frames), "state": 0, "bad": False})
    traces = rng.random((n_frames, n_cells), np.float32)
    loops, flows, cycles = [], [], []
    for number, period in enumerate(PERIODS, 1):
        laps = [(start, start + period) for start in range(0, n_frames - period, period)]
        loop = small.loops[0].model_copy(update={"id": number, "period_frames": period, "lap_frames": laps})
        now, peak = (
            2 * np.pi * np.arange(n_frames) / period % (2 * np.pi),
            6 * places[:, number - 1] / places.max(),
        )
        traces += np.cos(now[:, None].astype(np.float32) - peak.astype(np.float32))
        frames[loop.phase_column], cells[loop.phase_column] = now, peak
        cells[loop.participation_column], cells[loop.member_column] = rng.random(n_cells), True
        source, target = (np.take_along_axis(pairs, np.argsort(peak[pairs]), axis=1) + 1).T
        flows.append(pd.DataFrame({"loop": number, "source": source, "target": target, "strength": 1.0}))
        cycles.append(pd.DataFrame({"loop": number, "frame": np.arange(period)}))
        loops.append(loop)
    first, second = (frames[loop.phase_column] for loop in loops)
    torus = np.array(
        [(2 + np.cos(second)) * np.cos(first), (2 + np.cos(second)) * np.sin(first), np.sin(second)]
    )
    frames[TRAJECTORY_COLUMNS] = torus.T + rng.normal(0, 0.1, (n_frames, 3))
    return replace(
        small,
        summary=small.summary.model_copy(update={"n_cells": n_cells, "n_frames": n_frames, "loops": loops}),
        cells=cells,
        frames=frames,
        cycles=pd.concat(cycles),
        edges=pd.DataFrame({"source": pairs[:, 0] + 1, "target": pairs[:, 1] + 1, "weight": 1.0}),
        flow=pd.concat(flows),
        traces=traces,
        labels=labels,
        mean_image=(labels > 0).astype(np.float32),
    )


def measure(
    panel: Any, act: Callable[[int], object], repeats: int, without: tuple[str, ...] = ()
) -> list[str]:
    """In milliseconds: the median time, the longest, and the median processor time."""

    def act_and_paint(repeat: int) -> None:
        act(repeat)
        for plot in (panel.plots.timeline, panel.plots.trajectory, panel.findings.legend):
            plot.grab()

    seconds, busy = [], []
    for repeat in range(repeats):
        panel.scene.shelf.drop(*without)
        start = time.thread_time()
        seconds.append(timed(act_and_paint, repeat)[0])
        busy.append(time.thread_time() - start)
        QApplication.processEvents()
    return [f"{1000 * value:.0f}" for value in (np.median(seconds), max(seconds), np.median(busy))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", type=int, default=5000)
    parser.add_argument("--frames", type=int, default=20_000)
    options = parser.parse_args()
    viewer = napari.Viewer()
    viewer.window.resize(1366, 768)
    panel = analysis_dock(viewer).panel
    with tempfile.TemporaryDirectory() as folder:
        write_result(large_result(options.cells, options.frames), folder, "")
        panel.bench.open(Path(folder))
        while panel.bench.worker.busy:
            QApplication.processEvents()
    QApplication.processEvents()

    def choose_another(step: int) -> None:
        panel.findings.loops.selectRow((step + 1) % len(PERIODS))

    actions: dict[str, tuple[Any, ...]] = {
        "Move the slider": (lambda step: viewer.dims.set_current_step(0, 37 * step + 1), 30),
        "Choose another loop": (choose_another, 10),
        "The same, where napari must first make its layers": (
            choose_another,
            4,
            ("colours", "edges", "arrows"),
        ),
    }
    size = f"{options.cells:,} cells, {options.frames:,} frames"
    rows = [[name, *measure(panel, *action)] for name, action in actions.items()]
    print_table([size, "Median (ms)", "Longest (ms)", "Processor (ms)"], rows)
    viewer.close()


if __name__ == "__main__":
    main()
