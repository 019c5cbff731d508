"""``numtopo evaluate``."""

import re
from argparse import Namespace
from pathlib import Path

import numpy as np

from numtopo.cli.data import read_data
from numtopo.cli.output import print_scores, say
from numtopo.io.archive import to_json
from numtopo.io.columns import Roles, Table
from numtopo.io.tables import read_table
from numtopo.quality import embedding_quality
from numtopo.validation import as_floats, some


def run(arguments: Namespace) -> None:
    tables = list(read_data(arguments).values())
    theirs = _read_embedding(Path(arguments.embedding), list(tables[0].carried))
    embedding = as_floats(theirs.features)
    # A data set's split is the one with as many rows as the embedding.
    data = next((table for table in tables if table.features.shape[0] == len(embedding)), tables[-1])
    for name in data.carried.keys() & theirs.carried.keys():
        own, other = (table.carried[name].astype(str).tolist() for table in (data, theirs))
        if own != other and sorted(own) == sorted(other):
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


def _read_embedding(path: Path, carried: list[str]) -> Table:
    """The columns z1, z2, … if there are any, and otherwise those that the data did not carry."""

    def coordinates(header: list[str]) -> list[str] | None:
        ours = [name for name in header if re.fullmatch(r"z\d+", name)]
        others = [name for name in header if not Roles(ids=carried).is_carried(name)]
        return ours or (others if set(header) & set(carried) else None)

    table = read_table(path, Roles(pick=coordinates))
    say(f"Coordinates: {some(table.feature_names) if table.feature_names else table.features.shape[1]}.")
    return table
