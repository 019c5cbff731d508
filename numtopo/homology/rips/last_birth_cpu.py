"""The scale after which no loop is born, found without sorting any edge.

A *witness* of an edge is a vertex that is nearer to both of its ends than they are to each other. It lies in
the edge's lune, so the edge creates no loop. The edges with no witness are the relative neighbourhood graph.
"""

import numpy as np
from numpy import ndarray

from numtopo.geometry.trees.prim_cpu import tree_parents
from numtopo.homology.rips.complex_cpu import NONE
from numtopo.runtime.jit import helper, inline, kernel
from numtopo.runtime.threads import parallel_for
from numtopo.runtime.vectors import bits, greater, load, lowest_bit, narrow, store, where

_N_TASKS = 16
_THREADED_FROM = 256  # Points.


@inline
def _witness(matrix: ndarray, u: int, v: int) -> int:
    """A witness of the edge uv, or ``NONE``."""
    n = len(matrix)
    far = narrow(matrix, np.inf)
    for j in range(0, n, len(far)):
        to_u = load(far, matrix, (u, j), n - j)
        to_v = load(far, matrix, (v, j), n - j)
        witnesses = bits(greater(to_u, to_v) < matrix[u, v])
        if witnesses:
            return j + lowest_bit(witnesses)
    return NONE


@inline
def _strike_witnessed(matrix: ndarray, u: int, witness: int, row: ndarray, start: int) -> None:
    """In ``row``, from ``start`` on, put zero for the length of each edge at u that has this ``witness``."""
    n = len(matrix)
    zero = narrow(matrix, 0)
    for j in range(start, n, len(zero)):
        lengths = load(zero, row, j)
        reach = greater(matrix[u, witness], load(zero, matrix, (witness, j), n - j))
        store(where(reach < lengths, zero, lengths), row, j)


@helper
def _last_birth_task(task: int, matrix: ndarray, parent: ndarray, longest: ndarray) -> None:
    """Raise ``longest[task]`` to the last birth among the edges of this task's rows."""
    n = len(matrix)
    zero = narrow(matrix, 0)
    row = np.empty(n + len(zero), matrix.dtype)
    for u in range(task, n, _N_TASKS):
        bound = longest.max()  # Another task's value may be stale, which only prunes less.
        for j in range(u + 1, n, len(zero)):
            store(load(zero, matrix, (u, j), n - j), row, j)
        for start in range(u + 1, n, len(zero)):
            open_edges = bits(load(zero, row, start) > bound)
            while open_edges:
                v = start + lowest_bit(open_edges)
                witness = _witness(matrix, u, v)
                if witness != NONE:  # It serves for many of the row's other edges too.
                    _strike_witnessed(matrix, u, witness, row, start)
                elif parent[u] != v and parent[v] != u:
                    bound = matrix[u, v]
                    longest[task] = bound
                open_edges &= open_edges - 1
                open_edges &= bits(load(zero, row, start) > bound)


@kernel
def last_birth(matrix: ndarray, tree: ndarray) -> float:
    """The greatest length in an (n, n) ``matrix`` of an edge that has no witness and is not in the ``tree``.

    The tree's edges, of shape (n − 1, 2), are in the order in which ``prim`` grew them.
    """
    longest = np.zeros(_N_TASKS, matrix.dtype)
    parent = tree_parents(tree, len(matrix))
    parallel_for(_last_birth_task, _N_TASKS, (matrix, parent, longest), len(matrix) > _THREADED_FROM)
    return longest.max()
