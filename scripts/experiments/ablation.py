"""The defaults with one part left out."""

import contextlib
import dataclasses
from unittest import mock

import numpy as np

import numtopo as nt
from experiments.display import print_header, print_row
from experiments.judging import cell, judge, named_split
from experiments.maps import count_rings, looped_set
from numtopo.autoencoder.recipes import DEFAULTS

SETS = ("fashion-mnist", "banking77", "mammoth")
WITH_PAPER_SCORES = ("fashion-mnist", "spheres")
LOOPED = ("trefoil", "coil20")


def guidance(**changes):
    changed = dataclasses.replace(DEFAULTS, guidance=dataclasses.replace(DEFAULTS.guidance, **changes))
    return mock.patch("numtopo.autoencoder.estimator.DEFAULTS", changed)


def without_force(name):
    return guidance(balance={**DEFAULTS.guidance.balance, name: 0.0})


def other_weights():
    """As they are by default, where they follow the topology's."""
    ratios = {"guide": DEFAULTS.guidance.ratio, "neighbor": DEFAULTS.term_ratios["neighbors"]}
    return {f"{name}_weight": ratio * DEFAULTS.topology_weight for name, ratio in ratios.items()}


# For each variant, the estimator's arguments, and a patch for what has no argument.
UNPATCHED = contextlib.nullcontext()
VARIANTS = {
    "Defaults": ({}, UNPATCHED),
    'No layout (`objective="batch"`)': ({"objective": "batch"}, UNPATCHED),
    "Layout: no rings": ({}, mock.patch("numtopo.layout.whole.find_loops", lambda *_: [])),
    "Layout: no distances": ({}, without_force("distances")),
    "Layout: no trees": ({}, without_force("trees")),
    "Layout: no densities": ({}, without_force("density")),
    "No waves": ({}, mock.patch("numtopo.autoencoder.job.with_waves", lambda settings, _: settings)),
    "No jitter": ({}, guidance(jitter_pull=0.0, jitter_noise=0.0)),
    "No topological loss": ({"topology_weight": 0, **other_weights()}, UNPATCHED),
    "No neighbour term": ({"neighbor_weight": 0}, UNPATCHED),
}


def scores(model, name, split):
    result = judge(model, split)
    if name in WITH_PAPER_SCORES:
        result |= nt.embedding_quality(split.new, model.transform(split.new))
    return result


def rings(model, X, phase, objects):
    return {"count": np.array(count_rings(model.fit_transform(X), phase, objects))}


def run(runs):
    splits = {name: named_split(runs, name) for name in dict.fromkeys(SETS + WITH_PAPER_SCORES)}
    looped = {name: looped_set(runs, name) for name in LOOPED}
    if not all([*splits.values(), *looped.values()]):
        return
    print_header(
        "", *SETS, *(f"{name}: KL 0.1, Cont" for name in WITH_PAPER_SCORES), f"Rings: {', '.join(LOOPED)}"
    )
    for variant, (arguments, patch) in VARIANTS.items():
        model = nt.TopologicalAutoencoder(random_state=0, **arguments)
        with patch:
            found = {
                name: runs.kept(f"ablation {name} {variant}", scores, model, name, split)
                for name, split in splits.items()
            }
            counts = [
                runs.kept(f"ablation {name} {variant}", rings, model, *data)["count"]
                for name, data in looped.items()
            ]
        print_row(
            variant,
            *(cell(found[name]) for name in SETS),
            *(f"{found[name]['kl_0.1']:.3f}, {found[name]['continuity']:.4f}" for name in WITH_PAPER_SCORES),
            ", ".join(map(str, counts)),
        )
