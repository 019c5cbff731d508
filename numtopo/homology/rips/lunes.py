"""Running the study of lunes over a filtration: in runs of edges if it is dense, in patches if not."""

from collections.abc import Iterator

import numpy as np

from numtopo.homology.rips.edge_lists_cpu import incident_edges
from numtopo.homology.rips.filtration import Filtration
from numtopo.homology.rips.lunes_cpu import study_lunes
from numtopo.homology.rips.patches_cpu import grow_patch
from numtopo.runtime.limits import check_memory
from numtopo.runtime.threads import get_threads

_BYTES_PER_RECORD = 12
_PATCH_SIZE = 900
_WORDS_PER_CALL = 1e8  # A fraction of a second, after which Ctrl-C is seen.


def critical_records(filtration: Filtration, first: int, stop: int, cycles: bool) -> np.ndarray:
    """The records of ``study_lunes`` for the edges from ``first`` to ``stop``, which also get their apex."""
    edges, apex = filtration.edges[:stop], filtration.apex[:stop]
    if not filtration.is_sparse:
        return _study(filtration.n, edges, first, np.ones(stop, bool), cycles, apex)
    starts, incident = incident_edges(filtration.n, edges)
    limit = max(_PATCH_SIZE, 8 * int(np.diff(starts).max()))
    owner, member, local = np.full((3, filtration.n), -1, np.int32)
    parts = [np.empty((0, 3), np.int32)]
    for seed in _unowned(owner):
        vertices, inner = map(np.sort, grow_patch(edges, starts, incident, seed, limit, owner, member))
        local[vertices] = np.arange(len(vertices))
        ends, local_apex = edges.take(inner, axis=0), np.empty(len(inner), np.int32)
        wanted = (owner[ends[:, 0]] == seed) & (inner >= first)
        records = _study(len(vertices), local[ends], 0, wanted, cycles, local_apex)
        names = np.append(vertices, -1).astype(np.int32)  # So that "none" stays −1.
        apex[inner[wanted]] = names[local_apex[wanted]]
        parts.append(np.column_stack([inner[records[:, 0]], names[records[:, 1:]]]))
    records = np.concatenate(parts)
    return records[records[:, 0].argsort(kind="stable")]


def _unowned(owner: np.ndarray) -> Iterator[int]:
    for start in range(0, len(owner), 1024):
        while (part := owner[start : start + 1024]).min() < 0:
            yield start + int(part.argmin())


def _study(
    n: int, edges: np.ndarray, first: int, wanted: np.ndarray, cycles: bool, apex: np.ndarray
) -> np.ndarray:
    cost = (n / 64 + 8) * (n / 32 + 1 if cycles else 1)
    per_call = max(1000, int(_WORDS_PER_CALL / cost))
    parts, room = [np.empty((0, 3), np.int32)], 1024
    while first < len(edges):
        stop = min(len(edges), first + per_call)
        # Each task first replays the edges before its own, so cheap work gets few tasks.
        n_tasks = min(get_threads() * (4 if cycles else 1), 1 + (stop - first) // (256 if cycles else 4096))
        cuts = np.array([first + task * (stop - first) // n_tasks for task in range(n_tasks + 1)])
        counts = np.empty(n_tasks, np.int64)
        room = max(room, (8 if cycles else 1) * (stop - first) // n_tasks)
        # The records are copied twice, as the parts are joined.
        n_records = n_tasks * room + 3 * sum(map(len, parts))
        check_memory(
            _BYTES_PER_RECORD * n_records, "Listing the critical cells", "Lower max_dim or the threshold."
        )
        found = np.empty((n_tasks, room, 3), np.int32)
        study_lunes(n, edges, cuts, wanted, cycles, apex, found, counts)
        sizes = counts.tolist()
        if max(sizes) > room:
            room = 2 * max(sizes)
        else:
            parts.append(np.concatenate([found[task, :size] for task, size in enumerate(sizes)]))
            first = stop
    return np.concatenate(parts)
