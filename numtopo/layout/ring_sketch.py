"""Drawing the rings into a plane sketch. Places are complex numbers here, so that turning a ring is a product."""

from collections.abc import Sequence

import numpy as np

from numtopo.layout.rings import Ring
from numtopo.layout.sketch import Sketch

_TURNS = np.exp(2j * np.pi * np.arange(24) / 24)
_SKETCH_WEIGHT = 0.02  # Of a row's old place, beside a weight of 1 for its place on a ring.
_OVERLAP_COST = 2
_REDRAWN_SHARE = 0.75  # The rest of the way to the data's distances shapes a ring, and cannot close it.
_LEAST_HOLE = 0.3  # In radii: how near to its centre an open ring may come.
_LEAST_CORRELATION = 0.85  # With less, the data's distances would crumple a ring and break it.
_OVERLAPPING = 0.25  # The share of their distance below which two rows lie on each other.
_BEYOND_NOISE = 2.5  # Times a row's distance from the nearest pivot.
_NESTED = 0.9  # The share of a ring's radius within which another lies inside it.
_LARGE_SHARE = 0.08  # Of the rows. Smaller rings give way to each other by themselves.
_CLEARANCE = 1.35  # Times the sum of two radii.


def with_rings(sketch: Sketch, rings: Sequence[Ring]) -> Sketch:
    """A plane sketch in which each ring is open, and those that share rows lie side by side.

    It is the same object if they were so already.
    """
    places = sketch.places[:, 0] + 1j * sketch.places[:, 1]
    distances = sketch.distances.copy()
    is_redrawn = False
    for group in _groups(rings, places):
        if all(_is_open(ring, places) for ring in group) and not _is_distorted(group, places, sketch):
            continue
        is_redrawn = True
        places, shares = _redrawn(group, places)
        # The data's own distances would pull the rings shut from within, and apart from without.
        rows = np.flatnonzero(shares)
        drawn = abs(places[rows, None] - places[sketch.pivots])
        as_one = np.average(distances[rows], axis=0, weights=shares[rows])
        wanted = as_one + shares[sketch.pivots] * (drawn - as_one)
        distances[rows] += _REDRAWN_SHARE * shares[rows, None] * (wanted - distances[rows])
    if not is_redrawn:
        return sketch
    return Sketch(np.column_stack([places.real, places.imag]).astype(np.float32), sketch.pivots, distances)


def _groups(rings: Sequence[Ring], places: np.ndarray) -> list[list[Ring]]:
    """The rings that are joined by common members or that collide, each after the one that it touches most."""
    waiting = list(rings)
    groups = []
    while waiting:
        group = [waiting.pop(0)]
        is_taken = np.zeros(len(places), bool)
        while waiting:
            is_taken[group[-1].members().rows] = True
            ties = [is_taken[ring.members().rows].sum() for ring in waiting]
            if not any(ties):
                ties = [any(_collide(ring, other, places) for other in group) for ring in waiting]
            if not any(ties):
                break
            group.append(waiting.pop(int(np.argmax(ties))))
        groups.append(group)
    return groups


def _collide(first: Ring, second: Ring, places: np.ndarray) -> bool:
    """Whether two large rings would run through each other, as the links of a chain do."""
    rows = [ring.members().rows for ring in (first, second)]
    if min(map(len, rows)) < _LARGE_SHARE * len(places):
        return False
    apart = abs(places[rows[0]].mean() - places[rows[1]].mean())
    inner, outer = sorted((first.radius, second.radius))
    is_nested = apart + inner < _NESTED * outer
    return bool(apart < inner + outer and not is_nested)


def _is_distorted(group: Sequence[Ring], places: np.ndarray, sketch: Sketch) -> bool:
    """Whether the rings' distances are drawn badly, or several rings have rows that lie on each other."""
    rows = np.unique(np.concatenate([ring.members().rows for ring in group]))
    on_rings = np.isin(sketch.pivots, rows)
    if not on_rings.any():
        return False
    true = sketch.distances[np.ix_(rows, on_rings)]
    drawn = abs(places[rows, None] - places[sketch.pivots[on_rings]])
    if np.corrcoef(true.ravel(), drawn.ravel())[0, 1] < _LEAST_CORRELATION:
        return True
    far = max(min(ring.radius for ring in group) / 2, _BEYOND_NOISE * np.median(true.min(axis=1)))
    return len(group) > 1 and bool(((true > far) & (drawn < _OVERLAPPING * true)).any())


def _is_open(ring: Ring, places: np.ndarray) -> bool:
    """Whether the ring's arcs go once round their centre, in order and at a distance."""
    members = ring.members()
    arcs = members.arcs()
    corners = np.array([places[members.rows[arcs == arc]].mean() for arc in np.unique(arcs)])
    corners -= corners.mean()
    steps = np.angle(np.roll(corners, -1) * corners.conj())
    goes_round_once = abs(steps).sum() < 2.1 * np.pi and abs(steps.sum()) > np.pi
    return bool(goes_round_once and abs(corners).min() > _LEAST_HOLE * ring.radius)


def _redrawn(group: Sequence[Ring], places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The places with the group's rings as circles, bent to meet. With them, each row's greatest share in those."""
    curves: list[np.ndarray] = []
    discs: list[tuple[complex, float]] = []
    for ring in group:
        so_far, shares = _blended(group, curves, places)
        members = ring.members()
        weights = np.where(shares[members.rows] == 1, 1, _SKETCH_WEIGHT)
        centre, turn, sense = _best_circle(members, so_far[members.rows], weights, discs)
        if discs and weights.max() < 1:  # It has no row in common with the others.
            centre = _clear_of(discs, centre, ring.radius)
        discs.append((centre, ring.radius))
        curves.append(centre + turn * ring.radius * np.exp(1j * sense * ring.phase))
    if len(group) > 1:
        n_rings = np.bincount(np.concatenate([ring.members().rows for ring in group]), minlength=len(places))
        meeting, _ = _blended(group, curves, places, members_only=True)
        for ring, curve in zip(group, curves, strict=True):
            is_common = (ring.share == 1) & (n_rings[ring.rows] > 1)
            if not is_common.any():
                continue
            misses = (meeting[ring.rows] - curve)[is_common]
            curve += np.interp(ring.phase, ring.phase[is_common], misses, period=2 * np.pi)
    return _blended(group, curves, places)


def _blended(
    rings: Sequence[Ring], curves: Sequence[np.ndarray], places: np.ndarray, members_only: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's mean place on the ``curves`` of the first ``rings``, or its old one, and its greatest share."""
    sums = np.zeros(len(places), complex)
    weights = np.zeros(len(places))
    greatest = np.zeros(len(places))
    for ring, curve in zip(rings, curves, strict=False):
        share = np.floor(ring.share) if members_only else ring.share
        sums[ring.rows] += share * curve
        weights[ring.rows] += share
        greatest[ring.rows] = np.maximum(greatest[ring.rows], share)
    staying = 1 - greatest
    return (sums + staying * places) / (weights + staying), greatest


def _best_circle(
    members: Ring, targets: np.ndarray, weights: np.ndarray, discs: Sequence[tuple[complex, float]]
) -> tuple[complex, complex, int]:
    """The centre, turn and sense with which a circle best meets the ``targets`` and keeps out of the ``discs``."""
    choices = []
    for sense in (1, -1):
        circles = _TURNS[:, None] * members.radius * np.exp(1j * sense * members.phase)
        centres = np.average(targets - circles, axis=1, weights=weights)
        costs = np.average(abs(targets - circles - centres[:, None]) ** 2, axis=1, weights=weights)
        for centre, radius in discs:
            costs += _OVERLAP_COST * np.maximum(members.radius + radius - abs(centres - centre), 0) ** 2
        best = costs.argmin()
        choices.append((costs[best], centres[best], _TURNS[best], sense))
    return min(choices, key=lambda choice: choice[0])[1:]


def _clear_of(discs: Sequence[tuple[complex, float]], centre: complex, radius: float) -> complex:
    """The ``centre`` of a circle, moved straight away from the ``discs`` until it touches none."""
    away = complex(np.exp(1j * np.angle(centre - np.mean([other for other, _ in discs]))))
    while any(abs(centre - other) < _CLEARANCE * (radius + reach) for other, reach in discs):
        centre += away * (radius + discs[0][1]) / 20
    return centre
