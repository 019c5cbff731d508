"""The scale after which no loop is born, found without sorting any edge."""

import numpy as np
from numpy import ndarray

from numtopo.geometry.trees.prim_cpu import tree_parents
from numtopo.runtime.jit import helper, inline, kernel
from numtopo.runtime.threads import parallel_for
from numtopo.runtime.vectors import bits, greater, load, lowest_bit, narrow, store, where

_N_TASKS = 16


@inline
def _witness(matrix: ndarray, u: int, v: int) -> int:
    """A vertex that is nearer to both ends of the edge uv than they are to each other, or −1."""
    far, n = narrow(matrix, np.inf), len(matrix)
    for j in range(0, n, len(far)):
        nearer = bits(
            greater(load(far, matrix, (u, j), n - j), load(far, matrix, (v, j), n - j)) < matrix[u, v]
        )
        if nearer:
            return j + lowest_bit(nearer)
    return -1


@helper
def _horizon_task(task: int, matrix: ndarray, parent: ndarray, longest: ndarray) -> None:
    zero, n = narrow(matrix, 0), len(matrix)
    row = np.empty(n + len(zero), matrix.dtype)
    for u in range(task, n, _N_TASKS):
        bound = longest.max()  # Another task's value may be stale, which only prunes less.
        for j in range(u + 1, n, len(zero)):
            store(load(zero, matrix, (u, j), n - j), row, j)
        for start in range(u + 1, n, len(zero)):
            open_edges = bits(load(zero, row, start) > bound)
            while open_edges:
                v = start + lowest_bit(open_edges)
                w = _witness(matrix, u, v)
                if w >= 0:  # It is a witness for many of the row's other edges too.
                    for j in range(start, n, len(zero)):
                        lengths = load(zero, row, j)
                        reach = greater(matrix[u, w], load(zero, matrix, (w, j), n - j))
                        store(where(reach < lengths, zero, lengths), row, j)
                elif parent[u] != v and parent[v] != u:
                    longest[task] = bound = matrix[u, v]
                open_edges &= (open_edges - 1) & bits(load(zero, row, start) > bound)


@kernel
def last_birth(matrix: ndarray, tree: ndarray) -> float:
    """The greatest length of an edge with no witness, outside the ``tree`` that ``prim`` grew."""
    longest = np.zeros(_N_TASKS, matrix.dtype)
    parallel_for(
        _horizon_task, _N_TASKS, (matrix, tree_parents(tree, len(matrix)), longest), len(matrix) > 256
    )
    return longest.max()
