"""A default fit and a transform of new rows, beside PaCMAP and UMAP."""

import warnings

import numpy as np
import pacmap
import umap
from sklearn.datasets import load_digits

import numtopo as nt
from benchmarks.timing import Speed, dataset, gaussian, race

METHODS = {
    "numtopo": lambda train, test: nt.TopologicalAutoencoder().fit(train).transform(test),
    "PaCMAP": lambda train, test: pacmap.PaCMAP(save_tree=True).fit(train).transform(test),
    "umap-learn, its default": lambda train, test: umap.UMAP().fit(train).transform(test),
    "umap-learn, its fastest": lambda train, test: (
        umap.UMAP(compatibility_layout=False).fit(train).transform(test)
    ),
}
FASTEST = "umap-learn, its fastest"
REQUIRED = {"PaCMAP": 2, FASTEST: 1.2}


def compare(name, train, test, rounds, required, peers=None):
    peers = peers or list(METHODS)[1:]
    methods = [METHODS[method] for method in ("numtopo", *peers)]
    ours, *theirs = race(*(lambda f=f: f(train, test) for f in methods), rounds=rounds)
    for peer, seconds in zip(peers, theirs, strict=True):
        yield Speed(f"Default fit on {name}, and transform", ours, peer, seconds, required.get(peer))


def run():
    warnings.simplefilter("ignore")
    train, test, *_ = dataset("fashion-mnist")
    for method in METHODS.values():  # Compiles each, and checks that each does the job.
        assert nt.embedding_quality(test[:1000], method(train[:5000], test[:1000]))["continuity"] > 0.9
    yield from compare("Fashion-MNIST", train, test, rounds=3, required=REQUIRED)
    simulated = np.tanh(gaussian(50_000, 6) @ gaussian(6, 300)) + 0.3 * gaussian(50_000, 300)
    yield from compare("40,000 × 300", simulated[:40_000], simulated[40_000:], rounds=1, required={})
    digits = np.float32(load_digits().data)
    yield from compare("1,438 digits", digits[:1438], digits[1438:], rounds=5, required={}, peers=[FASTEST])
    large = np.tanh(gaussian(1_010_000, 8) @ gaussian(8, 50))
    yield from compare("1,000,000 × 50", large[10_000:], large[:10_000], 1, {FASTEST: 2}, [FASTEST])
