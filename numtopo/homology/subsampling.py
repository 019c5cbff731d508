"""How well mini-batches stand in for the whole data."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from numtopo.geometry.space import Space, as_space
from numtopo.homology.diagrams.distances import bottleneck_distance
from numtopo.homology.rips.persistence import space_persistence
from numtopo.validation import check_choice, check_integer

_SAMPLED_ROWS, _STEPS = 256, 2000


@dataclass(frozen=True)
class SubsamplingStability:
    """Distances between subsamples and the whole, with a row for each of ``batch_sizes``.

    Attributes
    ----------
    hausdorff, bottleneck
        Measured, with a column for each subsample. ``bottleneck`` is the largest over the dimensions.
    bottleneck_bound
        Twice ``hausdorff``, which the stability theorem puts above ``bottleneck``.
    expected_hausdorff
        The mean Hausdorff distance if the data's distances were independent draws.
    hausdorff_bounds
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
    """Compare ``n_repeats`` random subsamples of each size with all of ``X``, and with two theorems.

    Cosine distances break the triangle inequality, so for them the bounds need not hold.
    """
    check_choice("max_dim", max_dim, (0, 1, 2))
    check_integer("n_repeats", n_repeats, 1)
    space, rng = as_space(X, metric), np.random.default_rng(random_state)
    n, sizes = len(space.rows), np.array([check_integer("A batch size", m, 1) for m in np.ravel(batch_sizes)])
    if not len(sizes) or sizes.max() > n:
        raise ValueError(f"Give at least one batch size, and none above the {n} rows of X.")
    whole = space_persistence(space, max_dim).diagrams
    hausdorff, bottleneck = np.empty((2, len(sizes), n_repeats))
    for place in np.ndindex(hausdorff.shape):
        chosen = rng.choice(n, sizes[place[0]], replace=False)
        hausdorff[place] = _farthest(space, chosen)
        part = space_persistence(space.take(chosen), max_dim).diagrams
        bottleneck[place] = max(map(bottleneck_distance, part, whole))
    space.in_true_units(hausdorff)

    chosen = rng.choice(n, min(n, _SAMPLED_ROWS), replace=False)
    sample = np.delete(space.distances_from(chosen), chosen + n * np.arange(len(chosen)))
    # The powers of F change fastest in its two tails, so the steps of the integral are finest there.
    steps = np.geomspace(1, len(sample) + 1, _STEPS).astype(int) - 1
    places = np.unique(np.concatenate([steps, len(sample) - steps]))
    levels = space.in_true_units(np.append(0.0, np.sort(sample))[places])
    widths, F = np.diff(levels), (places[:-1] + places[1:] - 1) / max(1, 2 * len(sample))
    tails = [[(1 - (1 - F) ** m) ** (n - m), F ** (n - 1), F ** (m * (n - m))] for m in sizes]
    integrals = (1 - np.array(tails)) @ widths
    with np.errstate(over="ignore"):  # Infinity is a bound too.
        bound = 2 * hausdorff
    return SubsamplingStability(sizes, hausdorff, bottleneck, bound, integrals[:, 0], integrals[:, 1:])


def _farthest(space: Space, chosen: np.ndarray) -> float:
    parts = np.array_split(chosen, -(-len(chosen) // _SAMPLED_ROWS))
    return float(
        functools.reduce(np.minimum, (space.distances_from(part).min(axis=0) for part in parts)).max()
    )
