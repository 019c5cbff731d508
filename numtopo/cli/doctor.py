"""``numtopo doctor``."""

import os
import time
from argparse import Namespace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_info

import numtopo as nt
from numtopo.cli.output import say, versions
from numtopo.geometry.metrics import METRICS
from numtopo.io.archive import to_json
from numtopo.runtime.cache_folders import cache_folders, count_cached_kernels
from numtopo.runtime.machine import allowed_threads, memory_limit
from numtopo.runtime.vectors import REGISTER_BYTES
from numtopo.validation.devices import check_device, gpu_runtime

_NO_CACHE = "none: no folder is writable, so set NUMBA_CACHE_DIR to one"

# Between them, these use every kernel of training.
_TRAINING_VARIANTS: list[dict[str, Any]] = [
    {"subspace": 4},
    {"objective": "batch", "max_dim": 1},
    {"term": "rtd-lite"},
    {"recipe": "mnist", "architecture": "convolutional"},
]


def run(arguments: Namespace) -> None:
    """Report what numtopo finds on this machine, and fill the kernel cache."""
    folders = cache_folders()
    facts: dict[str, Any] = {
        "versions": versions(),
        "threads": nt.get_threads(),
        "threads_set_by": _threads_set_by(arguments),
        "blas": _blas_libraries(),
        "memory_gb": round(memory_limit() / 1e9, 1),
        "vector_bits": 8 * REGISTER_BYTES,
        "gpu": _gpu(),
        "kernel_cache": os.path.commonpath(folders) if folders else _NO_CACHE,
    }
    if not arguments.no_compile:
        say("Compiling the kernels, which takes a minute or two if they are not in the cache.")
        start = time.perf_counter()
        for dtype in (np.float32, np.float64):
            _use_every_kernel(dtype)
        facts["compile_seconds"] = round(time.perf_counter() - start, 1)
    facts["cached_kernels"] = count_cached_kernels(folders)
    if arguments.json:
        print(to_json(facts, indent=2))
    else:
        _print_facts(facts)


def _print_facts(facts: dict[str, Any]) -> None:
    for name, value in facts.items():
        if isinstance(value, dict):
            text = ", ".join(f"{key} {entry}" for key, entry in value.items())
        elif isinstance(value, list):
            text = ", ".join(value)
        else:
            text = str(value)
        label = name.replace("_", " ")
        print(f"{label:<17}{text}")


def _threads_set_by(arguments: Namespace) -> str:
    if arguments.threads:
        return "--threads"
    _, reason = allowed_threads()
    return reason


def _blas_libraries() -> list[str]:
    return [
        f"{library['internal_api']} {library['version']} on {library['num_threads']} threads"
        for library in threadpool_info()
        if library["user_api"] == "blas"
    ]


def _gpu() -> str:
    try:
        check_device("cuda")
        gpu_runtime().check_card()
    except ValueError as error:
        return f"none. {error}"
    card = gpu_runtime().cuda.get_current_device()
    return str(getattr(card, "name", "simulator"))


def _use_every_kernel(dtype: type) -> None:
    """Run each algorithm once on a little data, which compiles its kernels for ``dtype``."""
    rng = np.random.default_rng(0)
    many: np.ndarray = rng.normal(size=(2100, 12)).astype(dtype)  # Enough rows for the methods of large data.
    plane = many[:, :2]  # Few enough columns for a k-d tree.
    X = many[:60]
    Z = plane[:60]

    for options in _TRAINING_VARIANTS:
        model = nt.TopologicalAutoencoder(hidden=[4], max_epochs=1, image_shape=(3, 4)).set_params(**options)
        nt.embedding_quality(X, model.fit_transform(X), diagram_points=60)
    nt.topological_loss(X, Z, max_dim=1)
    nt.topological_loss(X, Z, term="rtd-lite")

    for points in (many, plane):
        nt.minimum_spanning_tree(points)
        nt.rips_persistence(points, 2, threshold=0.1)
    nt.batch_spanning_trees(X, [[0, 1]])
    nt.rips_persistence(nt.pairwise_distances(X), 2, "precomputed")
    nt.bottleneck_distance([[0, 1]], [[1, 2]])
    for metric in METRICS:
        nt.pairwise_distances(X, metric=metric)
    nt.nearest_neighbors(many)
    ring = plane / np.linalg.norm(plane, axis=1, keepdims=True)
    nt.audit(ring, ring)
    holes = nt.rips_persistence(
        plane[:400]
    )  # A cycle among other loops takes a search that a lone ring's does not.
    for bar in range(len(holes.diagrams[1])):
        holes.cycle(1, bar)
    nt.audit(many, plane)

    nt.deep_graph_persistence([X, X.T])
    nt.convolution_persistence(X.reshape(60, 4, 3), 5)
