import io
from dataclasses import replace

import numpy as np
import pytest
from matplotlib import colormaps, pyplot
from matplotlib.colors import to_rgba

from napari_gsth import InputError
from napari_gsth.drawing import FAINT, group_colours

PLOTS = ["tissue", "raster", "trajectory", "diagram", "barcode", "mean_lap", "phase"]


@pytest.fixture(autouse=True)
def closed_figures():
    yield
    pyplot.close("all")


def with_summary(result, **changes):
    return replace(result, summary=result.summary.model_copy(update=changes))


def svg(axes):
    axes.figure.savefig(text := io.StringIO(), format="svg")
    return text.getvalue()


def dot_colours(axes):
    dots = axes.collections[0]
    return dots.get_facecolors()[np.argsort(dots.get_offsets()[:, 0])]


@pytest.mark.parametrize("name", PLOTS)
def test_a_plot_draws_on_the_axes_given_or_on_a_new_pyplot_figure(wave, name):
    given, other = pyplot.subplots(1, 2)[1]
    assert getattr(wave.plot, name)(ax=given) is given
    assert given.has_data() and not other.has_data() and len(pyplot.get_fignums()) == 1
    axes = getattr(wave.plot, name)()
    assert axes.figure is pyplot.gcf() is not given.figure
    assert f"{axes.get_xlabel()}</text>" in svg(axes)


def test_numbers_get_a_colour_bar_and_what_is_missing_is_grey(wave):
    x = wave.cells["x"].sort_values().to_numpy()
    axes = wave.plot.tissue(wave.cells["x"].mask(wave.cells["x"] == x[5]), cmap="magma")
    expected = colormaps["magma"]((x - x[0]) / np.ptp(x))
    expected[5] = to_rgba(FAINT)
    assert dot_colours(axes) == pytest.approx(expected, abs=0.02)
    key = axes.figure.axes[1]
    assert (key.get_ylabel(), key.get_ylim()) == ("x", pytest.approx((x[0], x[-1])))


@pytest.mark.parametrize(("left", "right"), [("$a^", "b"), (False, True), (3, 70)])
def test_categories_get_a_key_that_names_them(wave, left, right):
    axes = wave.plot.tissue([right if x > 50 else left for x in wave.cells["x"]])
    assert dot_colours(axes) == pytest.approx(group_colours(1 * (np.sort(wave.cells["x"]) > 50)))
    assert all(f">{name}</text>" in svg(axes) for name in (left, right))


def test_the_raster_is_sorted_by_any_column_and_cut_to_the_frames(wave):
    axes = with_summary(wave, frame_rate=5.0).plot.raster("x", frames=(100, 150))
    traces = wave.traces[100:150, np.argsort(wave.cells["x"])]
    assert (
        pytest.approx((traces - traces.mean(0)) / traces.std(0), abs=1e-4)
        == np.asarray(axes.images[0].get_array()).T
    )
    assert axes.get_xlim() == pytest.approx((20, 30))


def test_time_follows_the_clock_with_pauses_blank_and_dropped_frames_bridged(wave):
    times = 100 + np.r_[0:50, 52:202, 300:500] / 10
    result = replace(with_summary(wave, frame_rate=10.0), frames=wave.frames.assign(time_s=times))
    axes = result.plot.raster("label")
    picture = axes.images[0].get_array()
    assert axes.get_xlim() == pytest.approx((100, 150))
    assert np.flatnonzero(picture.mask[0]).tolist() == list(range(202, 300))
    assert np.corrcoef(picture[0, 300:], wave.traces[200:, 0])[0, 1] > 0.9999
    assert np.isin(result.plot.phase().collections[0].get_offsets()[:, 0].compressed(), times).all()


def test_in_the_mean_lap_each_cell_peaks_at_its_phase(wave):
    image = wave.plot.mean_lap().images[0]
    lap, (left, right) = image.get_array(), image.get_extent()[:2]
    turns = left + (right - left) * (lap.argmax(1) + 0.5) / lap.shape[1]
    phases = wave.cells.sort_values("x")["loop1_phase"].to_numpy()
    assert np.cos(2 * np.pi * turns - phases).min() > 0.9


def test_a_loop_that_did_not_pass_is_drawn_only_when_asked_for_and_says_so(wave):
    failed = with_summary(wave, loops=[wave.loops[0].model_copy(update={"significant": False})])
    assert len(np.unique(dot_colours(failed.plot.tissue()), axis=0)) == 1
    assert failed.plot.trajectory().figure.axes[1].get_ylabel() == "Time (frames)"
    assert failed.plot.tissue(loop=1).get_title() == "Loop 1: not significant"
    assert "not significant" in svg(failed.plot.raster(loop=failed.loops[0]))
    with pytest.raises(InputError, match="No loop is significant"):
        failed.plot.mean_lap()


def test_tissue_of_known_size_has_a_scale_bar(wave):
    assert "50 µm</text>" in svg(with_summary(wave, pixel_size_um=2.0).plot.tissue())
    assert " px</text>" not in svg(wave.plot.tissue())


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("tissue", {"color": "red"}, "one of the columns label, x, y"),
        ("tissue", {"color": np.ones(400)}, r"each cell \(60\)"),
        ("tissue", {"color": "x", "cmap": "rainbo"}, "colour map"),
        ("trajectory", {"loop": 9}, "no loop 9. Its ids are: 1"),
        ("trajectory", {"components": (0, 1)}, "two of 1, 2 and 3"),
        ("raster", {"frames": (300, 500)}, "from 0 to 400"),
        ("raster", {"frames": (0.5, 3.0)}, "from 0 to 400"),
        ("diagram", {"ax": np.empty(2)}, "one matplotlib Axes"),
    ],
)
def test_bad_arguments_are_refused_before_a_figure_opens(wave, name, arguments, cause):
    with pytest.raises(InputError, match=cause):
        getattr(wave.plot, name)(**arguments)
    assert not pyplot.get_fignums()
