"""Fitting and scoring one method on one data set, once."""

import functools
import re
import sys
import time

import numpy as np

import numtopo as nt
from numtopo.io.atomic import replacing

DIAGRAM_POINTS = 500
FITTED_ON_TEST_ROWS = ("TSNE", "Isomap")  # The first has no `transform`, and the second needs n² memory.
WITH_DECODER = ("PCA", "TopologicalAutoencoder")


class Runs:
    """A `folder` of results, so that an experiment which is run again computes only what is missing."""

    def __init__(self, folder, data_folder):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.data_folder = data_folder

    @functools.cache  # noqa: B019
    def dataset(self, name):
        """The data set, or None if its files are not there."""
        for folder in (self.data_folder, None):
            try:
                return nt.datasets.load(name, folder)
            except FileNotFoundError as error:
                missing = error
        print(f"Skipping {name}: {missing}", file=sys.stderr)
        return None

    def kept(self, key, compute, *arguments):
        """The dict of arrays that `compute(*arguments)` gives, from the folder if it is there."""
        stem = re.sub(r"[^\w.=]+", "-", key)
        path = self.folder / f"{stem}.npz"
        if not path.exists():
            print(f"Running {key}", file=sys.stderr, flush=True)
            result = compute(*arguments)
            with replacing(path) as file:
                np.savez(file, **result)
        return dict(np.load(path))

    def fitted(self, key, model, data):
        return self.kept(key, fit_and_score, model, data)

    def save(self, figure, name):
        options = {"quality": 85} if name.endswith("jpg") else None
        figure.savefig(self.folder / name, pil_kwargs=options)


def fit_and_score(model, data):
    """The embedding `Z` of the test rows, with its scores and the `seconds` that it took."""
    method = type(model).__name__
    start = time.perf_counter()
    if method in FITTED_ON_TEST_ROWS or data.train is data.test:
        Z = model.fit_transform(data.test)
    else:
        Z = model.fit(data.train).transform(data.test)
    result = {"Z": Z, "seconds": time.perf_counter() - start}

    result |= nt.embedding_quality(data.test, Z)
    result |= diagram_distances(data.test[:DIAGRAM_POINTS], Z[:DIAGRAM_POINTS])
    if method in WITH_DECODER:
        result["data_mse"] = np.mean(np.square(model.inverse_transform(Z) - data.test), dtype=float)
    if data.test_labels.dtype.kind == "i":
        result["accuracy"] = nearest_neighbour_accuracy(Z, data.test_labels)
    return result


def nearest_neighbour_accuracy(Z, labels):
    from sklearn.neighbors import KNeighborsClassifier

    return KNeighborsClassifier(1).fit(Z, labels).score(None, labels)  # None leaves each row itself out.


def diagram_distances(X, Z):
    """Methods choose their own units, so diagrams are compared at the scale that fits the distances best."""
    in_data = nt.pairwise_distances(np.float64(X))
    in_map = nt.pairwise_distances(np.float64(Z))
    scaled = Z * (in_data * in_map).sum() / (in_map * in_map).sum()
    scores = nt.embedding_quality(X, scaled, diagram_points=DIAGRAM_POINTS)
    return {name: scores[name] for name in ("wasserstein_0", "wasserstein_1")}


def medians(results):
    """Each score's median over the results of several seeds."""
    return {name: np.median([result[name] for result in results]) for name in results[0] if name != "Z"}
