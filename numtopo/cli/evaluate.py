"""``numtopo evaluate``."""

from argparse import Namespace
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np

from numtopo.autoencoder.far_rows import find_far_rows
from numtopo.autoencoder.recipes import DEFAULTS
from numtopo.cli.auditing import audit_record, draw_audit, print_audit, write_page
from numtopo.cli.data import is_shuffled, read_data, without_options
from numtopo.cli.notes import mention_far_rows
from numtopo.cli.output import print_json, print_scores, say
from numtopo.geometry.metrics import PRECOMPUTED
from numtopo.io.columns import Roles, Table
from numtopo.io.tables import read_table
from numtopo.io.text.cells import is_integer, is_number
from numtopo.io.writing import COORDINATE
from numtopo.quality import embedding_quality
from numtopo.quality.audit.auditor import audit
from numtopo.validation import as_floats, check_same_rows, some


def run(arguments: Namespace) -> None:
    if arguments.standardize and arguments.metric == PRECOMPUTED:
        raise ValueError("--standardize is for columns of features, and DATA holds distances.")
    _check_outputs(arguments)
    tables = read_data(arguments)
    with without_options():
        embedding = _read_embedding(Path(arguments.embedding), tables[0])
    data = _table_of(embedding, tables)
    rows = _rows_to_score(data, arguments.metric, arguments.standardize)
    points = as_floats(embedding.features)
    scores = embedding_quality(rows, points, arguments.metric, diagram_points=arguments.diagram_points)
    findings = None if arguments.no_audit else audit(rows, points, arguments.metric)
    entries = {} if findings is None else {"audit": audit_record(findings, data)}
    if arguments.json:
        print_json(scores | entries)
    else:
        print_scores(scores)
        if entries:
            print_audit(entries["audit"])

    title = Path(arguments.data).name
    if arguments.page:
        write_page(Path(arguments.page), points, data, findings, title, arguments.metric)
        say(f"Wrote {arguments.page}.")
    if arguments.plot and findings is not None:
        draw_audit(Path(arguments.plot), points, findings, title)
        say(f"Wrote {arguments.plot}.")


def _check_outputs(arguments: Namespace) -> None:
    if arguments.plot and arguments.no_audit:
        raise ValueError("--plot draws the audit, so leave out --no-audit.")
    inputs = {Path(arguments.data).resolve(), Path(arguments.embedding).resolve()}
    for name in (arguments.page, arguments.plot):
        if name and Path(name).resolve() in inputs:
            raise ValueError(f"{name} is an input, which would be lost. Name another file.")


def _table_of(embedding: Table, tables: list[Table]) -> Table:
    """The table whose rows were embedded. A data set's split is the one with as many rows."""
    n_rows = embedding.features.shape[0]
    fitting = [table for table in tables if table.features.shape[0] == n_rows]
    data = fitting[0] if fitting else tables[-1]
    check_same_rows(data.features.shape[0], n_rows)
    for name in data.carried.keys() & embedding.carried.keys():
        if is_shuffled(data.carried[name], embedding.carried[name]):
            raise ValueError(
                f"Column {name!r} shows that the embedding's rows are in another order than the data's."
            )
    return data


def _rows_to_score(data: Table, metric: str, standardize: bool) -> Any:
    """All rows, in the units that ``embed`` would take. The user is told of the far ones."""
    if metric == PRECOMPUTED:
        return data.features
    far = find_far_rows(data.features, data.feature_names, DEFAULTS.outlier_radius, metric, standardize)
    if far is not None:
        mention_far_rows(data, far.rows, far.boundary, "are scored like any other, and may decide the scores")
    if not standardize:
        return data.features
    rows = as_floats(data.features)
    ordinary = rows if far is None else np.delete(rows, far.rows, axis=0)
    offsets = ordinary - ordinary[0].astype(float)  # So that a constant column is exactly zero.
    deviations = offsets.std(axis=0)
    deviations[deviations == 0] = 1
    return rows / deviations


def _read_embedding(path: Path, data: Table) -> Table:
    """The columns z1, z2, … if there are any, and otherwise the numbers that are no copies of the data's labels."""
    # A column's number names no column in another file.
    labels = {name for name in data.carried if not name.isdecimal()}
    table = _read_without(labels, path)
    # A label and a coordinate may both be called y.
    shared = labels & table.carried.keys()
    namesakes = {name for name in shared if _is_finer(table.carried[name], data.carried[name])}
    if namesakes:
        table = _read_without(labels - namesakes, path)
    coordinates = some(table.feature_names) if table.feature_names else table.features.shape[1]
    say(f"Coordinates: {coordinates}.")
    return table


def _read_without(labels: Collection[str], path: Path) -> Table:
    def pick_coordinates(header: list[str]) -> list[str] | None:
        ours = [name for name in header if COORDINATE.fullmatch(name)]
        if ours:
            return ours
        if any(name in labels for name in header):
            roles = Roles(ids=list(labels))
            return [name for name in header if not roles.is_carried(name)]
        return None  # As in any table.

    return read_table(path, Roles(pick=pick_coordinates))


def _is_finer(column: np.ndarray, label: np.ndarray) -> bool:
    """Whether a column holds fractions, and more different ones than a copy of the label could."""
    has_fractions = any(is_number(cell) and not is_integer(cell) for cell in column)
    return has_fractions and len(set(column)) > len(set(label))
