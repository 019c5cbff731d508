"""Kinds of data that had no part in the design of find_loops. Each maker takes a generator and a number of rows."""

import numpy as np
from scipy.ndimage import rotate
from sklearn import datasets
from sklearn.preprocessing import scale

TURN = 2 * np.pi


def ring(angles, radius=1):
    return radius * np.column_stack([np.cos(angles), np.sin(angles)])


def jittered(rng, X, noise):
    return X + rng.normal(0, noise, X.shape)


def turned_into(rng, X, n_columns):
    """The same distances, in more columns."""
    basis, _ = np.linalg.qr(rng.normal(size=(n_columns, X.shape[1])))
    return X @ basis.T


def far_apart(rng, clusters, n_columns):
    return np.vstack([turned_into(rng, X, n_columns) + rng.normal(0, 100, n_columns) for X in clusters])


def some_rows(rng, X, n):
    """Up to four fifths of them, so that each seed gives other data."""
    return rng.permutation(X)[: min(n, 4 * len(X) // 5)]


def sphere(rng, n):
    X = rng.normal(size=(n, 3))
    return jittered(rng, X / np.linalg.norm(X, axis=1, keepdims=True), 0.03)


def funnel(rng, n):
    height = rng.normal(0, 1.5, (n, 1))
    return np.hstack([height, np.exp(height / 2) * rng.normal(size=(n, 4))])


def warped_cube(rng, n):
    return jittered(rng, np.tanh(rng.uniform(-1, 1, (n, 3)) @ rng.normal(size=(3, 40))), 0.02)


def clusters_of_five_dimensions(rng, n):
    return far_apart(rng, [rng.random((n // 5, d)) * (n / 5) ** (1 / d) for d in (1, 2, 3, 6, 12)], 12)


def half_rings(rng, n):
    return far_apart(rng, [jittered(rng, ring(rng.uniform(0, np.pi, 30)), 0.05) for _ in range(n // 30)], 5)


def counts_of_cell_types(rng, n):
    means = rng.lognormal(0, 1, (6, 200))[rng.integers(6, size=n)] * rng.lognormal(0, 0.4, (n, 1))
    return np.log1p(rng.negative_binomial(2, 2 / (2 + means)))


def categories_and_numbers(rng, n):
    one_hot = [np.eye(k)[rng.integers(k, size=n)] for k in (2, 3, 7)]
    return np.hstack([*one_hot, rng.normal(size=(n, 2))])


def clumps_in_the_plane(rng, n):
    return jittered(rng, rng.choice(rng.random((n // 15, 2)), n), 0.015)


def scikit_learn_tables(rng, n):
    load = rng.choice(
        [datasets.load_iris, datasets.load_wine, datasets.load_breast_cancer, datasets.load_diabetes]
    )
    return some_rows(rng, scale(load().data), n)


def scikit_learn_digits(rng, n):
    return some_rows(rng, datasets.load_digits().data, n)


def moebius_band(rng, n):
    angles = rng.uniform(0, TURN, n)
    across = rng.uniform(-0.3, 0.3, n)
    radii = 1 + across * np.cos(angles / 2)
    return np.column_stack([ring(angles, radii[:, None]), across * np.sin(angles / 2)])


def linked_rings(rng, n):
    first, second = (np.pad(ring(angles), [(0, 0), (0, 1)]) for angles in rng.uniform(0, TURN, (2, n // 2)))
    return jittered(rng, np.vstack([first, second[:, [0, 2, 1]] + [1, 0, 0]]), 0.05)


def counts_of_a_cell_cycle(rng, n):
    levels = np.cos(rng.uniform(0, TURN, (n, 1)) - rng.uniform(0, TURN, 200)) * (rng.random(200) < 0.25)
    return np.log1p(rng.negative_binomial(2, 2 / (2 + 3 * np.exp(levels))))


def ring_with_branches(rng, n):
    spokes = ring(rng.choice([0, 2, 4], n // 2), rng.uniform(1, 3, (n // 2, 1)))
    return jittered(rng, turned_into(rng, np.vstack([ring(rng.uniform(0, TURN, n // 2)), spokes]), 10), 0.05)


def rings_beside_a_deep_cluster(rng, n):
    rings = [jittered(rng, ring(rng.uniform(0, TURN, n // 5), 8), 0.4) for _ in range(3)]
    return far_apart(rng, [*rings, rng.normal(size=(2 * n // 5, 20))], 20)


def turning_photograph(rng, n):
    photograph = datasets.load_sample_image("china.jpg").mean(axis=2)[::8, ::8]
    top = rng.integers(30)
    left = rng.integers(55)
    patch = photograph[top : top + 24, left : left + 24]
    views = [rotate(patch, angle, reshape=False, order=1)[4:-4, 4:-4] for angle in rng.uniform(0, 360, n)]
    return jittered(rng, np.reshape(views, (n, -1)), 5)


N_LOOPS = {
    sphere: 0,
    funnel: 0,
    warped_cube: 0,
    clusters_of_five_dimensions: 0,
    half_rings: 0,
    counts_of_cell_types: 0,
    categories_and_numbers: 0,
    clumps_in_the_plane: 0,
    scikit_learn_tables: 0,
    scikit_learn_digits: 0,
    moebius_band: 1,
    linked_rings: 2,
    counts_of_a_cell_cycle: 1,
    ring_with_branches: 1,
    rings_beside_a_deep_cluster: 3,
    turning_photograph: 1,
}
