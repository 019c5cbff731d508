"""The features: exact for a small table, and otherwise a byte a value, in as many rows as fit."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from numtopo.plot.pages.columns import MAX_NAME_LETTERS
from numtopo.plot.pages.packing import N_PROBED, Part, most_that_fit, pack_array, pack_json, shortened
from numtopo.validation import as_floats, float_type, is_sparse

_MAX_FEATURES = 2000
_MAX_EXACT_BYTES = 3_500_000
_MAX_VALUES = 20_000_000  # Zeros take no room in the file, but they do in the browser.
_BLOCK_VALUES = 4_000_000
_MIN_PROBED = 20
_BASE64_GROWTH = 1.4
_TOP_CODE = 127
_MISSING_CODE = -128


def features_part(X: Any, names: Sequence[str], rows: np.ndarray, budget: float) -> tuple[Part, list[str]]:
    """The features of the first of ``rows``, one feature after another, and notes on what was left out."""
    notes = []
    kept = np.arange(X.shape[1])
    if len(kept) > _MAX_FEATURES:
        kept = np.sort(np.argsort(-_variances(X, rows), kind="stable")[:_MAX_FEATURES])
        notes.append(f"Of {X.shape[1]:,} features, it holds the {len(kept):,} that vary most.")
    kept_names = pack_json([shortened(names[place], MAX_NAME_LETTERS) for place in kept])

    n_exact_bytes = len(rows) * len(kept) * np.dtype(float_type(X.dtype)).itemsize
    if n_exact_bytes <= min(_MAX_EXACT_BYTES, budget / _BASE64_GROWTH):
        return {"names": kept_names, "values": pack_array(_read(X, rows, kept).T)}, notes

    def build(n_rows: int) -> Part:
        return {"names": kept_names, **_coded(_read(X, rows[:n_rows], kept))}

    part, n_rows = most_that_fit(build, min(len(rows), _MAX_VALUES // len(kept)), budget)
    which = "" if n_rows == len(rows) else f" those of {n_rows:,} rows drawn at random,"
    notes.append(f"Features are{which} rounded to {2 * _TOP_CODE + 1} levels.")
    return part, notes


def _variances(X: Any, rows: np.ndarray) -> np.ndarray:
    """Of each feature, in some of the rows."""
    if is_sparse(X):
        probe = X[rows[: 10 * N_PROBED]].astype(float)
        return np.ravel(probe.power(2).mean(axis=0)) - np.ravel(probe.mean(axis=0)) ** 2
    n_probed = np.clip(_MAX_VALUES // X.shape[1], _MIN_PROBED, N_PROBED)
    with np.errstate(all="ignore"):
        return as_floats(X[rows[:n_probed]]).var(axis=0)


def _read(X: Any, rows: np.ndarray, kept: np.ndarray) -> np.ndarray:
    height = len(rows) if is_sparse(X) else max(1, _BLOCK_VALUES // X.shape[1])
    blocks = [as_floats(X[rows[top : top + height]][:, kept]) for top in range(0, len(rows), height)]
    return np.concatenate(blocks)


def _coded(values: np.ndarray) -> Part:
    """Codes such that a value is about ``centre + spread * sinh(step * code)``.

    The levels are even near a feature's median and logarithmic far from it, so that one wild value does not
    round all others to the same level.
    """
    is_known = np.isfinite(values)
    values = np.where(is_known, values, 0)
    centres = np.median(values[:N_PROBED], axis=0)
    deviations = np.where(is_known, values - centres, 0)
    reaches = abs(deviations).max(axis=0).astype(float)
    reaches[reaches == 0] = 1
    spreads = np.median(abs(deviations[:N_PROBED]), axis=0).astype(float)
    spreads = np.where(spreads > 0, spreads, reaches / _TOP_CODE)  # Most values may be one and the same.
    steps = np.arcsinh(reaches / spreads) / _TOP_CODE
    codes = np.empty(values.shape[::-1], np.int8)
    for place, column in enumerate(deviations.T):
        codes[place] = np.rint(np.arcsinh(column / spreads[place]) / steps[place])
    codes[~is_known.T] = _MISSING_CODE
    return {"values": pack_array(codes), "scales": pack_array(np.column_stack([centres, spreads, steps]))}
