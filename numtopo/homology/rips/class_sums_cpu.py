"""Sums of homology classes, each a set of generators.

A set is a list while it is short, as nearly all are for geometric data. Long ones, as from distances with no
geometry, are bits in 32-bit words of the same pool: whole vectors of them, up to the set's last generator.
"""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from numtopo.homology.rips.nodes_cpu import (
    ALIVE,
    FULL,
    IS_BITS,
    LENGTH,
    N_USED,
    POOL_FULL,
    START,
    Cells,
    close_list,
)
from numtopo.runtime.jit import borrowing, inline
from numtopo.runtime.vectors import bits, count_bits, highest_bit, load, lowest_bit, sixteen, store
from numtopo.runtime.views import item

WORD_BITS = 32
VECTOR_WORDS = 16
_ALL_BITS = -1
_SHORT_LIST = 64


class Generators(NamedTuple):
    """Arrays with an entry or a bit for each class."""

    killers: ndarray  # The record that ends it, or NONE.
    dead: ndarray  # A bit for each that has a killer.
    total: ndarray  # Bits to sum in, all zero between sums.
    odd: ndarray  # The same for lists, where a byte each is faster.
    listed: ndarray  # Room for a list.


@inline
def flip_bit(words: ndarray, start: int, generator: int) -> None:
    """Add a generator, modulo 2, to the set that begins at ``words[start]``."""
    words[np.uint64(start + (generator >> 5))] ^= 1 << (generator & 31)


@inline
def _word(words: ndarray, place: int) -> int:
    """A word's bits, without the sign that widening would spread."""
    return words[place] & 0xFFFFFFFF


@borrowing
def _list_common(words: ndarray, start: int, n_words: int, mask: ndarray, out: ndarray, place: int) -> int:
    """List the generators in both ``words[start:]`` and ``mask``, in ``out`` from ``place`` to the result."""
    zero = sixteen(words, 0)
    for first in range(0, n_words, VECTOR_WORDS):
        used_words = bits((load(zero, words, start + first) & load(zero, mask, first)) != 0)
        while used_words:
            k = first + lowest_bit(used_words)
            common = _word(words, start + k) & _word(mask, k)
            while common:
                out[place] = WORD_BITS * k + lowest_bit(common)
                place += 1
                common &= common - 1
            used_words &= used_words - 1
    return place


@inline
def list_dead(cells: Cells, generators: Generators, node: int) -> int:
    """Put the dead generators among a node's bits in ``generators.listed``, and count them."""
    start = cells.nodes[node, START]
    n_words = cells.nodes[node, LENGTH]
    return _list_common(cells.pool, start, n_words, generators.dead, generators.listed, np.int64(0))


@inline
def _has_room(cells: Cells, size: int) -> bool:
    if cells.state[N_USED] + size > len(cells.pool):
        cells.state[FULL] = POOL_FULL
    return not cells.state[FULL]


@inline
def _keep_list(cells: Cells, node: int, size: int) -> None:
    """Give a node the ``size`` entries just past the pool's end, and move them to its old place if they fit."""
    nodes = cells.nodes
    start = cells.state[N_USED]
    if size <= nodes[node, LENGTH]:
        old_start = nodes[node, START]
        for k in range(size):
            cells.pool[np.uint64(old_start + k)] = cells.pool[np.uint64(start + k)]
        nodes[node, LENGTH] = size
        nodes[node, IS_BITS] = False
    else:
        cells.state[N_USED] = start + size
        close_list(cells, node, start)


@inline
def _sum_lists(cells: Cells, odd: ndarray, node: int, terms: ndarray) -> None:
    """Write the ``terms``' lists past the pool's end, and keep the generators that come an odd number of times."""
    nodes = cells.nodes
    pool = cells.pool
    start = cells.state[N_USED]
    stop = start
    for term in terms:
        length = item(nodes, (term, LENGTH))
        is_alive = length == ALIVE  # Then its list is itself.
        for k in range(1 if is_alive else length):
            generator = term if is_alive else item(pool, item(nodes, (term, START)) + k)
            odd[np.uint64(generator)] ^= 1
            pool[np.uint64(stop)] = generator
            stop += 1
    end = start
    for place in range(start, stop):
        generator = item(pool, place)
        pool[np.uint64(end)] = generator
        end += item(odd, generator)  # With no branch: an even one is overwritten.
        odd[np.uint64(generator)] = 0
    _keep_list(cells, node, end - start)


@inline
def _sum_bits(cells: Cells, generators: Generators, node: int, terms: ndarray) -> None:
    """Leave in ``generators.total`` the sum of the ``terms``' sets and of the node's own live bits."""
    nodes = cells.nodes
    pool = cells.pool
    total = generators.total
    zero = sixteen(pool, 0)
    if nodes[node, IS_BITS]:
        for k in range(0, nodes[node, LENGTH], VECTOR_WORDS):
            alive = load(zero, generators.dead, k) ^ _ALL_BITS
            store(load(zero, pool, nodes[node, START] + k) & alive, total, k)
    for term in terms:
        start = nodes[term, START]
        length = nodes[term, LENGTH]
        if length == ALIVE:
            flip_bit(total, 0, term)
        elif nodes[term, IS_BITS]:
            for k in range(0, length, VECTOR_WORDS):
                store(load(zero, total, k) ^ load(zero, pool, start + k), total, k)
        else:
            for place in range(start, start + length):
                flip_bit(total, 0, pool[place])


@inline
def _keep_total(cells: Cells, node: int, total: ndarray) -> None:
    """Move the bits of ``total`` to a node, as a list if that is sure to be no longer."""
    nodes = cells.nodes
    pool = cells.pool
    zero = sixteen(pool, 0)
    n_words = 0  # Up to the end of the last vector in use.
    n_used_words = 0
    for k in range(0, len(total), VECTOR_WORDS):
        used_words = bits(load(zero, total, k) != 0)
        n_used_words += count_bits(used_words)
        if used_words:
            n_words = k + VECTOR_WORDS
    end = cells.state[N_USED]
    if WORD_BITS * n_used_words <= n_words:
        stop = _list_common(total, np.int64(0), n_words, total, pool, end)
        _keep_list(cells, node, stop - end)
    else:
        if n_words > nodes[node, LENGTH]:
            nodes[node, START] = end
            cells.state[N_USED] = end + n_words
        nodes[node, LENGTH] = n_words
        nodes[node, IS_BITS] = True
        for k in range(0, n_words, VECTOR_WORDS):
            store(load(zero, total, k), pool, nodes[node, START] + k)
    for k in range(0, n_words, VECTOR_WORDS):
        store(zero, total, k)


@inline
def substitute(cells: Cells, generators: Generators, node: int, terms: ndarray) -> None:
    """Replace a node's ``terms``, whose own sets hold live generators only, with the sum of those sets.

    The terms are all of a list, or the dead among bits. If the pool is full, nothing changes.
    """
    if len(terms) == 0:
        return
    nodes = cells.nodes
    has_bits = nodes[node, IS_BITS] != 0
    size = 0
    for term in terms:
        if nodes[term, LENGTH] == ALIVE:
            size += 1
        else:
            size += nodes[term, LENGTH]
            has_bits |= nodes[term, IS_BITS] != 0
    n_words = len(generators.total)
    if has_bits or size > _SHORT_LIST + n_words // 4:
        if _has_room(cells, n_words):
            _sum_bits(cells, generators, node, terms)
            _keep_total(cells, node, generators.total)
    elif _has_room(cells, size):
        _sum_lists(cells, generators.odd, node, terms)


@inline
def take_youngest(cells: Cells, node: int) -> int:
    """Remove the last generator from a node's set, which must have one, and return it."""
    nodes = cells.nodes
    pool = cells.pool
    start = nodes[node, START]
    last = start + nodes[node, LENGTH] - 1
    if nodes[node, IS_BITS]:
        while not pool[last]:
            last -= 1
        youngest = WORD_BITS * (last - start) + highest_bit(_word(pool, last))
        flip_bit(pool, start, youngest)
        return youngest
    place = start + pool[start : last + 1].argmax()
    youngest = pool[place]
    pool[place] = pool[last]
    nodes[node, LENGTH] -= 1
    return youngest
