"""The command's arguments. This imports nothing slow, so that ``--help`` answers at once."""

import argparse
from typing import Any

import numtopo

_DATA_SETS = "spheres, swiss-roll, s-curve, torus, circles, mnist, fashion-mnist or cifar10"
_POINT_METRICS = ("euclidean", "cosine", "manhattan")


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="numtopo", description="Topological representation learning.")
    parser.add_argument("--version", action="version", version=f"numtopo {numtopo.__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary)

    embed = command("embed", "Fit a topological autoencoder, and write its embedding and a report.")
    _add_data(embed)
    embed.add_argument("--out", required=True, metavar="DIR", help="an earlier result moves to DIR/earlier")
    _add_training(embed)
    _add_json(embed)

    transform = command("transform", "Embed new rows with a saved model.")
    transform.add_argument("model", metavar="MODEL", help="a model.npz")
    _add_data(transform)
    transform.add_argument("--out", required=True, metavar="FILE", help="a .csv or .npy file")

    evaluate = command("evaluate", "Score any method's embedding.")
    _add_data(evaluate)
    evaluate.add_argument("embedding", metavar="EMBEDDING", help="a file with a row for each row of DATA")
    evaluate.add_argument("--metric", choices=(*_POINT_METRICS, "precomputed"), default="euclidean")
    evaluate.add_argument(
        "--diagram-points", type=int, default=0, metavar="N", help="compare diagrams on N rows"
    )
    _add_json(evaluate)

    persistence = command("persistence", "Compute Vietoris-Rips persistence diagrams.")
    _add_data(persistence)
    add = persistence.add_argument
    add("--max-dim", type=int, choices=(0, 1, 2), default=1, help="default: 1")
    add("--threshold", type=float, default=float("inf"), metavar="T", help="leave out longer edges")
    add("--metric", choices=(*_POINT_METRICS, "precomputed"), default="euclidean")
    add("--lower-distance", action="store_true", help="DATA is a lower triangle in Ripser's format")
    add("--scale", type=float, metavar="S", help="also give the Betti numbers at this scale")
    add("--plot", metavar="FILE", help="draw the diagram, the barcode and the Betti curves")
    _add_json(persistence)

    weights = command("neural-persistence", "Measure the neural persistence of checkpoints.")
    add = weights.add_argument
    add("checkpoints", nargs="+", metavar="CHECKPOINT", help=".safetensors, .npz, a shard index or a folder")
    add("--include", action="append", default=[], metavar="PATTERN", help="use only names like '*.mlp.*'")
    add("--exclude", action="append", default=[], metavar="PATTERN", help="leave out names like this")
    add("-p", "--p", type=float, default=2, help="the norm (default: 2)")
    variant = weights.add_mutually_exclusive_group().add_argument
    variant("--biases", action="store_true", help="append each bias as one more input")
    variant("--deep", action="store_true", help="deep graph persistence of the chained layers")
    add("--layout", choices=("in-out", "out-in"), help="the matrices' axes, where their shapes do not tell")
    add("--plot", metavar="FILE", help="draw the layers or, over several checkpoints, the curve")
    _add_device(weights)
    _add_json(weights)
    return parser


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def widths(text: str) -> list[int]:
    return [int(width) for width in text.split(",") if width]


def _add_device(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu", help="default: cpu")


def _add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def _add_data(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help=f"a file, or one of {_DATA_SETS}")
    add = parser.add_argument_group(
        "reading a file (without a header, columns are 1, 2, 3, ...)"
    ).add_argument
    add("--labels", metavar="COLUMN", help="the column to colour by")
    add("--ids", type=_names, action="extend", default=[], metavar="A,B", help="columns that are no features")
    add("--features", type=_names, metavar="A,B", help="the only columns to use (default: all numbers)")
    add("--header", action=argparse.BooleanOptionalAction, help="whether the first row holds names")
    add("--decimal", choices=(".", ","), metavar="MARK", help="the decimal mark, . or ,")
    add = parser.add_argument_group("reading a data set").add_argument
    add("--split", choices=("train", "test"), help="the part to use")
    add("--data-dir", metavar="DIR", help="the folder with its official files")
    add("--download", action="store_true", help="fetch those files if they are missing")


def _add_training(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("training")

    def add(*names: str, **options: Any) -> None:
        group.add_argument(*names, **{"default": argparse.SUPPRESS, **options})

    add("--seed", dest="random_state", type=int, default=0, metavar="N", help="default: 0")
    add("--n-components", type=int, metavar="N", help="the embedding's dimension (default: 2)")
    add("--metric", choices=_POINT_METRICS, help="the data's distance (default: euclidean)")
    add("--max-dim", type=int, choices=(0, 1), help="1 keeps loops too (default: 0)")
    add("--hidden", type=widths, metavar="N,N", help="the widths of the encoder's hidden layers")
    add("--topology-weight", type=float, metavar="X", help="0 gives a plain autoencoder")
    add("--batch-size", type=int, metavar="N")
    add("--learning-rate", type=float, metavar="X")
    add("--max-epochs", type=int, metavar="N", help="passes over the data (default: a budget of steps)")
    add("--patience", type=int, metavar="N", help="stop after N epochs with no better held-out loss")
    add("--paper", choices=("spheres", "mnist", "fashion-mnist", "cifar10"), help="the paper's recipe")
    group.add_argument("--quiet", action="store_true", help="show no progress")
