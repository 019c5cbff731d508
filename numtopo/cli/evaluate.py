"""``numtopo evaluate``."""

from argparse import Namespace
from pathlib import Path

import numpy as np

from numtopo.cli.data import is_shuffled, read_data, without_options
from numtopo.cli.output import COORDINATE, print_scores, say
from numtopo.io.archive import to_json
from numtopo.io.cells import is_integer, is_number
from numtopo.io.columns import Roles, Table
from numtopo.io.tables import read_table
from numtopo.quality import embedding_quality
from numtopo.validation import as_floats, some


def run(arguments: Namespace) -> None:
    tables = list(read_data(arguments).values())
    with without_options():
        theirs = _read_embedding(Path(arguments.embedding), tables[0])
    embedding = as_floats(theirs.features)
    # A data set's split is the one with as many rows as the embedding.
    data = next((table for table in tables if table.features.shape[0] == len(embedding)), tables[-1])
    for name in data.carried.keys() & theirs.carried.keys():
        if is_shuffled(data.carried[name], theirs.carried[name]):
            raise ValueError(
                f"Column {name!r} shows that the embedding's rows are in another order than the data's."
            )
    rows = data.features
    if arguments.standardize:
        deviations = (rows := as_floats(rows)).std(axis=0)
        rows = rows / np.where(deviations > 0, deviations, 1)
    scores = embedding_quality(rows, embedding, arguments.metric, diagram_points=arguments.diagram_points)
    if arguments.json:
        print(to_json(scores, indent=2))
    else:
        print_scores(scores)


def _read_embedding(path: Path, data: Table) -> Table:
    """The columns z1, z2, … if there are any, and otherwise the numbers that are no copies of the data's labels."""
    copies = {
        name for name in data.carried if not name.isdecimal()
    }  # A column's number names no column elsewhere.

    def coordinates(header: list[str]) -> list[str] | None:
        ours = [name for name in header if COORDINATE.fullmatch(name)]
        others = [name for name in header if not Roles(ids=list(copies)).is_carried(name)]
        return ours or (others if copies.intersection(header) else None)

    table = read_table(path, Roles(pick=coordinates))
    # A label and a coordinate may both be called y.
    shared = copies & table.carried.keys()
    if namesakes := {name for name in shared if _is_finer(table.carried[name], data.carried[name])}:
        copies -= namesakes
        table = read_table(path, Roles(pick=coordinates))
    say(f"Coordinates: {some(table.feature_names) if table.feature_names else table.features.shape[1]}.")
    return table


def _is_finer(column: np.ndarray, label: np.ndarray) -> bool:
    """Whether a column holds fractions, and more different ones than a copy of the label could."""
    return len(set(column)) > len(set(label)) and any(
        is_number(cell) and not is_integer(cell) for cell in column
    )
