"""``numtopo embed``."""

import time
from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np

import numtopo
from numtopo import plot
from numtopo.cli.data import read_data
from numtopo.cli.output import print_scores, save_picture, say, write_embedding
from numtopo.io.archive import to_json
from numtopo.io.atomic import replacing, result_folder
from numtopo.io.columns import Table
from numtopo.plot.axes import literal, offscreen
from numtopo.quality import embedding_quality
from numtopo.training.estimator import TopologicalAutoencoder
from numtopo.training.model_file import plain_arguments

RESULT_FILES = ("embedding.csv", "model.npz", "embedding.png", "training.png", "report.json")
_SCORED_ROWS = 10_000  # Scoring takes time in the square of the rows.


def run(arguments: Namespace) -> None:
    tables = read_data(arguments)
    fitted = next(iter(tables.values()))
    model = _estimator(arguments)
    with result_folder(Path(arguments.out), RESULT_FILES) as folder:
        start = time.perf_counter()
        model.fit(fitted.named_features())
        seconds = time.perf_counter() - start
        embedding = model.transform(fitted.features)
        report = {
            "numtopo": numtopo.__version__,
            "data": arguments.data,
            "n_rows": len(embedding),
            "n_features": model.n_features_in_,
            "features": fitted.feature_names,
            "not_features": list(fitted.carried),
            "settings": plain_arguments(model.get_params(), model.seed_),
            "n_steps": model.n_steps_,
            "fit_seconds": seconds,
            **_score(model, list(tables.values())[-1], held_out=len(tables) > 1),
        }
        write_embedding(folder / "embedding.csv", embedding, fitted)
        model.save(folder / "model.npz")
        _draw(folder, Path(arguments.data).name, embedding, fitted, model)
        with replacing(folder / "report.json") as file:
            file.write(to_json(report, indent=2).encode() + b"\n")
    say(f"Wrote {', '.join(RESULT_FILES)} to {arguments.out}.")
    if arguments.json:
        print(to_json(report, indent=2))
    elif report["quality"]:
        say(f"Quality on {report['n_scored']:,} {report['scored_on']}:")
        print_scores(report["quality"])


def _estimator(arguments: Namespace) -> TopologicalAutoencoder:
    model = (
        TopologicalAutoencoder.paper(arguments.paper) if "paper" in arguments else TopologicalAutoencoder()
    )
    given = {name: getattr(arguments, name) for name in model.get_params() if name in arguments}
    return model.set_params(verbose=not arguments.quiet, **given)


def _score(model: TopologicalAutoencoder, table: Table, held_out: bool) -> dict[str, Any]:
    n_rows = table.features.shape[0]
    chosen = np.random.default_rng(0).choice(n_rows, min(n_rows, _SCORED_ROWS), replace=False)
    rows = table.features[np.sort(chosen)]
    codes = model.transform(rows)
    quality = embedding_quality(rows, codes, model.metric) if n_rows > 2 else {}
    if model.metric != "cosine":  # There the decoder gives directions only.
        quality["data_mse"] = float(np.mean(np.square(model.inverse_transform(codes) - rows, dtype=float)))
    kind = "test rows" if held_out else "training rows"
    return {
        "scored_on": kind + ", drawn at random" * (len(chosen) < n_rows),
        "n_scored": len(chosen),
        "quality": quality,
    }


def _draw(
    folder: Path, title: str, embedding: np.ndarray, table: Table, model: TopologicalAutoencoder
) -> None:
    pictures = {
        "embedding.png": plot.embedding(embedding, table.labels, offscreen(7.5, 6.5)),
        "training.png": plot.history(model.history_, offscreen(8, 4)),
    }
    for name, ax in pictures.items():
        ax.set_title(literal(title))
        save_picture(folder / name, ax)
