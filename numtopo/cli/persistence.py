"""``numtopo persistence``."""

import math
from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np

from numtopo.cli.data import read_data
from numtopo.cli.output import print_table, save_picture, say
from numtopo.homology.rips.persistence import RipsPersistence, rips_persistence
from numtopo.io.archive import to_json
from numtopo.io.formats import LOWER_TRIANGLE
from numtopo.io.source import inner_suffix

_LISTED_BARS = 5


def run(arguments: Namespace) -> None:
    if arguments.scale is not None and not arguments.scale <= arguments.threshold:
        raise ValueError("--scale must be a number no greater than --threshold.")
    if arguments.lower_distance or inner_suffix(Path(arguments.data)) in LOWER_TRIANGLE.suffixes:
        arguments.metric = "precomputed"
    *_, table = read_data(arguments).values()
    result = rips_persistence(table.features, arguments.max_dim, arguments.metric, arguments.threshold)
    betti = None if arguments.scale is None else result.betti(arguments.scale)
    if arguments.json:
        diagrams = [np.where(np.isinf(bars), None, bars) for bars in result.diagrams]  # type: ignore[call-overload]
        threshold = result.threshold if math.isfinite(result.threshold) else None
        print(to_json({"threshold": threshold, "diagrams": diagrams, "pairs": result.pairs, "betti": betti}))
    else:
        _print_summary(result, betti)
    if arguments.plot:
        _draw(Path(arguments.plot), result)


def _print_summary(result: RipsPersistence, betti: Any) -> None:
    rows = []
    for dim, bars in enumerate(result.diagrams):
        longest = bars[np.argsort(bars[:, 0] - bars[:, 1], kind="stable")[:_LISTED_BARS]]
        listed = " ".join(f"[{birth:.4g}, {death:.4g})" for birth, death in longest)
        rows.append([f"H{dim}", len(bars), *([] if betti is None else [betti[dim]]), listed])
    print_table(["dimension", "bars", *["Betti"] * (betti is not None), "longest"], rows)


def _draw(target: Path, result: RipsPersistence) -> None:
    from numtopo import plot
    from numtopo.plot.axes import offscreen

    axes: Any = offscreen(14, 4.5, n_panels=3)
    for draw, ax in zip((plot.diagram, plot.barcode, plot.betti_curves), axes, strict=True):
        draw(result, ax)
    save_picture(target, axes[0])
    say(f"Wrote {target}.")
