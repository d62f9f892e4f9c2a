"""Damages small files of every format, reads them under a cap on memory, and prints each fault.

python damaging.py FOLDER ROUNDS SEED [NAME...]
"""

import faulthandler
import re
import resource
import sys
import warnings
from dataclasses import fields
from pathlib import Path

import av
import h5py
import nibabel
import numpy as np
import pandas as pd
import tifffile
import vendor_files
import zarr
from PIL import Image
from roifile import ImagejRoi, roiwrite
from scipy.io import savemat

from napari_gsth import InputError, Settings, load_result
from napari_gsth.clock import Clock
from napari_gsth.io.cells.labels import read_labels
from napari_gsth.io.movies.movie import Movie
from napari_gsth.io.recordings import open_recording
from napari_gsth.io.results.folder import write_result
from napari_gsth.io.tables.edges import read_edges
from napari_gsth.io.tables.intervals import read_intervals
from napari_gsth.io.tables.positions import read_positions

ADDRESS_BYTES = 6 * 2**30
RESIDENT_KILOBYTES = 800_000
HANG_SECONDS = 60
NAMED_GAP = object()

_rng = np.random.default_rng(0)
FRAMES = (_rng.integers(500, 60000, (32, 48)) + _rng.integers(0, 300, (12, 32, 48))).astype(np.uint16)
TRACES = _rng.normal(size=(30, 3)).round(3)
TABLE = pd.DataFrame(TRACES, columns=["cell1", "cell2", "cell3"])
CELLS = np.zeros((32, 48), np.uint8)
CELLS[1:4, 2:5], CELLS[6:9, 8:11], CELLS[8:11, 15:18] = 1, 2, 3


def tiff(**options):
    return lambda path: tifffile.imwrite(path, FRAMES, **options)


def pages(**options):
    def write(path):
        with tifffile.TiffWriter(path) as file:
            for frame in FRAMES:
                file.write(frame, metadata=None, **options)

    return write


def frame_files(path):
    path.mkdir()
    for number, frame in enumerate(FRAMES[:4]):
        tifffile.imwrite(path / f"{number}.tif", frame, metadata=None)


def bruker(path):
    frame_files(path)
    frames = "".join(f'<Frame absoluteTime="{n}"><File filename="{n}.tif"/></Frame>' for n in range(4))
    (path / "a.xml").write_text(f'<PVScan><Sequence type="TSeries">{frames}</Sequence></PVScan>')


def video(codec, stored_as):
    def write(path):
        with av.open(str(path), "w") as file:
            stream = file.add_stream(codec, rate=20, height=32, width=48, pix_fmt=stored_as)
            for frame in (FRAMES >> 8).astype(np.uint8):
                file.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "gray")))
            file.mux(stream.encode())

    return write


def hdf5(datasets, types=None, **options):
    def write(path):
        with h5py.File(path, "w") as file:
            for name, data in datasets.items():
                file.create_dataset(name, data=data, **options)
            for name, kind in (types or {}).items():
                file[name].attrs["neurodata_type"] = kind
            if "traces" in file:
                file["traces/rois"].attrs["table"] = file["cells"].ref

    return write


def suite2p(path):
    path.mkdir()
    np.save(
        path / "stat.npy",
        [dict(zip(("ypix", "xpix"), np.nonzero(n == CELLS), strict=True)) for n in (1, 2, 3)],
    )
    np.save(path / "ops.npy", {"Ly": 32, "Lx": 48, "fs": 7.5})
    np.save(path / "F.npy", TRACES.T)


def text(content):
    return lambda path: path.write_text(content)


def recording(path):
    found = open_recording(path)
    if not isinstance(found, Movie):
        return found.traces
    if re.search("There is a gap|is trimmed", " ".join(found.notes)):
        return NAMED_GAP
    return np.array([found.data[frame] for frame in range(min(len(found.data), 2 * len(FRAMES)))])


def labels(path):
    return read_labels(path, CELLS.shape)[0]


def result(path):
    found = load_result(path)
    parts = [*(getattr(found, field.name) for field in fields(found)), *found.toolbox.values()]
    return np.concatenate(
        [np.zeros(len(part)) for part in parts if isinstance(part, pd.DataFrame | np.ndarray)]
    )


def result_folder(path):
    write_result(load_result(Path(__file__).with_name("format_1")), path, "")


_MASKS = np.array([(x, y, 1) for n in (1, 2, 3) for y, x in np.argwhere(n == CELLS)], "u4,u4,f4")
_ROIS = [ImagejRoi.frompoints(np.array([[2, 2], [9, 3], [5, 8]]) + 10 * n, name=f"r{n}") for n in range(3)]
RECORDINGS = {
    "shaped.tif": tiff(),
    "imagej.tif": tiff(imagej=True, metadata={"axes": "TYX", "finterval": 0.1}),
    "one_directory.tif": tiff(imagej=True, truncate=True, metadata={"axes": "TYX"}),
    "a.ome.tif": tiff(metadata={"axes": "TYX"}),
    "packed.tif": tiff(compression="zlib", bigtiff=True, tile=(16, 16)),
    "plain.tif": pages(compression="lzw"),
    "scanimage.tif": pages(software="SI.hChannels.channelSave = [1;2]", description="frameNumbers = 1"),
    "a.lsm": lambda path: vendor_files.lsm(path, FRAMES.reshape(6, 1, 2, 32, 48)),
    "a.stk": lambda path: vendor_files.stk(path, FRAMES),
    "fluoview.tif": lambda path: vendor_files.fluoview(path, FRAMES[None]),
    "a.lif": lambda path: vendor_files.lif(path, FRAMES),
    "a.czi": lambda path: vendor_files.czi(path, FRAMES),
    "frames": frame_files,
    "bruker": bruker,
    "a.avi": video("ffv1", "gray"),
    "a.mkv": video("ffv1", "gray"),
    "a.mp4": video("mpeg4", "yuv420p"),
    "a.npy": lambda path: np.save(path, FRAMES),
    "a.nii": lambda path: nibabel.Nifti1Image(FRAMES[:, None].T, np.eye(4)).to_filename(path),
    "a.nii.gz": lambda path: nibabel.Nifti1Image(FRAMES[:, None].T, np.eye(4)).to_filename(path),
    "a.h5": hdf5({"movie": FRAMES}, chunks=(1, 32, 48), compression="gzip"),
    "a.zarr": lambda path: zarr.create_array(path, data=FRAMES[:4], chunks=(2, 32, 48)),
    "movie.nwb": hdf5({"movie/data": FRAMES}, {"movie": "TwoPhotonSeries"}),
    "traces.nwb": hdf5(
        {
            **{"traces/data": TRACES, "traces/rois": [0, 1, 2], "cells/id": [1, 2, 3]},
            **{"cells/pixel_mask": _MASKS, "cells/pixel_mask_index": [9, 18, 27]},
        },
        {"traces": "RoiResponseSeries", "cells": "PlaneSegmentation"},
    ),
    "caiman.hdf5": hdf5(
        {
            "estimates/A": np.column_stack([(n == CELLS).ravel("F") for n in (1, 2, 3)]).astype(np.uint8),
            **{"estimates/C": TRACES.T, "dims": CELLS.shape},
        }
    ),
    "suite2p": suite2p,
    "traces.mat": lambda path: savemat(path, {"F": TRACES, "t": np.arange(30) / 4}, do_compression=True),
    "traces.h5": hdf5({"dff": TRACES, "masks": np.stack([n == CELLS for n in (1, 2, 3)])}),
    "traces.npy": lambda path: np.save(path, TRACES),
    "traces.xlsx": lambda path: TABLE.to_excel(path, index=False),
    "traces.csv": text(TABLE.to_csv(index=False)),
    "large.csv": text(pd.DataFrame(np.tile(TRACES, (7, 33))).add_prefix("cell").to_csv(index=False)),
}
LABELS = {
    "labels.tif": lambda path: tifffile.imwrite(path, CELLS, compression="zlib"),
    "labels.png": lambda path: Image.fromarray(CELLS).save(path),
    "a_seg.npy": lambda path: np.save(path, {"masks": CELLS}),
    "a.roi": _ROIS[0].tofile,
    "a.zip": lambda path: roiwrite(path, _ROIS),
}
SAMPLES = {
    **{name: (write, recording) for name, write in RECORDINGS.items()},
    **{name: (write, labels) for name, write in LABELS.items()},
    "places.csv": (text("x,y\n1.5,2\n3,4.5\n5,6\n7,8\n"), lambda path: read_positions(path).points),
    "edges.csv": (text("source,target\n1,2\n2,3\n3,4\n4,1\n"), lambda path: read_edges(path, range(1, 5))),
    "intervals.csv": (
        text('start_s,stop_s,name\n1,2,"a"\n3,4.5,"b"\n5,6,"c"\n'),
        lambda path: np.array([one.start for one in read_intervals(path, Clock.of(None, 10, 100))], object),
    ),
    "settings.toml": (text(Settings().to_toml({})), lambda path: np.array([Settings.from_file(path).seed])),
    "result": (result_folder, result),
}


def cut(stored, rng):
    """Half of the cuts fall at the end of a line, where text shows them least."""
    end = rng.integers(len(stored))
    return stored[: stored.rfind(b"\n", 0, end) + 1 if rng.random() < 0.5 else end]


def blank_end(stored, rng):
    """As a copy leaves it that reserved the file's length and was then stopped."""
    return stored[: rng.integers(len(stored))].ljust(len(stored), b"\0")


def overwritten(stored, rng):
    """Headers and directories lie at the ends, so most of the damage does."""
    distance = min(int(rng.exponential(min(len(stored) / 3, 600))), len(stored) - 1)
    place = rng.choice([distance, len(stored) - 1 - distance, rng.integers(len(stored))])
    patch = [rng.bytes(1), rng.bytes(4), bytes(4), b"\xff\xff\xff\x7f"][rng.integers(4)]
    return (stored[:place] + patch + stored[place + len(patch) :])[: len(stored)]


def huge_size(stored, rng):
    """One of the array's sizes becomes vast, where it stands as a binary number or as text."""
    size = int(rng.choice([*FRAMES.shape, len(TRACES)]))
    vast = rng.choice([10**5, 10**7, 2**31 - 1])
    spellings = {size.to_bytes(4, "little"): int(vast).to_bytes(4, "little"), b"%d" % size: b"%d" % vast}
    found = [
        (m.start(), old, new) for old, new in spellings.items() for m in re.finditer(re.escape(old), stored)
    ]
    if not found:
        return stored
    place, old, new = found[rng.integers(min(len(found), 8))]
    return stored[:place] + new + stored[place + len(old) :]


def fault(name, damage, read, path, whole):
    try:
        found = read(path)
    except InputError as error:
        return None if path.name in str(error) else f"the refusal does not name the file: {error}"
    except Exception as error:
        return repr(error)
    if found is NAMED_GAP:  # a changed index may describe a movie with a gap, which the log then names
        return None if damage in (overwritten, huge_size) else "it was read with a gap"
    if damage is cut and name.endswith(".csv"):  # text may end anywhere
        return None if len(found) <= len(whole) else "rows were added"
    if damage is cut:
        return None if np.array_equal(found, whole) else f"misread, as {found.shape} for {whole.shape}"
    # Without a checksum, changed values pass for data. Lost frames and cells must not.
    joined = damage is overwritten and name.endswith(".csv")  # a line end may be what was changed
    lost = len(found) < len(whole) - joined or (whole.ndim == 2 and found.shape[1] < whole.shape[1])
    return f"{found.shape} was read of {whole.shape}" if lost else None


def try_sample(folder, name, rounds, seed):
    write, read = SAMPLES[name]
    write(path := folder / name)
    whole = read(path)
    files = sorted(file for file in path.rglob("*") if file.is_file()) if path.is_dir() else [path]
    rng = np.random.default_rng([seed, *name.encode()])
    for damage, share in ((cut, 1), (blank_end, 1), (overwritten, 3), (huge_size, 1)):
        for number in range(share * rounds):
            file = files[rng.integers(len(files))]
            stored = file.read_bytes() or b" "
            file.write_bytes(damage(stored, rng))
            case = f"{name}, {file.name}, {damage.__name__} {number}"
            print(case, file=sys.stderr, flush=True)
            faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
            if problem := fault(name, damage, read, path, whole):
                print(f"{case}: {problem}", flush=True)
            if int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) > RESIDENT_KILOBYTES:
                sys.exit(f"{case}: it took too much memory")
            file.write_bytes(stored)


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_AS, (ADDRESS_BYTES, ADDRESS_BYTES))
    warnings.simplefilter("ignore")
    for name in sys.argv[4:] or SAMPLES:
        try_sample(Path(sys.argv[1]), name, int(sys.argv[2]), int(sys.argv[3]))
