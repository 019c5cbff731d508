"""The paper's table, for its methods, PaCMAP and numtopo's defaults."""

from pacmap import PaCMAP
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE, Isomap
from umap import UMAP

from experiments.display import PAPER_COLUMNS, picture_grid, print_scores, print_scores_header
from experiments.runs import medians
from numtopo import TopologicalAutoencoder

# From Moor et al. (2020). Spheres' MSE is corrected for the test batch that their code drops.
PUBLISHED = {
    "spheres": (0.085, 0.326, 0.00694, 0.272, 0.822, 0.658, 13.5, 0.886),
    "fashion-mnist": (0.392, 0.054, 0.00100, 0.032, 0.980, 0.956, 20.5, 0.1207),
    "mnist": (0.341, 0.110, 0.00114, 0.056, 0.932, 0.928, 19.6, 0.1388),
    "cifar10": (0.556, 0.019, 0.00031, 0.108, 0.927, 0.845, 37.9, 0.1398),
}
# The batch size and the rate of their plain autoencoder.
PLAIN = {
    "spheres": (84, 6.406e-4),
    "fashion-mnist": (61, 5.077e-4),
    "mnist": (71, 1.248e-4),
    "cifar10": (45, 4.991e-4),
}


def methods(name):
    """Each method's models, one for each seed."""
    paper = TopologicalAutoencoder.paper
    batch_size, rate = PLAIN[name]
    seeds = [0, 1, 2] if name == "spheres" else [0]  # The recipes for images are slow.
    return {
        "PCA": [PCA(2)],
        "Isomap": [Isomap(n_neighbors=15, n_jobs=-1)],
        "t-SNE": [TSNE(n_jobs=-1)],
        "UMAP": [UMAP()],
        "PaCMAP": [PaCMAP(save_tree=True)],
        "Plain AE": [
            paper(name, topology_weight=0, batch_size=batch_size, learning_rate=rate, random_state=s)
            for s in seeds
        ],
        "Paper's recipe": [paper(name, random_state=seed) for seed in seeds],
        "Defaults": [TopologicalAutoencoder(random_state=seed) for seed in range(3)],
    }


def warm_up(X):
    """Compile each method's kernels, so that the table's times leave that out."""
    for model in (UMAP(), PaCMAP(save_tree=True), TopologicalAutoencoder(subspace=9, max_epochs=1)):
        model.fit(X).transform(X[:99])


def run(runs):
    warm_up(runs.dataset("spheres").train[:5000])
    panels = []
    for name, published in PUBLISHED.items():
        data = runs.dataset(name)
        if data is None:
            continue
        print_scores_header(name)
        print_scores("*TopoAE as published*", dict(zip(PAPER_COLUMNS, published, strict=True)))
        for method, models in methods(name).items():
            results = [
                runs.fitted(f"{name} {method} {seed}", model, data) for seed, model in enumerate(models)
            ]
            print_scores(method, medians(results))
            panels.append((f"{name}: {method}", results[0]["Z"], data.test_labels))
    runs.save(picture_grid(panels, 8), "methods.jpg")
