import numpy as np
import pytest
import tifffile
import torch
from scipy import ndimage
from typer.testing import CliRunner

from napari_gsth import Annotations, InputError, Settings, analyze, learn_cells, save_result, segment_cells
from napari_gsth.cli import app
from napari_gsth.imaging.segmentation.network import DILATIONS, RAYS, predict, read_model
from napari_gsth.imaging.segmentation.teaching import targets, turned
from napari_gsth.learn.segmenter import Detector
from napari_gsth.report.methods import methods_paragraph
from napari_gsth.simulation.movies import simulate_movie

QUICK = Settings().updated({"trajectory": {"method": "pca"}, "loops": {"test": False}})


def test_numpy_and_pytorch_run_the_same_network():
    view, weights = np.random.default_rng(0).normal(size=(40, 48, 5)).astype(np.float32), read_model(None)
    expected = Detector(weights, DILATIONS)(torch.tensor(view[None]))[0].detach().numpy()
    assert predict(weights, view) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("seed", range(8))
def test_ways_and_rays_turn_with_the_picture(seed):
    """The view marks a centre, and the end of its one long ray."""
    seen, rays = np.zeros((1, 20, 20, 2)), np.where(np.arange(RAYS) == 4, 6.0, 2.0)
    seen[0, 7, 12, 0] = seen[0, 13, 12, 1] = 1
    seen, wanted = turned(
        seen, targets((20, 20), np.array([[7, 12]]), rays[None])[None], np.random.default_rng(seed)
    )
    centre, tip = (np.argwhere(seen[0, ..., channel])[0] for channel in (0, 1))
    rays = np.where(
        np.arange(RAYS) == round(np.arctan2(*(tip - centre)) / (2 * np.pi) * RAYS) % RAYS, 6.0, 2.0
    )
    assert wanted[0] == pytest.approx(targets((20, 20), centre[None], rays[None]), abs=1e-6)


def test_the_command_learns_which_cells_the_user_rejects(tmp_path):
    """Rings and discs lie side by side, and the user has rejected the rings in the left half."""
    options = {"frames": 12, "shape": (80, 160), "diameter_px": 11, "photons": 100}
    discs, rings = (simulate_movie("spikes", cell_shape=shape, **options) for shape in ("discs", "rings"))
    hollow = ndimage.grey_dilation(discs.labels, 3) % 2 == 1
    tifffile.imwrite(
        tmp_path / "movie.tif", np.where(hollow, rings.data, discs.data), metadata={"axes": "TYX"}
    )
    numbers, left = np.arange(len(discs.positions)) + 1, discs.positions[:, 1] < 80
    marks = Annotations(rejected=numbers[left & (numbers % 2 == 1)].tolist())
    result = analyze(tmp_path / "movie.tif", QUICK, labels=discs.labels, annotations=marks)
    save_result(result, tmp_path / "result")
    model = tmp_path / "mine.npz"
    done = CliRunner().invoke(
        app, ["learn", str(tmp_path / "result"), "-o", str(model), "--box", "0", "0", "80", "80"]
    )
    assert "cells.model" in done.output
    before, after = (
        analyze(tmp_path / "movie.tif", QUICK.updated({"cells": {"model": each}})) for each in (None, model)
    )
    at = tuple(discs.positions[~left].round().astype(int).T)
    assert np.mean(before.labels[at] > 0) > 0.9
    assert np.mean((after.labels[at] > 0) == (numbers[~left] % 2 == 0)) > 0.9
    assert "outlined by the user" in methods_paragraph(after)


def test_nothing_but_a_model_is_overwritten_or_read(tmp_path):
    truth = simulate_movie("spikes", frames=2, shape=(48, 64))
    np.savez(tmp_path / "data.npz", values=[1, 2])
    for call in (
        lambda: learn_cells(truth.data, truth.labels, tmp_path / "data.npz"),
        lambda: segment_cells(truth.data, model=tmp_path / "data.npz"),
    ):
        with pytest.raises(InputError, match="is no model of cells"):
            call()
    with pytest.raises(InputError, match="at least 5"):
        learn_cells(truth.data, truth.labels * (truth.labels < 3), tmp_path / "new.npz")
