from typing import get_args

import numpy as np
import pytest

from napari_gsth import find_loops
from napari_gsth.dynamics.embeddings import EMBEDDINGS
from napari_gsth.dynamics.trajectory import delayed, embed
from napari_gsth.settings.stages import TrajectorySettings
from napari_gsth.topology.shape import trajectory_shape


def rhythm(frames):
    components = np.random.default_rng(0).normal(0, 0.1, (frames, 6))
    components[:, 0] += np.sin(2 * np.pi * np.arange(frames) / 31.3)
    return components


def longest_bar(points):
    return np.diff(find_loops(points, max_points=100).diagram).max(initial=0)


@pytest.mark.parametrize("method", ["phate", "pca"])
def test_a_window_opens_a_shared_rhythm_into_a_ring(method):
    with_window, kept = embed(rhythm(400), [(0, 400)], 32, method=method)
    assert longest_bar(with_window) > 1
    assert kept > 0.95
    assert longest_bar(embed(rhythm(400), [(0, 400)], 1, method=method)[0]) < 0.4


def test_bars_do_not_shrink_as_a_recording_grows():
    short, long = (longest_bar(embed(rhythm(frames), [(0, frames)], 32)[0]) for frames in (400, 4000))
    assert long == pytest.approx(short, rel=0.2)


def test_no_window_spans_a_gap():
    changed = rhythm(200)
    changed[100:] += 50
    before, after = (delayed(one, [(0, 100), (100, 200)], 32) for one in (rhythm(200), changed))
    np.testing.assert_array_equal(before[:100], after[:100])


def test_separate_clouds_are_pieces_whose_bars_name_them():
    centres = np.repeat([[0, 0, 0], [3, 0, 0], [0, 1.5, 0]], [50, 120, 20], axis=0)
    shape = trajectory_shape(centres + np.random.default_rng(0).normal(0, 0.03, centres.shape))
    assert shape.pieces.tolist() == [1] * 50 + [0] * 120 + [2] * 20
    assert shape.diagram[:4, 3].tolist() == [0, 1, 2, -1]
    assert shape.diagram[1:3, 2] == pytest.approx([3, 1.5], abs=0.25)


def test_every_method_of_the_settings_has_an_embedding():
    assert set(get_args(TrajectorySettings.model_fields["method"].annotation)) == {*EMBEDDINGS, "autoencoder"}
