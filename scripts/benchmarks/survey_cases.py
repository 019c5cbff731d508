"""The survey's cases. Each makes (our call, what it is set beside, that one's call or its seconds)."""

import subprocess
import sys
import time
from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

import gudhi.wasserstein
import numpy as np
import pandas as pd
import quitefastmst
import redzed_tda
import torch
from scipy.spatial.distance import directed_hausdorff
from sklearn.manifold import trustworthiness

import numtopo as nt
from benchmarks.loss import torch_loss
from benchmarks.weights import scipy_tree

OTHER_METRICS = ("cosine", "manhattan")


class Variant(NamedTuple):
    n: int
    dtype: str = "float32"
    metric: str = "euclidean"
    ties: bool = False
    threads: int | None = None

    def rows(self, width, seed=0):
        rng = np.random.default_rng([self.n, width, seed])
        signal = np.tanh(rng.normal(size=(self.n, 5)) @ rng.normal(size=(5, width)))
        X = signal + rng.normal(0, 0.1, (self.n, width))
        if self.ties:
            X = np.round(2 * X) + 0.5
        return X.astype(self.dtype)

    def __str__(self):
        changes = [
            f"{name}={value}"
            for name, value in self._asdict().items()
            if value != self._field_defaults.get(name)
        ]
        return ", ".join(changes)


class Case(NamedTuple):
    name: str
    n_rows: int
    make: Callable
    metrics: tuple = ()
    is_command: bool = False


@cache
def rates(threads):
    """The machine's multiply-adds per second in float32, and its bytes per second."""
    matrix = np.ones((1500, 1500), np.float32)
    vector = np.ones(1 << 26, np.float32)
    return 1500**3 / warm_time(lambda: matrix @ matrix), vector.nbytes / warm_time(vector.max)


def warm_time(function):
    function()
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def floor(terms=0, n_bytes=0):
    """The least seconds in which this machine does so many multiply-adds and reads so many bytes."""
    arithmetic, bandwidth = rates(nt.get_threads())
    return "floor", max(terms / arithmetic, n_bytes / bandwidth)


def distances(v):
    X = v.rows(131)
    x = torch.tensor(X)
    unit = partial(torch.nn.functional.normalize, dim=1)
    peers = {
        "euclidean": lambda: torch.cdist(x, x),
        "manhattan": lambda: torch.cdist(x, x, 1),
        "cosine": lambda: 1 - unit(x) @ unit(x).T,
    }
    return lambda: nt.pairwise_distances(X, metric=v.metric), "PyTorch", peers[v.metric]


def tree(width, v):
    X = v.rows(width)
    return (
        lambda: nt.minimum_spanning_tree(X, v.metric),
        "quitefastmst, Euclidean",
        lambda: quitefastmst.mst_euclid(X),
    )


def batch_trees(v):
    X = v.rows(131)
    batches = np.random.default_rng(0).integers(v.n, size=(v.n // 10, 77))
    return lambda: nt.batch_spanning_trees(X, batches, v.metric), *floor(batches.size * 77 * 131 / 2)


def rips(max_dim, v):
    X = v.rows(9)

    def peer():
        return redzed_tda.rips(redzed_tda.pairwise_distances(X), max_dim, simplex_pairs=True)

    return lambda: nt.rips_persistence(X, max_dim, v.metric), "redzed-tda, Euclidean", peer


def diagrams(ours, theirs, v):
    a, b = (np.sort(v.rows(2, seed)) for seed in (0, 1))
    return lambda: ours(a, b), "GUDHI", lambda: theirs(a, b)


def hausdorff(width, v):
    X = v.rows(width)
    Y = X[::-1] + v.rows(width, 1) / 4
    return (
        lambda: nt.hausdorff_distance(X, Y, v.metric),
        "SciPy, Euclidean",
        lambda: (directed_hausdorff(X, Y), directed_hausdorff(Y, X)),
    )


def stability(v):
    X = v.rows(131)
    n_distances = v.n * (v.n / 2 + 400 + 256)  # Of the whole, of the subsamples, and of the sampled rows.
    return lambda: nt.subsampling_stability(X, [8, 32], metric=v.metric), *floor(n_distances * 131)


def loss(v):
    X = v.rows(131)
    Z = v.rows(3)
    return (
        lambda: nt.topological_loss_and_grad(X, Z, metric=v.metric),
        "torch-topological, Euclidean",
        torch_loss(X, Z),
    )


def quality(v):
    X = v.rows(131)
    Z = v.rows(3)
    return (
        lambda: nt.embedding_quality(X, Z, v.metric),
        "scikit-learn's trustworthiness",
        lambda: trustworthiness(X, Z, metric=v.metric),
    )


def persistence(v):
    W = v.rows(517)
    return lambda: nt.neural_persistence(W), "SciPy", lambda: scipy_tree(W)


def deep_graph(v):
    first = v.rows(517)
    second = v.rows(517, 1)[:300].T.copy()
    return lambda: nt.deep_graph_persistence([first, second]), *floor(first.size * second.shape[1])


def convolution(v):
    kernel = v.rows(27).reshape(-1, 3, 3, 3)
    return lambda: nt.convolution_persistence(kernel, 31), *floor(n_bytes=v.n * 28 * 4 * 31 * 31)


def fitted(v, **arguments):
    X = v.rows(144)
    model = nt.TopologicalAutoencoder(
        metric=v.metric, max_epochs=max(1, 5000 // v.n), image_shape=(12, 12), **arguments
    )
    sizes = [array.size for name, array in model.fit(X).state_dict().items() if "weight" in name]
    return X, model, sum(sizes)


def fit(architecture, v):
    X, model, size = fitted(v, architecture=architecture)
    if architecture == "convolutional":  # A window's weights are used at each of 6 × 6 places.
        size += 35 * 2 * 16 * 16
    return lambda: model.fit(X), *floor(3 * size * model.n_steps_ * min(128, v.n))


def transform(inverse, v):
    X, model, size = fitted(v)
    Z = model.transform(X)
    ours = partial(model.inverse_transform, Z) if inverse else partial(model.transform, X)
    return ours, *floor(v.n * (size / 2 + 144 * 128))


def save_and_load(v):
    _, model, _ = fitted(v)

    def plain():
        np.savez("plain.npz", **model.state_dict())
        return dict(np.load("plain.npz"))

    return lambda: (model.save("m.npz"), model.load("m.npz")), "NumPy's savez and load", plain


def command(line, v):
    """Beside a Python that only imports Numba and reads the table. Our call returns its peak memory."""
    X = v.rows(23)
    pd.DataFrame(X).add_prefix("x").to_csv("x.csv", index=False)
    np.save("z.npy", X[:, :2])
    nt.TopologicalAutoencoder(max_epochs=1).fit(X).save("m.npz")
    metric = [] if v.metric == "euclidean" else ["--metric", v.metric]

    def ours():
        subprocess.run(["rm", "-rf", "run"], check=True)
        arguments = [
            sys.executable,
            "-c",
            REPORTING_MAIN,
            *line.split(),
            *metric,
            "--threads",
            str(nt.get_threads()),
        ]
        return 1024 * int(subprocess.run(arguments, check=True, capture_output=True).stdout.split()[-1])

    baseline = [sys.executable, "-c", "import numba, pandas; pandas.read_csv('x.csv')"]
    return ours, "importing and reading", lambda: subprocess.run(baseline, check=True)


REPORTING_MAIN = (
    "import numtopo.cli; assert numtopo.cli.main() == 0;"
    "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
)
COMMANDS = (
    "embed x.csv --out run",
    "transform m.npz x.csv --out z.csv",
    "evaluate x.csv z.npy",
    "persistence x.csv",
    "neural-persistence z.npy",
    "sweep x.csv --out run --max-epochs 9",
    "doctor --no-compile",
)
CASES = [
    Case("pairwise_distances", 701, distances, OTHER_METRICS),
    Case("minimum_spanning_tree, 3 columns", 30_011, partial(tree, 3), OTHER_METRICS),
    Case("minimum_spanning_tree, 47 columns", 1501, partial(tree, 47), OTHER_METRICS),
    Case("batch_spanning_trees", 3001, batch_trees, OTHER_METRICS),
    Case("rips_persistence, dimension 1", 251, partial(rips, 1), OTHER_METRICS),
    Case("rips_persistence, dimension 2", 61, partial(rips, 2), OTHER_METRICS),
    Case("bottleneck_distance", 301, partial(diagrams, nt.bottleneck_distance, gudhi.bottleneck_distance)),
    Case(
        "wasserstein_distance",
        301,
        partial(diagrams, nt.wasserstein_distance, gudhi.wasserstein.wasserstein_distance),
    ),
    Case("hausdorff_distance, 3 columns", 10_001, partial(hausdorff, 3), OTHER_METRICS),
    Case("hausdorff_distance, 47 columns", 3001, partial(hausdorff, 47), OTHER_METRICS),
    Case("subsampling_stability", 1001, stability, OTHER_METRICS),
    Case("topological_loss_and_grad", 99, loss, OTHER_METRICS),
    Case("embedding_quality", 601, quality, OTHER_METRICS),
    Case("neural_persistence", 1001, persistence),
    Case("deep_graph_persistence", 1001, deep_graph),
    Case("convolution_persistence", 61, convolution),
    Case("fit, mlp", 5001, partial(fit, "mlp"), OTHER_METRICS),
    Case("fit, linear", 5001, partial(fit, "linear")),
    Case("fit, variational", 5001, partial(fit, "variational")),
    Case("fit, convolutional", 5001, partial(fit, "convolutional")),
    Case("transform", 10_001, partial(transform, False), OTHER_METRICS),
    Case("inverse_transform", 10_001, partial(transform, True)),
    Case("save and load", 501, save_and_load),
    *(Case(f"numtopo {line.split()[0]}", 301, partial(command, line), is_command=True) for line in COMMANDS),
]
