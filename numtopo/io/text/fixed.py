"""Readers of text whose format fixes the layout, so that nothing is guessed."""

import csv
from dataclasses import replace
from pathlib import Path

import numpy as np

from numtopo.io.columns import Options, Table, distinct
from numtopo.io.features import split_frame
from numtopo.io.source import first_lines
from numtopo.io.text.delimited import parse, read_text
from numtopo.io.text.dialect import SPACES
from numtopo.io.text.layout import Layout
from numtopo.io.writing import original_text


def read_embedding(path: Path, options: Options) -> Table:
    """What ``embed`` and ``transform`` write: z1, z2, … and the carried columns, whatever their names."""
    is_overruled = options.header is False or options.decimal == "," or options.skip_lines
    if is_overruled:
        return read_text(path, options)
    written_names = next(csv.reader(first_lines(path), skipinitialspace=True))
    names = distinct([original_text(name).strip() for name in written_names])
    layout = Layout(delimiter=",", decimal=".", n_skipped=1, names=names, width=len(names))
    frame = parse(path, layout, options.roles)
    table = split_frame(frame, names, options.roles, has_line_numbers=True)
    for name, column in table.carried.items():
        table.carried[name] = np.array([original_text(cell) for cell in column], object)
    return table


def read_word_vectors(path: Path, options: Options) -> Table:
    """word2vec's and fastText's text: the numbers of words and dimensions, then each word with its vector."""
    counts, first_vector, *_ = first_lines(path)
    n_words, n_dimensions = map(int, counts.split())
    if options.skip_lines is not None or not _is_word_and_vector(first_vector, n_dimensions):
        return read_text(path, options)
    roles = options.roles
    if roles.features is None:
        roles = replace(roles, ids=(*roles.ids, "1"))  # Words may be digits, as a graph's nodes are.
    layout = Layout(delimiter=SPACES, decimal=".", n_skipped=1, names=None, width=1 + n_dimensions)
    frame = parse(path, layout, roles, csv.QUOTE_NONE)
    table = split_frame(frame, None, roles, has_line_numbers=True)
    if len(table.features) != n_words and not options.header:
        raise ValueError(
            f"its word2vec header announces {n_words:,} words, and it holds {len(table.features):,}. "
            "Pass --header to skip that line if it was shortened on purpose."
        )
    return table


def _is_word_and_vector(line: str, n_dimensions: int) -> bool:
    """Only spaces and tabs end a word, which may hold any other blank."""
    word, *others = line.replace("\t", " ").strip(" \n").split(" ")
    vector = [cell for cell in others if cell]
    begins_like_a_number = word.lstrip("-+.")[:1].isdecimal()
    is_table_of_two_columns = n_dimensions == 1 and begins_like_a_number
    return len(vector) == n_dimensions and not is_table_of_two_columns
