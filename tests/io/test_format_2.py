"""format_2/ holds results of simulations, as version 0.2.0 saved them. Never make them anew."""

from pathlib import Path

import pytest

from napari_gsth import load_result, save_result

FOLDER = Path(__file__).parent / "format_2"


def test_the_result_of_a_movie_opens_whole():
    result = load_result(FOLDER / "movie")
    (loop,) = result.loops
    assert (loop.kind, loop.n_cells, loop.variance_explained) == (
        "rhythm",
        16,
        pytest.approx(0.941, abs=1e-3),
    )
    assert (result.traces.sum(), result.raw.sum()) == pytest.approx((605.534, 147713.66), rel=1e-5)
    assert (result.times[-1], len(result.toolbox["events"]), result.annotations.rejected) == (39.75, 7, (4,))
    assert [(one.name, one.start, one.derived) for one in result.annotations.intervals] == [
        ("drug", 80, False),
        ("lap", 4, True),
        ("lap", 25, True),
    ]


def test_a_result_with_covariates_and_a_ring_opens_whole():
    result = load_result(FOLDER / "gratings")
    ring = result.loops[1]
    assert (ring.kind, ring.covariate, ring.period_frames, len(ring.centres)) == (
        "ring",
        "direction_deg",
        None,
        1,
    )
    assert result.toolbox["tuning"]["significant"].sum() == 24
    assert result.toolbox["relations"]["strength"][1] == pytest.approx(0.9877, abs=1e-4)


@pytest.mark.parametrize("name", ["movie", "gratings"])
def test_they_can_be_reported_again(name, tmp_path):
    result = load_result(FOLDER / name)
    save_result(result, tmp_path)
    assert result.loops[-1].sentence in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert load_result(tmp_path).toolbox.keys() == result.toolbox.keys()
