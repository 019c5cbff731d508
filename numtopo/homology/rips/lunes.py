"""Running the study of lunes over a filtration: in runs of edges if it is dense, in patches if not."""

from collections.abc import Iterator

import numpy as np

from numtopo.homology.rips.complex_cpu import NONE, incident_edges
from numtopo.homology.rips.filtration import Filtration
from numtopo.homology.rips.lunes_cpu import study_lunes
from numtopo.homology.rips.patches_cpu import Neighbourhoods, grow_patch
from numtopo.runtime.limits import check_memory
from numtopo.runtime.threads import get_threads

NO_RECORDS = np.empty((0, 3), np.int32)
_BYTES_PER_RECORD = 12
_LEAST_ROOM = 1024  # Records for each task.
_UNCHECKED_RECORDS = 80_000  # Under a megabyte.
_PATCH_SIZE = 900
_SCAN_SIZE = 1024  # Vertices that are searched for a seed at once.
_WORDS_PER_CALL = 1e8  # A fraction of a second, after which Ctrl-C is seen.


def critical_records(filtration: Filtration, first: int, stop: int, cycles: bool) -> np.ndarray:
    """The records of ``study_lunes`` for the edges from ``first`` to ``stop``, which also get their apex."""
    edges = filtration.edges[:stop]
    apex = filtration.apex[:stop]
    if filtration.is_sparse:
        return _study_in_patches(filtration.n, edges, first, cycles, apex)
    return _study(filtration.n, edges, first, np.ones(stop, bool), cycles, apex)


def _study_in_patches(n: int, edges: np.ndarray, first: int, cycles: bool, apex: np.ndarray) -> np.ndarray:
    """Each edge is studied in the patch that owns its home."""
    incidence = incident_edges(n, edges)
    degrees = np.diff(incidence.starts)
    u, v = edges[:, 0], edges[:, 1]
    homes = np.where(degrees[u] <= degrees[v], u, v)
    graph = Neighbourhoods(edges, incidence, incident_edges(n, homes.reshape(-1, 1)), int(degrees.max()))
    patch_size = max(_PATCH_SIZE, 8 * int(np.diff(graph.at_home.starts).max()))
    owner = np.full(n, NONE, np.int32)
    member = np.full(n, NONE, np.int32)
    place_in_patch = np.empty(n, np.int32)
    parts = [NO_RECORDS]
    for seed in _seeds(owner):
        vertices, numbers = grow_patch(graph, seed, patch_size, owner, member)
        job = f"Studying a neighbourhood of {len(vertices):,} points"
        check_memory(get_threads() * len(vertices) ** 2 / 8, job, "Lower the threshold.")
        vertices.sort()  # The patch keeps the order of the vertices, and that of the edges.
        numbers.sort()
        place_in_patch[vertices] = np.arange(len(vertices))
        patch_edges = edges.take(numbers, axis=0)
        patch_apex = np.empty(len(numbers), np.int32)
        wanted = (owner[homes[numbers]] == seed) & (numbers >= first)
        records = _study(len(vertices), place_in_patch[patch_edges], 0, wanted, cycles, patch_apex)

        names = np.append(vertices, NONE).astype(np.int32)  # As an index, NONE finds itself.
        apex[numbers[wanted]] = names[patch_apex[wanted]]
        parts.append(np.column_stack([numbers[records[:, 0]], names[records[:, 1:]]]))
    records = np.concatenate(parts)
    return records[records[:, 0].argsort(kind="stable")]


def _seeds(owner: np.ndarray) -> Iterator[int]:
    """The first vertex with no owner, again and again, while the caller gives them owners."""
    for start in range(0, len(owner), _SCAN_SIZE):
        part = owner[start : start + _SCAN_SIZE]
        while part.min() == NONE:
            yield start + int(part.argmin())


def _study(
    n: int, edges: np.ndarray, first: int, wanted: np.ndarray, cycles: bool, apex: np.ndarray
) -> np.ndarray:
    """Call ``study_lunes`` for one run of edges after another, and again where it lacked room."""
    parts = [NO_RECORDS]
    n_kept = 0
    room = _LEAST_ROOM
    expected_per_edge = 8 if cycles else 1
    while first < len(edges):
        n_edges = min(len(edges) - first, _edges_per_call(n, cycles))
        n_tasks = _count_tasks(n_edges, cycles)
        room = max(room, expected_per_edge * n_edges // n_tasks)
        _check_room(n_tasks * room + 3 * n_kept)  # The records are copied twice, as the parts are joined.

        cuts = np.array([first + task * n_edges // n_tasks for task in range(n_tasks + 1)])
        found = np.empty((n_tasks, room, 3), np.int32)
        counts = np.empty(n_tasks, np.int64)
        study_lunes(n, edges, cuts, wanted, cycles, apex, found, counts)
        sizes = counts.tolist()
        if max(sizes) > room:
            room = 2 * max(sizes)
        else:
            parts += [found[task, :size].copy() for task, size in enumerate(sizes)]
            n_kept += sum(sizes)
            first += n_edges
    return np.concatenate(parts)


def _check_room(n_records: int) -> None:
    if n_records > _UNCHECKED_RECORDS:
        remedy = "Lower max_dim or the threshold."
        check_memory(_BYTES_PER_RECORD * n_records, "Listing the critical cells", remedy)


def _edges_per_call(n: int, cycles: bool) -> int:
    words_per_set = n / 64 + 8
    sets_per_edge = n / 32 + 1 if cycles else 1
    return max(1000, int(_WORDS_PER_CALL / (words_per_set * sets_per_edge)))


def _count_tasks(n_edges: int, cycles: bool) -> int:
    """Each task first replays the edges before its own, so the cheap search for components gets few tasks."""
    if cycles:
        return min(4 * get_threads(), 1 + n_edges // 256)
    return min(get_threads(), 1 + n_edges // 4096)
