"""The defaults beside PCA and UMAP, on kinds of data that they were not chosen on."""

import importlib
import inspect
import re

import numpy as np
from sklearn import datasets
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale
from umap import UMAP

import numtopo as nt
from experiments.runs import medians, picture_grid

SCORED_ROWS = 5000
UMAP_ROWS = 100_000  # Beyond this UMAP takes many minutes, so it is fitted on the first rows only.


def table(load, standardize=False):
    X, labels = load(return_X_y=True)
    return scale(X) if standardize else X, labels


def cell_counts(n_rows, n_columns):
    """Over-dispersed counts of twelve cell types, with a heavy tail of column means."""
    rng = np.random.default_rng(0)
    labels = rng.integers(12, size=n_rows)
    states = rng.normal(size=(12, 8))[labels] + 0.4 * rng.normal(size=(n_rows, 8))
    means = np.exp(rng.normal(-1, 1.5, n_columns) + states @ rng.normal(0, 0.25, (8, n_columns)))
    return rng.negative_binomial(2, 2 / (2 + means * rng.lognormal(0, 0.3, (n_rows, 1)))), labels


def wide():
    counts, labels = cell_counts(1500, 20_000)
    return np.log1p(counts), labels


def sentences():
    """MiniLM's embeddings of the first lines of some libraries' docstrings, labelled by library."""
    import torch
    from transformers import AutoModel, AutoTokenizer

    lines = {}
    names = "numpy scipy.stats scipy.signal scipy.special matplotlib.pyplot"
    names += " pandas sklearn.metrics os asyncio logging"
    for label, name in enumerate(names.split()):
        for _, member in inspect.getmembers(importlib.import_module(name)):
            for item in [member, *(vars(member).values() if inspect.isclass(member) else [])]:
                text = re.split(r"\n\n", inspect.getdoc(item) or "")[0] if callable(item) else ""
                if 30 < len(text) < 200:
                    lines.setdefault(text, label)
    name = "sentence-transformers/all-MiniLM-L6-v2"
    tokenizer, model, parts = AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name), []
    for top in range(0, len(lines), 64):
        tokens = tokenizer(list(lines)[top : top + 64], padding=True, truncation=True, return_tensors="pt")
        with torch.no_grad():
            parts.append(
                (model(**tokens).last_hidden_state * tokens.attention_mask[..., None]).sum(1).numpy()
            )
    X = np.concatenate(parts)
    return X / np.linalg.norm(X, axis=1)[:, None], np.array(list(lines.values()))


def million():
    """Twenty bent three-dimensional sheets in 30 dimensions."""
    rng = np.random.default_rng(0)
    labels, position = rng.integers(20, size=1_000_000), rng.normal(size=(1_000_000, 3))
    phases = rng.normal(size=(20, 30))
    return 2 * np.sin(position @ rng.normal(0, 0.4, (3, 30)) + phases[labels]) + phases[labels], labels


def patches():
    from sklearn.feature_extraction.image import extract_patches_2d

    X = extract_patches_2d(datasets.load_sample_image("china.jpg"), (8, 8), max_patches=4000, random_state=0)
    return X.reshape(len(X), -1), X.mean(axis=(1, 2, 3))


def moebius_strip():
    rng = np.random.default_rng(0)
    angle, across = rng.uniform(0, 2 * np.pi, 2000), rng.uniform(-0.6, 0.6, 2000)
    reach = 1 + across * np.cos(angle / 2)
    return np.column_stack([reach * np.cos(angle), reach * np.sin(angle), across * np.sin(angle / 2)]), angle


CASES = {
    "iris": (lambda: table(datasets.load_iris), 2),
    "wine": (lambda: table(datasets.load_wine, True), 2),
    "breast cancer": (lambda: table(datasets.load_breast_cancer, True), 2),
    "digits": (lambda: table(datasets.load_digits), 2),
    "wide": (wide, 2),
    "raw counts": (lambda: cell_counts(4000, 500), 2),
    "swiss roll": (lambda: nt.datasets.swiss_roll(3000, 0.1, 1), 2),
    "S-curve": (lambda: nt.datasets.s_curve(3000, 0.02, 1), 2),
    "torus": (lambda: nt.datasets.torus(3000, 0.02, 1), 2),
    "sentences": (sentences, 2),
    "a million rows": (million, 2),
    "digits, 3 components": (lambda: table(datasets.load_digits), 3),
    "digits, 16 components": (lambda: table(datasets.load_digits), 16),
    "sentences, 16 components": (sentences, 16),
    "diabetes": (lambda: table(datasets.load_diabetes), 2),
    "image patches": (patches, 2),
    "Möbius strip": (moebius_strip, 2),
    "image patches, 16 components": (patches, 16),
}


def run(runs):
    print(
        "\n| Data | Shape | Trust: PCA | UMAP | Needed | numtopo | Corr: UMAP | numtopo | Met |\n|---|"
        + "--:|" * 8
    )
    panels = []
    for name, (make, n_components) in CASES.items():
        X, labels = (
            runs.kept("text", lambda: dict(zip("Xy", sentences(), strict=True))).values()
            if make is sentences
            else make()
        )
        X = np.float32(X)

        def scored(model, rows):
            Z = model.fit_transform(rows)[:SCORED_ROWS]
            return {"Z": Z} | nt.embedding_quality(rows[:SCORED_ROWS], Z)

        def kept(method, model, rows=X, name=name):
            return runs.kept(f"other {name} {method}", lambda: scored(model, rows))

        pca, umap = (
            kept("PCA", PCA(n_components)),
            kept("UMAP", UMAP(n_components=n_components), X[:UMAP_ROWS]),
        )
        seeds = [
            kept(f"Defaults {s}", nt.TopologicalAutoencoder(n_components, random_state=s)) for s in range(3)
        ]
        ours = medians(seeds)
        low, high, trust = (result["trustworthiness"] for result in (pca, umap, ours))
        needed = low + max(0, high - low) / 3 - 0.005
        met = trust >= needed and ours["distance_correlation"] >= umap["distance_correlation"]
        figures = (low, high, needed, trust, umap["distance_correlation"], ours["distance_correlation"])
        shape = f"{len(X):,} × {X.shape[1]:,}"
        print(
            f"| {name} | {shape} | {' | '.join(f'{v:.3f}' for v in figures)} | {'yes' if met else 'no'} |",
            flush=True,
        )
        if n_components == 2:
            panels.append((name, seeds[0]["Z"], labels[:SCORED_ROWS]))
    runs.save(picture_grid(panels, 7), "other_data.jpg")
