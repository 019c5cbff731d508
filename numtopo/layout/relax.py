"""From the sketch to the layout: neighbours attract, all rows repel, and the large scale is held."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from numtopo.layout.graph import Graph
from numtopo.layout.hoops import Hoops
from numtopo.layout.relax_cpu import Stage, Weights, accelerate, in_tiles, slow_gradient
from numtopo.layout.sketch import Sketch
from numtopo.runtime.blas import serial_blas

N_STEPS = 240
EVEN_ATTRACTION = 1.5  # More opens gaps between the clusters of a cloud, and breaks a sheet into beads.
_SLOW_EVERY = 3
_POOL_ROWS = 4096
_PAIRS_PER_STEP = 5_000_000
_MOST_SAMPLED = 640
_LEAST_SAMPLED = 128

_FIRST_WIDTH = 0.3  # In radii.
_NARROWING = 0.7  # The share of the steps over which the width falls, and the slow terms come in.
_FIRST_SLOW_SHARE = 0.08
_FIRST_ATTRACTION = 16
_EXAGGERATED = 0.3  # The share of the steps over which the attraction falls to its last value.
_OWN_CROWDING = 0.6  # As `Stage.own_share`.
_RATE = 0.5
_LAST_RATE_SHARE = 0.05
_LEAST_SPRING = 0.02  # Bounds the step of a row whose neighbours are all far away.
_COOLING = 0.3  # The share of the steps over which the rate falls.
_TREE_WIDTH = 0.7
_DENSITY_SIGMA = 0.1  # As in the measure kl_0.1.
_OWN_DENSITY = 0.05  # What a pivot adds to its own density.
_SQUARED_DIAMETER = 16  # Of a layout, in its variances.


@dataclass(frozen=True)
class Balance:
    """The weights of the layout's terms, beside a repulsion of 1."""

    attraction: float
    distances: float
    trees: float
    density: float


def relax(
    sketch: Sketch,
    neighbors: Graph,
    trees: Graph,
    hoops: Hoops | None,
    balance: Balance,
    shuffled: np.ndarray,
    after_step: Callable[[], None],
) -> np.ndarray:
    """The layout. The affinity's width shrinks as it goes, so that the large scale settles before the small."""
    places = sketch.places.copy()
    n_rows, n_components = places.shape
    axes = tuple(range(n_components))
    pool_size = min(n_rows, _POOL_ROWS)
    n_sampled = min(pool_size, _MOST_SAMPLED, max(_LEAST_SAMPLED, _PAIRS_PER_STEP // n_rows))
    last_width = n_rows ** (-2 / 3 / max(n_components, 2))  # A few times the spacing of evenly spread rows.
    wanted = _data_densities(sketch)
    distances = in_tiles(sketch.distances)

    velocities = np.zeros_like(places)
    slow = np.zeros_like(places)
    crowding = np.zeros(n_rows, np.float32)
    densities = np.full(n_rows, 0.2 * len(sketch.pivots), np.float32)  # About their mean, for the first step.
    for step in range(N_STEPS):
        progress = step / N_STEPS
        narrowing = min(1, progress / _NARROWING)
        slow_share = _FIRST_SLOW_SHARE ** (1 - narrowing)
        if step % _SLOW_EVERY == 0:
            if hoops:
                hoops.correct(places)
            pivots = places[sketch.pivots]
            weights = _slow_weights(balance, slow_share, pivots, densities)
            slow_gradient(places, pivots, distances, trees, wanted, weights, slow, densities, axes)
            slow -= _column_means(slow)  # The pivots feel no force in return, so the whole would drift.

        width = _FIRST_WIDTH * (last_width / _FIRST_WIDTH) ** narrowing
        stage = _stage(balance, progress, width, slow_share, crowding.mean())
        pooled = shuffled.take(np.arange(pool_size) + step * pool_size % n_rows, mode="wrap")
        pool = places.take(pooled, axis=0)
        accelerate(places, neighbors, pool, n_sampled, slow, stage, velocities, crowding, axes)
        places += velocities
        after_step()
    return _turned_like(sketch.places, places - _column_means(places))


def _turned_like(model: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The centred ``places``, turned so that they best match the ``model``. The forces fix no direction."""
    with serial_blas():
        left, _, right = np.linalg.svd(places.T @ model)
        return places @ (left @ right)


def _column_means(matrix: np.ndarray) -> np.ndarray:
    """NumPy is far slower along the long axis of a narrow matrix than along one of its columns."""
    return np.array([column.mean() for column in matrix.T])


def _data_densities(sketch: Sketch) -> np.ndarray:
    """Each row's density among the pivots, with a mean of 1."""
    diameter = sketch.distances[sketch.pivots].max() or 1
    bells = np.square(sketch.distances)
    bells *= np.float32(-1 / (_DENSITY_SIGMA * diameter**2))
    densities = np.exp(bells, out=bells).sum(axis=1)
    densities[sketch.pivots] -= 1 - _OWN_DENSITY
    return densities / (densities.mean() or 1)


def _slow_weights(balance: Balance, share: float, pivots: np.ndarray, densities: np.ndarray) -> Weights:
    variance = max(float(pivots.var(axis=0).sum()), 1e-3)
    return Weights(
        stress=np.float32(share * balance.distances),
        trees=np.float32(balance.trees),
        tree_width=np.float32(_TREE_WIDTH),
        density=np.float32(share * balance.density),
        sharpness=np.float32(1 / (_DENSITY_SIGMA * _SQUARED_DIAMETER * variance)),
        mean_density=densities.mean(),
    )


def _stage(balance: Balance, progress: float, width: float, slow_share: float, crowding: float) -> Stage:
    slow_stiffness = slow_share * (balance.distances + 3 * balance.density) + balance.trees / _TREE_WIDTH**2
    attraction = np.interp(progress, (0, _EXAGGERATED), (_FIRST_ATTRACTION, balance.attraction))
    return Stage(
        width=np.float32(width),
        attraction=np.float32(attraction),
        core=np.float32(width * min(1, np.sqrt(EVEN_ATTRACTION / balance.attraction))),
        own_share=np.float32(_OWN_CROWDING if progress > 0 else 1),
        mean_crowding=np.float32(crowding),
        # The slow forces lag, so they count once for each step that they stay the same.
        stiffness=np.float32(_SLOW_EVERY * slow_stiffness + _LEAST_SPRING / width**2),
        rate=np.float32(_RATE * min(1, (1 - progress) / _COOLING + _LAST_RATE_SHARE)),
    )
