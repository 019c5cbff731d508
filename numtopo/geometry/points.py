"""Checking sets of points, in a single pass that also finds the range of their magnitudes."""

import math
from typing import Any, NamedTuple

import numpy as np

from numtopo.geometry.magnitudes_cpu import magnitude_range
from numtopo.geometry.metrics import Metric
from numtopo.runtime.limits import check_memory
from numtopo.validation import as_floats, as_table, check_finite, column_names, is_sparse, read_only
from numtopo.validation.devices import in_place, kernels

EXACT_INTEGERS_BELOW = 2**53  # In float64.


class Points(NamedTuple):
    """Finite float rows: read-only on the host, or on the GPU."""

    rows: Any
    floor: float  # The least magnitude above zero.
    peak: float  # The greatest magnitude.
    name: str = "X"  # For messages.


def checked_points(named_data: dict[str, Any], metric: Metric, gpu: bool) -> list[Points]:
    """One or two arrays as points with the same features. With ``gpu``, those on the GPU stay there."""
    sets = []
    for name, data in named_data.items():
        resident = _on_gpu(data, name) if gpu else None
        sets.append(resident or _on_host(data, name))
    first, last = sets[0], sets[-1]
    if first.rows.shape[1] != last.rows.shape[1]:
        raise ValueError(
            f"{first.name} has {first.rows.shape[1]} columns and {last.name} has {last.rows.shape[1]}."
        )
    compares_values = metric.keeps_rows and metric.prepared_degree is None
    if compares_values and max(first.peak, last.peak) >= EXACT_INTEGERS_BELOW:
        return _numbered_if_integers(named_data) or sets
    return sets


def _on_gpu(data: Any, name: str) -> Points | None:
    resident = in_place(data)
    if resident is None:
        return None
    rows, peak = resident
    floor = kernels("geometry.magnitudes", gpu=True).smallest_magnitude(rows)
    return Points(rows, floor, peak, name)


def _on_host(data: Any, name: str) -> Points:
    table = as_table(data, name)
    if not isinstance(table, np.ndarray):
        check_memory(8 * math.prod(table.shape), f"A dense copy of {name}", "Use fewer rows or columns.")
    rows = read_only(as_floats(table))
    floor, peak = magnitude_range(rows)
    if not math.isfinite(peak):
        check_finite(rows, name, 0, column_names(data))
    return Points(rows, floor, peak, name)


def _numbered_if_integers(named_data: dict[str, Any]) -> list[Points] | None:
    """Integers as their ranks among all values, since float64 would make large ones equal, such as hashes."""
    tables = [as_table(data, name) for name, data in named_data.items()]
    tables = [table.toarray() if is_sparse(table) else table for table in tables]
    if np.result_type(*tables).kind not in "iu":
        return None
    values = np.unique(np.concatenate(tables))
    ranks = [values.searchsorted(table) for table in tables]
    return list(map(_on_host, ranks, named_data))
