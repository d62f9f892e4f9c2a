"""The model of the pixels, given a phase: it names what the microscope made, and leaves the cells theirs."""

import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from napari_gsth.imaging.motion import Motion
from napari_gsth.imaging.segmentation import find_nodes
from napari_gsth.imaging.summary import summarize
from napari_gsth.imaging.traces import extract_traces
from napari_gsth.loops.artefacts.in_pixels import cause_in_pixels
from napari_gsth.loops.artefacts.in_traces import dominant_multiple
from napari_gsth.loops.artefacts.swing import Footage
from napari_gsth.simulation.movies import simulate_movie
from napari_gsth.simulation.tissue import texture

PHASE = 2 * np.pi * np.arange(240) / 13.3
SWING = np.sin(PHASE)[:, None, None]
Y, X = np.ogrid[:64, :80]
TISSUE = simulate_movie("spikes", frames=240, shape=(64, 80), period_frames=80)


def cause(movie, labels=TISSUE.labels, phase=PHASE, regions=False):
    found = extract_traces(movie, labels, neuropil=0)
    spreads = np.nanstd(found.traces, axis=0)
    following = (
        np.abs(np.exp(1j * phase) @ np.nan_to_num(found.traces - np.nanmean(found.traces, 0))) / spreads
    )
    footage = Footage.of(movie, Motion.none(movie), labels, np.nanmean(movie, axis=0), regions)
    return cause_in_pixels(
        footage, np.arange(len(movie)), phase, found.numbers[np.argsort(-following)[:50]], spreads
    )


def own_rhythm(labels, phase, seed=0):
    """A burst in each turn, of another size in each cell."""
    sizes = np.r_[0, np.random.default_rng(seed).uniform(0.5, 1.5, labels.max())][labels]
    return np.exp(-(phase % (2 * np.pi)) / 1.5)[:, None, None] * ndimage.gaussian_filter(sizes, 1)


@settings(max_examples=10)
@given(st.floats(0.03, 0.4), st.floats(-500, 30000), st.floats(0, 20))
def test_a_lamp_is_named_whatever_the_cameras_zero_and_the_stray_light(depth, zero, stray):
    assert cause((TISSUE.data - 10.0) * (1 + depth * SWING) + stray * SWING + zero) == "brightness"


@pytest.mark.parametrize("seed", range(3))
def test_a_rhythm_under_its_own_glow_is_the_cells(seed):
    sharp = 60 * ((TISSUE.labels > 0) + own_rhythm(TISSUE.labels, PHASE, seed))
    assert (
        cause(np.random.default_rng(seed).poisson(sharp + 5 * ndimage.gaussian_filter(sharp, (0, 15, 15))))
        is None
    )


def test_a_response_is_kept_beside_the_light_of_the_screen_that_evokes_it():
    assert cause(TISSUE.data * (1 + own_rhythm(TISSUE.labels, PHASE)) + 20 * (SWING > 0)) is None


def test_a_loop_at_half_the_pace_of_a_screen_is_judged_at_the_screens():
    raw = extract_traces(TISSUE.data + 20 * (SWING > 0), TISSUE.labels).raw
    assert [dominant_multiple(PHASE / slower, raw) for slower in (1, 2, 3)] == [1, 2, 3]


def test_a_phase_that_turns_both_ways_is_judged_too():
    phase = 4 * texture(np.random.default_rng(0), (240,), 4)
    assert cause(TISSUE.data * (1 + 0.1 * np.cos(phase)[:, None, None]), phase=phase) == "brightness"
    preferred = np.random.default_rng(0).uniform(0, 7, TISSUE.labels.max() + 1)[TISSUE.labels]
    bump = (TISSUE.labels > 0) * np.exp(2 * np.cos(phase[:, None, None] - preferred) - 2)
    assert cause(TISSUE.data * (1 + bump), phase=phase) is None


def test_a_large_volume_is_judged_in_its_busiest_planes(monkeypatch):
    monkeypatch.setattr("napari_gsth.loops.artefacts.in_pixels.MODELLED_PIXELS", 2 * 40 * 48)
    volume = simulate_movie("spikes", frames=240, shape=(6, 40, 48), period_frames=80)
    assert cause(volume.data * (1 + 0.2 * SWING[:, None]), volume.labels) == "brightness"
    firing = np.stack([own_rhythm(plane, PHASE) for plane in volume.labels], axis=1)
    assert cause(volume.data * (1 + firing), volume.labels) is None


def test_pixels_that_are_often_out_of_view_do_not_hide_a_lamp():
    movie = TISSUE.data * (1 + 0.2 * SWING)
    movie[::3, :14] = np.nan
    assert cause(movie) == "brightness"


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (SWING + 0 * X, "brightness"),
        (np.sin(PHASE[:, None, None] - X / 9), None),
        (3 * SWING * np.exp(-((X - 30) ** 2 + (Y - 25) ** 2) / 500), None),
    ],
    ids=["lamp", "wave", "one area"],
)
def test_regions_that_fill_the_field(change, expected):
    rng = np.random.default_rng(0)
    activity = 1 + 0.03 * texture(rng, (240, 64, 80), 3)
    movie = rng.poisson(500 * (1 + 0.1 * texture(rng, (64, 80), 6)) * activity * (1 + 0.04 * change))
    assert cause(movie, 1 + Y // 4 * 20 + X // 4, regions=True) == expected


@pytest.mark.parametrize("name", ["mouse_cortex_caiman", "mouse_miniscope_caiman", "zebrafish_brain_thunder"])
def test_real_movies_with_faults_added(shared_data, name):
    movie = tifffile.imread(shared_data / f"movies/{name}.tif")[:240].astype(np.float32)
    nodes = find_nodes(summarize(movie))
    swing, regions = SWING.reshape(-1, *[1] * (movie.ndim - 1)), nodes.kind == "regions"
    blurred = [
        ndimage.gaussian_filter(frame, 1 + 0.7 * by, axes=(-2, -1))
        for frame, by in zip(movie, np.sin(PHASE), strict=True)
    ]
    assert cause(movie * (1 + 0.05 * swing) + 1000, nodes.labels, regions=regions) == "brightness"
    assert cause(movie + 0.3 * movie.mean() * (swing > 0), nodes.labels, regions=regions) == "brightness"
    assert cause(np.array(blurred), nodes.labels, regions=regions) == "warping"
    if regions:
        assert cause(movie, nodes.labels, 2 * np.pi * np.arange(240) / 20, regions) is None
    else:
        assert (
            cause(movie * (1 + 0.3 * (0.5 + own_rhythm(nodes.labels, PHASE)) * (1 + swing)), nodes.labels)
            is None
        )
