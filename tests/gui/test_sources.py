"""Whatever holds a recording: layers of every kind, volumes, and tables."""

import numpy as np
import pandas as pd
import pytest
import tifffile

from napari_gsth.gui.contributions import get_reader
from napari_gsth.simulation.movies import simulate_movie


@pytest.mark.parametrize("kind", ["dask", "multiscale"])
def test_lazy_and_multiscale_layers_give_the_cells_of_the_file(user, waves, resave, kind):
    import dask.array

    lazy = dask.array.from_array(waves.data, (50, 64, 80))
    user.add_movie(lazy if kind == "dask" else [lazy, lazy[:, ::2, ::2]])
    user.press(user.panel.steps.buttons["cells"])
    assert np.array_equal(user.layer("cells").data, resave.original.labels)


def test_a_layers_scale_and_units_are_the_calibration_and_derived_layers_follow_it(user, waves):
    movie = user.add_movie(
        waves.data, scale=(200, 500, 500), translate=(1000, 7000, 0), units=("ms", "nm", "nm")
    )
    user.press(user.panel.steps.buttons["cells"])
    recording = user.session.outputs.recording
    assert (recording.frame_rate, recording.pixel_size_um) == pytest.approx((5, 0.5))
    assert tuple(user.layer("cells").translate) == (7000, 0)
    user.selection.go_to(10)
    assert user.viewer.dims.point[0] == pytest.approx(3000)
    movie.scale = (200, 800, 800)
    assert tuple(user.layer("cells").scale) == (800, 800)
    assert user.session.status("cells") == "stale"


def test_a_tiff_that_napari_opened_keeps_its_headers_calibration(user, movie_file):
    user.viewer.open(movie_file, plugin="napari")
    user.wait()
    assert user.session.outputs.frame_rate == 4
    assert user.session.source.path == movie_file


def test_new_pixels_on_the_layer_make_the_steps_out_of_date(user, waves):
    movie = user.add_movie(waves.data)
    user.press(user.panel.steps.buttons["motion"])
    movie.data = waves.data[::-1]
    assert user.session.status("motion") == "stale"


def test_unnamed_axes_are_asked_for_and_a_channel_is_then_analysed(user, waves, resave):
    user.add_movie(np.stack([np.ones_like(waves.data), waves.data], axis=1))
    assert "(200, 2, 64, 80)" in user.message
    assert "“Recording > Axes”" in user.message
    assert user.setting("input.axes").isVisible()
    user.type(user.setting("input.axes"), "TCYX")
    user.type(user.setting("input.channel"), "1")
    user.press(user.panel.steps.buttons["cells"])
    assert np.array_equal(user.layer("cells").data, resave.original.labels)
    user.selection.go_to(33)
    movie = user.layer("movie")
    assert movie.world_to_data(user.viewer.dims.point)[0] == 33
    assert np.array_equal(movie.data[33], waves.data[33])


def test_a_moving_movie_gets_a_steady_layer_and_a_plot_of_the_planted_shifts(user):
    moving = simulate_movie("waves", frames=60, shape=(64, 80), motion_px=1.5)
    moving.data[20] = 0
    user.add_movie(moving.data)
    user.press(user.panel.steps.buttons["motion"])
    shifts = user.panel.plots.shifts
    user.show(shifts)
    assert np.median(np.abs(shifts.curves["x"].yData - moving.shifts[:, 1])) < 0.3
    assert shifts.bad.getData()[0].tolist() == [20]
    assert user.layer("steady").data.shape == moving.data.shape
    user.session.source.layer.contrast_limits = (20, 60)
    assert tuple(user.layer("steady").contrast_limits) == (20, 60)


def test_a_volume_works_in_slices_and_in_three_dimensions(user, tmp_path):
    volume = simulate_movie("waves", frames=160, shape=(5, 40, 48), period_frames=16)
    tifffile.imwrite(tmp_path / "volume.tif", volume.data, imagej=True, metadata={"axes": "TZYX"})
    user.open(tmp_path / "volume.tif")
    user.run_all()
    assert user.selection.loop.period_frames == pytest.approx(16, rel=0.1)
    assert user.layer("colours").data.shape == (5, 40, 48)
    user.viewer.dims.set_current_step(0, 41)
    user.viewer.dims.set_current_step(1, 3)
    assert user.selection.frame == 41
    user.viewer.dims.ndisplay = 3
    colourful = np.ptp(user.viewer.screenshot(flash=False)[..., :3], axis=-1) > 60
    assert colourful.mean() > 0.02
    user.press(user.panel.findings.loops.play_button)
    assert user.layer("lap").data.shape[1:] == (5, 40, 48)


def test_a_table_of_traces_shows_its_cells_as_points_and_has_a_time_slider(user, waves, tmp_path):
    from napari.layers import Points

    noise = np.random.default_rng(0).normal(0, 0.05, waves.traces.shape)
    pd.DataFrame(1 + waves.traces + noise).add_prefix("cell").to_csv(tmp_path / "t.csv", index=False)
    pd.DataFrame(waves.positions, columns=["y", "x"]).to_csv(tmp_path / "t.positions.csv", index=False)
    user.open(tmp_path / "t.csv")
    user.run_all()
    assert isinstance(user.layer("colours"), Points)
    assert np.allclose(user.layer("colours").data, waves.positions)
    assert user.viewer.dims.nsteps[0] == 200
    user.drag_on_movie(waves.positions[4])
    assert user.selection.cell == 5
    user.selection.go_to(50)
    shown = user.layer("movie").get_value((50, *waves.positions[4]), world=True)
    assert shown == user.session.result.traces[50, 4]
    user.save(tmp_path / "result")
    user.open(tmp_path / "result")
    assert np.allclose(user.layer("colours").data, waves.positions)


def test_a_scanimage_volume_that_napari_read_flat_is_analysed_as_volumes(user, tmp_path):
    pages = np.random.default_rng(0).integers(0, 999, (36, 16, 20), np.int16)
    software = "SI.hStackManager.actualNumSlices = 3\nSI.hStackManager.stackMode = 'fast'\n"
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        for number, page in enumerate(pages):
            description = f"frameNumbers = {number + 1}\nframeTimestamps_sec = {5 + number / 30}"
            tiff.write(
                page, metadata=None, software=software + "SI.scanFrameRate = 30", description=description
            )
    user.viewer.open(tmp_path / "a.tif", plugin="napari")
    user.wait()
    recording = user.session.outputs.recording
    assert np.array_equal(recording.data, pages.reshape(12, 3, 16, 20))
    assert recording.times == pytest.approx(5 + np.arange(12) / 10)


def test_the_reader_claims_only_folders_that_hold_a_result_or_a_known_programs_recording(user, tmp_path):
    assert get_reader(str(tmp_path)) is None
    (tmp_path / "stat.npy").touch()
    assert get_reader(str(tmp_path)) is not None
