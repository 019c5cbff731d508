"""``numtopo persistence``."""

import functools
from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np

from numtopo.cli.data import read_data
from numtopo.cli.output import print_table, save_picture, say
from numtopo.geometry.metrics import PRECOMPUTED
from numtopo.homology.diagrams.significance import USUAL_LEVEL
from numtopo.homology.rips.persistence import USUAL_LANDMARKS, RipsPersistence, rips_persistence
from numtopo.io.archive import to_json
from numtopo.io.formats import LOWER_TRIANGLE
from numtopo.io.source import inner_suffix
from numtopo.runtime.limits import TooLargeError
from numtopo.validation import is_sparse

_LISTED_BARS = 5


def run(arguments: Namespace) -> None:
    if arguments.scale is not None and not arguments.scale <= arguments.threshold:  # NaN fails too.
        raise ValueError("--scale must be a number no greater than --threshold.")
    has_ripsers_suffix = inner_suffix(Path(arguments.data)) in LOWER_TRIANGLE.suffixes
    if arguments.lower_distance or has_ripsers_suffix:
        arguments.metric = PRECOMPUTED
    table = read_data(arguments)[-1]  # Of a data set, the test rows.
    result = _persistence(table.features, arguments)
    betti = None if arguments.scale is None else result.betti(arguments.scale)
    if arguments.json:
        print(to_json(_record(result, betti)))  # On one line, since the bars may be millions.
    else:
        _print_summary(result, betti)
    if arguments.plot:
        _draw(Path(arguments.plot), result)


def _persistence(features: Any, arguments: Namespace) -> RipsPersistence:
    """Data that is too large for the exact diagrams gets those of landmarks."""
    compute = functools.partial(
        rips_persistence, features, arguments.max_dim, arguments.metric, arguments.threshold
    )
    n_rows = features.shape[0]
    try:
        result = compute(arguments.landmarks)
    except TooLargeError:
        lacks_distances = arguments.metric == PRECOMPUTED and is_sparse(features)
        if arguments.landmarks is not None or n_rows <= USUAL_LANDMARKS or lacks_distances:
            raise
        say(
            f"Exact diagrams of {n_rows:,} rows need too much memory. Going on with --landmarks {USUAL_LANDMARKS}."
        )
        result = compute(USUAL_LANDMARKS)
    if result.landmarks is not None:
        say(
            f"These are the diagrams of {len(result.landmarks):,} landmarks. Their bottleneck distance to the "
            f"exact ones is at most {result.error_bound:.4g}."
        )
    return result


def _record(result: RipsPersistence, betti: Any) -> dict[str, Any]:
    return {
        "threshold": _finite_or_null(result.threshold),
        "diagrams": [_finite_or_null(bars) for bars in result.diagrams],
        "pairs": result.pairs,
        "betti": betti,
        "p_values": _finite_or_null(result.p_values()) if len(result.diagrams) > 1 else None,
        "error_bound": _finite_or_null(result.error_bound),
        "landmarks": result.landmarks,
    }


def _finite_or_null(values: Any) -> Any:
    """JSON has no infinity and no NaN."""
    return np.where(np.isfinite(values), values, None)


def _print_summary(result: RipsPersistence, betti: Any) -> None:
    is_significant = [np.zeros(len(bars), bool) for bars in result.diagrams]
    if len(result.diagrams) > 1:
        is_significant[1] = result.p_values() <= USUAL_LEVEL
    dimensions = range(len(result.diagrams))
    columns: dict[str, Any] = {
        "dimension": [f"H{dim}" for dim in dimensions],
        "bars": [len(bars) for bars in result.diagrams],
    }
    if betti is not None:
        columns["Betti"] = betti
    columns["longest"] = [_longest(result, dim, is_significant[dim]) for dim in dimensions]
    rows = list(zip(*columns.values(), strict=True))
    print_table(list(columns), rows)
    if n_significant := sum(marks.sum() for marks in is_significant):
        say(
            f"* A significant loop (p ≤ {USUAL_LEVEL}), of {n_significant} in all. `numtopo loops` says more."
        )


def _longest(result: RipsPersistence, dim: int, is_significant: np.ndarray) -> str:
    texts = []
    for bar in result.longest(dim, _LISTED_BARS):
        birth, death = result.diagrams[dim][bar]
        mark = "*" if is_significant[bar] else ""
        texts.append(f"[{birth:.4g}, {death:.4g}){mark}")
    return " ".join(texts)


def _draw(target: Path, result: RipsPersistence) -> None:
    from numtopo import plot
    from numtopo.plot.axes import offscreen_grid

    left, middle, right = offscreen_grid(14, 4.5, 1, 3)
    plot.diagram(result, left)
    plot.barcode(result, middle)
    plot.betti_curves(result, right)
    save_picture(target, left)
    say(f"Wrote {target}.")
