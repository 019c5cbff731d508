"""Neural persistence beside SciPy's spanning tree, on random and on trained weights."""

import time

import numpy as np
import scipy.sparse
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file
from scipy.sparse import csgraph

import numtopo as nt
from benchmarks.timing import Bounded, Speed, dataset, gaussian, peak_memory, race

REQUIRED = 300
MODELS = ("distilbert/distilgpt2", "timm/resnet18.a1_in1k")


def scipy_tree(weights):
    """The magnitudes on the maximum spanning tree, from the heaviest down."""
    magnitudes = abs(weights.reshape(len(weights), -1))
    n_rows, n_columns = magnitudes.shape
    n = n_rows + n_columns
    costs = -1e-300 - magnitudes.ravel().astype(float)  # SciPy takes zero for no edge.
    # The first vertices are the rows, each with an edge to every column. The columns list none.
    targets = np.tile(np.arange(n_rows, n, dtype=np.int32), n_rows)
    starts = np.minimum(np.arange(n + 1, dtype=np.int32), n_rows) * n_columns
    graph = scipy.sparse.csr_array((costs, targets, starts), (n, n))
    return -np.sort(csgraph.minimum_spanning_tree(graph, overwrite=True).data)


def compare(work, weights, required=None):
    result = nt.neural_persistence(weights)
    np.testing.assert_allclose(result.diagrams[0][:-1, 1] * result.scale, scipy_tree(weights), 1e-12, 1e-200)
    ours, theirs = race(lambda: nt.neural_persistence(weights), lambda: scipy_tree(weights), rounds=2)
    shape = f"{len(weights):,} × {weights.shape[1]:,}"
    return Speed(f"Neural persistence, {work}, {shape}", ours, "SciPy", theirs, required)


def whole_checkpoint(model):
    path = hf_hub_download(model, "model.safetensors")
    result = nt.neural_persistence(path)
    tensors = load_file(path)
    start = time.perf_counter()
    for name, diagram in zip(result.names, result.diagrams, strict=True):
        np.testing.assert_allclose(diagram[:-1, 1] * result.scale, scipy_tree(tensors[name]), 1e-12, 1e-200)
    theirs = time.perf_counter() - start
    (ours,) = race(lambda: nt.neural_persistence(path), rounds=3)
    yield Speed(f"All {len(result.names)} layers of {model}, from its file", ours, "SciPy, in memory", theirs)
    sizes = [tensor.nbytes / 1e6 for tensor in tensors.values()]
    idle = "nt.neural_persistence(np.ones((99, 99), 'f')); import ml_dtypes, safetensors\n"
    growth = 1000 * (peak_memory(f"{idle}nt.neural_persistence({path!r})") - peak_memory(idle))
    work = f"Added memory for it ({sum(sizes):.0f} MB, largest tensor {max(sizes):.0f} MB)"
    yield Bounded(work, growth, "MB", round(1.2 * max(sizes) + 20))


def monitoring(work, model, X):
    monitor = nt.NeuralPersistenceMonitor()
    spent = []

    def timed(epoch):
        start = time.perf_counter()
        monitor(epoch)
        spent.append(time.perf_counter() - start)

    model.set_params(callbacks=[timed]).fit(X)
    spent.clear()
    start = time.perf_counter()
    model.fit(X)
    training_time = time.perf_counter() - start - sum(spent)
    share = 100 * sum(spent) / training_time
    return Bounded(f"Monitoring every epoch, {work}", share, "%", 2)


def run():
    trained = load_file(hf_hub_download(MODELS[0], "model.safetensors"))
    dense = gaussian(768, 3072)
    yield compare("Gaussian", dense, REQUIRED)
    yield compare("Gaussian", gaussian(4096, 4096), REQUIRED)
    for name in ("h.0.mlp.c_fc", "h.5.mlp.c_fc", "h.2.mlp.c_proj"):
        yield compare(f"distilgpt2 {name}", trained[f"transformer.{name}.weight"], REQUIRED)
    yield compare("95% zeros", dense * (abs(dense) > 1.96))
    yield compare("three values", dense.round().clip(-1, 1))
    yield compare("float64", gaussian(1531, 977, dtype=np.float64))
    for model in MODELS:
        yield from whole_checkpoint(model)
    estimator = nt.TopologicalAutoencoder
    images = dataset("fashion-mnist").train
    spheres = dataset("spheres").train
    yield monitoring("defaults on Fashion-MNIST", estimator(), images)
    yield monitoring("defaults on Spheres", estimator(), spheres)
    yield monitoring("the paper's Spheres recipe", estimator.paper("spheres", max_epochs=30), spheres)
