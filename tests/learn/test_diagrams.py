import gudhi
import numpy as np
import pytest
import torch
from gudhi.hera import wasserstein_distance
from hypothesis import given
from hypothesis import strategies as st
from ripser import ripser

from napari_gsth import InputError, learn

SEEDS = st.integers(0, 10**6)


def same_bars(ours, theirs):
    theirs = np.reshape(theirs, (-1, 2))
    theirs = theirs[np.isfinite(theirs[:, 1]) & (theirs[:, 1] > theirs[:, 0])]
    return ours.shape == theirs.shape and np.allclose(np.sort(ours, 0), np.sort(theirs, 0), atol=1e-5)


@given(SEEDS, st.integers(4, 25), st.booleans())
def test_rips_diagrams_are_ripsers_also_with_ties_and_repeated_points(seed, count, on_a_grid):
    rng = np.random.default_rng(seed)
    points = rng.integers(0, 3, (count, 3)).astype(float) if on_a_grid else rng.normal(size=(count, 3))
    ours = learn.rips_diagrams(torch.tensor(points), 2)
    assert all(map(same_bars, (bars.numpy() for bars in ours), ripser(points, 2)["dgms"]))


@given(SEEDS, st.lists(st.integers(1, 7), min_size=2, max_size=3), st.sampled_from([3, 10**6]))
def test_cubical_diagrams_are_gudhis(seed, shape, levels):
    image = np.random.default_rng(seed).integers(0, levels, shape).astype(float)
    cubes = gudhi.CubicalComplex(top_dimensional_cells=image)
    cubes.compute_persistence(2)
    ours = learn.cubical_diagrams(torch.tensor(image))
    assert len(ours) == len(shape)
    assert all(
        same_bars(bars.numpy(), cubes.persistence_intervals_in_dimension(k)) for k, bars in enumerate(ours)
    )


@given(SEEDS, st.integers(0, 8), st.integers(0, 8), st.sampled_from([1, 2, 3]))
def test_the_wasserstein_distance_is_heras(seed, first, second, order):
    rng = np.random.default_rng(seed)
    a, b = (rng.random((count, 2)).cumsum(1) for count in (first, second))
    ours = learn.wasserstein(torch.tensor(a), torch.tensor(b), order)
    assert ours.item() == pytest.approx(wasserstein_distance(a, b, order, delta=1e-6), rel=1e-4)


@pytest.mark.parametrize(
    ("diagrams", "shape"),
    [
        (lambda x: learn.rips_diagrams(x, 2), (14, 4)),
        (learn.cubical_diagrams, (5, 6)),
        (learn.cubical_diagrams, (4, 4, 4)),
    ],
)
def test_gradients_agree_with_finite_differences(diagrams, shape):
    values = torch.tensor(np.random.default_rng(1).random(shape), requires_grad=True)
    target = torch.tensor([[0.0, 0.5], [0.3, 0.6]], dtype=torch.float64)
    assert torch.autograd.gradcheck(
        lambda x: sum(learn.wasserstein(d, target) for d in diagrams(x)), values, eps=1e-8
    )


def test_a_diagram_at_its_target_has_a_gradient_of_zero_and_keeps_its_dtype():
    points = torch.tensor(np.random.default_rng(0).random((20, 2)), dtype=torch.float32, requires_grad=True)
    loops = learn.rips_diagrams(points)[1]
    learn.wasserstein(loops, loops.detach()).backward()
    assert loops.dtype == torch.float32 and len(loops) and not points.grad.any()


@pytest.mark.parametrize(
    "call",
    [
        lambda: learn.rips_diagrams(torch.zeros(5)),
        lambda: learn.rips_diagrams(torch.full((3, 2), torch.nan)),
        lambda: learn.rips_diagrams(torch.zeros(1001, 2), 2),
        lambda: learn.cubical_diagrams(torch.zeros(4)),
        lambda: learn.wasserstein(torch.zeros(2, 3), torch.zeros(1, 2)),
    ],
)
def test_bad_arguments_are_refused(call):
    with pytest.raises(InputError):
        call()
