"""The defaults beside PCA and UMAP, on kinds of data that they were not chosen on."""

import importlib
import inspect

import numpy as np
from sklearn import datasets
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale
from umap import UMAP

import numtopo as nt
from experiments.display import picture_grid, print_header, print_row
from experiments.runs import medians

SCORED_ROWS = 5000
UMAP_ROWS = 100_000  # Beyond this UMAP takes many minutes, so it is fitted on the first rows only.
LIBRARIES = (
    "numpy",
    "scipy.stats",
    "scipy.signal",
    "scipy.special",
    "matplotlib.pyplot",
    "pandas",
    "sklearn.metrics",
    "os",
    "asyncio",
    "logging",
)


def table(load, standardize=False):
    X, labels = load(return_X_y=True)
    if standardize:
        X = scale(X)
    return X, labels


def cell_counts(n_rows, n_columns):
    """Over-dispersed counts of twelve cell types, with a heavy tail of column means."""
    rng = np.random.default_rng(0)
    labels = rng.integers(12, size=n_rows)
    states = rng.normal(size=(12, 8))[labels] + 0.4 * rng.normal(size=(n_rows, 8))
    means = np.exp(rng.normal(-1, 1.5, n_columns) + states @ rng.normal(0, 0.25, (8, n_columns)))
    depths = rng.lognormal(0, 0.3, (n_rows, 1))
    return rng.negative_binomial(2, 2 / (2 + means * depths)), labels


def wide():
    counts, labels = cell_counts(1500, 20_000)
    return np.log1p(counts), labels


def summaries(module):
    """The first paragraphs of the docstrings of a module's functions, classes and methods."""
    for _, member in inspect.getmembers(module):
        methods = vars(member).values() if inspect.isclass(member) else []
        for item in filter(callable, [member, *methods]):
            summary, _, _ = (inspect.getdoc(item) or "").partition("\n\n")
            yield summary


def embed_sentences(lines):
    """MiniLM's embeddings, of length 1."""
    import torch
    from transformers import AutoModel, AutoTokenizer

    name = "sentence-transformers/all-MiniLM-L6-v2"
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModel.from_pretrained(name)
    parts = []
    for top in range(0, len(lines), 64):
        tokens = tokenizer(lines[top : top + 64], padding=True, truncation=True, return_tensors="pt")
        with torch.no_grad():
            unpadded = model(**tokens).last_hidden_state * tokens.attention_mask[..., None]
        parts.append(unpadded.sum(1).numpy())
    X = np.concatenate(parts)
    return X / np.linalg.norm(X, axis=1)[:, None]


def sentences():
    """Lines from some libraries' docstrings as `X`, and their libraries as `y`."""
    labels = {}
    for label, name in enumerate(LIBRARIES):
        for line in summaries(importlib.import_module(name)):
            if 30 < len(line) < 200:
                labels.setdefault(line, label)
    return {"X": embed_sentences(list(labels)), "y": np.array(list(labels.values()))}


def million():
    """Twenty bent three-dimensional sheets in 30 dimensions."""
    rng = np.random.default_rng(0)
    labels = rng.integers(20, size=1_000_000)
    position = rng.normal(size=(1_000_000, 3))
    phases = rng.normal(size=(20, 30))
    return 2 * np.sin(position @ rng.normal(0, 0.4, (3, 30)) + phases[labels]) + phases[labels], labels


def patches():
    from sklearn.feature_extraction.image import extract_patches_2d

    X = extract_patches_2d(datasets.load_sample_image("china.jpg"), (8, 8), max_patches=4000, random_state=0)
    return X.reshape(len(X), -1), X.mean(axis=(1, 2, 3))


def moebius_strip():
    rng = np.random.default_rng(0)
    angle = rng.uniform(0, 2 * np.pi, 2000)
    across = rng.uniform(-0.6, 0.6, 2000)
    reach = 1 + across * np.cos(angle / 2)
    return np.column_stack([reach * np.cos(angle), reach * np.sin(angle), across * np.sin(angle / 2)]), angle


# For each case, what makes its rows and labels, and the embedding's dimension.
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


def load(runs, make):
    if make is sentences:  # These are slow to make.
        text = runs.kept("text", sentences)
        X, labels = text["X"], text["y"]
    else:
        X, labels = make()
    return np.float32(X), labels


def scored(model, X):
    Z = model.fit_transform(X)[:SCORED_ROWS]
    return {"Z": Z} | nt.embedding_quality(X[:SCORED_ROWS], Z)


def print_comparison(name, X, pca, umap, ours):
    """The bar is a third of the way from PCA's trustworthiness to UMAP's, with UMAP's correlation."""
    trust, correlation = "trustworthiness", "distance_correlation"
    needed = pca[trust] + max(0, umap[trust] - pca[trust]) / 3 - 0.005
    is_met = ours[trust] >= needed and ours[correlation] >= umap[correlation]
    figures = (pca[trust], umap[trust], needed, ours[trust], umap[correlation], ours[correlation])
    shape = f"{len(X):,} × {X.shape[1]:,}"
    print_row(name, shape, *(f"{figure:.3f}" for figure in figures), "yes" if is_met else "no")


def run(runs):
    print_header("Data", "Shape", "Trust: PCA", "UMAP", "Needed", "numtopo", "Corr: UMAP", "numtopo", "Met")
    panels = []
    for name, (make, n_components) in CASES.items():
        X, labels = load(runs, make)
        pca = runs.kept(f"other {name} PCA", scored, PCA(n_components), X)
        umap = runs.kept(f"other {name} UMAP", scored, UMAP(n_components=n_components), X[:UMAP_ROWS])
        ours = []
        for seed in range(3):
            model = nt.TopologicalAutoencoder(n_components, random_state=seed)
            ours.append(runs.kept(f"other {name} Defaults {seed}", scored, model, X))
        print_comparison(name, X, pca, umap, medians(ours))
        if n_components == 2:
            panels.append((name, ours[0]["Z"], labels[:SCORED_ROWS]))
    runs.save(picture_grid(panels, 7), "other_data.jpg")
