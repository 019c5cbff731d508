"""All that a page holds, within its size.

The rows are shuffled, so the first of them are a random sample. Their places, ids, labels and text come first.
Images and features share the room that is left, and each holds as many of the first rows as it can.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.colors import to_hex

from numtopo.plot.embeddings import in_the_plane, pulled_in, shuffled_rows
from numtopo.plot.legends import MEASUREMENT_COLOURS
from numtopo.plot.pages.columns import N_DIGITS, Column
from numtopo.plot.pages.features import features_part
from numtopo.plot.pages.findings import findings_part
from numtopo.plot.pages.packing import SLACK, Part, estimated_size, most_that_fit, pack_array, size_of
from numtopo.plot.pages.pictures import pictures_part
from numtopo.plot.palette import GREY
from numtopo.quality.audit.results import Audit

_MAX_COLUMNS = 100
# The longest text in letters, and whether measurements are rounded. Rows are left out only after the last.
_GRADES = ((5000, False), (5000, True), *((limit, True) for limit in (1000, 400, 200, 120, 80, 60, 40)))
_ROWS_SHARE = 0.75  # Of the room, if there are features or images too.
_IMAGES_SHARE = 0.85  # Of what the rows leave, if there are features too.
_SMALL_PARTS = 20_000  # Bytes for the title, the notes and the ramps.
_N_SHADES = 128


@dataclass(frozen=True)
class Sources:
    """The checked arguments of ``page``. ``color`` is one of the ``columns``, or None."""

    Z: np.ndarray
    columns: dict[str, np.ndarray]
    color: str | None
    X: Any
    feature_names: Sequence[str]
    images: np.ndarray | None
    audit: Audit | None


def content_of(sources: Sources, max_rows: int, budget: float) -> Part:
    """What the scripts read, in at most ``budget`` bytes, with notes on all that it leaves out."""
    budget -= _SMALL_PARTS
    has_details = sources.X is not None or sources.images is not None
    content, rows, notes = _rows_part(sources, max_rows, _ROWS_SHARE * budget if has_details else budget)
    budget -= size_of(content)
    if sources.images is not None:
        share = 1 if sources.X is None else _IMAGES_SHARE
        content["pictures"], more_notes = pictures_part(sources.images, rows, share * budget)
        notes += more_notes
        budget -= size_of(content["pictures"])
    if sources.X is not None:
        content["features"], more_notes = features_part(sources.X, sources.feature_names, rows, budget)
        notes += more_notes
    content["view"], more_notes = _first_view(sources.Z, rows)
    return content | {"nRows": len(sources.Z), "notes": notes + more_notes, "ramps": _ramps()}


def _rows_part(sources: Sources, max_rows: int, budget: float) -> tuple[Part, np.ndarray, list[str]]:
    """What the page holds for every dot, the row that each dot shows, and notes."""
    points = in_the_plane(sources.Z)
    rows = shuffled_rows(len(points), max_rows)
    names = _columns_to_hold(sources)
    columns = [Column(name, sources.columns[name], rows) for name in names]
    with_groups = (name for name, column in zip(names, columns, strict=True) if column.has_groups)
    color = next(with_groups, None) if sources.color is None else sources.color
    labels = None if color is None else sources.columns[color]

    def build(n_rows: int, max_letters: int, rounded: bool) -> Part:
        shown = rows[:n_rows]
        dots = points[shown]
        return {
            "rows": pack_array(shown.astype(np.uint32)),
            "x": pack_array(dots[:, 0]),
            "y": pack_array(dots[:, 1]),
            "columns": [column.part(dots, max_letters, rounded) for column in columns],
            "audit": None if sources.audit is None else findings_part(sources.audit, labels, points, shown),
        }

    for limit, rounded in _GRADES:
        build_at_grade = functools.partial(build, max_letters=limit, rounded=rounded)
        if estimated_size(build_at_grade, len(rows)) <= SLACK * budget:
            break
    part, n_rows = most_that_fit(build_at_grade, len(rows), budget)
    part["colourColumn"] = None if color is None else names.index(color)

    notes = []
    if n_rows < len(points):
        notes.append(f"It shows a random sample: {n_rows:,} of {len(points):,} rows.")
    if len(names) < len(sources.columns):
        notes.append(f"It holds {len(names)} of {len(sources.columns):,} columns of labels.")
    if rounded and any(column.has_fractions for column in columns):
        notes.append(f"Measurements among the labels are rounded to {N_DIGITS} digits.")
    if any(column.n_letters > limit for column in columns):
        notes.append(f"Texts are cut to {limit:,} characters.")
    return part, rows[:n_rows], notes


def _columns_to_hold(sources: Sources) -> list[str]:
    names = list(sources.columns)[:_MAX_COLUMNS]
    if sources.color is not None and sources.color not in names:
        names[-1] = sources.color
    return names


def _first_view(Z: np.ndarray, rows: np.ndarray) -> tuple[Part, list[str]]:
    """The box round the dots, without those so far out that they would shrink the rest to one."""
    dots = in_the_plane(Z)[rows]
    _, far = pulled_in(Z[rows, :2])
    near = np.delete(dots, far, axis=0)
    notes = []
    if len(far):
        notes.append(f"Far outside the first view, and seen by zooming out: {len(far):,} of the rows.")
    if Z.shape[1] == 1:
        notes.append("The map has one coordinate, so the rows are spread upwards at random.")
    if Z.shape[1] > 2:
        notes.append(f"It shows the first 2 of the map's {Z.shape[1]} coordinates.")
    return {
        "low": near.min(axis=0).tolist(),
        "high": near.max(axis=0).tolist(),
        "isLine": Z.shape[1] == 1,
    }, notes


def _ramps() -> Part:
    """The colours for numbers, from the least to the greatest."""
    steps = np.linspace(0, 1, _N_SHADES)
    ramps = {
        "measurement": MEASUREMENT_COLOURS(steps),
        "phase": 0.9 * mpl.colormaps["hsv"](steps),  # Darkened, since its yellow vanishes on white.
        "error": mpl.colormaps["inferno"](0.88 - 0.8 * steps),
    }
    return {name: list(map(to_hex, ramp)) for name, ramp in ramps.items()} | {"missing": to_hex(GREY)}
