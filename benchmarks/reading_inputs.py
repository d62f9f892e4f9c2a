"""Large files in each format, and how the format's own library reads them."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

FRAME, FRAMES = (256, 256), 3000
FIELD, CELLS, CELL_FRAMES = (1024, 1024), 5000, 5000
_rng = np.random.default_rng(0)


class Case(NamedTuple):
    """`kind` names our reader, and `library` reads the same path."""

    title: str
    kind: str
    path: Path
    library: Callable[[Path], Any]


def with_tifffile(path: Path) -> Any:
    import tifffile

    return tifffile.imread(sorted(path.iterdir()) if path.is_dir() else path, maxworkers=1)


def with_h5py(path: Path) -> Any:
    import h5py

    nodes: dict[str, Any] = {}
    with h5py.File(path) as file:
        file.visititems(nodes.__setitem__)
        return [node[()] for node in nodes.values() if isinstance(node, h5py.Dataset)]


def with_av(path: Path) -> Any:
    import av

    with av.open(str(path)) as video:
        return [frame.to_ndarray() for frame in video.decode()]


def with_pandas(path: Path, **options: Any) -> Any:
    import pandas as pd

    if path.suffix == ".xlsx":
        return pd.read_excel(path, engine="calamine")
    return pd.read_csv(path, **options)


def with_numpy(path: Path) -> Any:
    return [np.load(file, allow_pickle=True) for file in (path.iterdir() if path.is_dir() else [path])]


def with_scipy(path: Path) -> Any:
    from scipy.io import loadmat

    return loadmat(path)


def with_zarr(path: Path) -> Any:
    import zarr

    return [zarr.open(store, mode="r")[store.stem][...] for store in path.iterdir()]


def with_roifile(path: Path) -> Any:
    from roifile import roiread

    return [roi.coordinates() for roi in roiread(path)]


def movies(folder: Path) -> Iterator[Case]:
    import av
    import h5py
    import tifffile
    from scipy.io import savemat

    movie = np.tile(_rng.poisson(40, (50, *FRAME)).astype(np.uint16), (FRAMES // 50, 1, 1))
    raw = partial(np.fromfile, dtype=np.uint16)
    tifffile.imwrite(path := folder / "imagej.tif", movie, imagej=True)
    yield Case(f"TIFF, {FRAMES:,} frames", "movie", path, with_tifffile)
    tifffile.imwrite(path := folder / "packed.tif", movie[:300], compression="zlib")
    yield Case("Compressed TIFF, 300 frames", "movie", path, with_tifffile)
    (path := folder / "frames").mkdir()
    for number, frame in enumerate(movie[:1000]):
        tifffile.imwrite(path / f"{number:06}.tif", frame)
    yield Case("Folder of 1,000 TIFFs", "movie", path, with_tifffile)
    with h5py.File(path := folder / "movie.h5", "w") as file:
        file["movie"] = movie
    yield Case(f"HDF5, {FRAMES:,} frames", "movie", path, with_h5py)
    movie.tofile(path := folder / "Image_0001_0001.raw")
    (folder / "Experiment.xml").write_text(
        f'<ThorImageExperiment><LSM pixelY="{FRAME[0]}" pixelX="{FRAME[1]}"/></ThorImageExperiment>'
    )
    yield Case(f"ThorImage .raw, {FRAMES:,} frames", "movie", path, raw)
    movie.tofile(path := folder / "scan.sbx")
    info = {"sz": FRAME, "channels": 2, "resfreq": 8000, "config": {"lines": FRAME[0]}}
    savemat(path.with_suffix(".mat"), {"info": info})
    yield Case(f"Scanbox, {FRAMES:,} frames", "movie", path, raw)
    with av.open(str(path := folder / "film.avi"), "w") as video:
        stream = video.add_stream("ffv1", 30)
        codec = stream.codec_context
        codec.pix_fmt, codec.height, codec.width = "gray", *FRAME
        for frame in movie[:300].astype(np.uint8):
            video.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="gray")))
    yield Case("FFV1 video, 300 frames", "movie", path, with_av)


def _write_text(path: Path, header: list[str], rows: int, start: Callable[[int], str] = "".format) -> Path:
    """Twenty rows of values, over and over. `start` gives what stands before a row's values."""
    values = _rng.normal(size=(20, len(header) - start(0).count(",")))
    lines = [",".join(f"{value:.5g}" for value in row) for row in values]
    with path.open("w") as file:
        print(",".join(header), file=file)
        file.writelines(f"{start(row)}{lines[row % 20]}\n" for row in range(rows))
    return path


def tables(folder: Path) -> Iterator[Case]:
    import pandas as pd

    names = [f"cell{number}" for number in range(30_000)]
    plain = _write_text(folder / "plain.csv", names[:1000], 2000)
    yield Case("CSV, 2,000 x 1,000", "traces", plain, with_pandas)
    gapped = pd.read_csv(plain).mask(_rng.random((2000, 1000)) < 0.001)
    gapped.to_csv(path := folder / "commas.csv", sep=";", decimal=",", index=False)
    title = "The same, with decimal commas and empty cells"
    yield Case(title, "traces", path, partial(with_pandas, sep=";", decimal=","))
    path = _write_text(folder / "named.csv", ['""', *names[:1000]], 2000, '"{}",'.format)
    yield Case("The same, with R's quoted row names", "traces", path, with_pandas)
    yield Case("CSV, 1,000 x 30,000", "traces", _write_text(folder / "wide.csv", names, 1000), with_pandas)
    path = _write_text(folder / "tall.csv", ["Time (ms)", *names[:20]], 300_000, "{},".format)
    yield Case("CSV, 300,000 x 20, with times", "traces", path, with_pandas)
    gapped.iloc[:, :150].to_excel(path := folder / "book.xlsx", index=False)
    yield Case("Workbook, 2,000 x 150", "traces", path, with_pandas)
    np.save(path := folder / "wide.npy", np.tile(_rng.random((50, 20_000), np.float32), (100, 1)))
    yield Case(".npy, 5,000 x 20,000", "traces", path, with_numpy)
    path = _write_text(folder / "log.csv", ["time_ms", "speed", "angle_deg"], 10**6, "{},".format)
    yield Case("Covariates, a million samples", "covariates", path, with_pandas)
    pairs = pd.DataFrame(_rng.integers(1, 10**5, (10**6, 2)), columns=["source", "target"])
    pairs.to_csv(path := folder / "edges.csv", index=False)
    yield Case("A million edges", "edges", path, with_pandas)


def discs(count: int, field: tuple[int, int]) -> np.ndarray:
    """Cells x pixels x (y, x). Some overlap."""
    disc = np.argwhere(np.hypot(*np.mgrid[-5:6, -5:6]) <= 5)
    return _rng.integers(np.subtract(field, 11), size=(count, 1, 2)) + disc


def cells(folder: Path) -> Iterator[Case]:
    import h5py
    import zarr
    from roifile import ImagejRoi, roiwrite
    from scipy.io import savemat

    pixels, traces = discs(CELLS, FIELD), _rng.random((CELLS, CELL_FRAMES), np.float32)
    size = f"{CELLS:,} cells x {CELL_FRAMES:,} frames"
    (path := folder / "plane0").mkdir()
    measures = [f"measure{number}" for number in range(20)]
    stat = [
        {"ypix": one[:, 0], "xpix": one[:, 1], "lam": np.ones(len(one), np.float32)}
        | dict(zip(measures, _rng.random(20), strict=True))
        for one in pixels
    ]
    for name, stored in {"stat": stat, "ops": {"Ly": FIELD[0], "Lx": FIELD[1]}, "F": traces}.items():
        np.save(path / name, stored)
    np.save(path / "Fneu", traces)
    yield Case(f"suite2p, {size}", "traces", path, with_numpy)
    with h5py.File(path := folder / "caiman.hdf5", "w") as file:
        file["estimates/C"], file["estimates/YrA"], file["estimates/dims"] = traces, traces, FIELD
        file["estimates/A/indices"] = (pixels @ [1, FIELD[0]]).ravel()
        file["estimates/A/data"] = np.ones(pixels.size // 2)
        file["estimates/A/indptr"] = np.arange(CELLS + 1) * pixels.shape[1]
    yield Case(f"CaImAn, {size}", "traces", path, with_h5py)
    angles = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    ring = 5 * np.column_stack([np.cos(angles), np.sin(angles)])
    roiwrite(path := folder / "rois.zip", [ImagejRoi.frompoints(one.mean(0) + ring) for one in pixels])
    yield Case(f"{CELLS:,} ImageJ ROIs", "labels", path, with_roifile)

    count, field = 500, (300, 400)
    size = f"{count} footprints of {field[0]} x {field[1]}"
    footprints = np.zeros((count, *field), np.float32)
    for image, own in zip(footprints, discs(count, field), strict=True):
        image[*own.T] = 1
    stored = {"SFPs": np.moveaxis(footprints, 0, -1), "RawTraces": traces[:count].T}
    savemat(path := folder / "ms.mat", {"ms": stored}, do_compression=True)
    yield Case(f"MATLAB, {size}", "traces", path, with_scipy)
    path = folder / "minian"
    for name, values, axes in (("A", footprints, ["height", "width"]), ("C", traces[:count], ["frame"])):
        store = zarr.open_group(path / f"{name}.zarr", mode="w")
        chunks = (50, *values.shape[1:])
        store.create_array(name, data=values, chunks=chunks, dimension_names=["unit_id", *axes])
        store.create_array("unit_id", data=np.arange(count))
    yield Case(f"Minian, {size}", "traces", path, with_zarr)
