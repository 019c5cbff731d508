"""Slow, obvious versions of what numtopo computes. This file must not import numtopo."""

import bisect
import itertools

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

METRICS = ("euclidean", "cosine", "manhattan")


def distances(X, Y=None, metric="euclidean"):
    dtype = bool if metric == "jaccard" else float
    X = np.asarray(X, dtype)
    Y = X if Y is None else np.asarray(Y, dtype)
    return cdist(X, Y, "cityblock" if metric == "manhattan" else metric)


def kruskal(n, weighted_edges):
    """The spanning tree of (length, i, j) triples, taken in sorted order."""
    component, tree = np.arange(n), []
    for length, i, j in sorted(weighted_edges):
        if component[i] != component[j]:
            component[component == component[j]] = component[i]
            tree.append((length, i, j))
            if len(tree) == n - 1:
                break
    return tree


def tree_edges(D):
    pairs = itertools.combinations(range(len(D)), 2)
    return [[i, j] for _, i, j in kruskal(len(D), ((D[i, j], i, j) for i, j in pairs))]


def weight_tree(W):
    """The maximum spanning tree's (row, column) edges, and the deaths of the diagram."""
    n_rows, magnitudes = len(W), abs(W.astype(float))
    tree = kruskal(sum(W.shape), ((-w, i, n_rows + j) for (i, j), w in np.ndenumerate(magnitudes)))
    return [[i, j - n_rows] for _, i, j in tree], np.array([*(-w for w, _, _ in tree), 0]) / magnitudes.max()


def topological_loss(DX, DZ):
    return sum((DX[i, j] - DZ[i, j]) ** 2 / 2 for i, j in tree_edges(DX) + tree_edges(DZ))


def ranks(D):
    apart = np.where(np.eye(len(D), dtype=bool), -1, D)
    return np.argsort(np.argsort(apart, axis=1, kind="stable"), axis=1)


def quality(DX, DZ):
    n, scores = len(DX), {}
    for sigma in (0.01, 0.1, 1):
        p, q = (np.exp(-((D / D.max()) ** 2) / sigma).sum(axis=1) for D in (DX, DZ))
        p, q = p / p.sum(), q / q.sum()
        scores[f"kl_{sigma}"] = (p * np.log(p / q)).sum()
    rx, rz = ranks(DX), ranks(DZ)
    sizes = [k for k in range(10, 201, 10) if k < n / 2] or [k for k in range(1, n) if k < n / 2]

    def kept(own, other, k):
        near = (own >= 1) & (own <= k)
        return 1 - 2 / (n * k * (2 * n - 3 * k - 1)) * np.maximum(other[near] - k, 0).sum()

    def relative_error(own, other, k):
        near = (own >= 1) & (own <= k)
        worst = n * sum(abs(2 * rank - n - 1) / rank for rank in range(1, k + 1))
        return (abs(own - other)[near] / own[near]).sum() / worst

    upper = np.triu_indices(n, 1)
    return scores | {
        "trustworthiness": np.mean([kept(rz, rx, k) for k in sizes]),
        "continuity": np.mean([kept(rx, rz, k) for k in sizes]),
        "mrre": np.mean([relative_error(a, b, k) for k in sizes for a, b in [(rx, rz), (rz, rx)]]),
        "rmse": np.sqrt(np.mean((DX - DZ) ** 2)),
        "distance_correlation": np.corrcoef(DX[upper], DZ[upper])[0, 1],
    }


def finite_differences(function, array, step=1e-6):
    """The gradient of `function()` in the entries of `array`, which it must read."""
    gradient = np.zeros(array.shape)
    for index in np.ndindex(array.shape):
        original, values = array[index], []
        for sign in (1, -1):
            array[index] = original + sign * step
            values.append(function())
        array[index] = original
        gradient[index] = (values[0] - values[1]) / (2 * step)
    return gradient


def rips_pairs(D, max_dim, threshold=np.inf):
    """The plain reduction of the whole boundary matrix.

    Returns each dimension's lasting bars as [*birth edge, *death edge], and the edges met in the
    reduction of the triangles that kill a loop born at an earlier edge.
    """

    def longest(simplex):
        return max(
            ((D[i, j], i, j) for i, j in itertools.combinations(simplex, 2)), default=(-1, *simplex * 2)
        )

    subsets = (s for size in range(1, max_dim + 3) for s in itertools.combinations(range(len(D)), size))
    simplices = sorted(
        (s for s in subsets if longest(s)[0] <= threshold), key=lambda s: (longest(s), len(s), s)
    )
    place = {simplex: k for k, simplex in enumerate(simplices)}
    reduced, killer, negative, cascades = {}, {}, set(), set()
    for simplex in simplices:
        column = {place[face] for face in itertools.combinations(simplex, len(simplex) - 1) if face}
        met = set(column)
        while column and max(column) in reduced:
            met |= reduced[max(column)]
            column ^= reduced[max(column)]
        if column:
            born = simplices[max(column)]
            reduced[max(column)], killer[born] = column, simplex
            negative.add(simplex)
            if len(simplex) == 3 and longest(born) != longest(simplex):
                cascades |= {simplices[k] for k in met}
    pairs = [[] for _ in range(max_dim + 1)]
    for simplex in simplices:
        death = longest(killer[simplex]) if simplex in killer else (np.inf, -1, -1)
        if simplex not in negative and len(simplex) <= max_dim + 1 and max(longest(simplex)[0], 0) < death[0]:
            pairs[len(simplex) - 1].append([*longest(simplex)[1:], *death[1:]])
    return pairs, cascades


def exact_distances(X, Y=None, metric="euclidean"):
    """Euclidean, Manhattan or Chebyshev distances at any magnitude: `hypot` squares nothing."""
    X = np.asarray(X, float)
    differences = abs(X[:, None] - (X if Y is None else np.asarray(Y, float)))
    with np.errstate(over="ignore"):
        combine = {"euclidean": np.hypot, "manhattan": np.add, "chebyshev": np.maximum}[metric]
        return combine.reduce(differences, axis=2)


def matching_moves(a, b, ground):
    """The square matrix of moves between two diagrams, each with a place on the diagonal for the other's bars."""
    n, m = len(a), len(b)
    moves = np.zeros((n + m, n + m))
    moves[:n, :m] = np.linalg.norm(a[:, None] - b, ground, axis=2)
    moves[:n, m:] = np.linalg.norm(a - a.mean(axis=1, keepdims=True), ground, axis=1)[:, None]
    moves[n:, :m] = np.linalg.norm(b - b.mean(axis=1, keepdims=True), ground, axis=1)
    return moves


def wasserstein(a, b, order, ground):
    costs = matching_moves(a, b, ground) ** order
    return costs[linear_sum_assignment(costs)].sum() ** (1 / order)


def bottleneck(a, b):
    moves = matching_moves(a, b, np.inf)
    radii = np.unique(moves)

    def suffices(radius):
        return moves[linear_sum_assignment(moves > radius)].max() <= radius

    return radii[bisect.bisect_left(radii, True, key=suffices)]
