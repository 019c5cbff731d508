"""The forces on each row of a layout, and the step that follows them.

A row's step depends on the last places alone, so the threads change nothing. A *tile* is as many rows as a vector
has lanes, with a component in each of its own rows. ``axes`` is a tuple with an entry for each component, whose
length is known when a kernel is compiled, so that loops over the components unroll.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import float32, ndarray

from numtopo.layout.graph import Graph
from numtopo.runtime.integers import ceil_divide
from numtopo.runtime.jit import REORDER_SUMS, helper, inline, kernel
from numtopo.runtime.threads import parallel_for
from numtopo.runtime.vectors import WIDE_BYTES, fma, greater, half_wide, load, sqrt, store, where

TILE_ROWS = WIDE_BYTES // 2 // 4  # The lanes of a half-wide vector of float32.
_TASK_ROWS = 256
_THREADED_ROWS = 500
_WINDOW_STRIDE = 7
_MOMENTUM = 0.9
_BELL_POWER = 16  # That which `_weigh_pivots` multiplies out.
_LEAST_DENSITY = 0.25  # Keeps a lonely row's force finite.


class Stage(NamedTuple):
    """The numbers of one step, all float32."""

    width: Any  # Of the attraction's affinity 1 / (width² + d²), and the longest step.
    core: Any  # The same for the repulsion. Being narrower, it keeps a cluster from shrinking to a point.
    attraction: Any
    mean_crowding: Any  # The last step's mean of a row's affinities to its sample.
    own_share: Any  # How much a row's own sum counts beside that mean.
    stiffness: Any  # A bound on how fast the slow forces grow with a row's move.
    rate: Any


class Weights(NamedTuple):
    """The numbers of the slow forces, all float32."""

    stress: Any
    trees: Any
    tree_width: Any
    density: Any
    sharpness: Any  # Of the density's bell, exp(−sharpness × d²).
    mean_density: Any  # The last mean of the layout's densities.


@inline
def _fill_tile(places: ndarray, top: int, tile: ndarray) -> int:
    """Copy the rows from ``top`` on, and return how many there are."""
    height = min(TILE_ROWS, len(places) - top)
    for lane in range(height):
        for c in range(len(tile)):
            tile[c, lane] = places[top + lane, c]
    return height


@inline
def _squared_distances(tile: ndarray, others: ndarray, j: int, axes: tuple[int, ...]) -> Any:
    """From each row of the tile to row ``j`` of ``others``."""
    zero = half_wide(tile, 0)
    total = zero
    for c in range(len(axes)):
        offset = load(zero, tile, (c, 0)) - others[np.uint64(j), c]
        total = fma(offset, offset, total)
    return total


@inline
def _sum_offsets(tile: ndarray, others: ndarray, first: int, weights: ndarray, out: ndarray) -> None:
    """For each row of the tile, the sum of its offsets from a run of the ``others``, times their ``weights``."""
    zero = half_wide(tile, 0)
    for c in range(len(tile)):
        own = load(zero, tile, (c, 0))
        total = zero
        for j in range(len(weights)):
            total = fma(load(zero, weights, (j, 0)), own - others[np.uint64(first + j), c], total)
        store(total, out, (c, 0))


@inline(fastmath=REORDER_SUMS)
def _attract(
    places: ndarray, i: int, graph: Graph, width: float, pull: ndarray, axes: tuple[int, ...]
) -> Any:
    """Set ``pull`` to half the gradient of row i's weighted log(width² + d²). Returns the springs' stiffness."""
    stiffness = float32(0)
    for c in range(len(axes)):
        pull[c] = 0
    for entry in range(graph.starts[i], graph.starts[i + 1]):
        j = graph.partners[entry]
        spread = width * width
        for c in range(len(axes)):
            offset = places[np.uint64(i), c] - places[j, c]
            spread += offset * offset
        spring = graph.weights[entry] / spread
        stiffness += spring
        for c in range(len(axes)):
            pull[c] += spring * (places[np.uint64(i), c] - places[j, c])
    return stiffness


@inline
def _weigh_sample(
    tile: ndarray, pool: ndarray, first: int, core: float, weights: ndarray, axes: tuple[int, ...]
) -> Any:
    """Fill ``weights`` with the squared affinities to a run of the ``pool``. Returns the affinities' sums."""
    zero = half_wide(tile, 0)
    sums = half_wide(tile, 1e-10)
    for j in range(len(weights)):
        squares = _squared_distances(tile, pool, first + j, axes)
        affinities = where(squares > 0, 1 / (squares + core * core), zero)  # A row does not repel itself.
        sums = sums + affinities
        store(affinities * affinities, weights, (j, 0))
    return sums


@helper(fastmath=REORDER_SUMS)
def _step_task(
    task: int,
    places: ndarray,
    graph: Graph,
    pool: ndarray,
    n_sampled: int,
    slow: ndarray,
    stage: Stage,
    velocities: ndarray,
    crowding: ndarray,
    axes: tuple[int, ...],
) -> None:
    tile = np.zeros((len(axes), TILE_ROWS), float32)
    pushes = np.empty((len(axes), TILE_ROWS), float32)
    weights = np.empty((n_sampled, TILE_ROWS), float32)
    pull = np.empty(len(axes), float32)
    n_windows = len(pool) - n_sampled + 1
    for top in range(task * _TASK_ROWS, min(len(places), (task + 1) * _TASK_ROWS), TILE_ROWS):
        height = _fill_tile(places, top, tile)
        first = top * _WINDOW_STRIDE % n_windows
        store(_weigh_sample(tile, pool, first, stage.core, weights, axes), crowding, top, height)
        _sum_offsets(tile, pool, first, weights, pushes)

        for i in range(top, top + height):
            stiffness = _attract(places, i, graph, stage.width, pull, axes)
            rate = stage.rate / (stage.attraction * stiffness + stage.stiffness)
            # With the mean alone, as in t-SNE, one close row of the sample would throw this one out.
            repulsion = float32(1) / (
                stage.mean_crowding + stage.own_share * (crowding[i] - stage.mean_crowding)
            )
            speed = float32(0)
            for c in range(len(axes)):
                gradient = stage.attraction * pull[c] - repulsion * pushes[c, i - top] + slow[i, c]
                velocities[i, c] = float32(_MOMENTUM) * velocities[i, c] - rate * gradient
                speed += velocities[i, c] * velocities[i, c]
            if speed > stage.width * stage.width:
                for c in range(len(axes)):
                    velocities[i, c] *= stage.width / np.sqrt(speed)


@kernel
def accelerate(
    places: ndarray,
    graph: Graph,
    pool: ndarray,
    n_sampled: int,
    slow: ndarray,
    stage: Stage,
    velocities: ndarray,
    crowding: ndarray,
    axes: tuple[int, ...],
) -> None:
    """The forces of t-SNE (van der Maaten and Hinton, 2008), with the repulsion from a sample of the rows.

    places: (n, components).
    graph: the neighbours, which attract.
    pool: (m, components), the places of random rows, of which each row is repelled by ``n_sampled`` in a run.
    slow: like places, the gradient of the other terms.
    velocities: like places, in and out: each row's next move.
    crowding: (n,), out: the sum of each row's affinities to its sample.
    """
    arguments = (places, graph, pool, n_sampled, slow, stage, velocities, crowding, axes)
    parallel_for(_step_task, ceil_divide(len(places), _TASK_ROWS), arguments, len(places) > _THREADED_ROWS)


@inline
def _weigh_pivots(
    tile: ndarray,
    pivots: ndarray,
    distances: ndarray,
    weights: Weights,
    springs: ndarray,
    bells: ndarray,
    axes: tuple[int, ...],
) -> Any:
    """Fill ``springs`` with the distances' relative errors, and ``bells``. Returns the rows' densities."""
    zero = half_wide(tile, 0)
    densities = half_wide(tile, _LEAST_DENSITY)
    slope = weights.sharpness / float32(_BELL_POWER)
    for j in range(len(pivots)):
        squares = _squared_distances(tile, pivots, j, axes)
        store(1 - load(zero, distances, (j, 0)) / sqrt(squares + 1e-10), springs, (j, 0))
        base = greater(1 - slope * squares, half_wide(tile, 0.3))
        fourth = (base * base) * (base * base)
        bell = (fourth * fourth) * (fourth * fourth)  # Close to a Gaussian, and far cheaper.
        store(bell, bells, (j, 0))
        densities = densities + bell
    return densities


@helper(fastmath=REORDER_SUMS)
def _pivot_task(
    task: int,
    places: ndarray,
    pivots: ndarray,
    distances: ndarray,
    trees: Graph,
    wanted: ndarray,
    weights: Weights,
    slow: ndarray,
    densities: ndarray,
    axes: tuple[int, ...],
) -> None:
    tile = np.zeros((len(axes), TILE_ROWS), float32)
    forces = np.empty((len(axes), TILE_ROWS), float32)
    springs = np.empty((len(pivots), TILE_ROWS), float32)
    bells = np.empty((len(pivots), TILE_ROWS), float32)
    pull = np.empty(len(axes), float32)
    zero = half_wide(tile, 0)
    for top in range(task * _TASK_ROWS, min(len(places), (task + 1) * _TASK_ROWS), TILE_ROWS):
        height = _fill_tile(places, top, tile)
        drawn = _weigh_pivots(tile, pivots, distances[top // TILE_ROWS], weights, springs, bells, axes)
        store(drawn, densities, top, height)

        shortfalls = load(zero, wanted, top, height) / drawn - 1 / weights.mean_density
        for_bells = shortfalls * (2 * weights.density * weights.sharpness)
        for_springs = weights.stress / len(pivots)
        for j in range(len(pivots)):
            both = fma(for_bells, load(zero, bells, (j, 0)), for_springs * load(zero, springs, (j, 0)))
            store(both, springs, (j, 0))
        _sum_offsets(tile, pivots, 0, springs, forces)

        for i in range(top, top + height):
            _attract(places, i, trees, weights.tree_width, pull, axes)
            for c in range(len(axes)):
                slow[i, c] = weights.trees * pull[c] + forces[c, i - top]


@kernel
def slow_gradient(
    places: ndarray,
    pivots: ndarray,
    distances: ndarray,
    trees: Graph,
    wanted: ndarray,
    weights: Weights,
    slow: ndarray,
    densities: ndarray,
    axes: tuple[int, ...],
) -> None:
    """The gradient of the terms that reach far, and so change little from one step to the next.

    These are the squared error of the distances to the pivots, the pull of the batches' trees, and the divergence
    of the rows' densities.

    places: (n, components). pivots: (m, components), their places.
    distances: as they should be, from ``in_tiles``.
    wanted: (n,), the rows' densities in the data, with a mean of 1.
    slow: like places, out.
    densities: (n,), out: those in the layout.
    """
    arguments = (places, pivots, distances, trees, wanted, weights, slow, densities, axes)
    parallel_for(_pivot_task, ceil_divide(len(places), _TASK_ROWS), arguments, len(places) > _THREADED_ROWS)


def in_tiles(distances: ndarray) -> ndarray:
    """A matrix of (rows, pivots) as (tiles, pivots, lanes)."""
    n_rows, n_pivots = distances.shape
    padded = np.pad(distances, ((0, -n_rows % TILE_ROWS), (0, 0)))
    return np.ascontiguousarray(padded.reshape(-1, TILE_ROWS, n_pivots).swapaxes(1, 2))
