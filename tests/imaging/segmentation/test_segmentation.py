import json
from typing import get_args

import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from skimage import data, measure

from napari_gsth.errors import InputError
from napari_gsth.imaging.labels import centroids
from napari_gsth.imaging.motion import estimate_motion
from napari_gsth.imaging.segmentation import find_nodes, segment_cells
from napari_gsth.imaging.segmentation.nodes import SEGMENTERS
from napari_gsth.imaging.summary import summarize
from napari_gsth.settings.imaging import CellSettings
from napari_gsth.simulation.movies import simulate_movie
from napari_gsth.simulation.tissue import texture

T, Y, X = np.ogrid[:100, :96, :128]


def f1(labels, planted, within):
    found = centroids(labels)[1]
    near = cdist(found, planted) < within
    return 2 * near[linear_sum_assignment(near, maximize=True)].sum() / (len(found) + len(planted))


def nodes_of(movie, **options):
    return find_nodes(summarize(movie, estimate_motion(movie)), **options)


@pytest.mark.parametrize(
    "tissue",
    [
        {"diameter_px": 5},
        {"diameter_px": 28, "shape": (192, 192), "frames": 20},
        {"diameter_px": 12, "cell_shape": "rings"},
        {"coverage": 0.8},
        {"coverage": 0.8, "diameter_px": 12, "cell_shape": "rings"},
        {"photons": 1},
        {"motion_px": 3},
        {"frames": 1},
        {"frames": 2},
        {"shape": (12, 64, 64), "frames": 30},
    ],
    ids=str,
)
def test_planted_cells_are_found_at_their_size_without_settings(tissue):
    truth = simulate_movie("patches", **{"seed": 3, "frames": 60, **tissue})
    found, diameter = nodes_of(truth.data), tissue.get("diameter_px", 9)
    assert found.kind == "cells"
    assert f1(found.labels, truth.positions, 0.4 * diameter) > 0.9
    assert found.diameter_px == pytest.approx(diameter, rel=0.2)
    assert np.array_equal(np.unique(found.labels), np.arange(found.labels.max() + 1))


def test_a_wide_field_is_searched_in_tiles_without_a_seam():
    truth = simulate_movie("spikes", frames=1, shape=(64, 700), diameter_px=7, photons=200)
    found = nodes_of(truth.data)
    assert f1(found.labels, truth.positions, 2) > 0.99
    assert len(found.confidence) == found.labels.max() and np.median(found.confidence) > 0.95


def test_confidence_is_lower_in_what_is_no_cell():
    truth = simulate_movie("waves", seed=4, frames=120, background=5)
    found = nodes_of(truth.data, min_confidence=0.2)
    real = cdist(centroids(found.labels)[1], truth.positions).min(axis=1) < 4
    assert np.mean(found.confidence[real, None] > found.confidence[~real]) > 0.95


def test_outlines_cover_the_cells():
    truth = simulate_movie("waves", frames=100, diameter_px=14, cell_shape="rings")
    found, planted = segment_cells(truth.data) > 0, truth.labels > 0
    assert (found & planted).sum() / (found | planted).sum() > 0.8


def test_cells_that_only_their_activity_shows_under_one_photon_background():
    rng = np.random.default_rng(0)
    truth = simulate_movie("spikes", frames=100, coverage=0.2)
    cells = ndimage.gaussian_filter(np.c_[np.zeros(100), truth.traces][:, truth.labels], (0, 1.5, 1.5))
    vessels = 1 - 0.3 * np.exp(-((texture(rng, (96, 128), 15) / 0.15) ** 2))
    haze = 30 * vessels * (1 + 0.03 * texture(rng, (100, 1, 1), 3) * texture(rng, (96, 128), 25))
    assert f1(segment_cells(rng.poisson(200 * (haze + cells))), truth.positions, 4) > 0.9


@pytest.mark.parametrize("count", [1, 3])
def test_a_few_cells_stay_cells(count):
    centres = np.array([[30, 30], [60, 90], [70, 40]])[:count]
    cells = sum(np.hypot(Y - y, X - x) < 5 for y, x in centres)
    found = nodes_of(np.random.default_rng(0).poisson(20 + 40 * cells * (2 + np.sin(T))))
    assert found.kind == "cells" and f1(found.labels, centres, 1.5) == 1


def test_the_24_coins_of_scikit_image_are_found():
    assert 24 <= segment_cells(data.coins()[None]).max() <= 25


def test_a_given_diameter_picks_that_size():
    image = (np.hypot(Y % 48 - 24, X - 30) < 15) + (np.hypot(Y % 16 - 8, X - 100) < 3.0)
    movie = np.random.default_rng(0).poisson(20 + 200 * image)
    assert (centroids(segment_cells(movie, diameter_px=30))[1][:, 1].round() == [30] * 2).all()
    assert (centroids(segment_cells(movie, diameter_px=6))[1][:, 1].round() == [100] * 6).all()


def test_units_and_offsets_do_not_change_the_cells():
    movie = simulate_movie("spikes", frames=40).data
    planted = centroids(segment_cells(movie))[1]
    for other in (movie * 1e-4, movie * 1e5, movie.astype(np.int16) - 300, movie + 65000):
        assert f1(segment_cells(other), planted, 1) > 0.97


@pytest.mark.parametrize(
    "movie",
    [
        np.zeros((20, 40, 40), np.uint8),
        np.full((1, 40, 40), 7.0),
        np.full((20, 40, 40), np.nan),
        np.random.default_rng(0).poisson(30, (1, 200, 200)),
        np.random.default_rng(1).poisson(0.3, (100, 128, 128)),
        np.random.default_rng(2).normal(size=(30, 3, 64, 64)),
        np.random.default_rng(3).integers(0, 256, (300, 32, 32)),
    ],
    ids=lambda movie: f"{movie.shape}{movie.dtype}",
)
def test_a_blank_or_noisy_movie_has_no_cells(movie):
    found = nodes_of(movie)
    assert (found.kind, found.labels.max(), found.diameter_px) == ("cells", 0, None)


@given(
    st.lists(st.integers(1, 20), min_size=3, max_size=4),
    st.sampled_from(["auto", "cells", "regions"]),
    st.sampled_from([None, 2]),
)
def test_any_small_movie_gives_labels_of_its_frames_shape(shape, method, width):
    movie = np.random.default_rng(0).poisson(5, [*shape[:-1], shape[-1] + 1])
    assert nodes_of(movie, method=method, diameter_px=width, region_px=width).labels.shape == movie.shape[1:]


def test_each_method_in_the_settings_has_its_segmenter():
    assert set(get_args(CellSettings.model_fields["method"].annotation)) == set(SEGMENTERS)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda movie: segment_cells("movie.tif"), "open_movie"),
        (lambda movie: segment_cells(movie, diameter_px="wide"), "diameter_px"),
        (lambda movie: find_nodes(movie), "summarize"),
        (lambda movie: find_nodes(summarize(movie), method="watershed"), "watershed"),
        (lambda movie: summarize(movie, estimate_motion(movie[:2])), "3 shifts"),
        (lambda movie: estimate_motion(movie, max_shift_px=-1), "max_shift_px"),
    ],
)
def test_a_bad_argument_is_refused_by_name(call, cause):
    with pytest.raises(InputError, match=cause):
        call(np.zeros((3, 20, 20)))


def test_an_embryo_that_fills_one_outline_falls_to_regions():
    light = 100 * (np.hypot(Y - 48, X - 64) < 22) * (1.5 + np.sin(X / 9 - T / 3))
    assert nodes_of(np.random.default_rng(0).poisson(20 + light)).kind == "regions"


def test_a_diameter_wider_than_the_frame_is_refused():
    with pytest.raises(InputError, match=r"500.*\(20, 20\)"):
        segment_cells(np.zeros((1, 20, 20)), diameter_px=500)


@pytest.mark.parametrize("lumps", [0, 0.15])
def test_a_wave_in_tissue_without_cells_falls_to_regions_inside_it(lumps):
    rng, tissue = np.random.default_rng(0), np.hypot(Y - 48, X - 64)[0] < 42
    light = 100 * tissue * (1 + lumps * texture(rng, tissue.shape, 5)) * (1.5 + np.sin(X / 9 - T / 3))
    found = nodes_of(rng.poisson(20 + light))
    assert found.kind == "regions" and "not resolved" in found.notes[0]
    assert np.mean((found.labels > 0) == tissue) > 0.95
    assert 100 < found.labels.max() < 600


def grid_of_cells(traces):
    """Soft, faint-edged cells 11 pixels apart, in a haze that follows their mean activity."""
    centres = np.argwhere(np.ones((8, 11))) * 11 + 6 + np.random.default_rng(0).uniform(-1.5, 1.5, (88, 2))
    cells = np.array([np.exp(-((Y[0] - y) ** 2 + (X[0] - x) ** 2) / 12.5) for y, x in centres])
    light = 20 + 40 * np.tensordot(0.5 + traces, cells, 1) + 15 * traces.mean(axis=1)[:, None, None]
    return np.random.default_rng(0).poisson(light), centres


def test_the_gaps_between_cells_that_fire_together_are_no_cells():
    movie, centres = grid_of_cells(np.tile(1 + np.sin(T[:, 0] / 3), 88))
    found = nodes_of(movie)
    assert found.kind == "cells" and f1(found.labels, centres, 3) > 0.97


def test_texture_in_a_bright_background_is_seldom_taken_for_cells():
    truth = simulate_movie("waves", seed=4, frames=120, background=5)
    assert f1(segment_cells(truth.data), truth.positions, 4) > 0.88


@pytest.mark.parametrize("width", [2, 3, 5])
def test_round_lumps_that_only_share_a_wave_are_no_cells(width):
    rng = np.random.default_rng(0)
    light = 100 * np.exp(0.35 * texture(rng, (96, 128), width)) * (1.5 + np.sin(X / 9 - T / 3))
    assert find_nodes(summarize(rng.poisson(20 + light))).kind == "regions"


def test_regions_leave_out_a_border_that_was_never_measured():
    movie = np.random.default_rng(0).normal(50, 1, (10, 32, 48))
    movie[:, :8], movie[..., -7:] = np.nan, 0
    labels = nodes_of(movie, method="regions", region_px=8).labels
    assert labels[8:, :40].all() and labels.astype(bool).sum() == 24 * 40


def test_regions_have_the_size_asked_for_and_fill_a_field_that_is_all_tissue():
    found = nodes_of(np.random.default_rng(0).poisson(50, (10, 2, 32, 48)), method="regions", region_px=8)
    assert np.bincount(found.labels.ravel()).tolist() == [0] + [64] * 48


def test_centroids_are_scikit_images_and_keep_their_numbers():
    labels = 1000 * np.random.default_rng(0).choice([0, 2, 7, 90], (3, 8, 9))
    numbers, positions = centroids(labels)
    assert numbers.tolist() == [2000, 7000, 90000]
    assert positions == pytest.approx(np.array([cell.centroid for cell in measure.regionprops(labels)]))


def test_the_cells_that_people_labelled_in_mouse_cortex(shared_data):
    path = shared_data / "movies/mouse_cortex_neurofinder.tif"
    labelled = [
        np.mean(c["coordinates"], axis=0) for c in json.loads(path.with_suffix(".cells.json").read_text())
    ]
    assert f1(segment_cells(tifffile.imread(path)), labelled, 5) >= 0.65


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("mouse_cortex_caiman", "cells"),
        ("mouse_miniscope_caiman", "cells"),
        ("zebrafish_brain_thunder", "regions"),
    ],
)
def test_real_movies_get_cells_only_where_they_are_resolved(shared_data, name, kind):
    movie = tifffile.imread(shared_data / f"movies/{name}.tif")
    for part in (movie, movie[100:350], movie[-600:], movie[..., : movie.shape[-2] // 2 + 8, :]):
        assert nodes_of(part).kind == kind
