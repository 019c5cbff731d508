"""``numtopo doctor``."""

import time
from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_info

import numtopo as nt
from numtopo.cli.output import say, versions
from numtopo.io.archive import to_json
from numtopo.nn.products_cpu import matmul
from numtopo.runtime.machine import allowed_threads, memory_limit
from numtopo.runtime.vectors import REGISTER_BYTES
from numtopo.validation.devices import check_device, gpu_runtime


def run(arguments: Namespace) -> None:
    facts: dict[str, Any] = {
        "versions": versions(),
        "threads": nt.get_threads(),
        "threads_set_by": "--threads" if arguments.threads else allowed_threads()[1],
        "blas": [
            f"{p['internal_api']} {p['version']} on {p['num_threads']} threads"
            for p in threadpool_info()
            if p["user_api"] == "blas"
        ],
        "memory_gb": round(memory_limit() / 1e9, 1),
        "vector_bits": 8 * REGISTER_BYTES,
        "gpu": _gpu(),
        "kernel_cache": matmul.stats.cache_path
        or "none: no folder is writable, so set NUMBA_CACHE_DIR to one",
    }
    if not arguments.no_compile:
        say("Compiling the kernels, which takes a minute or two if they are not in the cache.")
        start = time.perf_counter()
        for dtype in (np.float32, np.float64):
            _use_every_kernel(dtype)
        facts["compile_seconds"] = round(time.perf_counter() - start, 1)
    facts["cached_kernels"] = len(list(Path(facts["kernel_cache"]).glob("*.kernel")))
    if arguments.json:
        print(to_json(facts, indent=2))
        return
    facts["versions"] = [f"{name} {version}" for name, version in facts["versions"].items()]
    for name, value in facts.items():
        print(f"{name.replace('_', ' '):<17}{', '.join(value) if isinstance(value, list) else value}")


def _gpu() -> str:
    try:
        check_device("cuda")
        gpu_runtime().check_card()
    except ValueError as error:
        return f"none. {error}"
    return str(getattr(gpu_runtime().cuda.get_current_device(), "name", "simulator"))


def _use_every_kernel(dtype: type) -> None:
    rng = np.random.default_rng(0)
    many: np.ndarray = rng.normal(size=(2100, 12)).astype(dtype)
    X, plane = many[:60], many[:, :2]
    for options in (
        {"subspace": 4},
        {"max_dim": 1},
        {"term": "rtd-lite"},
        {"recipe": "mnist", "architecture": "convolutional"},
    ):
        model = nt.TopologicalAutoencoder(hidden=[4], max_epochs=1, image_shape=(3, 4)).set_params(**options)
        nt.embedding_quality(X, model.fit_transform(X), diagram_points=60)
    nt.topological_loss(X, plane[:60], max_dim=1)
    nt.topological_loss(X, plane[:60], term="rtd-lite")
    for points in (many, plane):
        nt.minimum_spanning_tree(points)
        nt.rips_persistence(points, 2, threshold=0.1)
    nt.batch_spanning_trees(X, [[0, 1]])
    nt.rips_persistence(nt.pairwise_distances(X), 2, "precomputed")
    nt.bottleneck_distance([[0, 1]], [[1, 2]])
    nt.deep_graph_persistence([X, X.T])
    nt.convolution_persistence(X.reshape(60, 4, 3), 5)
