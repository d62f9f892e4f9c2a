import numpy as np
import pytest
import torch

from napari_gsth import InputError, learn
from napari_gsth.learn.shapes import topological_loss

Z, Y, X = np.indices((10, 11, 13)) - np.reshape([4.5, 5, 6], (3, 1, 1, 1))


def ellipsoids(rng, count):
    """Their projections, masks and shapes. The mask says nothing of the depth."""
    shapes = np.array(
        [np.linalg.norm([Z / c, Y / b, X / a], axis=0) < 1 for a, b, c in rng.uniform(1.5, 5, (count, 3))]
    )
    return rng.normal(shapes.sum(axis=1), 0.3), shapes.any(axis=1), shapes


def test_depth_is_read_from_the_picture_of_new_cells(tmp_path):
    rng = np.random.default_rng(0)
    model = learn.ShapeReconstructor(0, steps=120).fit(*ellipsoids(rng, 60))
    *pictures, shapes = ellipsoids(rng, 20)
    found = model.predict(*pictures)
    assert (found & shapes).sum() / (found | shapes).sum() > 0.85
    model.save(tmp_path / "shapes.npz")
    assert np.array_equal(learn.ShapeReconstructor.load(tmp_path / "shapes.npz").predict(*pictures), found)


def test_the_loss_counts_pieces_tunnels_and_cavities_and_not_position():
    ball, ring = Z**2 + Y**2 + X**2 < 16, (np.hypot(Y, X) - 3) ** 2 + Z**2 < 2
    shell = ball & (Z**2 + Y**2 + X**2 > 3)
    others = np.roll(ball, 1, 2), ring, shell, ball & (X != 0), 0 * ball
    losses = [topological_loss(*torch.tensor(np.array([other, ball], float))).item() for other in others]
    # A bar of length one that has no partner lies at one half from the diagonal.
    assert losses == pytest.approx([0, 0.25, 0.25, 0.25, 0.25])


@pytest.mark.parametrize(
    "spoil",
    [lambda a, b, c: (a, b[:2], c), lambda a, b, c: (a, b, c[..., :5]), lambda a, b, c: (a * np.nan, b, c)],
    ids=["fewer masks", "narrower shapes", "NaN"],
)
def test_arrays_that_do_not_go_together_are_refused(spoil):
    with pytest.raises(InputError, match="shape"):
        learn.ShapeReconstructor().fit(*spoil(*ellipsoids(np.random.default_rng(0), 3)))
