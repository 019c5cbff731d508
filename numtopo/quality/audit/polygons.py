"""The geometry of closed polygons from the distances between their corners, and so in any dimension."""

from typing import NamedTuple

import numpy as np

_PARALLEL = 1e-9  # The squared sine of the angle between two sides, below which they count as parallel.


def perimeter(distances: np.ndarray) -> float:
    """Of the polygon whose corners, in order, have these ``distances``."""
    return float(distances.diagonal(1).sum() + distances[0, -1])


def least_area(distances: np.ndarray) -> float:
    """The least area of triangles that span the polygon, like a film of soap.

    For a simple polygon in the plane that is its area. For one that runs to and fro along a curve it is zero.
    """
    n = len(distances)
    areas = np.zeros((n, n))  # Of the polygon from one corner to a later one, and straight back.
    for span in range(2, n):
        first = np.arange(n - span)[:, None]
        last = first + span
        apex = first + np.arange(1, span)
        triangles = _triangle_areas(distances[first, apex], distances[apex, last], distances[first, last])
        areas[first, last] = (areas[first, apex] + triangles + areas[apex, last]).min(axis=1, keepdims=True)
    return float(areas[0, -1])


def roundness(distances: np.ndarray) -> float:
    """The polygon's area, as a share of that of a circle with its perimeter."""
    length = perimeter(distances)
    return 4 * np.pi * least_area(distances) / length**2 if length > 0 else 0.0


def _triangle_areas(a: np.ndarray, b: np.ndarray, c: np.ndarray) -> np.ndarray:
    """Heron's formula."""
    return np.sqrt(np.maximum((a + b + c) * (b + c - a) * (a + c - b) * (a + b - c), 0)) / 4


class SidePairs(NamedTuple):
    """Pairs of sides, from p to p + u and from q to q + v, as the inner products of u, v and w = p − q."""

    uu: np.ndarray
    vv: np.ndarray
    ww: np.ndarray
    uv: np.ndarray
    uw: np.ndarray
    vw: np.ndarray

    @classmethod
    def of(cls, first: np.ndarray, second: np.ndarray, distances: np.ndarray) -> "SidePairs":
        """``first`` and ``second`` hold the two corners of each pair's sides."""

        def product(one: np.ndarray, other: np.ndarray) -> np.ndarray:
            squares = np.square(distances[one[:, :, None], other[:, None, :]])
            return (squares[:, 0, 1] + squares[:, 1, 0] - squares[:, 0, 0] - squares[:, 1, 1]) / 2

        between = np.column_stack([second[:, 0], first[:, 0]])
        return cls(
            uu=product(first, first),
            vv=product(second, second),
            ww=product(between, between),
            uv=product(first, second),
            uw=product(first, between),
            vw=product(second, between),
        )

    def closest_approach(self) -> tuple[np.ndarray, np.ndarray]:
        """How far along each of the two sides, from 0 to 1, they come closest."""
        determinant = self.uu * self.vv - self.uv**2
        determinant[determinant <= _PARALLEL * self.uu * self.vv] = 0
        s = _share(self.uv * self.vw - self.vv * self.uw, determinant)
        t = _share(self.uv * s + self.vw, self.vv)
        return _share(self.uv * t - self.uw, self.uu), t

    def gaps(self, s: np.ndarray, t: np.ndarray) -> np.ndarray:
        """The distances from p + s u to q + t v."""
        squares = self.ww + s * s * self.uu + t * t * self.vv
        squares += 2 * (s * self.uw - t * self.vw - s * t * self.uv)
        return np.sqrt(np.maximum(squares, 0))

    def longer_sides(self) -> np.ndarray:
        return np.sqrt(np.maximum(self.uu, self.vv))


def _share(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """The quotient, held within [0, 1]. It is 0 where ``whole`` is."""
    return np.clip(part, 0, whole) / np.where(whole > 0, whole, 1)
