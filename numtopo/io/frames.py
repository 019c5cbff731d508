"""Readers of the formats whose columns declare their types: Parquet, Arrow, ARFF and JSON."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from numtopo.io.columns import Options, Roles, Table, distinct, numbered_names
from numtopo.io.features import split_frame
from numtopo.io.ordering import natural_order
from numtopo.io.source import USE_NPY, open_text, optional
from numtopo.runtime.limits import check_memory

_PARQUET_SUFFIXES = (".parquet", ".parq", ".pq")
# What pandas' `infer_dtype` says of numbers, and of numbers among other values.
_NUMERIC = ("integer", "floating", "decimal", "boolean", "mixed-integer-float")
_MIXED = ("mixed-integer", "mixed")
_BYTES_PER_CELL = 24  # In the Arrow table, the data frame and the matrix.


def read_parquet(path: Path, options: Options) -> Table:
    with optional("pyarrow.parquet").ParquetFile(path) as file:
        check_memory(
            _BYTES_PER_CELL * file.metadata.num_rows * file.metadata.num_columns, "The table", USE_NPY
        )
        return _split_arrow(file.read(), options.roles)


def read_parquet_folder(path: Path, options: Options) -> Table:
    """The parts in natural order, so that part.2 precedes part.10. Folders like ``year=2020`` give columns."""
    parts = [str(part) for part in path.rglob("*") if _is_part(part, path)]
    if not parts:
        raise ValueError("it is a folder with no .parquet file. Name a file in it.")
    parts.sort(key=natural_order)
    arrow = optional("pyarrow.dataset")
    partitioning = arrow.HivePartitioning.discover(infer_dictionary=True)
    dataset = arrow.dataset(parts, format="parquet", partitioning=partitioning, partition_base_dir=str(path))
    _check_same_columns(dataset)
    check_memory(_BYTES_PER_CELL * dataset.count_rows() * len(dataset.schema), "The table", USE_NPY)
    return _split_arrow(dataset.to_table(), options.roles)


def _is_part(path: Path, folder: Path) -> bool:
    """Writers keep their own notes under names that begin with a dot or an underscore."""
    is_hidden = any(name.startswith((".", "_")) for name in path.relative_to(folder).parts)
    return path.suffix.lower() in _PARQUET_SUFFIXES and path.is_file() and not is_hidden


def _check_same_columns(dataset: Any) -> None:
    """PyArrow would keep those of the first part."""
    first, *others = dataset.get_fragments()
    for other in others:
        if set(other.physical_schema.names) != set(first.physical_schema.names):
            raise ValueError(f"its parts {first.path} and {other.path} have different columns.")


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
    n_columns = frame.shape[1]
    rows_are_lists = list(frame.columns) == list(range(n_columns))
    if rows_are_lists:
        frame.columns = numbered_names(n_columns)
    return _split_typed(frame, options.roles, has_names=not rows_are_lists)


def read_json_lines(path: Path, options: Options) -> Table:
    return read_json(path, options, lines=True)


def _split_arrow(table: Any, roles: Roles) -> Table:
    """An index that pandas stored becomes columns of ids."""
    import pandas as pd

    frame = table.to_pandas(integer_object_nulls=True)
    has_default_index = frame.index.name is None and frame.index.equals(pd.RangeIndex(len(frame)))
    if not has_default_index:
        index_names = [str(name or "index") for name in frame.index.names]
        frame = frame.reset_index(names=index_names, allow_duplicates=True)
        ids = [name for name in index_names if name not in (roles.features or ())]
        roles = replace(roles, ids=(*roles.ids, *ids))
    return _split_typed(frame, roles, _categorical_columns(table))


def _categorical_columns(table: Any) -> list[str]:
    """Parquet stores categories of numbers as plain numbers, and only pandas' note tells them apart."""
    metadata = table.schema.pandas_metadata or {}
    notes = metadata.get("columns", [])
    return [str(note["name"]) for note in notes if note["pandas_type"] == "categorical"]


def _split_typed(
    frame: Any, roles: Roles, categorical: Collection[str] = (), has_names: bool = True
) -> Table:
    """Only columns of a numeric type are features by themselves: no strings, categories, dates or durations."""
    import pandas as pd

    if frame.empty:
        raise ValueError("it has no rows of data.")
    columns = [_spread_out(str(name), column) for name, column in frame.items()]
    frame = pd.concat(columns, axis=1)
    names = distinct(list(frame.columns))
    declared_text = set()
    for name, (_, column) in zip(names, frame.items(), strict=True):
        may_be_numbers = pd.api.types.infer_dtype(column) in (*_NUMERIC, *_MIXED)
        if name in categorical or not may_be_numbers:
            declared_text.add(name)
    return split_frame(frame, names if has_names else None, roles, declared_text=declared_text)


def _spread_out(name: str, column: Any) -> Any:
    """A column of vectors, as embeddings are often stored, becomes a column for each entry."""
    import pandas as pd

    first = next(iter(column.dropna()), None)
    holds_vectors = isinstance(first, np.ndarray | list) and pd.api.types.infer_dtype(first) in _NUMERIC
    if not holds_vectors:
        return column.to_frame(name)
    try:
        return pd.DataFrame(np.stack(column), column.index).add_prefix(f"{name}.")
    except ValueError:
        raise ValueError(f"the vectors in column {name!r} differ in length, or some are missing.") from None
