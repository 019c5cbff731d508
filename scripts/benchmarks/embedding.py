"""A default fit on Fashion-MNIST and a transform of its test set, beside PaCMAP and UMAP."""

import warnings

import numpy as np
import pacmap
import umap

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
REQUIRED = {"PaCMAP": 2, "umap-learn, its fastest": 1.2}


def compare(name, train, test, rounds, required):
    ours, *theirs = race(*(lambda f=f: f(train, test) for f in METHODS.values()), rounds=rounds)
    for peer, seconds in zip(list(METHODS)[1:], theirs, strict=True):
        yield Speed(f"Default fit on {name}, and transform", ours, peer, seconds, required.get(peer))


def run():
    warnings.simplefilter("ignore")
    train, test, *_ = dataset("fashion-mnist")
    for method in METHODS.values():  # Compiles each, and checks that each does the job.
        assert nt.embedding_quality(test[:1000], method(train[:5000], test[:1000]))["continuity"] > 0.9
    yield from compare("Fashion-MNIST", train, test, rounds=3, required=REQUIRED)
    simulated = np.tanh(gaussian(50_000, 6) @ gaussian(6, 300)) + 0.3 * gaussian(50_000, 300)
    yield from compare("40,000 × 300", simulated[:40_000], simulated[40_000:], rounds=1, required={})
