import numpy as np
import pandas as pd
import pytest

from napari_gsth import InputError, analyze, toolbox_figures

ON = np.arange(200) % 20 < 8
NOISE = np.random.default_rng(0).normal(0, 0.1, (200, 6))


def decoded(traces=NOISE + ON[:, None], covariates=None, start_frame=0, **decoding):
    settings = {
        "input": {"start_frame": start_frame},
        "loops": {"test": False},
        "trajectory": {"method": "pca"},
        "toolbox": {"decoding": {"enabled": True, **decoding}},
    }
    return analyze(traces, settings, covariates=covariates)


@pytest.mark.parametrize("start_frame", [0, 7])
def test_measured_values_are_matched_by_their_frame_among_those_that_were_read(tmp_path, start_frame):
    table = pd.DataFrame({"frame": range(200 - start_frame), "speed": 3.0 * ON[start_frame:]})
    table = table.sample(150, random_state=0)
    table.to_csv(tmp_path / "speed.csv", index=False)
    result = decoded(values=tmp_path / "speed.csv", start_frame=start_frame)
    assert result.toolbox["decoding"]["frame"].tolist() == sorted(table["frame"])
    assert result.summary.scores["decoding_r2"] > 0.95
    assert list(result.covariates) == ["speed"]


def test_every_label_in_the_values_is_decoded_even_one_that_lies_between_all_others(tmp_path):
    labels = np.where(ON, np.where(np.arange(200) % 40 < 20, "left", "right"), "grey")
    pd.DataFrame({"stimulus": labels}).to_csv(tmp_path / "values.csv", index=False)
    result = decoded(values=tmp_path / "values.csv")
    assert result.toolbox["decoding"]["actual"].tolist() == labels.tolist()
    assert result.covariates["stimulus"].labels == ("left", "right")


def test_the_target_names_a_covariate_and_its_categories_get_a_confusion_matrix():
    table = pd.DataFrame({"Light": np.where(ON, "on", "off"), "speed": NOISE[::-1, 0]})
    result = decoded(covariates=table, target="light")
    assert result.toolbox["decoding_confusion"].to_numpy().tolist() == [["off", 120, 0], ["on", 0, 80]]
    assert "Confusion matrix" in [axes.get_title() for axes in toolbox_figures(result)["Decoding"].axes]
    assert "Name the one to predict" in " ".join(decoded(covariates=table).summary.warnings)


def test_an_angle_is_decoded_across_the_end_of_its_range():
    angle = np.cumsum(np.random.default_rng(1).normal(0.2, 0.3, 200))
    traces = NOISE + np.cos(angle[:, None] - np.arange(6))
    result = decoded(traces, pd.DataFrame({"heading_deg": np.degrees(angle) % 360}))
    table = result.toolbox["decoding"]
    assert result.summary.scores["decoding_r2"] > 0.9
    assert np.cos(np.radians(table["predicted"] - table["actual"])).mean() > 0.98


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("speed\n1\n2\n", "2 rows, but the recording has 200"),
        ("frame,speed\n0,2\n200,1\n", "from 0 to 199"),
        ("frame,speed\n0,1\n1,2\n2,3\n3,fast\n4,5\n", "fast"),
    ],
)
def test_values_that_do_not_fit_are_refused(tmp_path, text, cause):
    (tmp_path / "values.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        decoded(values=tmp_path / "values.csv")
