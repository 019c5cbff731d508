"""How many clusters each row must search for a given recall, from the exact neighbours of a sample."""

import math

import numpy as np

from numtopo.geometry.neighbors.exact import nearest_among, without_self
from numtopo.geometry.space import Space
from numtopo.geometry.streaming import subspace

_STANDARD_ERRORS = 3
_ALLOWED_MISSES = (
    25  # The sample is so large that the recall allows at least this many rows' worth of misses.
)


def sample_size(n: int, recall: float) -> int:
    """A larger sample needs a smaller margin, which repays its cost where the rows are many."""
    return math.ceil(max(_ALLOWED_MISSES / (1 - recall), 1.5 * math.sqrt(n)))


def probes_needed(
    space: Space, centres: Space, k: int, recall: float, most: int, rng: np.random.Generator
) -> int | None:
    """The fewest nearest clusters that hold the share ``recall`` of the rows' true neighbours, with a margin.

    ``k`` counts the row itself. The result is None if ``most`` clusters are too few. A neighbour is found
    exactly if its cluster is searched, so one exact search of a sample gives its recall for every number.
    """
    n = space.rows.shape[0]
    sampled = np.sort(rng.choice(n, sample_size(n, recall), replace=False))
    sample = subspace(space, sampled)
    true_rows = without_self(nearest_among(sample, space, k), sampled).rows
    distinct, places = np.unique(true_rows.ravel(), return_inverse=True)
    homes = nearest_among(subspace(space, distinct), centres, 1).rows[places, 0].reshape(true_rows.shape)

    # For each true neighbour, how many clusters the sampled row searches before that neighbour's.
    turns = np.full((len(sampled), centres.rows.shape[0]), most, np.int32)
    np.put_along_axis(turns, nearest_among(sample, centres, most).rows, np.arange(most), axis=1)
    waits = np.take_along_axis(turns, homes, axis=1)
    for n_probes in range(1, most + 1):
        if _upper_bound((waits >= n_probes).mean(axis=1)) <= 1 - recall:
            return n_probes
    return None


def _upper_bound(missed: np.ndarray) -> float:
    """A bound on the mean share of neighbours that all rows miss, from the shares that a sample ``missed``."""
    shares = np.append(missed, 1.0)  # Stands for rare rows that miss everything, which a sample may not hold.
    return float(shares.mean() + _STANDARD_ERRORS * shares.std() / math.sqrt(len(shares)))
