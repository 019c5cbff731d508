"""A default fit on Fashion-MNIST and a transform of its test set, beside PaCMAP and UMAP."""

import warnings

import pacmap
import umap

import numtopo as nt
from benchmarks.timing import Speed, dataset, race

METHODS = {
    "numtopo": lambda train, test: nt.TopologicalAutoencoder().fit(train).transform(test),
    "PaCMAP": lambda train, test: pacmap.PaCMAP(save_tree=True).fit(train).transform(test),
    "umap-learn": lambda train, test: umap.UMAP().fit(train).transform(test),
}


def run():
    warnings.simplefilter("ignore")
    train, test, *_ = dataset("fashion-mnist")
    for method in METHODS.values():  # Compiles each, and checks that each does the job.
        assert nt.embedding_quality(test[:1000], method(train[:5000], test[:1000]))["continuity"] > 0.9
    ours, *theirs = race(*(lambda f=f: f(train, test) for f in METHODS.values()), rounds=3)
    for peer, seconds in zip(list(METHODS)[1:], theirs, strict=True):
        yield Speed("Default fit on Fashion-MNIST, and transform", ours, peer, seconds, 2)
