"""Checks of cycles by linear algebra on the whole complex. This file must not import numtopo."""

import itertools

import numpy as np


def faces(simplex):
    return itertools.combinations(simplex, len(simplex) - 1)


def diameter(D, simplex):
    return D[np.ix_(simplex, simplex)].max()


class Boundaries:
    """Gaussian elimination over Z/2 on every simplex of one dimension more, in the order of their diameters."""

    def __init__(self, D, dim, threshold=np.inf):
        cliques = [((v,), 0.0) for v in range(len(D))]
        for _ in range(dim + 1):
            self.bit = {simplex: 1 << k for k, (simplex, _) in enumerate(sorted(cliques, key=lambda c: c[1]))}
            cliques = [
                ((*simplex, v), scale)
                for simplex, size in cliques
                for v in range(simplex[-1] + 1, len(D))
                if (scale := max(size, *(D[u, v] for u in simplex))) <= threshold and scale < np.inf
            ]
        self.columns = {}
        for simplex, scale in sorted(cliques, key=lambda clique: clique[1]):
            rest, _ = self.reduce(sum(self.bit[face] for face in faces(simplex)))
            if rest:
                self.columns[rest.bit_length()] = rest, scale

    def reduce(self, chain):
        latest = 0
        while chain.bit_length() in self.columns:
            column, scale = self.columns[chain.bit_length()]
            chain ^= column
            latest = max(latest, scale)
        return chain, latest

    def first_bounds_at(self, simplices):
        rest, scale = self.reduce(sum(self.bit[simplex] for simplex in simplices))
        return np.inf if rest else scale


def assert_true_cycles(ph, D, stride=1):
    for dim, diagram in enumerate(ph.diagrams):
        boundaries = Boundaries(D, dim, ph.threshold)
        for bar in range(0, len(diagram), stride):
            cycle = ph.cycle(dim, bar)
            assert (cycle.dtype, cycle.shape[1]) == (np.int64, dim + 1)
            simplices = [tuple(sorted(simplex)) for simplex in cycle.tolist()]
            assert len(set(simplices)) == len(simplices)
            if dim > 0:
                _, counts = np.unique([f for s in simplices for f in faces(s)], axis=0, return_counts=True)
                assert (counts % 2 == 0).all()
            birth = max(diameter(D, simplex) for simplex in simplices)
            assert [birth, boundaries.first_bounds_at(simplices)] == diagram[bar].tolist()
            if dim == 1:
                assert sorted(cycle[0]) == ph.pairs[1][bar, :2].tolist()
                closed_paths(cycle)


def closed_paths(cycle):
    """The vertices of each, after checking that they are simple and in walking order."""
    paths = []
    path = []
    for u, v in cycle.tolist():
        path = path or [u]
        assert u == path[-1]
        if v == path[0]:
            paths.append(path)
            path = []
        else:
            assert v not in path
            path.append(v)
    assert not path
    return paths
