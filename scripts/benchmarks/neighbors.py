"""Nearest neighbours at a recall of 0.95, beside rinnd and PyNNDescent.

Each peer takes its settings in turn, cheapest first, and is timed at the first that reaches the recall.
"""

import functools
import time

import numpy as np
from pynndescent import NNDescent
from rinnd import RINND
from sklearn.decomposition import PCA
from sklearn.neighbors import NearestNeighbors

import numtopo as nt
from benchmarks.timing import Speed, dataset, gaussian

K = 15
RECALL = 0.95
CHECKED_ROWS = 2000

# The peers list each row as its own nearest neighbour.
PEERS = {
    "rinnd": lambda X, **settings: RINND(X, n_neighbors=K + 1, random_state=0, graph_only=True, **settings),
    "PyNNDescent": lambda X, **settings: NNDescent(X, n_neighbors=K + 1, random_state=0, **settings),
}


def recall_meter(X):
    """A function that gives the recall of some lists on random rows."""
    checked = np.random.default_rng(1).choice(len(X), CHECKED_ROWS, replace=False)
    nearest = NearestNeighbors(algorithm="brute").fit(X).kneighbors(X[checked], K + 1, return_distance=False)
    true_rows = np.array([rows[rows != own][:K] for rows, own in zip(nearest, checked, strict=True)])
    return lambda rows: (rows[checked][:, :, None] == true_rows[:, None, :]).any(axis=1).mean()


def timed(search, rounds):
    """The least time of a search, and its lists."""
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        rows = search()
        times.append(time.perf_counter() - start)
    return min(times), rows


def peer_rows(peer, X, settings):
    return PEERS[peer](X, n_jobs=nt.get_threads(), **settings).neighbor_graph[0]


def time_peer(peer, X, ladder, recall_of, rounds):
    """The peer's time and recall at the first settings that reach the recall, or else at the last."""
    for settings in ladder:
        seconds, rows = timed(functools.partial(peer_rows, peer, X, settings), rounds)
        if recall_of(rows) >= RECALL:
            break
    return seconds, recall_of(rows)


def compare(X, name, ladders, rounds):
    X = np.ascontiguousarray(X, np.float32)
    recall_of = recall_meter(X)
    ours, rows = timed(lambda: nt.nearest_neighbors(X, K).rows, rounds)
    assert recall_of(rows) >= RECALL
    work = f"15 neighbours, {len(X):,} × {X.shape[1]}, {name}, recall {recall_of(rows):.3f}"
    for peer, ladder in ladders.items():
        theirs, recall = time_peer(peer, X, ladder, recall_of, rounds)
        yield Speed(work, ours, f"{peer}, recall {recall:.3f}", theirs, 1)


def curved_sheet(n, n_dimensions, n_features):
    """Rows near a smooth manifold of ``n_dimensions``."""
    hidden = np.tanh(gaussian(n, n_dimensions) @ gaussian(n_dimensions, 100) / n_dimensions**0.5)
    return hidden @ gaussian(100, n_features) / 10 + 0.05 * gaussian(n, n_features)


def more_trees(least, **settings):
    """A ladder of settings that starts at the fastest known to reach the recall."""
    return [{"n_trees": n_trees, **settings} for n_trees in (least, least + 1 + least // 4)]


def run():
    small = gaussian(40_000, 50)
    nt.nearest_neighbors(small)
    for peer in PEERS:
        peer_rows(peer, small[:5000], {})
    images = dataset("fashion-mnist").train
    ladders = {"rinnd": more_trees(7, n_iters=1, leaf_size=200), "PyNNDescent": more_trees(4, n_iters=2)}
    yield from compare(images, "Fashion-MNIST", ladders, rounds=3)
    components = PCA(50, random_state=0).fit_transform(images)
    ladders = {
        "rinnd": more_trees(8, n_iters=1, leaf_size=60),
        "PyNNDescent": more_trees(8, n_iters=1, leaf_size=100),
    }
    yield from compare(components, "its principal components", ladders, rounds=3)
    ladders = {"rinnd": more_trees(6, n_iters=2, leaf_size=200), "PyNNDescent": more_trees(5, n_iters=3)}
    yield from compare(curved_sheet(1_000_000, 10, 50), "on a sheet of 10 dimensions", ladders, rounds=1)
