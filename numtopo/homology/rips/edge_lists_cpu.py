"""The edges of a Rips filtration: picked from distances, sorted, and looked up by their vertices."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from numtopo.runtime.jit import helper, inline, kernel
from numtopo.runtime.threads import parallel_for
from numtopo.runtime.vectors import bits, count_bits, load, lowest_bit, narrow
from numtopo.runtime.views import item

_ROWS_PER_TASK = 16
_GOLDEN = 0x1E3779B97F4A7C15  # An odd multiplier that spreads keys over a hash table.


class Complex(NamedTuple):
    """A filtration, by its edges in order."""

    n: int
    edges: ndarray
    apex: ndarray  # The first vertex of each edge's lune.
    table: ndarray  # One more than the edges' numbers: an n × n matrix, or a hash table with other sizes.


@helper(_nrt=False)
def _pick_task(
    task: int,
    block: ndarray,
    top: int,
    low: float,
    high: float,
    starts: ndarray,
    edges: ndarray,
    lengths: ndarray,
) -> None:
    """Without room for edges, this counts them in ``starts``."""
    nothing, width = narrow(block, np.nan), block.shape[1]
    count = starts[task] if len(edges) else 0
    for i in range(task * _ROWS_PER_TASK, min(len(block), (task + 1) * _ROWS_PER_TASK)):
        for start in range(i + 1, width, len(nothing)):
            values = load(nothing, block, (i, start), width - start)
            picked = bits((values > low) & (values <= high))
            while picked and len(edges):
                j, place = start + lowest_bit(picked), np.uint64(count)
                edges[place, 0], edges[place, 1], lengths[place] = top + i, top + j, abs(item(block, (i, j)))
                count, picked = count + 1, picked & (picked - 1)
            count += count_bits(picked)
    starts[task] = count


@kernel
def pick_edges(block: ndarray, top: int, low: float, high: float) -> tuple[ndarray, ndarray]:
    """The edges with lengths in (low, high], in the order of their vertices.

    ``block`` is a part of the distance matrix whose corner lies on the diagonal at ``top``.
    """
    starts, total = np.empty(-(-len(block) // _ROWS_PER_TASK), np.int64), 0
    for _ in range(2):
        edges, lengths = np.empty((total, 2), np.int32), np.empty(total, block.dtype)
        parallel_for(
            _pick_task, len(starts), (block, top, low, high, starts, edges, lengths), block.size > 50_000
        )
        total = 0
        for task in range(len(starts)):
            starts[task], total = total, total + starts[task]
    return edges, lengths


@kernel
def sort_keys(lengths: ndarray, place_bits: int) -> ndarray:
    """Integers that sort nearly as the lengths do, and hold their places in the ``place_bits``."""
    keys = np.empty(len(lengths), np.int64)
    for k in range(len(lengths)):
        keys[k] = np.float64(lengths[k]).view(np.int64) & ~place_bits | k
    return keys


@kernel
def take_sorted(
    keys: ndarray, place_bits: int, pairs: ndarray, lengths: ndarray, new_pairs: ndarray, new_lengths: ndarray
) -> bool:
    """Gather edges, packed as ``pairs``, by sorted keys. False if the lengths need a proper sort."""
    moves_left = 4 * len(keys)
    for k in range(len(keys)):
        pair, length, place = item(pairs, keys[k] & place_bits), item(lengths, keys[k] & place_bits), k
        while place and moves_left and item(new_lengths, place - 1) > length:
            new_pairs[place], new_lengths[place] = new_pairs[place - 1], new_lengths[place - 1]
            place, moves_left = place - 1, moves_left - 1
        new_pairs[np.uint64(place)], new_lengths[np.uint64(place)] = pair, length
    return moves_left > 0


@inline
def hashed(key: int, size: int) -> int:
    """Where a table whose size is a power of two starts to look for ``key``."""
    return (key * _GOLDEN >> 24) & (size - 1)


@inline
def _slot(filtration: Complex, u: int, v: int) -> int:
    n, edges, _, table = filtration
    u, v = min(u, v), max(u, v)
    if len(table) == n * n:
        return u * n + v
    slot = hashed(u * n + v, len(table))
    while table[slot] and (edges[table[slot] - 1, 0] != u or edges[table[slot] - 1, 1] != v):
        slot = (slot + 1) & (len(table) - 1)
    return slot


@inline
def edge_number(filtration: Complex, u: int, v: int) -> int:
    """The place of the edge uv in the filtration, or a number beyond all places."""
    return (np.int64(item(filtration.table, _slot(filtration, u, v))) - 1) & 0xFFFFFFFF


@kernel
def number_edges(filtration: Complex, first: int) -> None:
    """Enter the edges from ``first`` on in the table."""
    edges = filtration.edges
    for k in range(first, len(edges)):
        filtration.table[_slot(filtration, np.int64(edges[k, 0]), np.int64(edges[k, 1]))] = k + 1


@kernel
def incident_edges(n: int, edges: ndarray) -> tuple[ndarray, ndarray]:
    """Vertex v's edges, in order, are ``incident[starts[v] : starts[v + 1]]``."""
    starts, incident = np.zeros(n + 2, np.int64), np.empty(edges.size, np.int32)
    ends = edges.reshape(edges.size)
    for vertex in ends:
        starts[vertex + 2] += 1
    for vertex in range(n):
        starts[vertex + 2] += starts[vertex + 1]
    for k in range(len(ends)):
        incident[starts[ends[k] + 1]] = k // 2
        starts[ends[k] + 1] += 1
    return starts[: n + 1], incident


@inline
def other_end(edges: ndarray, edge: int, vertex: int) -> int:
    return np.int64(item(edges, (edge, 0))) + item(edges, (edge, 1)) - vertex
