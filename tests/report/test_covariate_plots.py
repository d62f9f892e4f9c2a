import numpy as np
import pytest

from napari_gsth import InputError, analyze, toolbox_figures
from napari_gsth.drawing.canvas import new_figure
from napari_gsth.drawing.covariate_colours import shortened
from napari_gsth.simulation.gratings import simulate_gratings


@pytest.fixture(scope="module")
def forty():
    sample = simulate_gratings("unrelated", cells=30, directions=40, repeats=3)
    pictures = (sample.trials.pop("direction_deg") // 9).map("$natural$ scene {:.0f}.png".format)
    settings = {"loops": {"test": False}, "trajectory": {"method": "pca"}}
    logs = [sample.trials.assign(picture=pictures), sample.running]
    return analyze(sample.traces, settings, frame_rate=4, covariates=logs)


def test_forty_conditions_each_have_a_label_that_covers_no_other(forty):
    axes = next(
        one for one in toolbox_figures(forty)["Stimuli and behaviour"].axes if "averages" in one.get_title()
    )
    assert [text.get_text() for text in axes.texts] == [str(number) for number in range(40)]
    boxes = [text.get_window_extent() for text in axes.texts]
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)


def test_trial_averages_are_the_means_of_the_traces_after_each_start(forty):
    start, _, shown = forty.covariates["picture"].trials
    averages = forty.covariates.trial_averages("picture", [2, 5])
    after = start[shown == 7, None] + np.rint(4 * averages.lags).astype(int)
    trials = forty.traces[:, [1, 4]].mean(1)[after]
    assert averages.mean[7, :, 0] == pytest.approx(trials.mean(0), abs=1e-5)
    assert averages.error[7, :, 0] == pytest.approx(trials.std(0, ddof=1) / np.sqrt(3), abs=1e-5)


@pytest.mark.parametrize(
    ("plot", "arguments", "cause"),
    [
        ("tuning", ("pupil",), "It has: picture, speed"),
        ("tuning", ("speed", 31), "label 31"),
        ("trial_averages", ("speed",), "no trials"),
        ("confusion", ("speed",), "no conditions"),
    ],
)
def test_what_cannot_be_drawn_is_refused(forty, plot, arguments, cause):
    with pytest.raises(InputError, match=cause):
        getattr(forty.plot, plot)(*arguments, ax=new_figure(3).add_subplot())


def test_long_labels_keep_what_tells_them_apart():
    assert shortened(("odour_10_left_side", "odour_12_left_side"), 11) == ["10", "12"]
    assert shortened(("left", "right"), 11) == ["left", "right"]
