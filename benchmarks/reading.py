"""Time and peak memory of reading and exporting, beside the library that each format comes with.

python benchmarks/reading.py [movies] [tables] [cells] [exports]
"""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import reading_inputs as inputs
from measuring import in_new_process, print_table, timed

CHUNK_FRAMES = 50
# The first reading waits for imports and perhaps the disk, so the quicker of two counts.
REPEATS = 2


def stream_movie(path: Path) -> None:
    from napari_gsth.io.movies.movie import open_movie

    data = open_movie(path).data
    for start in range(0, len(data), CHUNK_FRAMES):
        data[start : start + CHUNK_FRAMES]


def open_traces(path: Path) -> Any:
    from napari_gsth.io.recordings import open_recording

    return open_recording(path, axes="TN" if path.suffix in (".csv", ".npy") else None)


def open_labels(path: Path) -> Any:
    from napari_gsth.io.cells.labels import read_labels

    return read_labels(path, inputs.FIELD)


def open_edges(path: Path) -> Any:
    from napari_gsth.io.tables.edges import read_edges

    return read_edges(path, np.arange(1, 10**5))


def open_covariates(path: Path) -> Any:
    from napari_gsth.clock import Clock
    from napari_gsth.dynamics.covariates.covariate import Frames
    from napari_gsth.io.tables.covariates import read_covariates

    return read_covariates(path, Frames(np.arange(10**4), Clock.of(None, 10, 10**4, 0), False))


READERS = {
    "movie": stream_movie,
    "traces": open_traces,
    "labels": open_labels,
    "edges": open_edges,
    "covariates": open_covariates,
}


def quickest(reader: Callable[[Path], Any], path: Path) -> float:
    return min(timed(reader, path)[0] for _ in range(REPEATS))


def measure(reader: Callable[[Path], Any], path: Path) -> list[str]:
    seconds, megabytes = in_new_process(quickest, reader, path)
    return [f"{seconds:.2f}", f"{megabytes:.0f}"]


def exports(folder: Path) -> list[list[str]]:
    """A result's cells in a tiled field. Each library writes the same content, given ready."""
    import h5py
    import networkx as nx
    import pynwb  # noqa: F401  (imports are not timed)
    from roifile import roiread, roiwrite

    from napari_gsth import Settings, analyze
    from napari_gsth.io.exports.experiment import Experiment
    from napari_gsth.io.exports.graphml import write_graphml
    from napari_gsth.io.exports.nwb import write_nwb
    from napari_gsth.io.exports.rois import write_rois
    from napari_gsth.simulation.movies import simulate_movie

    made = simulate_movie("waves", frames=100, shape=(96, 128), period_frames=16)
    tiles = np.arange(64).reshape(8, 8) * made.labels.max()
    labels = np.tile(made.labels, (8, 8)) + np.kron(tiles, made.labels > 0)
    settings = Settings(input={"frame_rate": 4}, motion={"correct": False}, trajectory={"method": "pca"})
    result = analyze(np.tile(made.data, (1, 8, 8)), settings, labels=labels)
    typed = {name: field.examples[0] for name, field in Experiment.model_fields.items() if field.examples}

    def write_hdf5() -> None:
        with h5py.File(folder / "bare.h5", "w") as file:
            file.create_dataset("traces", data=result.traces, compression="gzip", compression_opts=1)
            file["pixels"] = np.argwhere(labels)

    ours = {
        "ImageJ ROIs": timed(write_rois, labels, folder / "rois.zip")[0],
        "GraphML": timed(write_graphml, result, folder / "graph.graphml")[0],
        "NWB": timed(write_nwb, result, Experiment.from_text(typed), folder / "cells.nwb")[0],
    }
    theirs = [
        timed(roiwrite, folder / "bare.zip", roiread(folder / "rois.zip"))[0],
        timed(nx.write_graphml, nx.read_graphml(folder / "graph.graphml"), folder / "bare.graphml")[0],
        timed(write_hdf5)[0],
    ]
    return [
        [f"{name}, {len(result.cells):,} cells", f"{seconds:.2f}", f"{bare:.2f}"]
        for (name, seconds), bare in zip(ours.items(), theirs, strict=True)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["movies", "tables", "cells", "exports"])
    for part in parser.parse_args().parts:
        with tempfile.TemporaryDirectory() as folder:
            if part == "exports":
                print_table(["Export", "Seconds", "Library: seconds"], exports(Path(folder)))
                continue
            rows = [
                [case.title, *measure(READERS[case.kind], case.path), *measure(case.library, case.path)]
                for case in getattr(inputs, part)(Path(folder))
            ]
            print_table(["Input", "Seconds", "Peak MB", "Library: seconds", "Library: peak MB"], rows)


if __name__ == "__main__":
    main()
