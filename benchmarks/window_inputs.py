"""The simulated recordings that the window's benchmark works on."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import tifffile

from napari_gsth import Settings, analyze
from napari_gsth.dynamics.graph import delaunay_pairs
from napari_gsth.io.results.folder import write_result
from napari_gsth.result import TRAJECTORY_COLUMNS, Result
from napari_gsth.simulation.movies import simulate_movie
from napari_gsth.simulation.traces import simulate_traces

TILE_PX = 128
PLANTED_PERIODS = (50, 83)
CELL_PX = 14
RECORDINGS_A_GROUP = 3


@dataclass(frozen=True)
class Size:
    movie: tuple[int, int]
    """Frames, and pixels along a side."""
    table: tuple[int, int]
    """Frames and cells, as in `result` and `batch`."""
    result: tuple[int, int]
    batch: tuple[int, int]

    def __str__(self) -> str:
        tables = {"a table": self.table, "a saved result": self.result, "a batch of 6 tables": self.batch}
        parts = [f"{name} of {frames:,} frames x {cells:,} cells" for name, (frames, cells) in tables.items()]
        return "; ".join([f"a movie of {self.movie[0]:,} frames x {self.movie[1]}² pixels", *parts])


SIZES = {
    "small": Size(movie=(300, 128), table=(500, 100), result=(500, 100), batch=(200, 30)),
    "large": Size(movie=(600, 512), table=(2000, 1000), result=(20_000, 5000), batch=(1000, 300)),
    "huge": Size(movie=(3000, 1024), table=(2000, 10_000), result=(5000, 100_000), batch=(2000, 1000)),
}


def write_inputs(folder: Path, size: Size) -> None:
    write_movie(folder / "movie.tif", *size.movie)
    write_table(folder / "table.csv", "wave", 11, *size.table)
    write_result(planted_result(*size.result[::-1]), folder / "planted", "")
    (folder / "batch").mkdir()
    sheet = ["recording,group"]
    for seed, kind in enumerate(["wave", "camera noise"] * RECORDINGS_A_GROUP):
        write_table(folder / "batch" / f"animal{seed}.csv", kind, seed, *size.batch)
        sheet.append(f"animal{seed},{kind}")
    (folder / "sheet.csv").write_text("\n".join(sheet))


def write_movie(path: Path, frames: int, side: int) -> None:
    """Waves in moving tissue. A large field is one tile, repeated, which is much quicker to simulate."""
    tile = simulate_movie("waves", seed=11, frames=frames, shape=(TILE_PX, TILE_PX), motion_px=0.7).data
    pictures = (np.pad(picture, (0, side - TILE_PX), "wrap") for picture in tile)
    calibration = {"axes": "TYX", "TimeIncrement": 0.25}
    tifffile.imwrite(
        path,
        pictures,
        shape=(frames, side, side),
        dtype=tile.dtype,
        ome=True,
        bigtiff=True,
        metadata=calibration,
    )


def write_table(path: Path, kind: str, seed: int, frames: int, cells: int) -> None:
    made = simulate_traces(kind, seed=seed, frames=frames, cells=cells)
    header = ",".join(f"cell{number}" for number in range(cells))
    np.savetxt(path, made.traces, "%.3f", ",", header=header, comments="")
    np.savetxt(path.with_suffix(".positions.csv"), made.positions, "%.3f", ",", header="x,y", comments="")


def planted_result(n_cells: int, n_frames: int) -> Result:
    """Two waves that cross a grid of cells, neither significant. A small, real run supplies the rest."""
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
    for number, period in enumerate(PLANTED_PERIODS, 1):
        laps = [(start, start + period) for start in range(0, n_frames - period, period)]
        loop = small.loops[0].model_copy(
            update={"id": number, "period_frames": period, "lap_frames": laps, "significant": False}
        )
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
        summary=small.summary.model_copy(
            update={"n_cells": n_cells, "n_frames": n_frames, "loops": loops, "statements": []}
        ),
        cells=cells,
        frames=frames,
        cycles=pd.concat(cycles),
        edges=pd.DataFrame({"source": pairs[:, 0] + 1, "target": pairs[:, 1] + 1, "weight": 1.0}),
        flow=pd.concat(flows),
        traces=traces,
        labels=labels,
        mean_image=(labels > 0).astype(np.float32),
        raw=None,
        neuropil=None,
        toolbox={},
    )
