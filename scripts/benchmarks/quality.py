"""All quality measures beside scikit-learn's trustworthiness alone."""

import numpy as np
from sklearn.manifold import trustworthiness

import numtopo as nt
from benchmarks.timing import Bounded, Speed, dataset, gaussian, peak_memory, race


def compare(X, required):
    Z = X @ gaussian(X.shape[1], 2, dtype=X.dtype)
    expected = np.mean([trustworthiness(X[:1000], Z[:1000], n_neighbors=k) for k in range(10, 201, 10)])
    found = nt.embedding_quality(X[:1000], Z[:1000])["trustworthiness"]
    np.testing.assert_allclose(found, expected, rtol=1e-5)
    ours, theirs = race(lambda: nt.embedding_quality(X, Z), lambda: trustworthiness(X, Z), rounds=3)
    work = f"All quality measures, {len(X):,} × {X.shape[1]}, {X.dtype}"
    return Speed(work, ours, "scikit-learn's trustworthiness", theirs, required)


def run():
    for n_rows in (1000, 10_000):
        yield compare(dataset("fashion-mnist").test[:n_rows], 2)
        yield compare(gaussian(n_rows, 5), 2)
    yield compare(gaussian(7001, 33, dtype=np.float64), None)
    code = "X = nt.datasets.load('fashion-mnist').train; nt.embedding_quality(X, X[:, 400:402])"
    yield Bounded("All quality measures, 60,000 × 784", peak_memory(code), "GB", 1.5)
