"""Each command's options. Their choices come from the library's tables, none of which imports Numba."""

import argparse
import math
from argparse import ArgumentParser
from collections.abc import Callable
from typing import Any, NamedTuple

from numtopo import datasets
from numtopo.autoencoder.choices import (
    ARCHITECTURES,
    LOSS_DIMENSIONS,
    OBJECTIVES,
    PAPER_RECIPES,
    TOPOLOGICAL_TERMS,
)
from numtopo.choices import DEVICES, LAYOUTS, RIPS_DIMENSIONS
from numtopo.geometry.metrics import METRIC_CHOICES
from numtopo.io.formats import DECIMAL_MARKS, EMBEDDING_SUFFIXES, READABLE_FORMATS


class _Setting(NamedTuple):
    flag: str
    name: str  # The estimator's.
    kind: type
    help: str


# `embed` takes one value for each of these, and `sweep` a list.
_SWEPT_SETTINGS = (
    _Setting(
        "--topology-weight",
        "topology_weight",
        float,
        "the weight of the topological loss; 0 is a plain autoencoder",
    ),
    _Setting("--learning-rate", "learning_rate", float, "Adam's peak rate"),
    _Setting("--batch-size", "batch_size", int, "the rows in a step"),
    _Setting("--seed", "random_state", int, "one seed gives one result (default: 0)"),
)
_FIRST_IS_DEFAULT = "(default: the first)"


def embed(parser: ArgumentParser) -> None:
    _add_data(parser)
    add = parser.add_argument
    add("--out", required=True, metavar="DIR", help="an earlier result moves to DIR/earlier")
    add("--resume", action="store_true", help="go on from DIR/checkpoint.npz, if it is there")
    add(
        "--checkpoint-seconds",
        type=float,
        default=30,
        metavar="S",
        help="the time between checkpoints (default: %(default)s)",
    )
    add(
        "--distances",
        metavar="FILE",
        help="the rows' distances, as a square or a triangle, in place of --metric",
    )
    training = _add_training(parser)
    for setting in _SWEPT_SETTINGS:
        metavar = "N" if setting.kind is int else "X"
        training.add_argument(
            setting.flag, dest=setting.name, type=setting.kind, metavar=metavar, help=setting.help
        )
    parser.set_defaults(random_state=0)
    _add_json(parser)


def transform(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a model that embed or sweep wrote")
    _add_data(parser)
    add("--out", required=True, metavar="FILE", help=f"a {' or '.join(EMBEDDING_SUFFIXES)} file")
    _add_workers(parser)


def evaluate(parser: ArgumentParser) -> None:
    _add_data(parser)
    add = parser.add_argument
    add("embedding", metavar="EMBEDDING", help="a file with a row for each row of DATA")
    _add_metric(parser)
    add("--standardize", action="store_true", help="divide each column of DATA by its standard deviation")
    add("--diagram-points", type=int, default=0, metavar="N", help="also compare diagrams, on N rows")
    add("--page", metavar="FILE", help="write the map and its audit as one HTML file, to explore")
    add("--plot", metavar="FILE", help="draw the audit")
    add("--no-audit", action="store_true", help="give only the scores")
    _add_json(parser)


def persistence(parser: ArgumentParser) -> None:
    _add_data(parser)
    add = parser.add_argument
    add(
        "--max-dim",
        type=int,
        choices=RIPS_DIMENSIONS,
        default=1,
        help="the highest dimension (default: %(default)s)",
    )
    add("--threshold", type=float, default=math.inf, metavar="T", help="leave out longer edges")
    add("--landmarks", type=int, metavar="N", help="use N farthest points (default: all rows, if they fit)")
    _add_metric(parser)
    add(
        "--lower-distance",
        action="store_true",
        help="DATA holds distances, and one run of them is in Ripser's order",
    )
    add("--scale", type=float, metavar="S", help="also give the Betti numbers at this scale")
    add("--plot", metavar="FILE", help="draw the diagram, the barcode and the Betti curves")
    _add_json(parser)


def loops(parser: ArgumentParser) -> None:
    _add_data(parser)
    add = parser.add_argument
    add(
        "--out",
        default="loops",
        metavar="DIR",
        help="an earlier result moves to DIR/earlier (default: loops)",
    )
    _add_metric(parser)
    add = parser.add_argument_group("searching", argument_default=argparse.SUPPRESS).add_argument
    add("--alpha", type=float, metavar="P", help="the greatest p-value of a significant loop (default: 0.05)")
    add("--landmarks", type=int, metavar="N", help="the points that stand for large data (default: 1000)")
    add("--seed", dest="random_state", type=int, metavar="N", help="one seed gives one result (default: 0)")
    _add_json(parser)


def neural_persistence(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("checkpoints", nargs="+", metavar="CHECKPOINT", help="a file of weights, a shard index or a folder")
    add("--include", action="append", default=[], metavar="PATTERN", help="use only names like '*.mlp.*'")
    add("--exclude", action="append", default=[], metavar="PATTERN", help="leave out names like this")
    add("-p", "--p", type=float, default=2, help="the norm (default: %(default)s)")
    variant = parser.add_mutually_exclusive_group()
    variant.add_argument("--biases", action="store_true", help="append each bias as one more input")
    variant.add_argument("--deep", action="store_true", help="deep graph persistence of the chained layers")
    add("--layout", choices=LAYOUTS, help="the order of the matrices' axes, where their shapes do not tell")
    add("--plot", metavar="FILE", help="draw the layers or, over several checkpoints, the curve")
    add("--device", choices=DEVICES, default="cpu", help="where to compute (default: %(default)s)")
    _add_workers(parser)
    _add_json(parser)


def sweep(parser: ArgumentParser) -> None:
    _add_data(parser)
    add = parser.add_argument
    add("--out", required=True, metavar="DIR", help="finished trials are kept here and not run again")
    add("--score", default="kl_0.1", metavar="MEASURE", help="what ranks the trials (default: %(default)s)")
    _add_workers(parser)
    _add_training(parser)
    grid = parser.add_argument_group("values to try, separated by commas")
    for setting in _SWEPT_SETTINGS:
        grid.add_argument(
            setting.flag,
            dest=f"{setting.name}_values",
            type=_list_of(setting.kind),
            metavar="A,B",
            help=setting.help,
        )
    _add_json(parser)


def doctor(parser: ArgumentParser) -> None:
    parser.add_argument("--no-compile", action="store_true", help="only report")
    _add_json(parser)


def _add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def _add_metric(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--metric",
        choices=METRIC_CHOICES,
        default="euclidean",
        help="the data's distance (default: %(default)s)",
    )


def _add_workers(parser: ArgumentParser) -> None:
    place = parser.add_mutually_exclusive_group()
    place.add_argument("--workers", type=int, metavar="N", help="the number of local processes")
    place.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask scheduler")


def _add_data(parser: ArgumentParser) -> None:
    """DATA, and how to read it."""
    formats = ", ".join(known.name for known in READABLE_FORMATS)
    data_sets = ", ".join(datasets.NAMES)
    parser.add_argument("data", metavar="DATA", help=f"a file ({formats}), or a data set ({data_sets})")

    names = _list_of(str)
    file_options = parser.add_argument_group("reading a file (without a header, columns are 1, 2, 3, ...)")
    add = file_options.add_argument
    add("--labels", metavar="COLUMN", help="the column to colour by")
    add("--ids", type=names, action="extend", default=[], metavar="A,B", help="columns that are no features")
    add("--features", type=names, metavar="A,B", help="the only columns to use (default: all numbers)")
    add("--skip-lines", type=_count, metavar="N", help="the number of lines above the table and its header")
    add("--header", action=argparse.BooleanOptionalAction, help="whether the first row holds names")
    add(
        "--decimal",
        choices=DECIMAL_MARKS,
        metavar="MARK",
        help=f"the decimal mark, {' or '.join(DECIMAL_MARKS)}",
    )

    data_set_options = parser.add_argument_group("reading a data set")
    add = data_set_options.add_argument
    add("--split", choices=datasets.SPLITS, help="the part to use")
    add("--data-dir", metavar="DIR", help="the folder with its official files")
    add("--download", action="store_true", help="fetch those files if they are missing")


def _add_training(parser: ArgumentParser) -> Any:
    """The group of the estimator's options. Those not given stay out of the arguments, so its defaults hold."""
    group = parser.add_argument_group("training", argument_default=argparse.SUPPRESS)
    add = group.add_argument
    add("--n-components", type=int, metavar="N", help="the embedding's dimension (default: 2)")
    add("--standardize", action="store_true", help="divide each column by its standard deviation")
    add("--metric", choices=METRIC_CHOICES, help=f"the data's distance {_FIRST_IS_DEFAULT}")
    add(
        "--max-dim",
        type=int,
        choices=LOSS_DIMENSIONS,
        help=f"with --objective batch or paper, 1 adds a batch's loops to the loss {_FIRST_IS_DEFAULT}",
    )
    add("--architecture", choices=ARCHITECTURES, help=f"the kind of network {_FIRST_IS_DEFAULT}")
    add("--image-shape", type=_list_of(int), metavar="H,W", help="the shape of a row, for convolutions")
    add("--hidden", type=_list_of(int), metavar="N,N", help="the widths of the encoder's hidden layers")
    add("--objective", choices=OBJECTIVES, help=f"only full sees the whole data {_FIRST_IS_DEFAULT}")
    add("--term", choices=TOPOLOGICAL_TERMS, help=f"the topological loss {_FIRST_IS_DEFAULT}")
    add("--max-epochs", type=int, metavar="N", help="passes over the data (default: a budget of steps)")
    add("--patience", type=int, metavar="N", help="stop after N epochs with no better held-out loss")
    add("--paper", choices=PAPER_RECIPES, help="the paper's whole recipe")
    add("--quiet", action="store_true", default=False, help="show no progress")
    return group


def _count(text: str) -> int:
    """An option's type: 0, 1, 2, …"""
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not 0, 1, 2 or the like")
    return int(text)


def _list_of(kind: Callable[[str], Any]) -> Callable[[str], list[Any]]:
    """An option's type: values separated by commas."""

    def comma_separated(text: str) -> list[Any]:
        items = [item.strip() for item in text.split(",")]
        return [kind(item) for item in items if item]

    return comma_separated
