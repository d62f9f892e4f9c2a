"""The promises about rings."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from napari_gsth import Settings, analyze, load_result, save_result
from napari_gsth.cell_graph import CellGraph
from napari_gsth.dynamics.features import frame_components
from napari_gsth.dynamics.normalisation import normalise
from napari_gsth.loops.laps import count_laps, winding
from napari_gsth.loops.loop import Loop, LoopSearch
from napari_gsth.loops.rings.search import search_rings
from napari_gsth.simulation.compass import compass_sample
from napari_gsth.simulation.rings import HOLE_FREE_KINDS, RING_KINDS, bump, locking, simulate_population
from napari_gsth.simulation.traces import simulate_traces

QUICK = Settings().updated({"trajectory": {"method": "pca"}, "loops": {"surrogates": 99}})
WITH_VOIDS = QUICK.updated({"toolbox": {"voids": {"enabled": True}}})


def loops_in(traces, *earlier, stretches=None):
    """The search for rings alone, after one that found the `earlier` loops."""
    signals = normalise(traces, np.arange(len(traces)))[0]
    components = frame_components(CellGraph.of(range(traces.shape[1])).adjacency, signals, "traces", seed=0)
    search = LoopSearch(list(earlier), np.empty((0, 4)), 8, (4, 100))
    return search_rings(search, components, signals, stretches or [(0, len(traces))]).loops


def one_way(phase, kind):
    return Loop(
        0.1, 1.0, np.arange(3), phase % (2 * np.pi), count_laps(phase, [(0, len(phase))]), 8, 0.01, kind
    )


def betti(result):
    return tuple(result.summary.scores[f"betti_{dimension}"] for dimension in range(3))


@pytest.mark.parametrize("kind", RING_KINDS)
def test_a_planted_ring_has_its_phase_and_a_cycle_that_goes_round_once(kind):
    planted = simulate_population(kind, frames=5000)
    (ring,) = loops_in(planted.traces)
    assert locking(ring.phase, planted.angles[0]) > 0.9
    assert abs(winding(planted.angles[0, ring.cycle])) == winding(ring.phase[ring.cycle]) == 1


def test_shapes_with_no_hole_seldom_give_a_ring():
    recordings = [
        simulate_population(kind, seed=seed, frames=3000, cells=cells)
        for kind in HOLE_FREE_KINDS
        for seed, cells in enumerate((20, 60))
    ]
    assert sum(bool(loops_in(one.traces)) for one in recordings) <= 1


def test_three_held_states_draw_a_triangle_but_no_ring():
    rng = np.random.default_rng(0)
    held = rng.integers(3, size=6000)[np.cumsum(rng.random(6000) < 0.02)]
    gliding = pd.DataFrame(rng.exponential(1, (3, 60))[held]).ewm(span=12).mean().to_numpy()
    assert loops_in(gliding + rng.normal(0, 0.1, gliding.shape)) == []


def test_silent_frames_have_no_phase():
    planted = simulate_population("heading", frames=5000)
    silent = np.arange(5000) % 1000 >= 700
    planted.traces[silent] = np.random.default_rng(0).normal(0, 0.3, (silent.sum(), 60))
    (ring,) = loops_in(planted.traces)
    assert np.isnan(ring.phase[silent]).mean() > 0.95
    assert np.isfinite(ring.phase[~silent]).mean() > 0.85


def test_jumps_between_trials_do_not_count_against_a_ring():
    trials = simulate_population("heading", frames=6000).traces.reshape(150, 40, -1)
    joined = np.vstack(np.random.default_rng(0).permutation(trials))
    (ring,) = loops_in(joined, stretches=[(start, start + 40) for start in range(0, 6000, 40)])
    (unbroken,) = loops_in(np.vstack(trials))
    assert ring.travel.across <= unbroken.travel.across
    assert all(one.travel.across > unbroken.travel.across + 30 for one in loops_in(joined))


def test_a_fast_camera_gives_the_same_ring():
    planted, rng = simulate_population("heading", frames=2500, cells=30), np.random.default_rng(0)
    angle = np.interp(np.arange(25_000) / 10, np.arange(2500), planted.angles[0])
    (ring,) = loops_in(
        rng.poisson(0.01 + 0.3 * bump(angle[:, None] - planted.preferred[0], 0.6)).astype(float)
    )
    assert locking(ring.phase, angle) > 0.9


def test_a_rhythm_is_not_listed_again_as_a_ring():
    wave = simulate_traces("wave", frames=2000)
    rhythm = one_way(wave.loops[0].phase, "rhythm")
    assert loops_in(wave.traces, rhythm) == [rhythm]
    assert loops_in(wave.traces) == []


def test_a_spell_of_turning_one_way_belongs_to_the_ring():
    planted = simulate_population("heading")
    spell = np.where(np.abs(np.arange(4000) - 1000) < 300, 2 * planted.angles[0], np.nan)
    assert [loop.kind for loop in loops_in(planted.traces, one_way(spell, "sequence"))] == ["ring"]


def test_a_ring_is_listed_after_a_rhythm_of_other_cells():
    ring, wave = (
        simulate_population("heading", cells=40),
        simulate_traces("wave", frames=4000, period_frames=40),
    )
    result = analyze(np.hstack([ring.traces, wave.traces]), QUICK)
    assert [loop.kind for loop in result.loops] == ["rhythm", "ring"]
    assert result.cells["loop2_member"][:40].all()
    assert result.cells["loop2_member"][40:].sum() <= 6
    assert sorted(result.diagram["loop"][result.diagram["loop"] > 0]) == [1, 2]


def test_two_rings_in_the_same_cells_are_a_torus():
    planted = simulate_population("torus", frames=6000, cells=100)
    result = analyze(planted.traces, WITH_VOIDS)
    phases = [result.frames[loop.phase_column].to_numpy() for loop in result.loops]
    assert all(max(locking(phase, angle) for phase in phases) > 0.85 for angle in planted.angles)
    assert [loop.ring.torus.other_loop for loop in result.loops] == [2, 1]
    assert "torus" in result.summary.finding
    assert betti(result) == (1, 2, 1)


def test_two_rings_in_separate_cells_are_no_torus():
    rings = loops_in(simulate_population("two rings", frames=6000, cells=100).traces)
    assert [ring.void for ring in rings] == [None, None]


@given(st.integers(5, 12), st.integers(100, 300), st.sampled_from([0.0, 0.002, 0.05]), st.integers(0, 99))
def test_tiny_and_nearly_empty_recordings_give_no_ring(cells, frames, rate, seed):
    spikes = np.random.default_rng(seed).poisson(rate, (frames, cells)).astype(float)
    with np.errstate(all="raise", under="ignore"):
        assert loops_in(spikes, stretches=[(0, 1), (1, frames)]) == []


def test_the_compass_sample_is_one_ring_from_the_movie_to_the_saved_folder(tmp_path):
    movie, heading = compass_sample()
    save_result(analyze(movie.data, QUICK), tmp_path)
    result = load_result(tmp_path)
    (ring,) = result.loops
    assert (ring.kind, ring.significant, ring.laps, ring.period_frames) == ("ring", True, 0, None)
    assert "both ways round a ring of states" in ring.sentence
    assert (
        locking(result.frames[ring.phase_column].to_numpy(), np.radians(heading["heading_deg"].to_numpy()))
        > 0.95
    )
    assert locking(result.cells[ring.phase_column].to_numpy(), np.arctan2(*(result.positions - 40).T)) > 0.95
    assert result.diagram.query("loop == 1")[["birth", "death"]].to_numpy()[0] == pytest.approx(
        [ring.birth, ring.death]
    )
    assert result.summary.scores["rings"] == 1


def test_the_mouses_ring_follows_its_filmed_heading(shared_data):
    traces = np.load(shared_data / "populations/mouse_heading.npy")
    heading = pd.read_csv(shared_data / "populations/mouse_heading.truth.csv")["heading_rad"].to_numpy()
    result = analyze(traces, WITH_VOIDS)
    assert [loop.kind for loop in result.loops] == ["ring"]
    assert locking(result.frames["loop1_phase"].to_numpy(), heading) > 0.95
    assert betti(result) == (1, 1, 0)
    shifts = np.random.default_rng(0).integers(len(traces), size=traces.shape[1])
    assert loops_in(np.column_stack(list(map(np.roll, traces.T, shifts)))) == []


@pytest.mark.parametrize("fly", "ac")
def test_a_flys_fading_bump_is_a_ring(shared_data, fly):
    (ring,) = loops_in(np.load(shared_data / f"populations/fly_compass_{fly}.npy"))
    truth = pd.read_csv(shared_data / f"populations/fly_compass_{fly}.truth.csv")
    assert locking(ring.phase, truth["bump_rad"].to_numpy()) > 0.9
