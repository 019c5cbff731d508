"""Topological representation learning on NumPy, Numba and autograd.

Each name below is imported on first use, so that ``import numtopo`` costs nothing.
"""

import importlib
from typing import TYPE_CHECKING

from numtopo.runtime import imports as _imports

__version__ = "0.1.0"

_imports.record_imports()  # For the kernel cache, before any kernel is imported.

if TYPE_CHECKING:
    from numtopo import datasets as datasets
    from numtopo import nn as nn
    from numtopo import plot as plot
    from numtopo.autoencoder.estimator import TopologicalAutoencoder as TopologicalAutoencoder
    from numtopo.geometry.distances import pairwise_distances as pairwise_distances
    from numtopo.geometry.hausdorff import hausdorff_distance as hausdorff_distance
    from numtopo.geometry.neighbors.search import nearest_neighbors as nearest_neighbors
    from numtopo.geometry.trees.many import batch_spanning_trees as batch_spanning_trees
    from numtopo.geometry.trees.spanning_tree import minimum_spanning_tree as minimum_spanning_tree
    from numtopo.homology.diagrams.bottleneck import bottleneck_distance as bottleneck_distance
    from numtopo.homology.diagrams.wasserstein import wasserstein_distance as wasserstein_distance
    from numtopo.homology.loops.finder import find_loops as find_loops
    from numtopo.homology.rips.persistence import rips_persistence as rips_persistence
    from numtopo.homology.subsampling import subsampling_stability as subsampling_stability
    from numtopo.losses.topological import topological_loss as topological_loss
    from numtopo.losses.topological import topological_loss_and_grad as topological_loss_and_grad
    from numtopo.quality import embedding_quality as embedding_quality
    from numtopo.quality.audit.auditor import audit as audit
    from numtopo.runtime.threads import get_threads as get_threads
    from numtopo.runtime.threads import set_threads as set_threads
    from numtopo.sweeps.sweep import sweep as sweep
    from numtopo.sweeps.workers import Workers as Workers
    from numtopo.weights.deep_graph import deep_graph_persistence as deep_graph_persistence
    from numtopo.weights.monitor import NeuralPersistenceMonitor as NeuralPersistenceMonitor
    from numtopo.weights.persistence import neural_persistence as neural_persistence
    from numtopo.weights.unrolled_filters import convolution_persistence as convolution_persistence

_SUBPACKAGES = ("datasets", "nn", "plot")
_HOMES = {
    "NeuralPersistenceMonitor": "weights.monitor",
    "TopologicalAutoencoder": "autoencoder.estimator",
    "Workers": "sweeps.workers",
    "audit": "quality.audit.auditor",
    "batch_spanning_trees": "geometry.trees.many",
    "bottleneck_distance": "homology.diagrams.bottleneck",
    "convolution_persistence": "weights.unrolled_filters",
    "deep_graph_persistence": "weights.deep_graph",
    "embedding_quality": "quality",
    "find_loops": "homology.loops.finder",
    "get_threads": "runtime.threads",
    "hausdorff_distance": "geometry.hausdorff",
    "minimum_spanning_tree": "geometry.trees.spanning_tree",
    "nearest_neighbors": "geometry.neighbors.search",
    "neural_persistence": "weights.persistence",
    "pairwise_distances": "geometry.distances",
    "rips_persistence": "homology.rips.persistence",
    "set_threads": "runtime.threads",
    "subsampling_stability": "homology.subsampling",
    "sweep": "sweeps.sweep",
    "topological_loss": "losses.topological",
    "topological_loss_and_grad": "losses.topological",
    "wasserstein_distance": "homology.diagrams.wasserstein",
}
__all__ = [*_SUBPACKAGES, *_HOMES]


def __getattr__(name: str) -> object:
    if name in _SUBPACKAGES:
        return importlib.import_module(f"numtopo.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'numtopo' has no attribute {name!r}")
    globals()[name] = getattr(importlib.import_module(f"numtopo.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
