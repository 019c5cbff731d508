"""The kernels of ``cycles``: the class of a chain, and shortest paths that keep track of their class.

A *chain* is an array of edges' numbers, summed modulo 2. A *label* is a hash of a homology class in 64 bits,
such that the label of a sum is the exclusive or of the labels.
"""

import heapq
from typing import NamedTuple

import numpy as np
from numpy import ndarray

from numtopo.homology.rips.complex_cpu import NONE, Complex, Incidence, edge_number, ends, other_end
from numtopo.runtime.jit import kernel


class Network(NamedTuple):
    """The edges before a loop's birth, and the birth edge itself."""

    edges: ndarray  # (k, 2)
    incidence: Incidence
    weights: ndarray  # (k,), all above zero.
    labels: ndarray  # (k,). A cycle's label is the exclusive or of its edges'.


class Paths(NamedTuple):
    """A shortest path from one root to each vertex, or to each vertex with each label."""

    distance: ndarray  # Infinite where there is none.
    last_edge: ndarray  # NONE at the root.
    label: ndarray
    n_labels: int  # The path to vertex v with label k is entry v * n_labels + k. With 1, any label does.


@kernel
def edge_numbers(filtration: Complex, pairs: ndarray) -> ndarray:
    """``edge_number`` for each of the (k, 2) ``pairs`` of vertices."""
    numbers = np.empty(len(pairs), np.int64)
    for k in range(len(pairs)):
        u, v = ends(pairs, k)
        numbers[k] = edge_number(filtration, u, v)
    return numbers


@kernel
def flow_down(filtration: Complex, chain: ndarray) -> ndarray:
    """Replace a chain's last edge that has an apex by the other sides of their triangle, until none is left.

    Returns the edges that were replaced and the critical edges that remain, together, the last first.
    """
    waiting = [-edge for edge in chain]  # Negated, because a heap gives its least entry first.
    heapq.heapify(waiting)
    met = []
    while waiting:
        edge = -heapq.heappop(waiting)
        if waiting and waiting[0] == -edge:  # Two copies cancel.
            heapq.heappop(waiting)
            continue
        met.append(edge)
        apex = np.int64(filtration.apex[edge])
        if apex != NONE:
            for end in ends(filtration.edges, edge):
                heapq.heappush(waiting, -edge_number(filtration, end, apex))
    return np.array(met, np.int64)


@kernel
def spread_labels(filtration: Complex, first: int, labels: ndarray) -> None:
    """Complete the edges' ``labels`` from number ``first`` on. Those of the critical edges are given."""
    for edge in range(first, len(labels)):
        apex = np.int64(filtration.apex[edge])
        if apex != NONE:
            u, v = ends(filtration.edges, edge)
            labels[edge] = labels[edge_number(filtration, u, apex)] ^ labels[edge_number(filtration, v, apex)]


@kernel
def shortest_paths(network: Network, root: int, stop: int, n_labels: int) -> Paths:
    """Dijkstra's algorithm from ``root``, on the edges before number ``stop``.

    ``n_labels`` is 1, or a power of two above all labels. Then this runs on the covering graph that has a copy
    of each vertex for each label.
    """
    starts, numbers = network.incidence
    n_copies = (len(starts) - 1) * n_labels
    distance = np.full(n_copies, np.inf)
    last_edge = np.full(n_copies, NONE)
    label = np.zeros(n_copies, np.int64)
    distance[root * n_labels] = 0
    waiting = [(0.0, root * n_labels)]
    while waiting:
        so_far, here = heapq.heappop(waiting)
        if so_far > distance[here]:  # A shorter path came later.
            continue
        u = here // n_labels
        for place in range(starts[u], starts[u + 1]):
            edge = np.int64(numbers[place])
            if edge >= stop:
                break
            new_label = label[here] ^ network.labels[edge]
            there = other_end(network.edges, edge, u) * n_labels + (new_label & (n_labels - 1))
            offer = so_far + network.weights[edge]
            if offer < distance[there]:
                distance[there] = offer
                last_edge[there] = edge
                label[there] = new_label
                heapq.heappush(waiting, (offer, there))
    return Paths(distance, last_edge, label, n_labels)


@kernel
def best_bridge(network: Network, stop: int, left: Paths, right: Paths, label: int) -> tuple[int, int, int]:
    """The shortest walk with a given ``label`` that is a ``left`` path, one edge, and a ``right`` path backwards.

    Returns that edge, which is before number ``stop``, and its left and right end. With no such walk they are
    ``NONE``.
    """
    best = (NONE, NONE, NONE)
    shortest = np.inf
    for edge in range(stop):
        u, v = ends(network.edges, edge)
        for a, b in ((u, v), (v, u)):
            if left.label[a] ^ network.labels[edge] ^ right.label[b] == label:
                length = left.distance[a] + network.weights[edge] + right.distance[b]
                if length < shortest:
                    shortest = length
                    best = (edge, a, b)
    return best
