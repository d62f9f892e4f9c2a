import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from napari_gsth.cell_graph import CellGraph
from napari_gsth.dynamics.graph import delaunay_pairs
from napari_gsth.loops.centres import find_centres


def centres_of(phase_at, seed=0, cells=300, keep=lambda z: z == z, depth=False):
    """`phase_at` takes each cell's place as x + iy."""
    rng = np.random.default_rng(seed)
    positions = rng.uniform(-100, 100, (cells, 2 + depth)) * ([0.2, 1, 1] if depth else 1)
    positions = positions[keep(positions[:, -1] + 1j * positions[:, -2])]
    places = positions[:, -1] + 1j * positions[:, -2]
    graph = CellGraph.of(np.arange(len(places)) + 1, delaunay_pairs(positions) + 1)
    phase = phase_at(places) + rng.normal(0, 0.2, len(places))
    return find_centres(phase, np.ones(len(places), bool), positions, graph), graph, places


@given(st.integers(0, 10**6), st.sampled_from([-1, 1]), st.floats(0, 0.05))
def test_a_spiral_has_one_centre_with_a_cycle_of_the_graph_round_it(seed, winding, curl):
    (centre,), graph, places = centres_of(lambda z: winding * np.angle(z - 20j) + curl * abs(z - 20j), seed)
    assert centre.winding == winding and np.hypot(centre.x, centre.y - 20) < 12
    assert graph.adjacency[centre.cycle - 1, np.roll(centre.cycle, -1) - 1].all()
    around = places[centre.cycle - 1] - complex(centre.x, centre.y)
    assert np.angle(np.roll(around, -1) / around).sum() == pytest.approx(2 * np.pi * winding)


def test_a_figure_of_eight_has_two_centres_that_turn_against_each_other():
    found = sorted(centres_of(lambda z: np.angle((z - 50) / (z + 50)))[0], key=lambda one: one.x)
    assert [one.winding for one in found] == [-1, 1]
    assert [one.x for one in found] == pytest.approx([-50, 50], abs=12)


@pytest.mark.parametrize("options", [{"keep": lambda z: abs(abs(z) - 70) < 25}, {"depth": True}])
def test_a_ring_of_tissue_and_a_volume_have_their_centre(options):
    (centre,) = centres_of(np.angle, **options)[0]
    assert centre.winding == 1 and np.hypot(centre.x, centre.y) < 25


@pytest.mark.parametrize(
    "phase_at",
    [
        lambda z: z.real / 30,
        lambda z: z.real / 8,
        lambda z: abs(z) / 12,
        lambda z: 0 * z.real,
        lambda z: np.pi * (np.arange(len(z)) % 2),
        lambda z: np.random.default_rng(0).uniform(0, 7, len(z)),
    ],
)
def test_plane_and_circular_waves_and_phases_in_no_order_have_no_centre(phase_at):
    assert not any(centres_of(phase_at, seed)[0] for seed in range(3))


@pytest.mark.parametrize(("cells", "tissues"), [(12, 60), (100, 20), (3000, 3)])
def test_cells_whose_phases_have_nothing_to_do_with_their_places_have_no_centre(cells, tissues):
    def scrambled(places):
        return np.random.default_rng(1).uniform(0, 2 * np.pi, len(places))

    assert not any(centres_of(scrambled, seed, cells)[0] for seed in range(tissues))
