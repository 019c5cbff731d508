"""Offering sparse rows to sparse queries, for formulas that add up a term for each feature.

A pair's total is the query's total against a row of zeros, corrected at the features that the reference
stores. That is quick for 16 queries at once, but it cancels. So it only screens: a pair that may enter a list
is summed again from both rows' entries, in the tile's order.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import ndarray

from numtopo.geometry import formulas
from numtopo.geometry.formulas import RUN, Formula
from numtopo.geometry.formulas_cpu import add_term_of, finish_total_of
from numtopo.geometry.neighbors.lists_cpu import Neighbors, insert
from numtopo.runtime.integers import ceil_divide
from numtopo.runtime.jit import borrowing, helper, inline, kernel
from numtopo.runtime.threads import parallel_for
from numtopo.runtime.variants import by_class
from numtopo.runtime.vectors import bits, greater, load, lowest_bit, narrow, sixteen, smallest, store
from numtopo.runtime.views import item, stack_vectors

_LANES = 16
_QUERIES_PER_TASK = 4 * _LANES
_EPSILON = 2.0**-52


class SparseRows(NamedTuple):
    """The arrays of a CSR matrix, each row's columns ascending."""

    starts: ndarray
    columns: ndarray
    values: ndarray
    n_features: int


class _Panel(NamedTuple):
    """Up to 16 queries, dense in the features that any of them stores."""

    slots: ndarray  # For each feature, its row of `values`. Row 0 is zeros, for all other features.
    values: ndarray  # A column for each query, in float64.


@inline
def _finished(total: Any, sizes: Any, n_features: int, metric: Formula) -> Any:
    return finish_total_of(metric)(total, metric)


@inline
def _over_features(total: Any, sizes: Any, n_features: int, metric: Formula) -> Any:
    return total / n_features


@inline
def _over_union(total: Any, sizes: Any, n_features: int, metric: Formula) -> Any:
    return total / greater((sizes + total) / 2, 1)


# From a pair's total to its distance, which grows with it. `sizes` adds both rows' totals against zeros.
LAST_STEPS: dict[type, Any] = {
    formulas.SumOfSquares: _finished,
    formulas.SumOfMagnitudes: _finished,
    formulas.ShareOfUnequal: _over_features,
    formulas.UnequalOverUnion: _over_union,
}
_last_step_of = by_class(LAST_STEPS)


@borrowing
def _pair_total(x: SparseRows, i: int, y: SparseRows, j: int, metric: Formula) -> float:
    """The total of row i of ``x`` and row j of ``y``. The features that neither stores add nothing."""
    zero = narrow(x.values, 0)
    total = zero
    run_total = zero
    run = 0
    a = np.int64(x.starts[i])
    b = np.int64(y.starts[j])
    while a < x.starts[i + 1] or b < y.starts[j + 1]:
        column_a = item(x.columns, a) if a < x.starts[i + 1] else x.n_features
        column_b = item(y.columns, b) if b < y.starts[j + 1] else x.n_features
        column = min(column_a, column_b)
        if column // RUN != run:
            total = total + run_total
            run_total = zero
            run = column // RUN
        value_a = x.values.dtype.type(0)
        value_b = x.values.dtype.type(0)
        if column_a == column:
            value_a = item(x.values, a)
            a += 1
        if column_b == column:
            value_b = item(y.values, b)
            b += 1
        run_total = add_term_of(metric)(run_total, value_a, zero + value_b)
    return smallest(total + run_total)


@helper
def _make_panel(queries: SparseRows, asking: ndarray, slots: ndarray) -> _Panel:
    """``slots`` comes in as zeros."""
    n_slots = 1
    for query in asking:
        for column in queries.columns[queries.starts[query] : queries.starts[query + 1]]:
            if slots[column] == 0:
                slots[column] = n_slots
                n_slots += 1
    values = np.zeros((n_slots, _LANES))
    for lane, query in enumerate(asking):
        for entry in range(queries.starts[query], queries.starts[query + 1]):
            values[slots[queries.columns[entry]], lane] = queries.values[entry]
    return _Panel(slots, values)


@borrowing
def _screen(
    panel: _Panel,
    queries: SparseRows,
    asking: ndarray,
    references: SparseRows,
    names: ndarray,
    metric: Formula,
    rounding: float,
    lists: Neighbors,
) -> None:
    """Offer all ``references`` to the queries ``asking``, which ``panel`` holds."""
    add_term = add_term_of(metric)
    last_step = _last_step_of(metric)
    zero = sixteen(panel.values, 0)
    own_sizes = zero
    for slot in range(len(panel.values)):
        own_sizes = add_term(own_sizes, 0.0, load(zero, panel.values, (slot, 0)))
    limits = stack_vectors(zero, 1)
    pair_sizes = stack_vectors(zero, 1)
    distance = stack_vectors(sixteen(lists.distances, 0), 1)
    for lane in range(_LANES):
        limits[0, lane] = lists.distances[asking[lane], -1] if lane < len(asking) else -1
    for j in range(len(names)):
        replacing = zero  # The terms at the features that the reference stores,
        replaced = zero  # those that the queries' sizes hold there,
        size = zero  # and the reference's size.
        for entry in range(references.starts[j], references.starts[j + 1]):
            value = np.float64(item(references.values, entry))
            theirs = load(zero, panel.values, (item(panel.slots, item(references.columns, entry)), 0))
            replacing = add_term(replacing, value, theirs)
            replaced = add_term(replaced, 0.0, theirs)
            size = add_term(size, 0.0, zero + value)
        cancelled = own_sizes * (2 * len(panel.values) * _EPSILON)
        least_total = greater(own_sizes - replaced - cancelled, zero) + replacing
        sizes = own_sizes + size
        least = last_step(least_total, sizes, queries.n_features, metric) * (1 - 2 * rounding)
        hopeful = bits(least <= load(zero, limits, (0, 0)))
        store(sizes, pair_sizes, (0, 0))
        while hopeful:
            lane = lowest_bit(hopeful)
            query = asking[lane]
            total = sixteen(queries.values, _pair_total(queries, query, references, j, metric))
            both_sizes = sixteen(queries.values, pair_sizes[0, lane])
            store(last_step(total, both_sizes, queries.n_features, metric), distance, (0, 0))
            insert(lists, query, distance[0, 0], names[j])
            limits[0, lane] = lists.distances[query, -1]
            hopeful &= hopeful - 1


@helper
def _stored_task(
    task: int,
    queries: SparseRows,
    asking: ndarray,
    references: SparseRows,
    names: ndarray,
    metric: Formula,
    rounding: float,
    lists: Neighbors,
) -> None:
    slots = np.zeros(queries.n_features, np.int32)
    for first in range(task * _QUERIES_PER_TASK, min(len(asking), (task + 1) * _QUERIES_PER_TASK), _LANES):
        own = asking[first : first + _LANES]
        _screen(_make_panel(queries, own, slots), queries, own, references, names, metric, rounding, lists)
        for query in own:
            for entry in range(queries.starts[query], queries.starts[query + 1]):
                slots[queries.columns[entry]] = 0


@kernel
def offer_stored(
    queries: SparseRows,
    asking: ndarray,
    references: SparseRows,
    names: ndarray,
    metric: Formula,
    rounding: float,
    lists: Neighbors,
) -> None:
    """As ``offer``. ``rounding`` bounds the relative error of a distance that the tile computes."""
    n_tasks = ceil_divide(len(asking), _QUERIES_PER_TASK)
    parallel_for(_stored_task, n_tasks, (queries, asking, references, names, metric, rounding, lists), True)
