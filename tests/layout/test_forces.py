"""The layout's kernels against finite differences of plainly written energies."""

import numpy as np
import oracles
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from numtopo.layout.graph import neighbor_graph
from numtopo.layout.relax_cpu import Stage, Weights, accelerate, in_tiles, slow_gradient

SHAPES = [(5, 1), (70, 2), (601, 2), (45, 3)]


def random_graph(rng, n_rows):
    partners = (np.arange(n_rows)[:, None] + rng.integers(1, n_rows, (n_rows, 3))) % n_rows
    graph = neighbor_graph(partners, rng.random(partners.shape, np.float32), [])
    return graph, csr_array((graph.weights, graph.partners, graph.starts), (n_rows, n_rows)).toarray()


def own_gradients(energy, places):
    """For a few rows, the gradient of `energy(row, place)` while all other rows stay."""
    rows = [0, len(places) // 2, len(places) - 1]
    gradients = []
    for row in rows:
        place = places[row].astype(float)
        gradients.append(oracles.finite_differences(lambda *_: energy(row, place), place))  # noqa: B023
    return rows, np.array(gradients)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_step_follows_the_gradient_of_t_sne(rng, shape):
    places = rng.standard_normal(shape, np.float32)
    graph, affinities = random_graph(rng, len(places))
    width, core, attraction, crowding, stiffness = 0.4, 0.3, 2.0, 50.0, 1000.0
    stage = Stage(*np.float32([width, core, attraction, crowding, 0, stiffness, 1]))
    velocities = np.zeros_like(places)
    sums = np.zeros(len(places), np.float32)
    axes = tuple(range(shape[1]))
    accelerate(places, graph, places, len(places), np.zeros_like(places), stage, velocities, sums, axes)

    def energy(row, place):
        squares = np.delete(cdist([place], places, "sqeuclidean")[0], row)
        pull = np.delete(affinities[row], row) @ np.log(width**2 + squares)
        return (attraction * pull + np.sum(1 / (core**2 + squares)) / crowding) / 2

    rows, gradients = own_gradients(energy, places)
    squares = cdist(places, places, "sqeuclidean")
    springs = attraction * (affinities / (width**2 + squares)).sum(axis=1) + stiffness
    np.testing.assert_allclose(-velocities[rows] * springs[rows, None], gradients, rtol=1e-3, atol=1e-4)
    np.testing.assert_allclose(sums, (1 / (core**2 + squares)).sum(axis=1) - 1 / core**2, rtol=1e-4)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_slow_forces_are_a_gradient(rng, shape):
    places = 0.5 * rng.standard_normal(shape, np.float32)
    pivots = 0.5 * rng.standard_normal((9, shape[1]), np.float32)
    distances = rng.random((len(places), 9), np.float32)
    wanted = rng.random(len(places), np.float32)
    graph, affinities = random_graph(rng, len(places))
    stress, trees, tree_width, density, sharpness, mean_density = 3, 2, 0.7, 1.5, 0.2, 4
    weights = Weights(*np.float32([stress, trees, tree_width, density, sharpness, mean_density]))
    slow = np.empty_like(places)
    densities = np.empty_like(wanted)
    axes = tuple(range(shape[1]))
    slow_gradient(places, pivots, in_tiles(distances), graph, wanted, weights, slow, densities, axes)

    def energy(row, place):
        to_pivots = cdist([place], pivots)[0]
        drawn = 0.25 + np.exp(-sharpness * to_pivots**2).sum()
        pull = affinities[row] @ np.log(tree_width**2 + cdist([place], places, "sqeuclidean")[0])
        errors = np.mean((to_pivots - distances[row]) ** 2)
        return (stress * errors + trees * pull) / 2 + density * (
            drawn / mean_density - wanted[row] * np.log(drawn)
        )

    rows, gradients = own_gradients(energy, places)
    np.testing.assert_allclose(slow[rows], gradients, atol=0.01)  # The bell is only close to a Gaussian.
