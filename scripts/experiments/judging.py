"""A map's neighbours and distances, with every fifth row held out as a new one."""

import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import pdist
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors

from experiments.display import print_header, print_row
from experiments.runs import medians

K = 10
JUDGED_ROWS = 3000
PAIRED_ROWS = 1500
SCORES = ("recall", "correlation", "votes", "new")
SLACK = 0.02
RECALL_UP_TO_ROWS = 10_000


class Split(NamedTuple):
    X: np.ndarray
    labels: np.ndarray | None = None  # Integers are classes, and floats only colour the picture.
    new: np.ndarray | None = None
    new_labels: np.ndarray | None = None

    @property
    def has_classes(self):
        return self.labels is not None and self.labels.dtype.kind == "i"

    @property
    def colours(self):
        return self.X[:, 0] if self.labels is None else self.labels


def hold_out(X, labels=None):
    X = np.float32(X)
    is_new = np.arange(len(X)) % 5 == 0
    if labels is None:
        return Split(X[~is_new])
    return Split(X[~is_new], labels[~is_new], X[is_new], labels[is_new])


def read_arrays(runs, name):
    """The arrays of an .npz file in the subfolder maps of --data-dir, or None if it is not there."""
    path = Path(runs.data_folder or ".", "maps", f"{name}.npz")
    if not path.exists():
        print(f"Skipping {name}: there is no {path}.", file=sys.stderr)
        return None
    return dict(np.load(path))


def named_split(runs, name):
    """One of numtopo's data sets with its test rows as the new ones, or a file's rows."""
    if name in ("mnist", "fashion-mnist", "spheres"):
        data = runs.dataset(name)
        return data and Split(data.train, data.train_labels, data.test, data.test_labels)
    arrays = read_arrays(runs, name)
    if arrays is None:
        return None
    classes = np.unique(arrays["labels"], return_inverse=True)[1] if "labels" in arrays else None
    return hold_out(arrays["X"], classes)


def nearest_others(points, rows):
    found = NearestNeighbors(n_neighbors=K + 1).fit(points).kneighbors(points[rows], return_distance=False)
    return np.array([others[others != row][:K] for row, others in zip(rows, found, strict=True)])


def judge(model, split):
    """Fit the model. Gives its map `Z` and those of the `SCORES` that the data has labels for."""
    Z = model.fit_transform(split.X)
    rows = np.random.default_rng(0).permutation(len(Z))[:JUDGED_ROWS]
    in_data = nearest_others(split.X, rows)
    in_map = nearest_others(Z, rows)
    paired = rows[:PAIRED_ROWS]
    result = {
        "Z": Z,
        "recall": np.mean([np.isin(true, drawn) for true, drawn in zip(in_data, in_map, strict=True)]),
        "correlation": np.corrcoef(pdist(split.X[paired]), pdist(Z[paired]))[0, 1],
    }
    if split.has_classes:
        winners = [np.bincount(labels).argmax() for labels in split.labels[in_map]]
        result["votes"] = np.mean(winners == split.labels[rows])
        result["new"] = (
            KNeighborsClassifier(K).fit(Z, split.labels).score(model.transform(split.new), split.new_labels)
        )
    return result


def cell(scores):
    return " / ".join(f"{scores[name]:.3f}".removeprefix("0") for name in SCORES if name in scores)


def misses(ours, umap, n_rows):
    """The scores that break the rule: none of the local ones far below UMAP's, and a higher correlation."""
    slacks = dict.fromkeys(SCORES, SLACK) | {"correlation": 0}
    if n_rows > RECALL_UP_TO_ROWS:
        del slacks["recall"]
    return [name for name, slack in slacks.items() if name in ours and ours[name] < umap[name] - slack]


def print_comparison_header():
    print_header("Data", "Shape", "UMAP", "numtopo", "Behind in")


def compare(runs, name, split, n_components=2):
    """Print a row: UMAP's better layout for each score, and the median of three seeds. Returns a map of ours."""
    from umap import UMAP

    import numtopo as nt

    layouts = [
        runs.kept(
            f"map {name} UMAP {old}", judge, UMAP(n_components=n_components, compatibility_layout=old), split
        )
        for old in (True, False)
    ]
    umap = {score: max(layout[score] for layout in layouts) for score in SCORES if score in layouts[0]}
    fits = [
        runs.kept(
            f"map {name} {seed}", judge, nt.TopologicalAutoencoder(n_components, random_state=seed), split
        )
        for seed in range(3)
    ]
    ours = medians(fits)
    shape = f"{len(split.X):,} × {split.X.shape[1]:,}"
    print_row(name, shape, cell(umap), cell(ours), ", ".join(misses(ours, umap, len(split.X))))
    return fits[0]["Z"]
