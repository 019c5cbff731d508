"""The defaults with one part changed, scored on rows held out from the training set."""

import numtopo as nt
from experiments.display import print_scores, print_scores_header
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


def validation_split(data):
    """The last training rows in place of the test rows, which no choice of defaults may see."""
    n_training = len(data.train) - len(data.test)
    return nt.datasets.Dataset(
        train=data.train[:n_training],
        test=data.train[n_training:],
        train_labels=None,
        test_labels=data.train_labels[n_training:],
    )


def run(runs):
    for name in ("spheres", "fashion-mnist", "mnist"):
        data = runs.dataset(name)
        if data is None:
            continue
        split = validation_split(data)
        print_scores_header(name)
        for variant, changes in VARIANTS.items():
            model = nt.TopologicalAutoencoder(random_state=0, **changes)
            print_scores(variant, runs.fitted(f"ablation {name} {variant}", model, split))
