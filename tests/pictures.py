"""Plain checks of what a map in the plane shows, for a test that knows the truth."""

import itertools

import numpy as np


def trefoil(n_rows, seed):
    """A noisy knot, every projection of which crosses itself, and each row's angle along it."""
    rng = np.random.default_rng(seed)
    t = rng.uniform(0, 2 * np.pi, n_rows)
    X = np.column_stack([np.sin(t) + 2 * np.sin(2 * t), np.cos(t) - 2 * np.cos(2 * t), np.sin(3 * t)])
    return X + rng.normal(0, 0.03, X.shape), t


def is_ring(Z, angle):
    """Whether the rows go once round their centre as the angle rises, with a hole and no wide gap."""
    points = Z[np.argsort(angle)] @ [1, 1j]
    arcs = np.array([arc.mean() for arc in np.array_split(points, 24)])
    arcs -= arcs.mean()
    turns = np.angle(np.roll(arcs, 1) / arcs)
    goes_round_once = abs(abs(turns).sum() - 2 * np.pi) < 0.3 and abs(turns.sum()) > np.pi
    radius = abs(arcs).mean()
    return bool(
        goes_round_once
        and abs(arcs).min() > 0.3 * radius
        and abs(np.roll(arcs, 1) - arcs).max() < 0.7 * radius
    )


def crossings(paths):
    """The number of times that two different paths of points cross."""
    segments = [list(itertools.pairwise(path @ [1, 1j])) for path in paths]
    pairs = (pair for two in itertools.combinations(segments, 2) for pair in itertools.product(*two))
    return sum(_parts(one, *other) and _parts(other, *one) for one, other in pairs)


def _parts(segment, left, right):
    start, end = segment
    return ((left - start) / (end - start)).imag * ((right - start) / (end - start)).imag < 0
