"""How often the audit, which has to find each loop's phase, agrees with a check that is told the true one.

The sets are .npz files with `X` and `phase` in the subfolder maps of --data-dir.
The duck is COIL-20's first object.
"""

import itertools
import sys
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE
from umap import UMAP

import numtopo as nt
from experiments.display import picture_grid, print_header, print_row

SETS = ("twist", "duck", "trefoil", "sparse_ring", "malaria", "coil20")
SEEDS = (9, 10, 11)  # The audit's thresholds were chosen on maps with other seeds.
METHODS = {
    "PCA": lambda seed: PCA(2, random_state=seed),
    "UMAP": lambda seed: UMAP(random_state=seed),
    "t-SNE": lambda seed: TSNE(init="random" if seed % 2 else "pca", random_state=seed),
    "numtopo": lambda seed: nt.TopologicalAutoencoder(random_state=seed),
}
N_ARCS = 18
SAME_LOOP = 0.7  # The agreement of two phases from which they are of one loop.


class Case(NamedTuple):
    name: str
    Z: np.ndarray  # Of the loop's rows.
    phase: np.ndarray  # The true one.
    verdict: str

    @property
    def agrees(self):
        return is_ring(self.Z, self.phase) == (self.verdict == "kept")


def is_ring(Z, phase):
    """Whether the medians of 18 arcs make a simple polygon, not too flat, with no wide gap between arcs."""
    numbers = np.floor(phase * N_ARCS / (2 * np.pi) + 1e-9) % N_ARCS
    arcs = [Z[numbers == number] for number in np.unique(numbers)]
    corners = np.array([np.median(arc, axis=0) for arc in arcs], float)
    sides = list(zip(corners, np.roll(corners, -1, axis=0), strict=True))
    if any(
        straddles(one, other) and straddles(other, one) for one, other in itertools.combinations(sides, 2)
    ):
        return False
    area = abs(sum(cross(start, end) for start, end in sides)) / 2
    perimeter = sum(np.linalg.norm(end - start) for start, end in sides)
    widest_gap = max(cdist(arcs[place - 1], arc).min() for place, arc in enumerate(arcs))
    return bool(4 * np.pi * area / perimeter**2 >= 0.2 and widest_gap <= np.sqrt(area / np.pi) / 2)


def cross(u, v):
    return u[0] * v[1] - u[1] * v[0]


def straddles(side, other):
    """Whether the ends of the other side lie left and right of the first one's line."""
    start, end = side
    return cross(end - start, other[0] - start) * cross(end - start, other[1] - start) < 0


def load(folder, name):
    """The rows, their true phase, and the number of the object that each shows."""
    data = np.load(folder / f"{'coil20' if name == 'duck' else name}.npz")
    X = data["X"]
    objects = data["labels"] if name in ("duck", "coil20") else np.zeros(len(X), int)
    rows = objects == objects[0] if name == "duck" else slice(None)
    return X[rows], data["phase"][rows], objects[rows]


def known_loops(loops, phase, objects):
    """The place of each loop that is an object's full turn, with that object's rows.

    One that looks alike from the front and the back has loops of half a turn, on which its phase says nothing.
    """
    for place, loop in enumerate(loops):
        rows = objects == np.bincount(objects[loop.rows]).argmax()
        pointers = [np.exp(1j * (loop.phase - sign * phase))[rows] for sign in (1, -1)]
        if max(abs(np.nan_to_num(pointer).mean()) for pointer in pointers) >= SAME_LOOP:
            yield place, rows


def embed(method, seed, X):
    return {"Z": METHODS[method](seed).fit_transform(X)}


def maps_of(runs, name, X):
    for method in METHODS:
        for seed in SEEDS[:1] if method == "PCA" else SEEDS:
            yield method, runs.kept(f"audit {name} {method} {seed}", embed, method, seed, X)["Z"]


def share(cases):
    return f"{sum(case.agrees for case in cases)} of {len(cases)}"


def run(runs):
    folder = Path(runs.data_folder or ".", "maps")
    if not folder.is_dir():
        print(f"Skipping audit: there is no folder {folder}.", file=sys.stderr)
        return
    by_method = defaultdict(list)
    print_header("Loops", *METHODS)
    for name in SETS:
        X, phase, objects = load(folder, name)
        loops = nt.find_loops(X)
        cases = defaultdict(list)
        for method, Z in maps_of(runs, name, X):
            report = nt.audit(X, Z, loops=loops)
            for place, rows in known_loops(loops, phase, objects):
                case = Case(f"{name}, {method}", Z[rows], phase[rows], report.loops[place].verdict)
                cases[method].append(case)
                by_method[method].append(case)
        print_row(name, *(share(cases[method]) for method in METHODS))
    print_row("All", *(share(by_method[method]) for method in METHODS))

    disputed = [case for cases in by_method.values() for case in cases if not case.agrees]
    if disputed:
        panels = [(f"{case.name}: {case.verdict}", case.Z, case.phase % (2 * np.pi)) for case in disputed]
        runs.save(picture_grid(panels, 5), "audit_disagreements.jpg")
    audit_k5(runs, np.load(folder / "k5.npz")["X"])


def audit_k5(runs, X):
    """No map in the plane can keep all six loops of the complete graph on five vertices."""
    print_header("Map of K₅", "Loops kept")
    figure = Figure((11, 4.6), dpi=90, layout="constrained")
    panels = dict(zip(("PCA", "t-SNE"), figure.subplots(1, 2), strict=True))
    for method, Z in maps_of(runs, "k5", X):
        report = nt.audit(X, Z)
        print_row(method, f"{sum(loop.verdict == 'kept' for loop in report.loops)} of {len(report.loops)}")
        if method in panels:
            nt.plot.audit(Z, report, panels.pop(method)).set(title=method, xlabel="", ylabel="")
    runs.save(figure, "audit.png")
