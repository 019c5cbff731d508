"""A first line that states a table's size is no point."""

from typing import Any


def without_counts(frame: Any) -> Any:
    """A headerless ``frame`` without such a line. If the line could be a point too, this raises."""
    import pandas as pd

    if len(frame) < 3 or frame.iloc[0].isna().all():
        return frame
    first = frame.iloc[0].dropna()
    line = frame.index[0]
    width = int(frame[1:100].notna().any().sum())
    counts = pd.to_numeric(first, errors="coerce").tolist()
    is_whole = all(count % 1 == 0 for count in counts)
    if len(counts) <= 3 and is_whole and _states_size(counts, frame[1:].dropna(how="all"), width):
        if len(counts) < width:
            return frame[1:]
        raise ValueError(
            f"line {line} could be a point, or count the rows below it. "
            "Pass --no-header if it is a point, or --header to skip it."
        )
    if len(first) < width and first.index[-1] == len(first) - 1:
        raise ValueError(
            f"line {line} fills {len(first)} of the {width} columns below it. Complete or remove it, "
            "or pass --header if it names all columns but the first."
        )
    return frame


def _states_size(counts: list[float], below: Any, width: int) -> bool:
    n_rows = len(below)
    if len(counts) < 3 or width != 3:
        return counts in ([n_rows], [n_rows, width], [width, n_rows], [n_rows, width - 1])
    # A sparse matrix's rows, columns and entries, above the row, column and value of each entry.
    places = below.iloc[:, :2]
    if counts[2] != n_rows or any(dtype.kind not in "iuf" for dtype in places.dtypes):
        return False
    return bool(((places % 1 == 0) & (places >= 0) & (places <= counts[:2])).all(axis=None))
