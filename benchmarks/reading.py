"""Time and peak memory of reading movies and tables, beside the library that each format comes with.

python benchmarks/reading.py [--large]
"""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from measuring import in_new_process, print_table, timed

FRAME = (256, 256)
CHUNK_FRAMES = 50
# The first reading of a file often waits for the disk, so the quickest of several counts.
REPEATS = 3

Reader = Callable[[Path], float]
Case = tuple[str, Path, Reader, Reader]


def stream_movie(path: Path) -> float:
    import h5py  # noqa: F401  (imports are not timed, on either side)
    import tifffile  # noqa: F401

    from napari_gsth.io.movies.movie import open_movie

    def read() -> None:
        data = open_movie(path).data
        for start in range(0, len(data), CHUNK_FRAMES):
            data[start : start + CHUNK_FRAMES]

    return timed(read)[0]


def load_movie(path: Path) -> float:
    import h5py
    import tifffile

    if path.suffix == ".h5":
        return timed(lambda: h5py.File(path)["movie"][()])[0]
    return timed(tifffile.imread, sorted(path.iterdir()) if path.is_dir() else path, maxworkers=1)[0]


def open_table(path: Path) -> float:
    from napari_gsth.io.recordings import open_recording

    return timed(open_recording, path, axes="TN")[0]


def load_table(path: Path) -> float:
    import pandas as pd

    if path.suffix == ".npy":
        return timed(np.load, path)[0]
    return timed(pd.read_csv, path, **({"sep": ";", "decimal": ","} if path.stem == "commas" else {}))[0]


def movie_cases(folder: Path, frames: int) -> Iterator[Case]:
    import h5py
    import tifffile

    movie = np.random.default_rng(0).poisson(40, (CHUNK_FRAMES, *FRAME)).astype(np.uint16)
    movie = np.tile(movie, (frames // CHUNK_FRAMES, 1, 1))
    tifffile.imwrite(folder / "short.tif", movie[: frames // 10], imagej=True)
    tifffile.imwrite(folder / "long.tif", movie, imagej=True)
    tifffile.imwrite(folder / "packed.tif", movie[: frames // 10], compression="zlib")
    (folder / "frames").mkdir()
    for number, frame in enumerate(movie[: frames // 3]):
        tifffile.imwrite(folder / "frames" / f"{number:06}.tif", frame)
    with h5py.File(folder / "long.h5", "w") as file:
        file["movie"] = movie
    for title, name in (
        (f"TIFF, {frames // 10:,} frames", "short.tif"),
        (f"TIFF, {frames:,} frames", "long.tif"),
        (f"Compressed TIFF, {frames // 10:,} frames", "packed.tif"),
        (f"Folder of {frames // 3:,} TIFFs", "frames"),
        (f"HDF5, {frames:,} frames", "long.h5"),
    ):
        yield title, folder / name, stream_movie, load_movie


def table_cases(folder: Path, cells: int) -> Iterator[Case]:
    rng = np.random.default_rng(0)
    traces = np.where(rng.random((2000, 1000)) < 0.001, np.nan, rng.normal(size=(2000, 1000)))
    header = ",".join(f"cell{number}" for number in range(1000))
    np.savetxt(folder / "points.csv", traces, fmt="%.5g", delimiter=",", header=header, comments="")
    text = (folder / "points.csv").read_text()
    (folder / "commas.csv").write_text(text.replace(",", ";").replace(".", ",").replace("nan", ""))
    for row in np.lib.format.open_memmap(folder / "wide.npy", "w+", np.float32, (5000, cells)):
        row[:] = rng.random(cells, np.float32)
    for title, name in (
        ("CSV, 2,000 x 1,000", "points.csv"),
        ("The same with decimal commas and empty cells", "commas.csv"),
        (f".npy, 5,000 x {cells:,}", "wide.npy"),
    ):
        yield title, folder / name, open_table, load_table


def measure(reader: Reader, path: Path) -> list[str]:
    seconds, megabytes = min(in_new_process(reader, path) for _ in range(REPEATS))
    return [f"{seconds:.2f}", f"{megabytes:.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", action="store_true", help="a 2.6 GB movie and a 2 GB table")
    large = parser.parse_args().large
    with tempfile.TemporaryDirectory() as name:
        cases = [
            *movie_cases(Path(name), 20_000 if large else 3000),
            *table_cases(Path(name), 100_000 if large else 10_000),
        ]
        rows = [[title, *measure(ours, path), *measure(theirs, path)] for title, path, ours, theirs in cases]
    print(f"Frames are {FRAME[0]} x {FRAME[1]}. tifffile, h5py, pandas and numpy read all at once.\n")
    print_table(["Input", "Seconds", "Peak MB", "Library: seconds", "Library: peak MB"], rows)


if __name__ == "__main__":
    main()
