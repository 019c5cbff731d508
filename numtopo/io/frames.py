"""Readers of the formats whose columns declare their types: Parquet, Arrow, ARFF and JSON."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from numtopo.io.columns import Options, Roles, Table, distinct, split_frame
from numtopo.io.ordering import natural_order
from numtopo.io.source import USE_NPY, open_text, optional
from numtopo.runtime.limits import check_memory

_PARQUET_SUFFIXES = (".parquet", ".parq", ".pq")
# What pandas' `infer_dtype` says of numbers, and of numbers among other values.
_NUMERIC = ("integer", "floating", "decimal", "boolean", "mixed-integer-float")
_MIXED = ("mixed-integer", "mixed")


def read_parquet(path: Path, options: Options) -> Table:
    with optional("pyarrow.parquet").ParquetFile(path) as file:
        check_memory(24 * file.metadata.num_rows * file.metadata.num_columns, "The table", USE_NPY)
        return _split_arrow(file.read(), options.roles)


def read_parquet_folder(path: Path, options: Options) -> Table:
    """The parts in natural order, so that part.2 precedes part.10. Folders like ``year=2020`` give columns."""
    parts = [
        str(part)
        for part in path.rglob("*")
        if part.suffix.lower() in _PARQUET_SUFFIXES
        and part.is_file()
        and not any(name.startswith((".", "_")) for name in part.relative_to(path).parts)
    ]
    if not parts:
        raise ValueError("it is a folder with no .parquet file. Name a file in it.")
    parts.sort(key=natural_order)
    arrow = optional("pyarrow.dataset")
    partitioning = arrow.HivePartitioning.discover(infer_dictionary=True)
    dataset = arrow.dataset(parts, format="parquet", partitioning=partitioning, partition_base_dir=str(path))
    columns = {part.path: set(part.physical_schema.names) for part in dataset.get_fragments()}
    first, *others = columns
    for other in others:
        if columns[other] != columns[first]:  # PyArrow would keep those of the first.
            raise ValueError(f"its parts {first} and {other} have different columns.")
    check_memory(24 * dataset.count_rows() * len(dataset.schema), "The table", USE_NPY)
    return _split_arrow(dataset.to_table(), options.roles)


def read_feather(path: Path, options: Options) -> Table:
    check_memory(3 * path.stat().st_size, "The table", USE_NPY)
    return _split_arrow(optional("pyarrow.feather").read_table(path), options.roles)


def read_arrow_stream(path: Path, options: Options) -> Table:
    check_memory(3 * path.stat().st_size, "The table", USE_NPY)
    with open(path, "rb") as file:
        return _split_arrow(optional("pyarrow.ipc").open_stream(file).read_all(), options.roles)


def read_arff(path: Path, options: Options) -> Table:
    import pandas as pd
    from scipy.io.arff import ArffError, loadarff

    try:
        with open_text(path) as file:
            records, _ = loadarff(file)
    except (ArffError, NotImplementedError, ValueError, IndexError, StopIteration) as error:
        raise ValueError(f"it is an ARFF file that SciPy cannot read ({error}). Save it as CSV.") from None
    frame = pd.DataFrame(records)
    for name in frame.select_dtypes(object):  # Nominal attributes come as bytes.
        frame[name] = frame[name].str.decode("utf-8")
    return _split_typed(frame, options.roles)


def read_json(path: Path, options: Options, lines: bool = False) -> Table:
    """A list of rows, each a list or an object."""
    import pandas as pd

    with open_text(path) as file:
        try:
            frame = pd.read_json(
                file, lines=lines, dtype=False, convert_axes=False, convert_dates=False, precise_float=True
            )
        except (ValueError, TypeError, AttributeError) as error:
            raise ValueError(f"it begins like JSON, and is no list of rows in JSON ({error}).") from None
    if list(frame.columns) == list(
        range(frame.shape[1])
    ):  # The rows are lists, so the columns have no names.
        return _split_typed(frame.rename(columns=lambda j: j + 1), options.roles, has_names=False)
    return _split_typed(frame, options.roles)


def read_json_lines(path: Path, options: Options) -> Table:
    return read_json(path, options, lines=True)


def _split_arrow(table: Any, roles: Roles) -> Table:
    import pandas as pd

    frame = table.to_pandas(integer_object_nulls=True)
    # Parquet stores categories of numbers as plain numbers, and only pandas' note tells them apart.
    notes = (table.schema.pandas_metadata or {}).get("columns", [])
    categorical = [str(note["name"]) for note in notes if note["pandas_type"] == "categorical"]
    is_default = frame.index.name is None and frame.index.equals(pd.RangeIndex(len(frame)))
    index = [] if is_default else [str(name or "index") for name in frame.index.names]
    if index:
        frame = frame.reset_index(names=index, allow_duplicates=True)
    left_out = [name for name in index if name not in (roles.features or ())]
    return _split_typed(frame, replace(roles, ids=(*roles.ids, *left_out)), categorical)


def _split_typed(
    frame: Any, roles: Roles, categorical: Collection[str] = (), has_names: bool = True
) -> Table:
    """Only columns of a numeric type are features by themselves: no strings, categories, dates or durations."""
    import pandas as pd

    if frame.empty:
        raise ValueError("it has no rows of data.")
    frame = pd.concat([_spread_out(str(name), column) for name, column in frame.items()], axis=1)
    names = distinct(list(frame.columns))
    declared_text = {
        name
        for name, (_, column) in zip(names, frame.items(), strict=True)
        if name in categorical or pd.api.types.infer_dtype(column) not in _NUMERIC + _MIXED
    }
    return split_frame(frame, names if has_names else None, roles, declared_text=declared_text)


def _spread_out(name: str, column: Any) -> Any:
    """A column of vectors, as embeddings are often stored, becomes a column for each entry."""
    import pandas as pd

    first = column.dropna().head(1).tolist()
    if not (first and isinstance(first[0], np.ndarray | list)):
        return column.to_frame(name)
    if pd.api.types.infer_dtype(first[0]) not in _NUMERIC:
        return column.to_frame(name)
    try:
        return pd.DataFrame(np.stack(column), column.index).add_prefix(f"{name}.")
    except ValueError:
        raise ValueError(f"the vectors in column {name!r} differ in length, or some are missing.") from None
