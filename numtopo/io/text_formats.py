"""Readers of text whose format fixes the layout, so that nothing is guessed."""

import csv
from dataclasses import replace
from pathlib import Path

from numtopo.io.columns import Options, Table, distinct, split_frame
from numtopo.io.layout import WHITESPACE, Layout
from numtopo.io.source import first_lines
from numtopo.io.text import parse, read_text

_ESCAPE = r"^'(?=[-=+@\t\r])"  # The apostrophe that `write_csv` puts before a formula.


def read_embedding(path: Path, options: Options) -> Table:
    """What ``embed`` and ``transform`` write: z1, z2, … and the carried columns, whatever their names."""
    import pandas as pd

    if options.header is False or options.decimal == ",":
        return read_text(path, options)
    written = pd.Series(next(csv.reader(first_lines(path), skipinitialspace=True)))
    names = distinct(written.str.replace(_ESCAPE, "", regex=True).str.strip().tolist())
    frame = parse(path, Layout(",", ".", 1, names, len(names)), options.roles)
    table = split_frame(frame, names, options.roles, unit="line")
    for name, column in table.carried.items():
        table.carried[name] = pd.Series(column).str.replace(_ESCAPE, "", regex=True).to_numpy(object)
    return table


def read_word_vectors(path: Path, options: Options) -> Table:
    """word2vec's and fastText's text: the numbers of words and dimensions, then each word with its vector."""
    counts, first_vector, *_ = first_lines(path)
    n_words, n_dimensions = map(int, counts.split())
    word, *vector = first_vector.replace("\t", " ").strip(" \n").split(" ")
    is_table_of_two_columns = n_dimensions == 1 and word.lstrip("-+.")[:1].isdecimal()
    if sum(map(bool, vector)) != n_dimensions or is_table_of_two_columns:
        return read_text(path, options)
    roles = options.roles
    if roles.features is None:
        roles = replace(roles, ids=(*roles.ids, "1"))  # Words may be digits, as a graph's nodes are.
    frame = parse(path, Layout(WHITESPACE, ".", 1, None, n_dimensions + 1), roles, csv.QUOTE_NONE)
    table = split_frame(frame, None, roles, unit="line")
    if len(table.features) != n_words and not options.header:
        raise ValueError(
            f"its word2vec header announces {n_words:,} words, and it holds {len(table.features):,}. "
            "Pass --header to skip that line if it was shortened on purpose."
        )
    return table
