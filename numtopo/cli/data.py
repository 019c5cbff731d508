"""The DATA argument: a file or a data set's name."""

import contextlib
from argparse import Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from numtopo import datasets
from numtopo.cli.output import say
from numtopo.geometry.space import as_space
from numtopo.io.columns import Roles, Table
from numtopo.io.tables import read_distances, read_table
from numtopo.validation import is_sparse, some


def read_data(arguments: Namespace, model_columns: Sequence[str] | None = None) -> dict[str, Table]:
    """A file's table under "file", or a data set's under "train" and "test", or the one asked for."""
    path = Path(arguments.data)
    roles = Roles(arguments.labels, tuple(arguments.ids), arguments.features, lambda _: model_columns)
    is_data_set = arguments.data.lower() in datasets.NAMES
    if path.is_file() or (
        path.is_dir() and not is_data_set
    ):  # A data set's files are often in a folder of its name.
        if arguments.split:
            raise ValueError(f"--split is for data sets, and {path} is a file.")
        return {"file": _read_file(path, roles, arguments)}
    if not is_data_set:
        raise ValueError(f"{path} is neither a file nor a data set ({', '.join(datasets.NAMES)}).")
    if roles != Roles():
        raise ValueError(f"--labels, --ids and --features are for files, and {path} is a data set.")
    data = datasets.load(arguments.data, arguments.data_dir, arguments.download)
    shape = datasets.IMAGE_SHAPES.get(arguments.data.lower(), ())
    splits = {
        "train": Table(data.train, None, {"label": data.train_labels}, "label", shape),
        "test": Table(data.test, None, {"label": data.test_labels}, "label", shape),
    }
    return {arguments.split: splits[arguments.split]} if arguments.split else splits


def read_distances_of(table: Table, path: Path) -> Any:
    """The checked matrix of the distances between the table's rows."""
    with without_options():
        matrix = read_distances(path, Roles())
    for names in matrix.carried.values():
        are_row_numbers = all(str(name).isdecimal() for name in names)
        if not are_row_numbers and any(is_shuffled(names, column) for column in table.carried.values()):
            raise ValueError(f"The names in {path} show that its rows are in another order than the data's.")
    return _checked(matrix.features)


@contextlib.contextmanager
def without_options() -> Iterator[None]:
    """For reading a second file, where a message must not send the user to an option that cannot help."""
    try:
        yield
    except ValueError as error:
        if " --" not in str(error):
            raise
        raise ValueError(
            f"{error} Options apply to DATA alone, so edit this file or save it as .npy."
        ) from None


def is_shuffled(column: np.ndarray, other: np.ndarray) -> bool:
    """Whether two columns hold the same texts in different orders."""
    texts = list(map(str, column))
    other_texts = list(map(str, other))
    return texts != other_texts and sorted(texts) == sorted(other_texts)


def _read_file(path: Path, roles: Roles, arguments: Namespace) -> Table:
    if getattr(arguments, "metric", None) != "precomputed":
        table = read_table(path, roles, arguments.header, arguments.decimal)
        _describe(path, table)
        return table
    lower = getattr(arguments, "lower_distance", False)
    table = read_distances(path, roles, arguments.header, arguments.decimal, lower)
    table.features = _checked(table.features)
    say(f"Read the distances between {table.features.shape[0]:,} points from {path}.")
    return table


def _checked(matrix: Any) -> Any:
    """A sparse matrix is left to the function that receives it."""
    return matrix if is_sparse(matrix) else as_space(matrix, "precomputed", "The matrix").rows


def _describe(path: Path, table: Table) -> None:
    n_rows, n_features = table.features.shape
    named = f": {some(table.feature_names)}" if table.feature_names else ""
    say(f"Read {n_rows:,} rows from {path}. Features ({n_features:,}){named}.")
    if table.carried:
        labelled = f" Labels: {table.label_name!r}." if table.label_name else ""
        say(f"Not features: {some(list(table.carried))}.{labelled}")
