"""The defaults with one part changed, scored on rows held out from the training set."""

import numtopo as nt
from experiments.runs import COLUMNS, print_header, print_row
from numtopo.autoencoder.recipes import DEFAULTS

VARIANTS = {
    "Defaults": {},
    "No neighbour term": {"neighbor_weight": 0},
    "No density term": {"density_weight": 0},
    "No topological loss": {
        "topology_weight": 0,
        "neighbor_weight": DEFAULTS.term_ratios["neighbors"] * DEFAULTS.topology_weight,
        "density_weight": DEFAULTS.term_ratios["density"] * DEFAULTS.topology_weight,
    },
    "No subspace": {"subspace": None},
    "RTD-Lite": {"term": "rtd-lite"},
    "Paper's objective": {"objective": "paper"},
}


def run(runs):
    for name in ("spheres", "fashion-mnist", "mnist"):
        if (data := runs.dataset(name)) is None:
            continue
        cut = -len(data.test)
        split = nt.datasets.Dataset(data.train[:cut], data.train[cut:], None, data.train_labels[cut:])
        print_header(name, COLUMNS)
        for variant, changes in VARIANTS.items():
            model = nt.TopologicalAutoencoder(random_state=0, **changes)
            print_row(variant, runs.fitted(f"ablation {name} {variant}", model, split), COLUMNS)
