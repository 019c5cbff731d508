"""``numtopo embed``."""

import time
from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np

from numtopo.autoencoder.estimator import TopologicalAutoencoder
from numtopo.autoencoder.loop import DivergenceError
from numtopo.autoencoder.rows import draw_rows
from numtopo.autoencoder.scores import rows_to_score, score_model
from numtopo.cli.data import read_data, read_distances_of
from numtopo.cli.fitting import estimator_for, mention_far_rows
from numtopo.cli.output import print_scores, save_picture, say, versions, write_embedding
from numtopo.io.archive import to_json, write_json
from numtopo.io.atomic import output_folder, publishing, remove_partial_entries, shelve
from numtopo.io.columns import Table

RESULT_FILES = ("embedding.csv", "model.npz", "embedding.png", "training.png", "report.json")
_SCORED_ROWS, _SCORED_ENTRIES = 10_000, 40_000_000  # Scoring takes time in the square of the rows.


def run(arguments: Namespace) -> None:
    tables = list(read_data(arguments).values())
    fitted, distances = tables[0], None
    if arguments.distances:
        distances = read_distances_of(fitted, Path(arguments.distances))
    model = estimator_for(arguments, fitted)
    with output_folder(Path(arguments.out)) as folder:
        start = time.perf_counter()
        _fit(model, fitted, distances, folder / "checkpoint.npz", arguments)
        report = {
            "data": arguments.data,
            "fingerprint": model.fingerprint_,
            "n_rows": fitted.features.shape[0],
            "n_features": model.n_features_in_,
            "features": fitted.feature_names,
            "not_features": list(fitted.carried),
            "seed": model.seed_,
            "settings": model.settings_,
            "n_far_rows": len(model.far_rows_),
            "far_rows": mention_far_rows(model, fitted),
            "versions": versions(),
            "n_steps": model.n_steps_,
            "fit_seconds": time.perf_counter() - start,
            **_score(model, fitted, tables[-1] if distances is None else fitted, distances),
        }
        embedding = model.transform(fitted.features)
        with publishing(folder, RESULT_FILES) as staging:
            write_embedding(staging / "embedding.csv", embedding, fitted)
            model.save(staging / "model.npz")
            _draw(staging, Path(arguments.data).name, embedding, fitted, model)
            write_json(staging / "report.json", report)
        (folder / "checkpoint.npz").unlink()
    say(f"Wrote {', '.join(RESULT_FILES)} to {arguments.out}.")
    if arguments.json:
        print(to_json(report, indent=2))
    else:
        say(f"Quality on {report['n_scored']:,} {report['scored_on']}:")
        print_scores(report["quality"])


def _fit(
    model: TopologicalAutoencoder, table: Table, distances: Any, checkpoint: Path, arguments: Namespace
) -> None:
    remove_partial_entries(checkpoint.parent)
    if checkpoint.exists() and not arguments.resume:
        say(
            f"Starting afresh. An unfinished run, which --resume would continue, is now in {shelve([checkpoint])}."
        )
    options = {"checkpoint": checkpoint, "checkpoint_seconds": arguments.checkpoint_seconds, "resume": True}
    try:
        model.fit(table.named_features(), distances=distances, **options)
    except DivergenceError:
        checkpoint.unlink(missing_ok=True)  # It leads nowhere else.
        raise
    except (KeyboardInterrupt, SystemExit):
        if checkpoint.exists():
            say(f"Saved {checkpoint}. Add --resume to go on from it.")
        raise


def _score(model: TopologicalAutoencoder, fitted: Table, table: Table, distances: Any) -> dict[str, Any]:
    n_rows, n_columns = table.features.shape
    limit = min(_SCORED_ROWS, max(500, _SCORED_ENTRIES // n_columns))
    chosen, rows = draw_rows(table.features, limit, np.random.default_rng(0))
    kind = ("training rows" if table is fitted else "test rows") + ", drawn at random" * (len(rows) < n_rows)
    ordinary = rows_to_score(model, rows)
    if len(ordinary) < len(rows):
        kind += ", without the far ones"
        chosen = chosen[ordinary]
        rows = rows[ordinary]
    quality = score_model(model, rows, None if distances is None else distances[np.ix_(chosen, chosen)])
    return {"scored_on": kind, "n_scored": len(rows), "quality": quality}


def _draw(
    folder: Path, title: str, embedding: np.ndarray, table: Table, model: TopologicalAutoencoder
) -> None:
    from numtopo import plot
    from numtopo.plot.axes import literal, offscreen

    pictures = {
        "embedding.png": plot.embedding(embedding, table.labels, offscreen(7.5, 6.5)),
        "training.png": plot.history(model.history_, offscreen(8, 4)),
    }
    for name, ax in pictures.items():
        ax.set_title(literal(title))
        save_picture(folder / name, ax)
