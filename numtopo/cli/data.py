"""The DATA argument: a file or a data set's name."""

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from numtopo import datasets
from numtopo.cli.output import say
from numtopo.io.columns import Roles, Table
from numtopo.io.tables import read_table
from numtopo.topology.space import as_space
from numtopo.validation import some


def read_data(arguments: Namespace, model_columns: Sequence[str] | None = None) -> dict[str, Table]:
    """A file's table under "file", or a data set's under "train" and "test", or the one asked for."""
    path = Path(arguments.data)
    is_matrix = getattr(arguments, "metric", None) == "precomputed"
    roles = Roles(
        arguments.labels, tuple(arguments.ids), arguments.features, lambda _: model_columns, is_matrix
    )
    if path.is_file():
        if arguments.split:
            raise ValueError(f"--split is for data sets, and {path} is a file.")
        table = read_table(path, roles, arguments.header, arguments.decimal)
        _describe(path, table)
        table.features = as_matrix(table.features) if is_matrix else table.features
        return {"file": table}
    if arguments.data.lower() not in datasets.NAMES:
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
    return as_matrix(read_table(path, Roles(is_matrix=True)).features)


def as_matrix(distances: Any) -> Any:
    """A single column of distances is a condensed matrix."""
    return as_space(
        distances[:, 0] if distances.shape[1] == 1 else distances, "precomputed", "The matrix"
    ).rows


def _describe(path: Path, table: Table) -> None:
    n_rows, n_features = table.features.shape
    named = f": {some(table.feature_names)}" if table.feature_names else ""
    say(f"Read {n_rows:,} rows from {path}. Features ({n_features:,}){named}.")
    if table.carried:
        labelled = f" Labels: {table.label_name!r}." if table.label_name else ""
        say(f"Not features: {some(list(table.carried))}.{labelled}")
