"""Where far rows are drawn: at their distance from the centre, in a direction that depends on their own."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from numtopo.autoencoder.far_rows import Boundary, FarRows
from numtopo.autoencoder.scaling import Scaling, product
from numtopo.geometry.distances import pairwise_distances
from numtopo.validation import as_floats
from numtopo.validation.row_blocks import draw_rows

_MAP_SAMPLE_ROWS = 2048
_N_ANCHORS = 100
_N_STARTS = 100
_N_IMPROVEMENTS = 600
_UNSEEN_SHARE = 0.02  # Of the projection, for directions in which no training row lay far out.


@dataclass(frozen=True)
class FarMap:
    """Where far rows are drawn: ``stretch`` times their distance from ``origin``, along their ``projection``."""

    boundary: Boundary
    origin: np.ndarray
    stretch: float
    projection: np.ndarray  # Columns of the data × columns of the map.

    def place(self, rows: np.ndarray) -> np.ndarray:
        """The coordinates of far ``rows``, in float64, and at most at its largest number."""
        sizes, vectors = self.boundary.offsets(rows)
        with np.errstate(over="ignore"):
            power = self.boundary.power
            reach = sizes**power * (self.stretch * self.boundary.norms(vectors) ** power)
        reach = np.minimum(reach, np.finfo(float).max)
        return self.origin + reach[:, None] * _unit_rows(product(vectors, self.projection))

    def describe(self) -> dict[str, Any]:
        return {
            "median": self.boundary.median,
            "weights": self.boundary.weights,
            "limit": self.boundary.limit,
            "origin": self.origin,
            "stretch": self.stretch,
            "projection": self.projection,
        }

    @classmethod
    def from_description(cls, fields: dict[str, Any], scaling: Scaling, n_components: int) -> "FarMap":
        """Kernels check no bounds, so each array is held to its shape."""
        n_features = scaling.n_features
        median = np.array(fields["median"], float).reshape(n_features)
        weights = np.array(fields["weights"], float).reshape(n_features)
        return cls(
            boundary=Boundary(median, weights, fields["limit"], scaling.metric),
            origin=np.array(fields["origin"], float).reshape(n_components),
            stretch=fields["stretch"],
            projection=np.array(fields["projection"], float).reshape(n_features, n_components),
        )


def fit_far_map(
    far: FarRows, table: Any, encode: Callable[[Any], np.ndarray], rng: np.random.Generator
) -> FarMap:
    """Put the far rows round the map that ``encode`` draws of the others."""
    boundary = far.boundary
    _, sample = draw_rows(table, _MAP_SAMPLE_ROWS, rng)
    sample = sample[~boundary.excludes(sample)]
    codes = encode(sample).astype(float)
    origin = codes.mean(axis=0)
    stretch = np.sqrt(codes.var(axis=0).sum()) / boundary.radius(sample)

    anchors = as_floats(table[np.sort(rng.permutation(far.rows)[:_N_ANCHORS])])
    outermost = as_floats(table[far.outermost])
    projection = _fit_projection(
        _unit_rows(boundary.offsets(anchors)[1]),
        _unit_rows(boundary.offsets(outermost)[1]),
        _unit_rows(encode(outermost) - origin),
        rng,
    )
    return FarMap(boundary, origin, float(stretch), projection)


def _fit_projection(
    far: np.ndarray, outermost: np.ndarray, outermost_in_map: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """The projection that best keeps the angles among the ``far`` directions, and to the ``outermost`` others.

    The latter let a long tail go on in the direction in which it began. It is sought by random steps among
    the mixtures of the far directions, which hold less of each row's own noise than other projections do.
    """
    in_data = pairwise_distances(far, np.vstack([far, outermost]))
    overlaps = product(far, np.ascontiguousarray(far.T))

    def stress(mixture: np.ndarray) -> float:
        far_in_map = _unit_rows(product(overlaps, mixture))
        in_map = pairwise_distances(far_in_map, np.vstack([far_in_map, outermost_in_map]))
        # Relative errors, so that rows which lie together count most, in either space.
        return float((np.square(in_map - in_data) / np.square(in_map + in_data + 0.1)).sum())

    shape = (len(far), outermost_in_map.shape[1])
    best = min(rng.standard_normal((_N_STARTS, *shape)), key=stress)
    lowest = stress(best)
    for size in np.geomspace(0.5, 0.02, _N_IMPROVEMENTS):
        trial = best + size * rng.standard_normal(shape)
        if (tried := stress(trial)) < lowest:
            best = trial
            lowest = tried
    typical_length = np.median(np.linalg.norm(product(overlaps, best), axis=1))
    unseen = _UNSEEN_SHARE * typical_length * rng.standard_normal((far.shape[1], shape[1]))
    return product(np.ascontiguousarray(far.T), best) + unseen


def _unit_rows(vectors: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(vectors.astype(float), axis=1, keepdims=True)
    return vectors / np.where(lengths > 0, lengths, 1)
