"""Damage gets a refusal that names the file: no other exception, hang, vast allocation or silent loss."""

import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import h5py
import numpy as np
import pynwb
import pytest
import tifffile
import zarr

from napari_gsth import InputError, load_result
from napari_gsth.io.movies.movie import open_movie
from napari_gsth.io.recordings import open_recording
from napari_gsth.io.results.folder import write_result
from napari_gsth.io.tables import table as tables

FRAMES = np.random.default_rng(0).integers(1, 2**16, (10, 64, 64), np.uint16)
HERE = Path(__file__).parent


def in_child(*arguments):
    return subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True, timeout=900)


@pytest.mark.skipif(sys.platform != "linux", reason="caps and reads its memory as Linux does")
def test_damaged_files_of_every_format_are_refused_or_read_whole(tmp_path):
    child = in_child(HERE / "damaging.py", tmp_path, 10, 0)
    assert (child.returncode, child.stdout) == (0, ""), child.stderr[-3000:]
    assert "result, " in child.stderr  # the last kind of file was reached


def test_a_broken_heap_of_text_is_refused_where_the_hdf5_library_would_hang(tmp_path):
    with pynwb.NWBHDF5IO(tmp_path / "a.nwb", "w") as writer:
        writer.write(pynwb.NWBFile("a recording", "id", datetime.now(UTC)))
    stored = bytearray((tmp_path / "a.nwb").read_bytes())
    entry = stored.index(b"GCOL") + 16
    stored[entry : entry + 16] = bytes(16)
    (tmp_path / "a.nwb").write_bytes(stored)
    child = in_child("-c", "import sys, napari_gsth; napari_gsth.open_movie(sys.argv[1])", tmp_path / "a.nwb")
    assert "a.nwb cannot be read (a heap" in child.stderr


@pytest.mark.parametrize("options", [{"imagej": True}, {}])
@pytest.mark.parametrize("linked", [6, 9])
def test_a_tiff_whose_chain_of_pages_is_broken_loses_no_frames(tmp_path, options, linked):
    tifffile.imwrite(tmp_path / "a.tif", FRAMES[:, :16], **options)
    with tifffile.TiffFile(tmp_path / "a.tif", mode="r+") as tiff:
        page = tiff.pages[linked - 1]
        tiff.filehandle.seek(page.offset + 2 + 12 * len(page.tags))
        tiff.filehandle.write(bytes(4))
    with pytest.raises(InputError, match=f"only {linked} of its 10 frames"):
        open_movie(tmp_path / "a.tif")


def test_a_tiff_that_is_blank_from_any_byte_of_a_directory_is_refused(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        for frame in FRAMES:
            tiff.write(frame, metadata=None)
    with tifffile.TiffFile(tmp_path / "a.tif") as tiff:
        start, end = tiff.pages[5].offset, tiff.pages[5].dataoffsets[0]
    stored = (tmp_path / "a.tif").read_bytes()
    for length in range(start, end, 3):
        (tmp_path / "b.tif").write_bytes(stored[:length].ljust(len(stored), b"\0"))
        with pytest.raises(InputError, match="cut short"):
            open_movie(tmp_path / "b.tif")


def reserve(path, shape, written):
    if path.suffix == ".zarr":
        zarr.create_array(path, shape=shape, chunks=(1, 64, 64), dtype="u2")[:written, :64, :64] = FRAMES[
            :written
        ]
        return
    with h5py.File(path, "w") as file:
        file.create_dataset("movie", shape, "u2", chunks=(1, 64, 64))[:written, :64, :64] = FRAMES[:written]


@pytest.mark.parametrize("name", ["a.h5", "a.zarr"])
def test_a_movie_that_was_not_written_to_its_end_is_refused_until_it_is_ended_there(tmp_path, name):
    reserve(tmp_path / name, (30, 64, 64), 7)
    with pytest.raises(InputError, match=r"only 7 of its 30 frames.*stop_frame"):
        open_movie(tmp_path / name)
    assert np.array_equal(open_movie(tmp_path / name, frames=slice(7)).data, FRAMES[:7])


@pytest.mark.parametrize("name", ["a.h5", "a.zarr"])
@pytest.mark.parametrize("shape", [(10**12, 64, 64), (10, 64, 10**7)])
def test_a_vast_shape_with_next_to_nothing_stored_is_refused(tmp_path, name, shape):
    reserve(tmp_path / name, shape, 10)
    with pytest.raises(InputError, match="stores next to none"):
        open_movie(tmp_path / name)


@pytest.mark.parametrize(
    ("shape", "limit"), [((2, 2**15, 2**15 + 1), "1,073,741,824 pixels"), ((20_000_001, 2, 2), "20,000,000")]
)
def test_a_movie_past_a_limit_is_refused_with_the_limit(tmp_path, shape, limit):
    np.lib.format.open_memmap(tmp_path / "a.npy", "w+", np.uint8, shape)  # sparse on disk
    with pytest.raises(InputError, match=f"limit is {limit}"):
        open_movie(tmp_path / "a.npy", "TYX")


def test_a_table_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "a.csv").open("wb") as file:
        file.truncate(tables.MAX_TABLE_BYTES + 1)
    with pytest.raises(InputError, match="at most 2 GB"):
        open_recording(tmp_path / "a.csv")


@pytest.mark.parametrize("name", ["edges.csv", "diagram.csv", "flow.csv", "toolbox_states.csv"])
def test_a_results_table_that_is_cut_at_the_end_of_a_row_is_refused(tmp_path, name):
    write_result(load_result(HERE / "format_1"), tmp_path, "")
    (tmp_path / name).write_bytes(b"".join((tmp_path / name).read_bytes().splitlines(True)[:-2]))
    with pytest.raises(InputError, match=name):
        load_result(tmp_path)


def test_the_command_refuses_damaged_inputs_with_status_2_and_no_traceback(tmp_path):
    tifffile.imwrite(tmp_path / "whole.tif", FRAMES)
    (tmp_path / "cut.tif").write_bytes((tmp_path / "whole.tif").read_bytes()[:30_000])
    (tmp_path / "cut.toml").write_text("[loops]\nsurrogates = ")
    (tmp_path / "cut.zip").write_bytes(b"PK\3\4")
    cases = {
        "cut.tif": [tmp_path / "cut.tif"],
        "cut.toml": [tmp_path / "whole.tif", "--config", tmp_path / "cut.toml"],
        "cut.zip": [tmp_path / "whole.tif", "--labels", tmp_path / "cut.zip"],
    }
    for name, arguments in cases.items():
        child = in_child(
            "-c", "from napari_gsth.cli import main; main()", "run", *arguments, "-o", tmp_path / "out"
        )
        assert child.returncode == 2
        assert name in child.stderr.replace("\n", "")
        assert "Traceback" not in child.stderr


def test_an_array_of_traces_past_the_limit_is_refused_unread_and_a_range_of_it_is_read(tmp_path):
    np.lib.format.open_memmap(tmp_path / "a.npy", "w+", np.uint8, (300_000, 10_000))  # sparse on disk
    with pytest.raises(InputError, match="2,000,000,000 cells x frames"):
        open_recording(tmp_path / "a.npy")
    assert open_recording(tmp_path / "a.npy", frames=slice(1000, 1050)).traces.shape == (50, 10_000)
