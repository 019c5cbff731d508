"""The rows on which the clusters and the spanning tree are audited, and those against which all are measured."""

import math
from typing import NamedTuple

import numpy as np

from numtopo.geometry.space import Space
from numtopo.geometry.trees.spanning_tree import spanning_tree
from numtopo.geometry.trees.union_find_cpu import link
from numtopo.quality.audit.spaces import Spaces

_PAIR_COST = 100  # Of what is done with a distance, in coordinates.

# How many coordinates all pairs of the sample may take, and all pairs of a row and an anchor.
_SAMPLE_BUDGET = 1e10
_ANCHOR_BUDGET = 2e10

# The least and the most.
_SAMPLE_ROWS = (2000, 5000)
_ANCHOR_ROWS = (300, 2000)


class Sample(NamedTuple):
    """Rows in random order that differ in the data. A pile of equal ones would pass for a cluster."""

    rows: np.ndarray
    spaces: Spaces  # Of those rows alone.
    tree: np.ndarray  # Their spanning tree in the data, as pairs of places in `rows`.
    tree_lengths: np.ndarray
    n_drawn: int  # With the copies.
    anchors: np.ndarray  # The first of the rows.

    @classmethod
    def of(cls, spaces: Spaces, rng: np.random.Generator) -> "Sample":
        n_drawn, n_anchors = _sizes(spaces.data)
        rows = rng.choice(len(spaces.data.rows), n_drawn, replace=False)
        held = spaces.take(rows)
        edges, lengths = spanning_tree(held.data)

        first_copy = np.arange(n_drawn)
        link(first_copy, edges, np.flatnonzero(lengths == 0))
        distinct, new_places = np.unique(first_copy, return_inverse=True)
        if len(distinct) < n_drawn:
            rows = rows[distinct]
            held = held.take(distinct)
        return cls(
            rows, held, new_places[edges[lengths > 0]], lengths[lengths > 0], n_drawn, rows[:n_anchors]
        )


def _sizes(data: Space) -> tuple[int, int]:
    """How many rows to draw, and how many of those to take as anchors."""
    n_rows, n_columns = data.rows.shape
    pair_cost = _PAIR_COST + (0 if data.is_precomputed else n_columns)
    n_drawn = int(np.clip(math.sqrt(_SAMPLE_BUDGET / pair_cost), *_SAMPLE_ROWS))
    n_anchors = int(np.clip(_ANCHOR_BUDGET / pair_cost / n_rows, *_ANCHOR_ROWS))
    return min(n_rows, n_drawn), n_anchors
