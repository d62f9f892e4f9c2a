import subprocess
import sys

import numpy as np
import pytest

from napari_gsth import load_result
from napari_gsth.cli import main

QUICK = "--set", "trajectory.method=pca", "--set", "loops.max_loops=1"


@pytest.fixture
def gsth(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)

    def call(*words):
        monkeypatch.setattr(sys, "argv", ["gsth", *words])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code or 0, *capsys.readouterr()

    return call


def test_the_help_imports_nothing_heavy():
    code = "import sys, atexit, napari_gsth.cli as c; atexit.register(lambda: print(*sys.modules)); c.main()"
    words = subprocess.check_output([sys.executable, "-c", code, "batch", "--help"], text=True).split()
    assert "--scheduler" in words
    assert not {"numpy", "pandas", "dask", "napari", "qtpy"} & set(words)


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("run missing.tif -o out", "missing.tif"),
        ("run a.tif -o out --seed many", "--seed"),
        ("run a.tif", "--out"),
        ("batch missing -o out", "missing"),
        ("batch . -o out", "no recording"),
        ("batch . -o out --frame-rate -1", "frame_rate"),
        ("compare . --groups sheet.csv -o out", "result"),
    ],
)
def test_bad_input_gets_status_2_and_one_line(gsth, line, named):
    status, _, error = gsth(*line.split())
    assert (status, error.count("\n")) == (2, 1)
    assert named in error


def test_run_then_batch_then_compare(gsth, tmp_path):
    for number in range(2):
        np.save(tmp_path / f"r{number}.npy", np.random.default_rng(number).normal(size=(80, 10)))
        options = "--axes", "TN", "--frame-rate", "5", *QUICK
        assert gsth("run", f"r{number}.npy", "-o", f"out/r{number}", *options)[0] == 0
    assert load_result(tmp_path / "out" / "r0").summary.frame_rate == 5
    status, printed, _ = gsth("batch", ".", "-o", "out", *options)
    assert status == 0
    assert "2 up to date" in printed

    (tmp_path / "broken.tif").write_bytes(b"II*\0 not a movie")
    status, printed, error = gsth("batch", ".", "-o", "out", *options)
    assert status == 1
    assert "broken.tif" in error

    (tmp_path / "sheet.csv").write_text("recording,group\nr0,a\nr1,b\n")
    status, printed, _ = gsth("compare", "out", "--groups", "sheet.csv", "-o", "comparison")
    assert status == 0
    assert "No test was made" in printed
    assert (tmp_path / "comparison" / "report.html").exists()
