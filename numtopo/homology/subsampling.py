"""How well mini-batches stand in for the whole data: the two theorems of Moor et al. (2020), and measurements."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from numtopo.choices import RIPS_DIMENSIONS
from numtopo.geometry.space import Space, as_space
from numtopo.homology.diagrams.bottleneck import bottleneck_distance
from numtopo.homology.rips.persistence import space_persistence
from numtopo.runtime.integers import ceil_divide
from numtopo.validation import check_choice, check_integer

_SAMPLED_ROWS = 256  # The distances from so many rows stand for the distribution of all.
_BLOCK_ROWS = 256  # So many rows of distances are held at a time.
_STEPS = 2000  # Of the integrals, from each end of the distribution.


@dataclass(frozen=True)
class SubsamplingStability:
    """Distances between subsamples and the whole, with a row for each of ``batch_sizes``.

    Attributes
    ----------
    batch_sizes : ndarray of shape (n_sizes,)
        The numbers of rows in the subsamples.
    hausdorff, bottleneck : ndarray of shape (n_sizes, n_repeats)
        Measured, with a column for each subsample. ``bottleneck`` is the largest over the dimensions.
    bottleneck_bound : ndarray of shape (n_sizes, n_repeats)
        Twice ``hausdorff``, which the stability theorem puts above ``bottleneck``.
    expected_hausdorff : ndarray of shape (n_sizes,)
        The mean Hausdorff distance if the data's distances were independent draws.
    hausdorff_bounds : ndarray of shape (n_sizes, 2)
        Two ever looser upper bounds on that expectation, as columns.
    """

    batch_sizes: np.ndarray
    hausdorff: np.ndarray
    bottleneck: np.ndarray
    bottleneck_bound: np.ndarray
    expected_hausdorff: np.ndarray
    hausdorff_bounds: np.ndarray


def subsampling_stability(
    X: ArrayLike,
    batch_sizes: Sequence[int],
    max_dim: int = 0,
    metric: str = "euclidean",
    *,
    n_repeats: int = 10,
    random_state: int | None = 0,
) -> SubsamplingStability:
    """Compare random subsamples of each size with all of ``X``, and with two theorems.

    Parameters
    ----------
    X : array-like of shape (n_rows, n_features)
        The data, or its distances with ``metric="precomputed"``.
    batch_sizes : sequence of int
        The numbers of rows to draw.
    max_dim : {0, 1, 2}
        The highest dimension of the diagrams that are compared.
    metric : str
        As for ``pairwise_distances``, or "precomputed". Cosine distances break the triangle inequality,
        so for them the bounds need not hold.
    n_repeats : int
        The number of subsamples of each size.
    random_state : int or None
        The seed of the draws.

    Returns
    -------
    SubsamplingStability
        The measured Hausdorff and bottleneck distances, and their bounds.

    Examples
    --------
    >>> import numpy as np
    >>> import numtopo as nt
    >>> X = np.random.default_rng(0).random((100, 2))
    >>> result = nt.subsampling_stability(X, [10, 50], n_repeats=3)
    >>> result.bottleneck.shape
    (2, 3)
    >>> bool((result.bottleneck <= result.bottleneck_bound).all())
    True
    """
    check_choice("max_dim", max_dim, RIPS_DIMENSIONS)
    check_integer("n_repeats", n_repeats, 1)
    space = as_space(X, metric)
    n_rows = len(space.rows)
    sizes = np.array([check_integer("A batch size", size, 1) for size in np.ravel(batch_sizes)])
    if not len(sizes) or sizes.max() > n_rows:
        raise ValueError(f"Give at least one batch size, and none above the {n_rows} rows of X.")

    rng = np.random.default_rng(random_state)
    whole = space_persistence(space, max_dim).diagrams
    hausdorff = np.empty((len(sizes), n_repeats))
    bottleneck = np.empty((len(sizes), n_repeats))
    for row, size in enumerate(sizes):
        for repeat in range(n_repeats):
            chosen = rng.choice(n_rows, size, replace=False)
            part = space_persistence(space.take(chosen), max_dim).diagrams
            hausdorff[row, repeat] = _hausdorff_to_subsample(space, chosen)
            bottleneck[row, repeat] = max(map(bottleneck_distance, part, whole))
    space.in_true_units(hausdorff)
    with np.errstate(over="ignore"):  # Infinity is a bound too.
        bottleneck_bound = 2 * hausdorff

    widths, shares = _distribution_of_distances(space, rng)
    distributions = np.array([_distributions_of_hausdorff(shares, n_rows, size) for size in sizes])
    means = (1 - distributions) @ widths  # The mean of a distance d is the integral of P(d > z).
    return SubsamplingStability(
        batch_sizes=sizes,
        hausdorff=hausdorff,
        bottleneck=bottleneck,
        bottleneck_bound=bottleneck_bound,
        expected_hausdorff=means[:, 0],
        hausdorff_bounds=means[:, 1:],
    )


def _hausdorff_to_subsample(space: Space, chosen: np.ndarray) -> float:
    """How far a row can be from its nearest among the ``chosen``."""
    to_nearest = np.full(len(space.rows), np.inf)
    for block in np.array_split(chosen, ceil_divide(len(chosen), _BLOCK_ROWS)):
        np.minimum(to_nearest, space.distances_from(block).min(axis=0), out=to_nearest)
    return float(to_nearest.max())


def _distribution_of_distances(space: Space, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """F(z), the share of distances up to z, as steps from 0 to the largest: their widths, and F on each."""
    n_rows = len(space.rows)
    chosen = rng.choice(n_rows, min(n_rows, _SAMPLED_ROWS), replace=False)
    to_themselves = chosen + n_rows * np.arange(len(chosen))  # Flat indices.
    sample = np.sort(np.delete(space.distances_from(chosen), to_themselves))
    # The powers of F change fastest in its two tails, so the steps are finest there.
    from_an_end = np.geomspace(1, len(sample) + 1, _STEPS).astype(int) - 1
    ranks = np.unique(np.concatenate([from_an_end, len(sample) - from_an_end]))
    levels = space.in_true_units(np.append(0.0, sample)[ranks])
    # Between the distances of ranks r and s, from r to s − 1 of the sample lie below z.
    mean_below = (ranks[:-1] + ranks[1:] - 1) / 2
    return np.diff(levels), mean_below / max(1, len(sample))


def _distributions_of_hausdorff(F: np.ndarray, n: int, m: int) -> list[np.ndarray]:
    """P(d_H ≤ z) for m of n rows, and two lower bounds on it, if distances are independent draws from ``F``."""
    is_covered = 1 - (1 - F) ** m  # A row is within z of at least one of the m chosen.
    all_are_covered = is_covered ** (n - m)
    as_if_one_were_chosen = F ** (n - 1)
    all_are_near_all_chosen = F ** (m * (n - m))
    return [all_are_covered, as_if_one_were_chosen, all_are_near_all_chosen]
