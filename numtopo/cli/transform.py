"""``numtopo transform``."""

from argparse import Namespace
from pathlib import Path

import numtopo
from numtopo.autoencoder.estimator import TopologicalAutoencoder
from numtopo.cli.data import read_data
from numtopo.cli.output import say
from numtopo.io.writing import check_embedding_suffix, write_embedding


def run(arguments: Namespace) -> None:
    out = Path(arguments.out)
    inputs = [Path(arguments.data).resolve(), Path(arguments.model).resolve()]
    if out.resolve() in inputs:
        raise ValueError(f"{out} is an input of this command. Choose another --out.")
    check_embedding_suffix("--out", out)

    model = TopologicalAutoencoder.load(arguments.model)
    names = list(model.feature_names_in_) if hasattr(model, "feature_names_in_") else None
    table = read_data(arguments, names)[-1]  # Of a data set, the test rows.
    if arguments.workers is None and arguments.scheduler is None:
        embedding = model.transform(table.named_features())
    else:
        workers = numtopo.Workers(arguments.workers, arguments.scheduler)
        embedding = workers.transform(model, table.named_features())
    write_embedding(out, embedding, table)
    say(f"Wrote {len(embedding):,} rows to {out}.")
