import json
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from napari_gsth import InputError, analyze, load_result, save_result
from napari_gsth.annotations import Annotations, Interval
from napari_gsth.cohort.compare.comparison import compare
from napari_gsth.cohort.compare.matching import Size, _exposures
from napari_gsth.cohort.compare.saving import compare_into
from napari_gsth.cohort.compare.scores import plain
from napari_gsth.cohort.compare.wording import findings, methods
from napari_gsth.io.results.folder import write_result
from napari_gsth.simulation.traces import simulate_traces


@pytest.fixture(scope="module")
def results(tmp_path_factory, write_planted):
    """r0 to r4 have no loop, and r5 to r10 have one. The score `rate` is the recording's number."""
    folder = tmp_path_factory.mktemp("results")
    for number in range(11):
        write_planted(folder / f"r{number}", loop=number >= 5, rate=float(number))
    (folder / "index.html").write_text("An index")
    return folder


def sheet(folder, **columns):
    names = [f"r{number}" for number in range(len(next(iter(columns.values()))))]
    pd.DataFrame({"recording": names} | columns).to_csv(folder / "sheet.csv", index=False)
    return folder / "sheet.csv"


def test_a_planted_difference_is_found_reported_and_used_to_predict(tmp_path, results):
    first, second = "<script>$x", "=SUM(1)"
    groups = sheet(tmp_path, group=[first] * 5 + [second] * 5 + [""], age=[*range(10), None])
    found = compare_into(tmp_path / "out", sorted(results.iterdir()), sheet=groups, predict="age")
    tests = found.tests.set_index("measure")
    assert tests["p_value"]["Wasserstein distance"] == pytest.approx(2 / 252)
    assert tests["p_adjusted"]["landscape"] <= 0.05 < tests["p_adjusted"]["Betti curve of pieces"]
    assert tests["difference"]["rate"] == 5
    assert (found.classes.validation.score, found.classes.predicted[10]) == (1, second)
    assert found.numbers.predicted[10] > 6

    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert "The groups differ." in page
    assert "nested 5-fold" in page
    assert "<script>" not in page
    assert page.count("src=") == page.count('src="data:') == 6
    assert pd.read_csv(tmp_path / "out" / "samples.csv")["group"][5] == "'=SUM(1)"
    assert json.loads((tmp_path / "out" / "comparison.json").read_bytes())["groups_differ"]
    distances = pd.read_csv(tmp_path / "out" / "bottleneck.csv", index_col=0)
    assert distances["r0"]["r9"] == pytest.approx(0.5, abs=0.03)


def test_the_names_of_recordings_and_animals_stay_text(tmp_path, write_planted):
    names = ["=SUM(1)", "@é b.1", "c", "d"]
    for name in names:
        write_planted(tmp_path / "results" / name)
    groups = sheet(tmp_path, recording=names, group=list("aabb"), animal=["<script>", "=1+1", "x", "y"])
    compare_into(tmp_path / "out", [tmp_path / "results"], sheet=groups)
    assert "<script>" not in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    for table in (tmp_path / "out").glob("*.csv"):
        values = pd.read_csv(table, header=None, dtype=str).fillna("").to_numpy().ravel()
        assert not [value for value in values if value.startswith(("=", "@"))], table.name


def test_too_few_animals_are_named_as_the_cause(tmp_path, results):
    found = compare([results], sheet(tmp_path, treatment=list("aaaaabbbbb"), mouse=list("1112233344")))
    assert findings(found)[0] == "There are too few animals to tell: no p-value could be below 0.33."
    assert found.classes is None
    assert "no row for r10" in found.notes[0]


def test_the_methods_speak_of_animals_only_where_the_sheet_does(tmp_path, results):
    unnamed = compare([results], sheet(tmp_path, group=list("aabb")))
    assert "Each recording was treated as independent" in methods(unnamed)
    assert "animal" not in methods(unnamed)
    numbered = compare([results], sheet(tmp_path, group=list("aabb"), **{"Fish no.": [1, 2, 1, 2]}))
    assert "The animal was the unit" in methods(numbered)
    assert "in several groups (1, 2), so the tests are paired" in numbered.notes[1]


def test_matched_pairs_of_different_animals_are_paired(tmp_path, results):
    found = compare([results], sheet(tmp_path, group=list("aaaaabbbbb"), pair=[*range(5)] * 2))
    assert set(found.tests["permutations"]) == {2**5}


def test_different_settings_are_never_compared_silently(tmp_path, write_planted, quick):
    changes = {}, {"seed": 3, "input": {"channel": 1}}, {"graph": {"method": "nearest"}}
    folders = [
        write_planted(tmp_path / f"r{n}", settings=quick.updated(one)) for n, one in enumerate(changes)
    ]
    groups = sheet(tmp_path, group=list("abb"))
    assert not any("settings" in note for note in compare(folders[:2], groups).notes)
    with pytest.raises(InputError, match=r"graph\.method is delaunay in r0, r1 but nearest in r2"):
        compare(folders, groups)
    assert any("graph.method" in note for note in compare(folders, groups, mixed_settings=True).notes)


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"group": ["Drug", "drug", "none"]}, "only in capitals"),
        ({"genotype": list("ab"), "treatment": list("ab")}, "--by"),
        ({"group": list("ab"), "animal": ["1", ""]}, "empty cells"),
        ({"group": list("ab"), "animal": [1, 1], "pair": [1, 2]}, "several pairs"),
    ],
)
def test_a_doubtful_design_is_refused(tmp_path, results, columns, cause):
    with pytest.raises(InputError, match=cause):
        compare([results], sheet(tmp_path, **columns))


def test_diagrams_without_bars_are_compared(tmp_path, results):
    bare = load_result(results / "r0")
    for number in range(6):
        write_result(
            replace(bare, trajectory_diagram=bare.trajectory_diagram[:0]), tmp_path / f"r{number}", ""
        )
    found = compare_into(tmp_path / "out", [tmp_path], sheet=sheet(tmp_path, group=list("aaabbb")))
    assert found.tests.empty
    assert found.classes.validation.score == found.classes.validation.chance


def test_a_damaged_result_is_refused_and_not_passed_over(tmp_path, write_planted):
    for number in range(3):
        write_planted(tmp_path / f"r{number}")
    (tmp_path / "r1" / "summary.json").write_text("{")
    with pytest.raises(InputError, match="damaged"):
        compare([tmp_path], sheet(tmp_path, group=list("abb")))


def test_a_result_is_not_overwritten_by_a_comparison(tmp_path, results):
    with pytest.raises(InputError, match=r"already holds report\.html"):
        compare_into(results / "r0", [results], sheet=sheet(tmp_path, group=list("ab")))


def test_length_and_cell_count_alone_separate_nothing(tmp_path, quick):
    for number, (frames, cells) in enumerate([(120, 25)] * 5 + [(480, 100)] * 5):
        made = simulate_traces("patches", seed=number, frames=frames, cells=cells)
        write_result(analyze(made.traces, quick, positions=made.positions), tmp_path / f"r{number}", "")
    groups = sheet(tmp_path, group=["small"] * 5 + ["large"] * 5)
    found = compare([tmp_path], groups)
    assert (found.size.frames, found.size.cells) == (120, 25)
    assert found.tests["p_adjusted"].min() > 0.05
    assert "That alone may separate them" in compare([tmp_path], groups, whole=True).notes[-1]


def drifting(seed, frames):
    """Raw fluorescence of 30 cells in a row, whose neighbours share slow changes."""
    rng, places = np.random.default_rng(seed), np.arange(30.0)
    slow = lfilter([0.2], [1, -0.98], rng.normal(size=(frames + 200, 6)), axis=0)[200:]
    reach = np.exp(-(((places - np.arange(2, 30, 5)[:, None]) / 5) ** 2))
    return 100 + 10 * slow @ reach + rng.normal(0, 2, (frames, 30)), np.c_[places, places % 2]


def test_a_longer_recordings_baseline_leaves_no_mark_on_its_start(tmp_path, quick):
    traces, positions = drifting(0, 1600)
    for number, frames in enumerate([200, 1600]):
        write_result(analyze(traces[:frames], quick, positions=positions), tmp_path / f"r{number}", "")
    short, long = compare([tmp_path], sheet(tmp_path, group=list("ab"))).scores["correlation_of_neighbours"]
    assert long == pytest.approx(short, abs=0.03)


@pytest.mark.parametrize("binned", [1, 2])
def test_one_rhythm_filmed_at_two_rates_is_compared_at_the_slower(tmp_path, quick, binned):
    made = simulate_traces("wave", frames=600, cells=30, period_frames=45, strength=0.5)
    for number, frames in enumerate([3, binned]):
        traces = made.traces.reshape(-1, frames, 30).mean(axis=1)
        settings = quick.updated({"input": {"frame_rate": 30 / frames}})
        write_result(analyze(traces, settings, positions=made.positions), tmp_path / f"r{number}", "")
    found = compare([tmp_path], sheet(tmp_path, group=list("ab")))
    assert (found.size.frame_rate, found.size.frames) == (10, None)
    assert found.scores["period_seconds"].tolist() == pytest.approx([1.5, 1.5], rel=0.05)
    slow, fast = found.scores["correlation_of_neighbours"]
    assert fast == pytest.approx(slow, abs=0.03)


def test_a_longer_exposure_gathers_the_light_of_the_frames_that_it_overlaps():
    shares = _exposures(np.array([0, 1.5, 3]), 1.5, 5).toarray()
    assert 3 * shares == pytest.approx(np.array([[2, 1, 0, 0, 0], [0, 1, 2, 0, 0], [0, 0, 0, 2, 1]]))


def test_groups_with_intervals_are_tested_on_their_change(tmp_path, results):
    (tmp_path / "drug.csv").write_text("name,start_frame,stop_frame\nbefore,0,30\ndrug,30,60\n")
    for number in range(4):
        traces = np.random.default_rng(number).normal(size=(60, 12)).astype(np.float32)
        write_result(replace(load_result(results / "r0"), traces=traces), tmp_path / f"r{number}", "")
    groups = sheet(tmp_path, group=list("aabb"))
    found = compare([tmp_path], groups, intervals="before,drug", annotations=tmp_path / "drug.csv")
    tests = found.tests.set_index(["comparison", "measure"])
    change = np.diff(found.scores["correlation_of_neighbours"])[::2]
    row = tests.loc["b vs a in the change from before to drug", "correlation_of_neighbours"]
    assert row["difference"] == pytest.approx(change[2:].mean() - change[:2].mean())
    assert "across 5 comparisons" in methods(found)


def test_intervals_are_compared_within_each_recording(tmp_path, quick):
    marks = Interval(name="before", start=0, stop=200), Interval(name="drug", start=200, stop=400)
    for number in range(2):
        wave, noise = (
            simulate_traces(kind, seed=number, frames=200, cells=30, period_frames=16, strength=2)
            for kind in ("wave", "camera noise")
        )
        result = analyze(np.vstack([wave.traces, noise.traces]), quick, positions=wave.positions)
        write_result(replace(result, annotations=Annotations(intervals=marks)), tmp_path / f"r{number}", "")
    found = compare_into(tmp_path / "out", [tmp_path], intervals="before, drug")
    assert found.groups == ["before", "drug"]
    assert found.scores["significant_loops"].tolist() == [1, 0, 1, 0]
    assert found.scores["period_frames"][0] == pytest.approx(16, rel=0.1)
    assert found.tests["paired"].all()
    expected = np.corrcoef(result.traces[:200].T)[result.edges["source"] - 1, result.edges["target"] - 1]
    assert found.scores["correlation_of_neighbours"][2] == pytest.approx(expected.mean(), abs=1e-4)
    with pytest.raises(InputError, match="Its intervals: before, drug"):
        compare([tmp_path], intervals=["wash", "drug"])


def test_a_notebook_gives_a_data_frame_and_gets_a_short_answer(results):
    table = pd.DataFrame(
        {"group": ["<b>"] * 5 + ["c"] * 5}, pd.Index([f"r{n}" for n in range(10)], name="id")
    )
    found = compare(str(results), table)
    assert repr(found) == "<Comparison of 10 samples in <b>, c. The groups differ.>"
    assert "Comparison of &lt;b&gt;, c" in found._repr_html_()


@pytest.mark.parametrize("wrong", [{"sheet": 3}, {"seed": -1}, {"annotations": [1]}, {"results": [None]}])
def test_a_bad_argument_is_refused(results, wrong):
    with pytest.raises(InputError):
        compare(**{"results": results} | wrong)


def firing(rng, cells, rate):
    return lfilter([1], [1, -0.82], rng.poisson(rate, (400, cells)), axis=0)


def test_half_the_light_alone_separates_nothing(tmp_path, quick):
    rng = np.random.default_rng(0)
    for number in range(10):
        activity = 1 + firing(rng, 20, 0.05) + firing(rng, 1, 0.1)
        write_result(
            analyze(rng.poisson((20, 10)[number % 2] * activity), quick), tmp_path / f"r{number}", ""
        )
    groups = sheet(tmp_path, group=["bright", "dim"] * 5)
    found = compare(tmp_path, groups)
    assert found.size.what == "noise"
    assert found.tests["p_adjusted"].min() > 0.05
    bright, dim = found.scores["correlation_of_any_two_cells"].groupby(found.table["group"]).mean()
    assert bright == pytest.approx(dim, rel=0.1)


def test_a_ring_is_still_counted_after_matching(tmp_path, quick):
    for number, frames in enumerate([1500, 2000]):
        rng = np.random.default_rng(number)
        heading = np.cumsum(lfilter([0.05], [1, -0.9], rng.normal(size=frames)))
        bump = np.exp(2 * np.cos(heading[:, None] - np.linspace(0, 2 * np.pi, 24, endpoint=False)))
        write_result(analyze(bump + rng.normal(size=bump.shape), quick), tmp_path / f"r{number}", "")
    found = compare(tmp_path, sheet(tmp_path, group=list("ab")))
    assert found.size.frames == 1500
    assert found.scores["rings"].tolist() == [1, 1]


def test_a_small_but_steady_step_in_length_is_matched():
    table = pd.DataFrame({"group": list("aabb"), "target": np.nan, "frame_rate": np.nan, "n_cells": 30})
    assert Size.common_to(table.assign(n_frames=[1000, 1000, 1060, 1060])).frames == 1000
    assert not Size.common_to(table.assign(n_frames=[900, 1100, 960, 1160]))


def test_a_lamp_is_taken_out_before_correlations_are_compared(tmp_path, quick):
    rng = np.random.default_rng(0)
    for number, lamp in enumerate([0, 2]):
        result = analyze(rng.normal(size=(300, 20)) + lamp * np.sin(np.arange(300) / 3)[:, None], quick)
        loops = [
            one.model_copy(update={"artefact": "brightness", "significant": False}) for one in result.loops
        ]
        summary = result.summary.model_copy(update={"loops": loops} if lamp else {})
        write_result(replace(result, summary=summary), tmp_path / f"r{number}", "")
    found = compare(tmp_path, sheet(tmp_path, group=list("ab")))
    assert found.scores["correlation_of_any_two_cells"].tolist() == pytest.approx([0, 0], abs=0.05)


def test_each_kind_of_loop_is_compared_with_its_like(tmp_path, quick):
    made = simulate_traces("wave", frames=160, cells=20, period_frames=16, strength=2)
    result = analyze(made.traces, quick, positions=made.positions)
    kinds = {
        "rhythm": {"period_frames": 16, "interval_frames": 16},
        "sequence": {"period_frames": 5, "interval_frames": 40},
        "ring": {"period_frames": None, "interval_frames": None, "regularity": None},
    }
    for number, (kind, values) in enumerate(kinds.items()):
        loops = [result.loops[0].model_copy(update=values | {"kind": kind})]
        summary = result.summary.model_copy(
            update={"loops": loops, "scores": {f"{kind}_speed_um_per_s": 1.0}}
        )
        write_result(replace(result, summary=summary), tmp_path / f"r{number}", "")
    found = compare_into(tmp_path / "out", tmp_path, sheet=sheet(tmp_path, group=list("abc")))
    scores = found.scores[["period_frames", "pass_frames", "interval_frames"]].fillna(-1)
    assert scores.to_numpy().tolist() == [[16, -1, 16], [-1, 5, 40], [-1, -1, -1]]
    assert "ring speed (µm/s)" in methods(found)


@pytest.mark.parametrize(
    ("score", "words"),
    [
        ("share_of_frames_on_a_loop", "share of frames on a loop"),
        ("share_tuned_to_x_um", "share tuned to x um"),
    ],
)
def test_a_word_is_not_taken_for_a_unit(score, words):
    assert plain(score) == words


def test_a_stale_result_is_refused_and_a_copy_is_no_further_animal(tmp_path, write_recording, quick):
    for number in range(2):
        save_result(
            analyze(write_recording(tmp_path / f"{number}.csv", number), quick), tmp_path / f"r{number}"
        )
    shutil.copytree(tmp_path / "r0", tmp_path / "r2")
    groups = sheet(tmp_path, group=list("aba"))
    assert not any("out of date" in note for note in compare(tmp_path, groups, whole=True).notes)
    write_recording(tmp_path / "1.csv", 5)
    with pytest.raises(InputError, match=r"out of date \(r1\)"):
        compare(tmp_path, groups, whole=True)
    found = compare(tmp_path, groups, whole=True, mixed_settings=True)
    assert "out of date (r1)" in found.notes[0]
    assert found.table["animal"].tolist() == ["r0", "r1", "r0"]


@pytest.mark.parametrize("options", [{}, {"whole": True}, {"intervals": "first"}])
def test_transient_size_is_compared_only_where_the_cameras_zero_is_known(tmp_path, quick, options):
    rng, marks = np.random.default_rng(0), Annotations(intervals=(Interval(name="first", start=0, stop=200),))
    table = analyze(rng.poisson(200 * (1 + firing(rng, 6, 0.02))), quick)
    movie = replace(table, frames=table.frames.assign(shift_x=0.0, shift_y=0.0), annotations=marks)
    for chosen, compared in (({"camera_offset": 100}, True), ({}, False)):
        for name, own in (("r0", {"camera_offset": 100}), ("r1", chosen)):
            summary = movie.summary.model_copy(update={"chosen": table.summary.chosen | own})
            write_result(replace(movie, summary=summary), tmp_path / name, "")
        found = compare(tmp_path, sheet(tmp_path, group=list("ab")), **options)
        assert ("transient_size" in found.scores) == compared
        assert any("size of transients is left out" in note for note in found.notes) != compared


def test_a_log_in_frames_still_fits_a_recording_that_is_slowed(tmp_path, quick):
    rng = np.random.default_rng(0)
    for number, rate in enumerate([10, 20]):
        speed = lfilter([1], [1, -0.8], rng.normal(size=40 * rate))
        pd.DataFrame({"speed": speed}).to_csv(tmp_path / f"{rate}.csv", index=False)
        traces = speed[:, None] + rng.normal(size=(len(speed), 12))
        result = analyze(traces, quick, frame_rate=rate, covariates=tmp_path / f"{rate}.csv")
        write_result(result, tmp_path / f"r{number}", "")
    found = compare(tmp_path, sheet(tmp_path, group=list("ab")))
    assert found.size.frame_rate == 10
    assert found.scores["share_tuned_to_speed"].tolist() == [1, 1]


def test_a_graph_network_tells_groups_that_differ_only_in_where_the_active_cells_lie(tmp_path, results):
    pytest.importorskip("torch")
    model, rng = load_result(results / "r0"), np.random.default_rng(0)
    chain = pd.DataFrame({"source": range(1, 12), "target": range(2, 13), "weight": 1.0})
    for number in range(7):
        active = np.arange(12) < 6 if number % 2 else np.arange(12) % 2
        cells = model.cells.assign(transients=20 * active + rng.poisson(2, 12))
        write_result(replace(model, cells=cells, edges=chain), tmp_path / f"r{number}", "")
    groups = sheet(tmp_path, group=["mixed", "clustered"] * 3 + [""])
    found = compare_into(tmp_path / "out", tmp_path, sheet=groups, graphs=True)
    assert (found.graph_classes.validation.score, found.graph_classes.predicted[6]) == (1, "mixed")
    assert found.classes.validation.score <= 0.5
    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert "A graph network on the cells tells it with a balanced accuracy of 100%" in page
    assert "rate of transients" in methods(found)
