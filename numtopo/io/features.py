"""Which columns of a data frame are features, and which are carried through to the output."""

import re
from collections.abc import Collection
from typing import Any

import numpy as np

from numtopo.io.columns import Roles, Table, names_no_feature, numbered_names
from numtopo.io.conversion import as_numbers, as_text, is_text, stripped
from numtopo.validation import some

_TOTAL = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.I)
_MIN_INDEXED_COLUMNS = 3  # In a smaller table, a column that counts the rows may well be a coordinate.
_MIN_INDEXED_ROWS = 5
_BLOCK_ROWS = 4096


def split_frame(
    frame: Any,
    header: list[str] | None,
    roles: Roles,
    decimal: str = ".",
    has_line_numbers: bool = False,
    declared_text: Collection[str] = (),
) -> Table:
    """Sort a frame's columns by role. With ``has_line_numbers``, its index holds each row's line, for errors.

    The columns in ``declared_text`` are features only if the user names them, even if they hold digits.
    """
    roles = roles.given(header)
    names = header or numbered_names(frame.shape[1])
    _check_roles(roles, names)
    columns = _without_blank_rows(frame, names)

    is_guessing = roles.features is None
    candidates = [name for name in names if not roles.is_carried(name)]
    if is_guessing:
        candidates = [
            name for name in candidates if name not in declared_text and columns[name].notna().any()
        ]
        if names[0] in candidates and not roles.is_matrix and _starts_with_an_index(columns):
            if header is None:
                raise ValueError(
                    "its first column counts the rows. Pass --ids 1 if that is an index, or else --features."
                )
            candidates.remove(names[0])

    features = {}
    for name in candidates:
        numbers = as_numbers(columns[name], decimal)
        if is_guessing and is_text(columns[name], numbers):
            continue
        _check_finite(numbers, columns[name], name, has_line_numbers)
        features[name] = numbers
    if not features:
        raise ValueError(f"it has no column of numbers to use. Its columns are {some(names)}.")
    if is_guessing and roles.is_matrix:
        _drop_surplus(features)

    carried = _carried_columns(columns, features, roles)
    _refuse_totals(features, carried)
    order = list(roles.features or features)
    matrix = _side_by_side([features[name] for name in order])
    return Table(matrix, order if header else None, carried, roles.label_among(carried))


def _check_roles(roles: Roles, names: list[str]) -> None:
    features = set(roles.features or ())
    absent = features.union(roles.ids_and_labels).difference(names)
    if absent:
        raise ValueError(f"it has no column {some(sorted(absent))}. Its columns are {some(names)}.")
    both = features.intersection(roles.ids)
    if both:
        raise ValueError(f"--ids leaves out {some(sorted(both))}, which must be among the features.")


def _without_blank_rows(frame: Any, names: list[str]) -> dict[str, Any]:
    """The columns by name, with their text stripped and without the rows that are all empty."""
    columns = {name: stripped(column) for name, (_, column) in zip(names, frame.items(), strict=True)}
    is_blank = np.ones(len(frame), bool)
    for column in columns.values():
        is_blank &= column.isna().to_numpy()
        if not is_blank.any():
            return columns
    return {name: column[~is_blank] for name, column in columns.items()}


def _starts_with_an_index(columns: dict[str, Any]) -> bool:
    """Whether the first column counts the rows, from 0 or from 1."""
    first = next(iter(columns.values()))
    if len(columns) < _MIN_INDEXED_COLUMNS or len(first) < _MIN_INDEXED_ROWS or first.dtype.kind not in "iuf":
        return False
    steps = first.diff().iloc[1:]
    return first.iloc[0] in (0, 1) and bool((steps == 1).all())


def _check_finite(numbers: np.ndarray, column: Any, name: str, has_line_numbers: bool) -> None:
    """Name the first of the column's cells that gave no finite number."""
    is_finite = np.isfinite(numbers)
    if is_finite.all():
        return
    row = int(is_finite.argmin())
    place = f"row {row + 1}"
    if has_line_numbers:
        place += f" (line {column.index[row]})"
    if column.isna().iloc[row]:
        fault = "is empty"
    else:
        fault = f"holds {str(column.iloc[row])!r}, which is not a plain finite number"
    raise ValueError(
        f"{place}, column {name!r} {fault}. Correct it, or pass --ids {name!r} if the column is no feature."
    )


def _drop_surplus(matrix: dict[str, np.ndarray]) -> None:
    """A matrix's columns are ids or labels by their names only where it is too wide for a square or one run."""
    n_rows = len(next(iter(matrix.values())))
    right_width = n_rows if len(matrix) >= n_rows else 1
    n_surplus = len(matrix) - right_width
    suspects = [name for name in matrix if names_no_feature(name)]
    for name in suspects[:n_surplus]:
        del matrix[name]


def _carried_columns(
    columns: dict[str, Any], features: Collection[str], roles: Roles
) -> dict[str, np.ndarray]:
    """The labels, even if they are a feature too, and each other column that is asked for or holds anything."""
    carried = {}
    for name, column in columns.items():
        if name in features and name != roles.labels:
            continue
        if name in roles.ids_and_labels or column.notna().any():
            carried[name] = as_text(column)
    return carried


def _refuse_totals(features: dict[str, np.ndarray], carried: dict[str, np.ndarray]) -> None:
    """A spreadsheet's closing row of totals would be one far outlier."""
    if not any(map(_ends_in_total, carried.values())):
        return
    column = next(iter(features.values()))
    others = column[:-1]
    if np.isclose(column[-1], [others.sum(), others.mean()], rtol=0.01).any():
        raise ValueError("its last row holds totals, not a point. Remove that row.")


def _ends_in_total(texts: np.ndarray) -> bool:
    """Whether its last cell, and no other, is a word like "Total"."""
    return len(texts) > 1 and _TOTAL.fullmatch(texts[-1]) is not None and texts[-1] not in texts[:-1]


def _side_by_side(columns: list[np.ndarray]) -> np.ndarray:
    dtype = np.result_type(*{column.dtype for column in columns})
    matrix = np.empty((len(columns[0]), len(columns)), dtype)
    for top in range(0, len(matrix), _BLOCK_ROWS):  # In blocks, so that the transpose stays in the cache.
        rows = slice(top, top + _BLOCK_ROWS)
        matrix[rows] = np.array([column[rows] for column in columns]).T
    return matrix
