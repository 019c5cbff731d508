"""Fitting and scoring one method on one data set, once."""

import functools
import re
import sys
import time

import numpy as np
from matplotlib.figure import Figure

import numtopo as nt
from numtopo.io.atomic import replacing

PAPER_COLUMNS = {
    "kl_0.01": ("KL 0.01", ".3f"),
    "kl_0.1": ("KL 0.1", ".3f"),
    "kl_1": ("KL 1", ".5f"),
    "mrre": ("MRRE", ".3f"),
    "continuity": ("Cont", ".3f"),
    "trustworthiness": ("Trust", ".3f"),
    "rmse": ("RMSE", ".1f"),
    "data_mse": ("MSE", ".4f"),
}
COLUMNS = PAPER_COLUMNS | {
    "distance_correlation": ("Corr", ".3f"),
    "accuracy": ("1-NN", ".3f"),
    "wasserstein_0": ("W0", ".0f"),
    "wasserstein_1": ("W1", ".0f"),
    "seconds": ("Time, s", ".1f"),
}
DIAGRAM_POINTS = 500


class Runs:
    def __init__(self, folder, data_folder):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.data_folder = folder, data_folder

    @functools.cache  # noqa: B019
    def dataset(self, name):
        """The data set, or None if its files are not there."""
        for folder in (self.data_folder, None):
            try:
                return nt.datasets.load(name, folder)
            except FileNotFoundError as error:
                missing = error
        print(f"Skipping {name}: {missing}", file=sys.stderr)

    def kept(self, key, compute):
        """The dict of arrays that `compute()` gives, from the folder if it is there."""
        path = self.folder / (re.sub(r"[^\w.=]+", "-", key) + ".npz")
        if not path.exists():
            print(f"Running {key}", file=sys.stderr, flush=True)
            result = compute()
            with replacing(path) as file:
                np.savez(file, **result)
        return dict(np.load(path))

    def fitted(self, key, model, data):
        return self.kept(key, lambda: fit_and_score(model, data))

    def save(self, figure, name):
        figure.savefig(self.folder / name, pil_kwargs={"quality": 85} if name.endswith("jpg") else None)


def fit_and_score(model, data):
    """Methods with no `transform`, and Isomap, which needs n² memory, are fitted on the test rows."""
    start = time.perf_counter()
    direct = type(model).__name__ in ("TSNE", "Isomap") or data.train is data.test
    Z = model.fit_transform(data.test) if direct else model.fit(data.train).transform(data.test)
    result = {"Z": Z, "seconds": time.perf_counter() - start} | nt.embedding_quality(data.test, Z)
    if type(model).__name__ in ("PCA", "TopologicalAutoencoder"):
        result["data_mse"] = np.mean(np.square(model.inverse_transform(Z) - data.test), dtype=float)
    from sklearn.neighbors import KNeighborsClassifier

    if data.test_labels.dtype.kind == "i":
        result["accuracy"] = KNeighborsClassifier(1).fit(Z, data.test_labels).score(None, data.test_labels)
    # Methods choose their own units, so diagrams are compared at the scale that fits the distances best.
    x, z = (nt.pairwise_distances(np.float64(rows[:DIAGRAM_POINTS])) for rows in (data.test, Z))
    scaled = Z[:DIAGRAM_POINTS] * (x * z).sum() / (z * z).sum()
    diagrams = nt.embedding_quality(data.test[:DIAGRAM_POINTS], scaled, diagram_points=DIAGRAM_POINTS)
    return result | {name: diagrams[name] for name in ("wasserstein_0", "wasserstein_1")}


def medians(results):
    return {name: np.median([result[name] for result in results]) for name in results[0] if name != "Z"}


def print_header(first, columns):
    print(
        f"\n| {first} | {' | '.join(title for title, _ in columns.values())} |\n|---|{'--:|' * len(columns)}"
    )


def print_row(name, scores, columns):
    cells = [format(float(scores[key]), form) if key in scores else "" for key, (_, form) in columns.items()]
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def picture_grid(panels, n_columns):
    """A figure of (title, embedding, labels) panels."""
    n_rows = -(-len(panels) // n_columns)
    figure = Figure((2.2 * n_columns, 2.3 * n_rows), dpi=90, layout="constrained")
    for k, (title, Z, labels) in enumerate(panels):
        ax = figure.add_subplot(n_rows, n_columns, k + 1)
        colours = "tab20" if labels.dtype.kind == "i" else "hsv"
        ax.scatter(*Z[:, :2].T, c=labels, s=min(8, 4000 / len(Z) + 0.4), cmap=colours, linewidths=0)
        ax.set_title(title, fontsize=9)
        ax.set(xticks=[], yticks=[])
        ax.set_aspect("equal", adjustable="datalim")
    return figure
