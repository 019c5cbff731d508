"""The default map beside UMAP on the data that guided its design, and the rings that it draws."""

import numpy as np

import numtopo as nt
from experiments.audit import is_ring
from experiments.display import picture_grid, print_header, print_row
from experiments.judging import compare, named_split, print_comparison_header, read_arrays

CLUSTERED = ("mnist", "fashion-mnist", "banking77", "genomes", "coil20", "mammoth")
LOOPED = ("twist", "duck", "trefoil", "sparse_ring", "malaria", "coil20")
DUCK_ROWS = 72
N_ORDERS = 10
SHOWN_ROWS = 15_000


def embed(X, seed):
    """The layout takes no seed, so each but the first also gets the rows in an order of its own."""
    order = np.random.default_rng(seed).permutation(len(X)) if seed else slice(None)
    return {"Z": nt.TopologicalAutoencoder(random_state=seed).fit(X[order]).transform(X)}


def looped_set(runs, name):
    """The rows, their true phase, and the number of the loop that each lies on."""
    arrays = read_arrays(runs, "coil20" if name == "duck" else name)
    if arrays is None:
        return None
    rows = slice(DUCK_ROWS if name == "duck" else None)
    objects = arrays["labels"] if name == "coil20" else np.zeros(len(arrays["X"]), int)
    return arrays["X"][rows], arrays["phase"][rows] % (2 * np.pi), objects[rows]


def count_rings(Z, phase, objects):
    return sum(is_ring(Z[objects == number], phase[objects == number]) for number in np.unique(objects))


def ring_panels(runs):
    print_header("Data", "Rings, for each order of the rows")
    for name in LOOPED:
        if data := looped_set(runs, name):
            X, phase, objects = data
            maps = [runs.kept(f"rings {name} {seed}", embed, X, seed)["Z"] for seed in range(N_ORDERS)]
            print_row(name, " ".join(str(count_rings(Z, phase, objects)) for Z in maps))
            yield name, maps[0], objects if objects.any() else phase
    for name in ("k4", "k5"):
        if arrays := read_arrays(runs, name):
            yield name, runs.kept(f"rings {name}", embed, arrays["X"], 0)["Z"], arrays["X"][:, 0]
    X, turn = nt.datasets.swiss_roll(3000, random_state=0)
    yield "swiss roll", runs.kept("rings swiss roll", embed, X, 0)["Z"], turn


def run(runs):
    runs.save(picture_grid(list(ring_panels(runs)), 3, size=3.2), "loops.jpg")
    print_comparison_header()
    panels = []
    for name in CLUSTERED:
        if split := named_split(runs, name):
            panels.append((name, compare(runs, name, split)[:SHOWN_ROWS], split.colours[:SHOWN_ROWS]))
    runs.save(picture_grid(panels, 3, size=3.2), "maps.jpg")
