"""The geometry that the audit works out from distances, against the same from coordinates."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from numtopo.quality.audit.polygons import SidePairs, least_area


@pytest.mark.parametrize("seed", range(5))
def test_the_least_area_of_a_simple_polygon_is_its_area(seed):
    rng = np.random.default_rng(seed)
    angles = np.linspace(0, 2 * np.pi, 15, endpoint=False)
    corners = rng.uniform(0.2, 1, (15, 1)) * np.column_stack([np.cos(angles), np.sin(angles)])
    x, y = corners.T
    shoelace = (x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2
    assert least_area(cdist(corners, corners)) == pytest.approx(shoelace)


def test_a_path_to_and_fro_has_no_area(rng):
    path = rng.normal(size=(6, 3))
    corners = np.vstack([path, path[-2:0:-1]])
    assert least_area(cdist(corners, corners)) == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("n_columns", [1, 2, 3])
def test_the_closest_approach_of_two_sides(rng, n_columns):
    points = rng.integers(4, size=(200, n_columns)).astype(
        float
    )  # With parallel sides, and some of length 0.
    first, second = np.arange(200).reshape(2, 50, 2)
    pairs = SidePairs.of(first, second, cdist(points, points))
    expected = [
        cdist(np.linspace(*points[one], 300), np.linspace(*points[other], 300)).min()
        for one, other in zip(first, second, strict=True)
    ]
    np.testing.assert_allclose(pairs.gaps(*pairs.closest_approach()), expected, atol=0.015)
