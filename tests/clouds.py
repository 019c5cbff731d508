"""Point clouds with a known number of loops."""

import numpy as np

LOOP_FREE = (
    "uniform",
    "gaussian",
    "clustered",
    "heavy-tailed",
    "branching",
    "rounded",
    "noisy sheet",
    "repeated",
    "sliced",
    "flat beside deep",
    "flat through deep",
)


def circle(n_rows, n_columns=2, noise=0.05, seed=0):
    """A unit circle in the first two columns with Gaussian noise in all, and each row's angle."""
    rng = np.random.default_rng(seed)
    angles = rng.uniform(0, 2 * np.pi, n_rows)
    X = rng.normal(0, noise, (n_rows, n_columns))
    X[:, 0] += np.cos(angles)
    X[:, 1] += np.sin(angles)
    return X, angles


def agreement(found, known):
    """The length of the mean of exp(i × difference), up to reflection, over the rows that have a phase."""
    has_phase = ~np.isnan(found)
    return max(abs(np.exp(1j * (found - sign * known))[has_phase].mean()) for sign in (1, -1))


def loop_free(kind, seed, sizes=(30, 100, 300, 1000)):
    """A cloud of one of the ``LOOP_FREE`` kinds, in 2 to 100 dimensions."""
    rng = np.random.default_rng([seed, LOOP_FREE.index(kind)])
    n, d = shape = rng.choice(sizes), rng.choice([2, 2, 3, 5, 10, 30, 100])
    noise = rng.normal(size=shape)
    if kind == "uniform":
        return rng.random(shape)
    if kind == "gaussian":
        return noise * rng.uniform(0.2, 1, d) ** (seed % 2)
    if kind == "clustered":
        centres = rng.normal(0, rng.choice([3, 5, 10]), (rng.integers(3, 21), d))
        return rng.choice(centres, n) + noise
    if kind == "heavy-tailed":
        return [rng.standard_t(2, shape), np.exp(noise), noise / abs(rng.normal(size=(n, 1)))][seed % 3]
    if kind == "branching":
        return _tree(n, d, rng) + rng.choice([0.01, 0.03, 0.08]) * noise
    if kind == "rounded":
        return np.round(
            [noise * rng.choice([1, 3, 10]), rng.random(shape) * rng.choice([1, 4, 20])][seed % 2]
        )
    if kind == "noisy sheet":
        return rng.random((n, 2)) @ rng.normal(size=(2, d)) + rng.choice([0.01, 0.1, 0.3]) * noise
    if kind == "sliced":  # One column of a few values cuts the cloud into lines or sheets.
        levels = [np.round(noise[:, 0]), noise[:, 0] > 0, rng.integers(10, size=n)][seed % 3]
        return np.column_stack([levels, noise[:, 1:]])
    if kind.startswith("flat"):
        return _flat_and_deep(n, rng, apart=kind == "flat beside deep")
    originals = rng.random((n // 4, d))
    return rng.choice(originals, n) + rng.choice([0, 1e-6, 1e-3, 1e-2]) * noise


def _flat_and_deep(n, rng, apart):
    """A square and a Gaussian of many dimensions, whose points are about as far from their neighbours."""
    d = rng.choice([5, 10, 20, 50])
    n_flat = round(n * rng.choice([0.15, 0.5]))
    side = rng.uniform(0.25, 0.8) * np.sqrt(d * n_flat)
    flat = np.pad(side * (rng.random((n_flat, 2)) - 0.5), [(0, 0), (0, d - 2)])
    return np.vstack([flat, rng.normal(size=(n - n_flat, d)) + (side if apart else 0)])


def _tree(n, d, rng):
    """Branches of length 1. In few dimensions they start from one point, so that none meets another."""
    n_branches = rng.integers(3, 8)
    starts = np.zeros((n_branches, d))
    if d < 5:
        angles = np.linspace(0, 2 * np.pi, n_branches, endpoint=False) + rng.uniform(-0.2, 0.2, n_branches)
        directions = np.pad(np.column_stack([np.cos(angles), np.sin(angles)]), [(0, 0), (0, d - 2)])
    else:
        directions = rng.normal(size=(n_branches, d))
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        for branch in range(1, n_branches):
            parent = rng.integers(branch)
            starts[branch] = starts[parent] + rng.choice([0.5, 1]) * directions[parent]
    branches = rng.integers(n_branches, size=n)
    return starts[branches] + directions[branches] * rng.random((n, 1))
