"""The defaults beside UMAP, on data that had no part in their design."""

import importlib
import inspect

import numpy as np
from scipy.ndimage import rotate
from sklearn import datasets
from sklearn.preprocessing import scale

import numtopo as nt
from experiments.audit import is_ring
from experiments.display import picture_grid
from experiments.judging import compare, hold_out, print_comparison_header, read_arrays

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


def sheets():
    """Twenty bent three-dimensional sheets in 30 dimensions."""
    rng = np.random.default_rng(0)
    labels = rng.integers(20, size=50_000)
    position = rng.normal(size=(50_000, 3))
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


def turning_photograph():
    rng = np.random.default_rng(0)
    picture = datasets.load_sample_image("china.jpg")[100:292:4, 120:312:4].mean(axis=2)
    angle = rng.uniform(0, 2 * np.pi, 600)
    views = np.array([rotate(picture, degrees, reshape=False)[8:40, 8:40] for degrees in np.degrees(angle)])
    return views.reshape(len(views), -1) + rng.normal(0, 15, (len(views), 1024)), angle


def branches():
    """Ten random walks in 60 dimensions, each of which starts on an earlier one, with noise."""
    rng = np.random.default_rng(0)
    walks = [np.zeros((1, 60))]
    for _ in range(10):
        start = rng.choice(np.concatenate(walks))
        walks.append(start + np.cumsum(rng.normal(size=60) + 3 * rng.normal(size=(400, 60)), axis=0))
    return np.concatenate(walks[1:]) + rng.normal(0, 25, (4000, 60)), np.repeat(np.arange(10), 400)


def nested_clusters():
    """Five families of four clusters each, of very unequal sizes."""
    rng = np.random.default_rng(0)
    centres = np.repeat(3 * rng.normal(size=(5, 25)), 4, axis=0) + rng.normal(size=(20, 25))
    labels = rng.choice(20, 5000, p=rng.dirichlet(np.ones(20)))
    return centres[labels] + rng.normal(size=(5000, 25)) * np.geomspace(1.5, 0.3, 25), labels


def cycle_among_clusters():
    """A cell cycle that winds through six dimensions, beside three resting types, in 40 noisy ones."""
    rng = np.random.default_rng(0)
    angle = rng.vonmises(0, 0.8, 2000) % (2 * np.pi)
    harmonics = np.exp(1j * angle[:, None] * [1, 2, 3]) * [4, 5, 2]
    cycle = np.pad(np.hstack([harmonics.real, harmonics.imag]), ((0, 0), (0, 34)))
    resting = np.repeat(3 * rng.normal(size=(3, 40)), 500, axis=0)
    return np.vstack([cycle, resting]) + rng.normal(0, 0.5, (3500, 40)), np.pad(
        angle, (0, 1500), constant_values=np.nan
    )


# For each case, what makes its rows and labels, and the embedding's dimension.
CASES = {
    "wine": (lambda: table(datasets.load_wine, True), 2),
    "breast cancer": (lambda: table(datasets.load_breast_cancer, True), 2),
    "sentences": (sentences, 2),
    "image patches": (patches, 2),
    "arteries": (None, 2),
    "turning photograph": (turning_photograph, 2),
    "wide counts": (wide, 2),
    "branches": (branches, 2),
    "nested clusters": (nested_clusters, 2),
    "cycle among clusters": (cycle_among_clusters, 2),
    "S-curve": (lambda: nt.datasets.s_curve(3000, 0.02, 1), 2),
    "Möbius strip": (moebius_strip, 2),
    "sheets": (sheets, 2),
    "sentences, 3 components": (sentences, 3),
    "sentences, 16 components": (sentences, 16),
}
WITH_A_LOOP = ("turning photograph", "cycle among clusters", "Möbius strip")
SHOWN_ROWS = 8000


def load(runs, name, make):
    if make is sentences:  # These are slow to make.
        text = runs.kept("text", sentences)
        return hold_out(text["X"], text["y"])
    if make is None:
        arrays = read_arrays(runs, name)
        return arrays and hold_out(np.random.default_rng(0).permutation(arrays["X"])[:10_000])
    return hold_out(*make())


def run(runs):
    print_comparison_header()
    panels = []
    rings = []
    for name, (make, n_components) in CASES.items():
        split = load(runs, name, make)
        if split is None:
            continue
        Z = compare(runs, name, split, n_components)
        if name in WITH_A_LOOP:
            on_loop = ~np.isnan(split.labels)
            rings.append(f"{name}: {is_ring(Z[on_loop], split.labels[on_loop])}")
        if n_components == 2 and name != "wine":
            panels.append((name, Z[:SHOWN_ROWS], np.nan_to_num(split.colours[:SHOWN_ROWS])))
    print(f"\nDrawn as a ring: {', '.join(rings)}")
    runs.save(picture_grid(panels, 4, size=2.6), "other_data.jpg")
