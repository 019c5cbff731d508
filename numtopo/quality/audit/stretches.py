"""The edges of the data's spanning tree that the map stretches most."""

import numpy as np

from numtopo.quality.audit.samples import Sample
from numtopo.quality.audit.spaces import in_units_of, typical

_MOST_EDGES = 20
_SCALE_ROWS = 300
_STRETCH = 2.0  # Times its due length.
_SLACK = 0.25  # In median distances of the map. An edge must be longer by this too.


def stretched_edges(sample: Sample) -> tuple[np.ndarray, np.ndarray]:
    """The most stretched edges as pairs of rows, and their lengths in median distances of the map.

    An edge's *due length* has the same rank among the map's distances as its own has among the data's.
    """
    spaces = sample.spaces
    edges = sample.tree
    some = spaces.take(np.arange(min(len(spaces.map.rows), _SCALE_ROWS)))
    data_distances = np.sort(some.data.matrix(), axis=None)
    map_distances = np.sort(some.map.matrix(), axis=None)
    data_unit = typical(data_distances)
    map_unit = typical(map_distances)
    data_distances = in_units_of(data_unit, data_distances)
    lengths = in_units_of(data_unit, sample.tree_lengths)

    due = np.interp(lengths, data_distances, in_units_of(map_unit, map_distances))
    due *= np.maximum(lengths / max(data_distances[-1], 1), 1)  # For edges longer than all those distances.
    offsets = np.subtract(spaces.map.rows[edges[:, 0]], spaces.map.rows[edges[:, 1]], dtype=float)
    drawn = np.linalg.norm(in_units_of(map_unit, abs(offsets)), axis=1)

    worst_first = np.argsort(due - drawn, kind="stable")
    is_stretched = drawn > _STRETCH * due + _SLACK
    chosen = worst_first[is_stretched[worst_first]][:_MOST_EDGES]
    return sample.rows[edges[chosen]], drawn[chosen]
