"""``numtopo persistence``."""

import math
from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np

from numtopo.cli.data import read_data
from numtopo.cli.output import print_table, save_picture, say
from numtopo.geometry.metrics import PRECOMPUTED
from numtopo.homology.rips.persistence import RipsPersistence, rips_persistence
from numtopo.io.archive import to_json
from numtopo.io.formats import LOWER_TRIANGLE
from numtopo.io.source import inner_suffix

_LISTED_BARS = 5


def run(arguments: Namespace) -> None:
    if arguments.scale is not None and not arguments.scale <= arguments.threshold:  # NaN fails too.
        raise ValueError("--scale must be a number no greater than --threshold.")
    has_ripsers_suffix = inner_suffix(Path(arguments.data)) in LOWER_TRIANGLE.suffixes
    if arguments.lower_distance or has_ripsers_suffix:
        arguments.metric = PRECOMPUTED
    table = read_data(arguments)[-1]  # Of a data set, the test rows.
    result = rips_persistence(table.features, arguments.max_dim, arguments.metric, arguments.threshold)
    betti = None if arguments.scale is None else result.betti(arguments.scale)
    if arguments.json:
        print(to_json(_record(result, betti)))  # On one line, since the bars may be millions.
    else:
        _print_summary(result, betti)
    if arguments.plot:
        _draw(Path(arguments.plot), result)


def _record(result: RipsPersistence, betti: Any) -> dict[str, Any]:
    """JSON has no infinity, so null stands for it."""
    diagrams = [np.where(np.isinf(bars), None, bars) for bars in result.diagrams]  # type: ignore[call-overload]
    threshold = result.threshold if math.isfinite(result.threshold) else None
    return {"threshold": threshold, "diagrams": diagrams, "pairs": result.pairs, "betti": betti}


def _print_summary(result: RipsPersistence, betti: Any) -> None:
    columns: dict[str, Any] = {
        "dimension": [f"H{dim}" for dim in range(len(result.diagrams))],
        "bars": [len(bars) for bars in result.diagrams],
    }
    if betti is not None:
        columns["Betti"] = betti
    columns["longest"] = [_longest(bars) for bars in result.diagrams]
    rows = list(zip(*columns.values(), strict=True))
    print_table(list(columns), rows)


def _longest(bars: np.ndarray) -> str:
    births, deaths = bars.T
    longest_first = np.argsort(births - deaths, kind="stable")
    listed = bars[longest_first[:_LISTED_BARS]]
    return " ".join(f"[{birth:.4g}, {death:.4g})" for birth, death in listed)


def _draw(target: Path, result: RipsPersistence) -> None:
    from numtopo import plot
    from numtopo.plot.axes import offscreen_grid

    left, middle, right = offscreen_grid(14, 4.5, 1, 3)
    plot.diagram(result, left)
    plot.barcode(result, middle)
    plot.betti_curves(result, right)
    save_picture(target, left)
    say(f"Wrote {target}.")
