"""``numtopo transform``."""

from argparse import Namespace
from pathlib import Path

import numtopo
from numtopo.autoencoder.estimator import TopologicalAutoencoder
from numtopo.cli.data import read_data
from numtopo.cli.output import say, write_embedding


def run(arguments: Namespace) -> None:
    out = Path(arguments.out)
    if out.resolve() in (Path(arguments.data).resolve(), Path(arguments.model).resolve()):
        raise ValueError(f"{out} is an input of this command. Choose another --out.")
    if out.suffix.lower() not in (".csv", ".txt", ".npy", ""):
        raise ValueError(f"--out must be a .csv or an .npy file, not {out.suffix}.")
    model = TopologicalAutoencoder.load(arguments.model)
    names = list(model.feature_names_in_) if hasattr(model, "feature_names_in_") else None
    *_, table = read_data(arguments, names).values()
    if arguments.workers is None and arguments.scheduler is None:
        embedding = model.transform(table.named_features())
    else:
        embedding = numtopo.Workers(arguments.workers, arguments.scheduler).transform(
            model, table.named_features()
        )
    write_embedding(out, embedding, table)
    say(f"Wrote {len(embedding):,} rows to {out}.")
