"""Diagrams that gradients pass through.

Every birth and death is the length of one edge, or the value of one pixel. Which one is found without
PyTorch, and stays the same under a small change, so the diagram is those values looked up in the tensor.
"""

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist, pdist, squareform
from torch import Tensor

from ..errors import InputError
from ..topology.cubical import critical_pixels
from ..topology.rips.cycles import MOST_POINTS, find_loops

# Beyond H1 the triangles and tetrahedra are listed, and 1,000 points may take minutes and gigabytes.
MOST_POINTS_BEYOND_H1 = 1000


def rips_diagrams(points: Tensor, max_dimension: int = 1) -> list[Tensor]:
    """The Vietoris-Rips diagrams (mod 2) of a point cloud, differentiable in the points.

    Parameters
    ----------
    points : (n, d) tensor
        At most 10,000 points, or 1,000 where `max_dimension` is over 1.
    max_dimension : int
        The highest dimension of homology.

    Returns
    -------
    list of (k, 2) tensors
        The finite bars of positive length in each dimension from 0, as birth and death. They are lengths
        of edges, with the dtype and device of `points`.

    References
    ----------
    Carriere, Chazal, Glisse, Ike, Kannan and Umeda (2021). Optimizing persistent homology based functions.
    ICML.

    Examples
    --------
    The sides of a square close a loop and its diagonals fill it, so the loop grows with the square.

    >>> import torch
    >>> from napari_gsth import learn
    >>> side = torch.tensor(1.0, requires_grad=True)
    >>> loops = learn.rips_diagrams(side * torch.tensor([[0, 0], [1, 0], [1, 1], [0, 1]]))[1]
    >>> loops.diff().sum().backward()
    >>> round(side.grad.item(), 3)
    0.414
    """
    points = _tensor(points, "points")
    if not isinstance(max_dimension, int) or max_dimension < 0:
        raise InputError(f"max_dimension is {max_dimension!r}. Give a whole number from 0.")
    most = MOST_POINTS if max_dimension <= 1 else MOST_POINTS_BEYOND_H1
    if points.ndim != 2 or len(points) > most:
        raise InputError(f"The points have shape {tuple(points.shape)}. Give at most {most:,}, one a row.")
    cloud = _array(points)
    loops = find_loops(cloud, max_points=MOST_POINTS)
    merges = loops.merging_edges[loops.merges > 0]
    edges = [np.stack([merges[:, [0, 0]], merges], axis=1), loops.critical_edges]
    edges += _edges_beyond_h1(cloud, max_dimension)
    ends = [points[torch.as_tensor(pairs, device=points.device)] for pairs in edges[: max_dimension + 1]]
    return [torch.linalg.vector_norm(pairs[:, :, 0] - pairs[:, :, 1], dim=-1) for pairs in ends]


def cubical_diagrams(image: Tensor) -> list[Tensor]:
    """The diagrams (mod 2) of the sublevel sets of an image or a volume, differentiable in its pixels.

    Parameters
    ----------
    image : 2-D or 3-D tensor
        Dark features are born first: negate it to follow bright ones. Pixels touch at their corners.

    Returns
    -------
    list of (k, 2) tensors
        The finite bars of positive length in each dimension from 0, as birth and death. The piece that
        never dies is born at `image.min()`, and is not among them.

    Examples
    --------
    >>> import torch
    >>> from napari_gsth import learn
    >>> learn.cubical_diagrams(torch.tensor([[1.0, 1, 1], [1, 5, 1], [1, 1, 1]]))[1].tolist()
    [[1.0, 5.0]]
    """
    image = _tensor(image, "image")
    values = image.flatten()
    return [values[torch.as_tensor(pixels, device=image.device)] for pixels in critical_pixels(_array(image))]


def wasserstein(a: Tensor, b: Tensor, order: float = 2) -> Tensor:
    """The Wasserstein distance between two diagrams, differentiable in both.

    Parameters
    ----------
    a, b : (k, 2) tensors
        Finite bars, as birth and death. They need not be equally many.
    order : float
        The power p, from 1. A bar is matched to another at the larger of the differences of their births and
        deaths, or to the diagonal at half its length, so that the sum of these costs to the p is least.

    Returns
    -------
    Tensor
        The p-th root of that sum.

    Examples
    --------
    >>> import torch
    >>> from napari_gsth import learn
    >>> learn.wasserstein(torch.tensor([[0.0, 4], [1, 2]]), torch.tensor([[0.0, 5]]), order=1).item()
    1.5
    """
    a, b = (_tensor(bars, "diagram") for bars in (a, b))
    if any(bars.numel() and bars.shape[1:] != (2,) for bars in (a, b)) or not 1 <= order < np.inf:
        raise InputError("Give two diagrams with rows of birth and death, and a finite order of 1 or more.")
    a, b = a.reshape(-1, 2), b.reshape(-1, 2)
    alone = [(bars[:, 1] - bars[:, 0]).abs() / 2 for bars in (a, b)]
    # Against sending both bars to the diagonal, a match either saves something or is not made.
    saved = np.add.outer(*(_array(half) ** order for half in alone))
    saved -= cdist(_array(a), _array(b), "chebyshev") ** order
    rows, columns = linear_sum_assignment(saved.clip(0), maximize=True)
    rows, columns = rows[made := saved[rows, columns] > 0], columns[made]
    costs = [(a[rows] - b[columns]).abs().amax(1)]
    for half, matched in zip(alone, (rows, columns), strict=True):
        costs.append(half[np.delete(np.arange(len(half)), matched)])
    return torch.linalg.vector_norm(torch.cat(costs), order)


def _edges_beyond_h1(cloud: np.ndarray, max_dimension: int) -> list[np.ndarray]:
    """gudhi gives values without their edges, so it is given each edge's rank in place of its length."""
    if max_dimension < 2:
        return []
    from gudhi.sklearn.rips_persistence import RipsPersistence

    lengths = pdist(cloud)
    order, ends = np.argsort(lengths), np.column_stack(np.triu_indices(len(cloud), 1))
    persistence = RipsPersistence(
        list(range(2, max_dimension + 1)), input_type="full distance matrix", homology_coeff_field=2
    )
    found = persistence.fit_transform([squareform(np.argsort(order) + 1.0)])[0]
    pairs = [order[np.reshape(ranks, (-1, 2)).astype(int) - 1] for ranks in found]
    return [ends[edges[lengths[edges[:, 1]] > lengths[edges[:, 0]]]] for edges in pairs]


def _tensor(values: Tensor, what: str) -> Tensor:
    try:
        tensor = torch.as_tensor(values)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"The {what} must be a tensor of numbers: {error}.") from error
    if not tensor.isfinite().all():
        raise InputError(f"There is NaN or infinity in the {what}. Give finite values.")
    return tensor if tensor.is_floating_point() else tensor.to(torch.get_default_dtype())


def _array(tensor: Tensor) -> np.ndarray:
    return tensor.detach().to("cpu", torch.float64).numpy()
