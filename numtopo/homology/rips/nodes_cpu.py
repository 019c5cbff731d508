"""The cells that the pairing has met, as *nodes* that each hold a sum of other nodes.

A *cell* is a simplex of the dimension that is being paired. Its *key* is ``edge * n + vertex``: a triangle's
longest edge and third vertex, or an edge and 0. The first nodes are the *generators*, the cells at which
classes are born, in the order of their birth.

Kernels cannot enlarge these arrays. They set ``state[FULL]`` and return, and go on once they have more room.
"""

from typing import NamedTuple

from numpy import ndarray

from numtopo.homology.rips.complex_cpu import first_slot, next_slot
from numtopo.runtime.jit import borrowing, inline, kernel

# The columns of `Cells.nodes`.
KEY = 0
START = 1  # Where the node's sum starts in the pool.
LENGTH = 2  # How many entries of the pool it takes, or else UNKNOWN or ALIVE.
STAMP = 3  # The number of deaths at the time when the sum was last written in live generators, or NEVER.
IS_BITS = 4  # Whether the sum is a bit for each generator. If not, it is a list of nodes.
N_COLUMNS = 5

UNKNOWN = -1  # The sum has not been needed yet.
ALIVE = -2  # The node is a live generator, and stands for itself.
NEVER = -1

# The entries of `Cells.state`.
N_NODES = 0
N_USED = 1  # Entries of the pool.
HORIZON = 2  # The birth edge of the oldest live class. Every cycle of earlier cells is a boundary.
FULL = 3  # Zero, or which array is full.
N_RECORDS = 4  # Records that are dealt with.
N_DEATHS = 5
N_STATES = 6

NODES_FULL, POOL_FULL, STACK_FULL = range(1, 4)


class Cells(NamedTuple):
    """The nodes of one dimension."""

    dim: int
    nodes: ndarray  # (room, N_COLUMNS)
    slots: (
        ndarray  # (2 * room,): a hash table from keys to the nodes' numbers plus one. An empty slot holds 0.
    )
    pool: ndarray  # The nodes' sums.
    state: ndarray  # (N_STATES,)


@inline
def _slot_for(cells: Cells, key: int) -> int:
    """The slot that holds ``key``, or the empty one where it belongs."""
    slots = cells.slots
    slot = first_slot(key, len(slots))
    while slots[slot] and cells.nodes[slots[slot] - 1, KEY] != key:
        slot = next_slot(slot, len(slots))
    return slot


@borrowing
def node_for(cells: Cells, key: int) -> int:
    """A cell's node, which is made if it is new."""
    slot = _slot_for(cells, key)
    if not cells.slots[slot]:
        node = cells.state[N_NODES]
        if node == len(cells.nodes):
            cells.state[FULL] = NODES_FULL
            return 0
        cells.nodes[node, KEY] = key
        cells.nodes[node, LENGTH] = UNKNOWN
        cells.nodes[node, STAMP] = NEVER
        cells.slots[slot] = node + 1
        cells.state[N_NODES] += 1
    return cells.slots[slot] - 1


@kernel
def index_nodes(cells: Cells) -> None:
    """Enter all nodes in ``cells.slots``, which must be empty."""
    for node in range(cells.state[N_NODES]):
        cells.slots[_slot_for(cells, cells.nodes[node, KEY])] = node + 1


@inline
def append(cells: Cells, node: int) -> None:
    """Add a node to the *open list*, which is the one at the end of the pool."""
    used = cells.state[N_USED]
    if used == len(cells.pool):
        cells.state[FULL] = POOL_FULL
    else:
        cells.pool[used] = node
        cells.state[N_USED] = used + 1


@inline
def close_list(cells: Cells, node: int, start: int) -> None:
    """Make the open list, which began at ``start``, the node's sum."""
    cells.nodes[node, START] = start
    cells.nodes[node, LENGTH] = cells.state[N_USED] - start
    cells.nodes[node, IS_BITS] = False
