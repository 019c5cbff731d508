"""The DATA argument: a file or a data set's name."""

import contextlib
from argparse import Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from numtopo import datasets
from numtopo.cli.output import say
from numtopo.geometry.metrics import PRECOMPUTED
from numtopo.geometry.space import as_space
from numtopo.io.columns import Roles, Table
from numtopo.io.tables import read_distances, read_table
from numtopo.validation import is_sparse, some


def read_data(arguments: Namespace, model_columns: Sequence[str] | None = None) -> list[Table]:
    """A file's table alone, or a data set's training rows and then its test rows, or the split asked for.

    ``model_columns`` are the features of a file that has a header, unless the user names others.
    """
    path = Path(arguments.data)
    roles = Roles(arguments.labels, tuple(arguments.ids), arguments.features, pick=lambda _: model_columns)
    is_data_set = arguments.data.lower() in datasets.NAMES
    # A data set's files are often in a folder of its name.
    is_file = path.is_file() or (path.is_dir() and not is_data_set)
    if is_file:
        if arguments.split:
            raise ValueError(f"--split is for data sets, and {path} is a file.")
        return [_read_file(path, roles, arguments)]
    if not is_data_set:
        raise ValueError(f"{path} is neither a file nor a data set ({', '.join(datasets.NAMES)}).")
    if roles.names_columns:
        raise ValueError(f"--labels, --ids and --features are for files, and {path} is a data set.")
    return _load_data_set(arguments)


def _load_data_set(arguments: Namespace) -> list[Table]:
    name = arguments.data.lower()
    data = datasets.load(name, arguments.data_dir, arguments.download)
    row_shape = datasets.IMAGE_SHAPES.get(name, ())
    splits = [arguments.split] if arguments.split else datasets.SPLITS
    tables = []
    for split in splits:
        rows = getattr(data, split)
        labels = getattr(data, f"{split}_labels")
        tables.append(Table(rows, carried={"label": labels}, label_name="label", row_shape=row_shape))
    return tables


def _read_file(path: Path, roles: Roles, arguments: Namespace) -> Table:
    if getattr(arguments, "metric", None) != PRECOMPUTED:
        table = read_table(path, roles, arguments.header, arguments.decimal, arguments.skip_lines)
        _describe(path, table)
        return table
    lower = getattr(arguments, "lower_distance", False)
    table = read_distances(path, roles, arguments.header, arguments.decimal, lower, arguments.skip_lines)
    table.features = _checked(table.features)
    say(f"Read the distances between {table.features.shape[0]:,} points from {path}.")
    return table


def _describe(path: Path, table: Table) -> None:
    """Say which columns were taken and which were left."""
    n_rows, n_features = table.features.shape
    features = f"Features ({n_features:,})"
    if table.feature_names:
        features += f": {some(table.feature_names)}"
    say(f"Read {n_rows:,} rows from {path}. {features}.")
    if table.carried:
        others = f"Not features: {some(list(table.carried))}."
        if table.label_name:
            others += f" Labels: {table.label_name!r}."
        say(others)


def read_distances_of(table: Table, path: Path) -> Any:
    """The checked matrix of the distances between the table's rows."""
    with without_options():
        matrix = read_distances(path, Roles())
    for names in matrix.carried.values():
        are_row_numbers = all(str(name).isdecimal() for name in names)
        if are_row_numbers:
            continue
        if any(is_shuffled(names, column) for column in table.carried.values()):
            raise ValueError(f"The names in {path} show that its rows are in another order than the data's.")
    return _checked(matrix.features)


def _checked(matrix: Any) -> Any:
    """A sparse matrix is left to the function that receives it."""
    if is_sparse(matrix):
        return matrix
    return as_space(matrix, PRECOMPUTED, "The matrix").rows


@contextlib.contextmanager
def without_options() -> Iterator[None]:
    """For reading a second file, where a message must not send the user to an option that cannot help."""
    try:
        yield
    except ValueError as error:
        names_an_option = " --" in str(error)
        if not names_an_option:
            raise
        raise ValueError(
            f"{error} Options apply to DATA alone, so edit this file or save it with numpy.save."
        ) from None


def is_shuffled(column: np.ndarray, other: np.ndarray) -> bool:
    """Whether two columns hold the same texts in different orders."""
    texts = list(map(str, column))
    other_texts = list(map(str, other))
    return texts != other_texts and sorted(texts) == sorted(other_texts)
