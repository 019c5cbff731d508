"""What the map made of each loop of the data.

The loop's phase is cut into arcs. In the map, the most central row of each arc is a corner of the *centre line*.
A fault of that line counts only if the same rows do not have it in the data.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from numtopo.quality.audit import polygons
from numtopo.quality.audit.crossings import mutual_crossings, self_crossings
from numtopo.quality.audit.results import COLLAPSED, CROSSED, KEPT, TORN, LoopVerdict, no_pairs
from numtopo.quality.audit.rings import N_ARCS, TURN, Ring, lengths_of, sides, wrapped
from numtopo.quality.audit.spaces import Spaces

_RING_ROWS = 1000
_BAND = 2.0  # How far from the cycle its rows may lie, in lengths of its longest step.
_SHIFTS = (0.0, 0.2, 0.4, 0.6, 0.8)  # Of an arc. The lines of these cuts vote, so that no one cut decides.

_LEAST_ROUNDNESS = 0.2  # That of an ellipse twelve times as long as it is wide.
_KEPT_ROUNDNESS = 0.7  # Of the data's. With as much, a thin loop is as thin as it should be.
_MOST_BLUR = 1.0  # The rows' distance from their arc's corner, in radii, at which the loop is a mere blob.
_TEAR = 0.6  # In radii, which is about a tenth of the way round.
_WORSE = 2.0  # How many times as blurred or as stretched as in the data a loop must be.


class _CentreLine(NamedTuple):
    radius: float  # Of a circle as long as the line is in the map.
    is_collapsed: bool
    crossings: np.ndarray  # Pairs of places in the ring.


def judge_loops(spaces: Spaces, loops: Sequence[Any], rng: np.random.Generator) -> list[LoopVerdict]:
    """A verdict for each loop. Two that are joined in the data may each be a ring, and yet cross each other."""
    verdicts = [_judge(spaces, loop, rng) for loop in loops]
    whole = {number: loop.rows for number, loop in enumerate(verdicts) if loop.verdict in (KEPT, CROSSED)}
    for one, other, pairs in mutual_crossings(spaces, whole):
        are_joined = _lies_on(loops[one], loops[other]) or _lies_on(loops[other], loops[one])
        verdicts[one] = _crossing(verdicts[one], other, pairs, are_joined)
        verdicts[other] = _crossing(verdicts[other], one, pairs[:, ::-1], are_joined)
    return verdicts


def _lies_on(loop: Any, other: Any) -> bool:
    return not np.isnan(other.phase[loop.rows]).all()


def _crossing(loop: LoopVerdict, other: int, pairs: np.ndarray, are_joined: bool) -> LoopVerdict:
    return replace(
        loop,
        verdict=CROSSED if are_joined else loop.verdict,
        crossings=np.concatenate([loop.crossings, pairs]),
        crosses=(*loop.crosses, other),
    )


def _judge(spaces: Spaces, loop: Any, rng: np.random.Generator) -> LoopVerdict:
    ring, in_data, in_map = _own_rows(spaces, loop, rng)
    lines = [_centre_line(ring.arcs(shift), in_data, in_map, spaces.n_components) for shift in _SHIFTS]
    radius = float(np.median([line.radius for line in lines]))
    tears = _tears(ring, in_data, in_map, radius)
    middle_line = sorted(lines, key=lambda line: len(line.crossings))[len(lines) // 2]

    crossings = no_pairs()
    if len(tears):
        verdict = TORN
    elif np.mean([line.is_collapsed for line in lines]) > 0.5:
        verdict = COLLAPSED
    elif len(middle_line.crossings):
        verdict = CROSSED
        crossings = ring.rows[middle_line.crossings]
    else:
        verdict = KEPT
    return LoopVerdict(verdict, loop.rows, loop.phase, float(loop.p_value), ring.rows[tears], crossings, ())


def _own_rows(spaces: Spaces, loop: Any, rng: np.random.Generator) -> tuple[Ring, np.ndarray, np.ndarray]:
    """Rows along the loop's cycle, and their distances in the data and in the map.

    A parallel branch has a phase too, as has all of a torus. It would bridge a tear, and bend the centre line.
    """
    ring = Ring.of(loop.rows, loop.phase, _RING_ROWS, rng)
    in_data, in_map = spaces.distances(np.concatenate([ring.rows, loop.rows]))
    n = len(ring.rows)
    cycle = n + np.arange(len(loop.rows))
    width = _BAND * lengths_of(sides(cycle), in_data).max()
    near = np.flatnonzero(in_data[:n, cycle].min(axis=1) <= width)
    among_near = np.ix_(near, near)
    return Ring(ring.rows[near], ring.phase[near], ring.cycle), in_data[among_near], in_map[among_near]


def _centre_line(
    arcs: list[np.ndarray], in_data: np.ndarray, in_map: np.ndarray, n_components: int
) -> _CentreLine:
    corners = np.array([_most_central(arc, in_map) for arc in arcs])
    real = in_data[np.ix_(corners, corners)]
    drawn = in_map[np.ix_(corners, corners)]

    roundness = polygons.roundness(drawn)
    is_flat = roundness < _LEAST_ROUNDNESS and roundness < _KEPT_ROUNDNESS * polygons.roundness(real)
    to_corners = np.column_stack([np.concatenate(arcs), np.repeat(corners, [len(arc) for arc in arcs])])
    blur = _blur(lengths_of(to_corners, in_map), drawn)
    is_blurred = blur > max(_MOST_BLUR, _WORSE * _blur(lengths_of(to_corners, in_data), real))

    radius = polygons.perimeter(drawn) / TURN
    return _CentreLine(radius, is_flat or is_blurred, corners[self_crossings(real, drawn, n_components)])


def _most_central(arc: np.ndarray, in_map: np.ndarray) -> int:
    """The row with the least sum of distances in the map. Ties go to the first, however they are rounded."""
    sums = in_map[np.ix_(arc, arc)].sum(axis=1)
    return int(arc[np.argmax(sums <= 1.0001 * sums.min())])


def _blur(to_corners: np.ndarray, line: np.ndarray) -> float:
    """The rows' median distance from their arcs' corners, in radii of a circle as long as the line."""
    length = polygons.perimeter(line)
    return float(np.median(to_corners)) * TURN / length if length > 0 else np.inf


def _tears(ring: Ring, in_data: np.ndarray, in_map: np.ndarray, radius: float) -> np.ndarray:
    """A pair of places for each gap that no way round the loop avoids in the map, the widest first."""
    steps = sides(ring.shortest_way_round(in_map))
    steps = steps[lengths_of(steps, in_data) > 0]  # A step between equal rows leads nowhere.
    if not len(steps):
        return no_pairs()
    gaps = lengths_of(steps, in_map)
    stretches = gaps / lengths_of(steps, in_data)
    own_gaps = np.array([ring.empty_angle(*step) for step in steps])  # The data has them too.
    is_wide = gaps > radius * np.maximum(_TEAR, _WORSE * own_gaps)
    is_tear = is_wide & (stretches > _WORSE * np.median(stretches))
    widest_first = steps[is_tear][np.argsort(-gaps[is_tear], kind="stable")]
    tears = [_closest_across(step, ring, in_data, in_map) for step in widest_first]
    return np.array(list(dict.fromkeys(tears)), int).reshape(-1, 2)


def _closest_across(step: np.ndarray, ring: Ring, in_data: np.ndarray, in_map: np.ndarray) -> tuple[int, int]:
    """Of the rows on the two banks of a gap, the pair that is closest in the data."""
    gap = in_map[step[0], step[1]]
    one, other = (
        np.flatnonzero(
            (in_map[end] < gap / 2) & (abs(wrapped(ring.phase - ring.phase[end])) <= TURN / N_ARCS)
        )
        for end in step
    )
    across = np.ix_(one, other)
    lengths = np.where(in_map[across] >= gap, in_data[across], np.inf)
    down, along = np.unravel_index(lengths.argmin(), lengths.shape)
    return int(one[down]), int(other[along])
