"""From a movie to traces, as a result has them."""

import numpy as np
import pytest
import tifffile
from scipy import ndimage

from napari_gsth import InputError, Settings, analyze, load_result, save_result
from napari_gsth.imaging.motion import steady
from napari_gsth.pipeline import Pipeline
from napari_gsth.report.methods import methods_paragraph
from napari_gsth.simulation.movies import simulate_movie

QUICK = Settings().updated({"trajectory": {"method": "pca"}, "loops": {"test": False}})
TRUTH = simulate_movie("spikes", frames=120, shape=(64, 80))


def traces_of(movie, **sections):
    return Pipeline(movie, QUICK.updated(sections)).run("traces")


def test_a_camera_offset_does_not_change_delta_f():
    plain, raised = traces_of(TRUTH.data), traces_of(TRUTH.data + np.uint16(1000))
    assert raised.chosen["camera_offset"] == pytest.approx(1010, abs=2)
    assert raised.delta_f == pytest.approx(plain.delta_f, abs=0.01)
    assert traces_of(TRUTH.data + np.uint16(1000), traces={"camera_offset": 0}).delta_f.max() < 0.3


def test_what_was_measured_is_saved_reopened_and_stated(tmp_path):
    angles = np.random.default_rng(0).normal(0, 1.5, len(TRUTH.data))
    movie = np.array(
        [
            ndimage.rotate(*pair, reshape=False, order=1, mode="nearest")
            for pair in zip(TRUTH.data, angles, strict=True)
        ]
    )
    movie[:, 1::2] = np.roll(movie[:, 1::2], 2, axis=2)
    tifffile.imwrite(tmp_path / "movie.tif", movie, metadata={"axes": "TYX"})
    result = analyze(tmp_path / "movie.tif", QUICK.updated({"traces": {"signal": "spikes"}}))
    save_result(result, tmp_path / "result")
    again = load_result(tmp_path / "result")
    for name in ("raw", "neuropil", "spikes", "warps"):
        np.testing.assert_array_equal(getattr(again, name), getattr(result, name))
    frame = steady(movie, again.motion)[5]
    means = [np.nanmean(frame[again.labels == label]) for label in again.cells["label"]]
    assert again.raw[5] == pytest.approx(means, rel=1e-4)
    assert np.corrcoef(again.frames["bend_px"], np.abs(angles))[0, 1] > 0.9
    assert again.cells["area_px"].sum() == np.count_nonzero(again.labels)
    assert again.cells["snr"].median() > 10
    assert Pipeline.resume(again).run("cells").confidence == pytest.approx(
        result.cells["confidence"], abs=1e-4
    )
    methods = methods_paragraph(again)
    assert all(
        words in methods for words in ("offset of 2 pixels", "non-rigid", "footprints", "deconvolution")
    )


def test_inferred_spikes_are_what_is_analysed():
    run = Pipeline(TRUTH.traces, QUICK.updated({"traces": {"signal": "spikes"}}))
    signals = run.run("scattering").signals.ravel()
    firing, calcium = (np.corrcoef(signals, each.ravel())[0, 1] for each in (TRUTH.rates, TRUTH.traces))
    assert firing > 0.6 and calcium < 0.9


def test_a_structural_channel_drives_the_registration_and_divides_the_signal():
    rng = np.random.default_rng(0)
    shifts, lamp = rng.integers(-3, 4, (120, 2)), rng.uniform(0.7, 1.3, (120, 1, 1))
    lights = np.c_[np.zeros(120), TRUTH.traces][:, TRUTH.labels], (TRUTH.labels > 0) + np.zeros((120, 1, 1))
    counts = [rng.poisson(100 * (0.3 + light) * lamp) for light in lights]
    movie = np.stack(
        [[np.roll(*pair, (0, 1)) for pair in zip(each, shifts, strict=True)] for each in counts], 1
    )
    settings = {
        "input": {"axes": "TCYX"},
        "motion": {"channel": 1},
        "traces": {"ratio_channel": 1, "neuropil": 0},
    }
    result = analyze(movie, QUICK.updated(settings), labels=TRUTH.labels)
    assert result.motion.shifts == pytest.approx(shifts - np.median(shifts, axis=0), abs=0.2)
    assert (
        np.median([np.corrcoef(*pair)[0, 1] for pair in zip(result.traces.T, TRUTH.traces.T, strict=True)])
        > 0.99
    )
    with pytest.raises(InputError, match="channel"):
        analyze(TRUTH.data, QUICK.updated({"motion": {"channel": 1}}))
