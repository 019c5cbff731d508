"""The command's arguments. This imports nothing slow, so that ``--help`` answers at once."""

import argparse
from collections.abc import Callable
from typing import Any

import numtopo

_DATA_SETS = "spheres, swiss-roll, s-curve, torus, circles, mnist, fashion-mnist or cifar10"
_POINT_METRICS = ("euclidean", "cosine", "manhattan")
# The settings that a sweep varies: flag, the estimator's name for it, type and help.
_SWEPT = (
    (
        "--topology-weight",
        "topology_weight",
        float,
        "the weight of the topological loss; 0 is a plain autoencoder",
    ),
    ("--learning-rate", "learning_rate", float, "Adam's peak rate"),
    ("--batch-size", "batch_size", int, "the rows in a step"),
    ("--seed", "random_state", int, "one seed gives one result (default: 0)"),
)

Parser = argparse.ArgumentParser


def build_parser() -> Parser:
    parser = Parser(prog="numtopo", description="Topological representation learning.")
    parser.add_argument("--version", action="version", version=f"numtopo {numtopo.__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for define in (_embed, _transform, _evaluate, _persistence, _neural_persistence, _sweep, _doctor):
        command = commands.add_parser(
            define.__name__[1:].replace("_", "-"), help=define.__doc__, description=define.__doc__
        )
        define(command)
        if define is not _transform:
            command.add_argument("--json", action="store_true", help="print the result as JSON")
        command.add_argument("--threads", type=int, metavar="N", help="default: all that this job is allowed")
    return parser


def _embed(parser: Parser) -> None:
    """Fit a topological autoencoder, and write its embedding and a report."""
    _add_data(parser)
    add = parser.add_argument
    add("--out", required=True, metavar="DIR", help="an earlier result moves to DIR/earlier")
    add("--resume", action="store_true", help="go on from DIR/checkpoint.npz, if it is there")
    add(
        "--checkpoint-seconds",
        type=float,
        default=30,
        metavar="S",
        help="the time between checkpoints (default: 30)",
    )
    add(
        "--distances",
        metavar="FILE",
        help="the rows' distances, as a square or a triangle, in place of --metric",
    )
    add = _add_training(parser)
    for flag, name, kind, text in _SWEPT:
        add(flag, dest=name, type=kind, metavar="N" if kind is int else "X", help=text)
    parser.set_defaults(random_state=0)


def _transform(parser: Parser) -> None:
    """Embed new rows with a saved model."""
    parser.add_argument("model", metavar="MODEL", help="a model.npz")
    _add_data(parser)
    parser.add_argument("--out", required=True, metavar="FILE", help="a .csv or .npy file")
    _add_workers(parser)


def _evaluate(parser: Parser) -> None:
    """Score any method's embedding."""
    _add_data(parser)
    add = parser.add_argument
    add("embedding", metavar="EMBEDDING", help="a file with a row for each row of DATA")
    add("--metric", choices=(*_POINT_METRICS, "precomputed"), default="euclidean")
    add("--standardize", action="store_true", help="divide each column of DATA by its standard deviation")
    add("--diagram-points", type=int, default=0, metavar="N", help="also compare diagrams, on N rows")


def _persistence(parser: Parser) -> None:
    """Compute Vietoris-Rips persistence diagrams."""
    _add_data(parser)
    add = parser.add_argument
    add("--max-dim", type=int, choices=(0, 1, 2), default=1, help="default: 1")
    add("--threshold", type=float, default=float("inf"), metavar="T", help="leave out longer edges")
    add("--metric", choices=(*_POINT_METRICS, "precomputed"), default="euclidean")
    add(
        "--lower-distance",
        action="store_true",
        help="DATA holds distances, and one run of them is in Ripser's order",
    )
    add("--scale", type=float, metavar="S", help="also give the Betti numbers at this scale")
    add("--plot", metavar="FILE", help="draw the diagram, the barcode and the Betti curves")


def _neural_persistence(parser: Parser) -> None:
    """Measure the neural persistence of checkpoints."""
    add = parser.add_argument
    add("checkpoints", nargs="+", metavar="CHECKPOINT", help=".safetensors, .npz, a shard index or a folder")
    add("--include", action="append", default=[], metavar="PATTERN", help="use only names like '*.mlp.*'")
    add("--exclude", action="append", default=[], metavar="PATTERN", help="leave out names like this")
    add("-p", "--p", type=float, default=2, help="the norm (default: 2)")
    variant = parser.add_mutually_exclusive_group().add_argument
    variant("--biases", action="store_true", help="append each bias as one more input")
    variant("--deep", action="store_true", help="deep graph persistence of the chained layers")
    add("--layout", choices=("in-out", "out-in"), help="the matrices' axes, where their shapes do not tell")
    add("--plot", metavar="FILE", help="draw the layers or, over several checkpoints, the curve")
    add("--device", choices=("cpu", "cuda"), default="cpu", help="default: cpu")
    _add_workers(parser)


def _sweep(parser: Parser) -> None:
    """Search settings on this machine or a cluster."""
    _add_data(parser)
    add = parser.add_argument
    add("--out", required=True, metavar="DIR", help="finished trials are kept here and not run again")
    add("--score", default="kl_0.1", metavar="MEASURE", help="what ranks the trials (default: kl_0.1)")
    _add_workers(parser)
    _add_training(parser)
    add = parser.add_argument_group("values to try, separated by commas").add_argument
    for flag, name, kind, text in _SWEPT:
        add(flag, dest=f"{name}_values", type=_list_of(kind), metavar="A,B", help=text)


def _doctor(parser: Parser) -> None:
    """Show versions, threads, BLAS, GPU and kernel cache, and compile the kernels."""
    parser.add_argument("--no-compile", action="store_true", help="only report")


def _list_of(kind: Callable[[str], Any]) -> Callable[[str], list[Any]]:
    def comma_separated(text: str) -> list[Any]:
        return [kind(item.strip()) for item in text.split(",") if item.strip()]

    return comma_separated


def _add_workers(parser: Parser) -> None:
    add = parser.add_mutually_exclusive_group().add_argument
    add("--workers", type=int, metavar="N", help="the number of local processes")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask scheduler")


def _add_data(parser: Parser) -> None:
    parser.add_argument(
        "data",
        metavar="DATA",
        help=f"a text table, .npy, .npz, .parquet, .h5ad, .mtx and others; or {_DATA_SETS}",
    )
    add = parser.add_argument_group(
        "reading a file (without a header, columns are 1, 2, 3, ...)"
    ).add_argument
    add("--labels", metavar="COLUMN", help="the column to colour by")
    add(
        "--ids",
        type=_list_of(str),
        action="extend",
        default=[],
        metavar="A,B",
        help="columns that are no features",
    )
    add(
        "--features", type=_list_of(str), metavar="A,B", help="the only columns to use (default: all numbers)"
    )
    add("--header", action=argparse.BooleanOptionalAction, help="whether the first row holds names")
    add("--decimal", choices=(".", ","), metavar="MARK", help="the decimal mark, . or ,")
    add = parser.add_argument_group("reading a data set").add_argument
    add("--split", choices=("train", "test"), help="the part to use")
    add("--data-dir", metavar="DIR", help="the folder with its official files")
    add("--download", action="store_true", help="fetch those files if they are missing")


def _add_training(parser: Parser) -> Callable[..., Any]:
    """Options that are not given stay out of the arguments, so the estimator's defaults hold."""
    add = parser.add_argument_group("training", argument_default=argparse.SUPPRESS).add_argument
    add("--n-components", type=int, metavar="N", help="the embedding's dimension (default: 2)")
    add("--standardize", action="store_true", help="divide each column by its standard deviation")
    add("--metric", choices=_POINT_METRICS, help="the data's distance (default: euclidean)")
    add("--max-dim", type=int, choices=(0, 1), help="1 keeps loops too (default: 0)")
    add("--architecture", choices=("mlp", "linear", "variational", "convolutional"), help="default: mlp")
    add("--image-shape", type=_list_of(int), metavar="H,W", help="the shape of a row, for convolutions")
    add("--hidden", type=_list_of(int), metavar="N,N", help="the widths of the encoder's hidden layers")
    add("--objective", choices=("full", "paper"), help="paper: reconstruction and topological loss alone")
    add("--term", choices=("signature", "rtd-lite"), help="the topological loss (default: signature)")
    add("--max-epochs", type=int, metavar="N", help="passes over the data (default: a budget of steps)")
    add("--patience", type=int, metavar="N", help="stop after N epochs with no better held-out loss")
    add("--paper", choices=("spheres", "mnist", "fashion-mnist", "cifar10"), help="the paper's whole recipe")
    add("--quiet", action="store_true", default=False, help="show no progress")
    return add
