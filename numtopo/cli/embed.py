"""``numtopo embed``."""

import time
from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np

from numtopo.autoencoder.estimator import TopologicalAutoencoder
from numtopo.autoencoder.loop import DivergenceError
from numtopo.autoencoder.scores import rows_to_score, score_model
from numtopo.cli.auditing import audit_record, draw_audit, print_audit, scaled_columns, write_page
from numtopo.cli.data import read_data, read_distances_of
from numtopo.cli.fitting import estimator_for
from numtopo.cli.notes import mention_far_rows
from numtopo.cli.output import print_json, print_scores, save_picture, say, versions
from numtopo.geometry.metrics import PRECOMPUTED
from numtopo.io.archive import write_json
from numtopo.io.atomic import output_folder, publishing, remove_partial_entries, shelve
from numtopo.io.columns import Table
from numtopo.io.writing import write_embedding
from numtopo.quality.audit.auditor import audit
from numtopo.quality.audit.results import Audit
from numtopo.validation.row_blocks import draw_rows

RESULT_FILES = (
    "embedding.csv",
    "model.npz",
    "map.html",
    "embedding.png",
    "audit.png",
    "training.png",
    "report.json",
)

# Scoring takes time in the square of the rows, times the columns.
_MAX_SCORED_ROWS = 10_000
_MIN_SCORED_ROWS = 500
_SCORED_ENTRIES = 40_000_000


def run(arguments: Namespace) -> None:
    tables = read_data(arguments)
    fitted = tables[0]
    scored = tables[-1]  # A data set's test rows.
    distances = None
    if getattr(arguments, "metric", None) == PRECOMPUTED and not arguments.distances:
        distances = fitted.features
    elif arguments.distances:
        distances = read_distances_of(fitted, Path(arguments.distances))
        scored = fitted  # Only its rows have distances.
    model = estimator_for(arguments, fitted)

    with output_folder(Path(arguments.out)) as folder:
        checkpoint = folder / "checkpoint.npz"
        start = time.perf_counter()
        _fit(model, fitted, distances, checkpoint, arguments)
        report = _report(arguments.data, model, fitted, seconds=time.perf_counter() - start)
        report |= _score(model, scored, distances, "training rows" if scored is fitted else "test rows")
        embedding = model.transform(fitted.features)
        findings = _audit(model, fitted, distances, embedding)
        report["audit"] = audit_record(findings, fitted)
        title = Path(arguments.data).name
        with publishing(folder, RESULT_FILES) as staging:
            write_embedding(staging / "embedding.csv", embedding, fitted)
            model.save(staging / "model.npz")
            write_page(staging / "map.html", embedding, fitted, findings, title, model.metric)
            _draw(staging, title, embedding, fitted, model)
            draw_audit(staging / "audit.png", embedding, findings, title)
            write_json(staging / "report.json", report)
        checkpoint.unlink()

    say(f"Wrote {', '.join(RESULT_FILES)} to {arguments.out}.")
    if arguments.json:
        print_json(report)
    else:
        say(f"Quality on {report['n_scored']:,} {report['scored_on']}:")
        print_scores(report["quality"])
        print_audit(report["audit"])


def _fit(
    model: TopologicalAutoencoder, table: Table, distances: Any, checkpoint: Path, arguments: Namespace
) -> None:
    remove_partial_entries(checkpoint.parent)
    if checkpoint.exists() and not arguments.resume:
        shelf = shelve([checkpoint])
        say(f"Starting afresh. An unfinished run, which --resume would continue, is now in {shelf}.")
    try:
        model.fit(
            table.named_features(),
            distances=None if distances is table.features else distances,
            checkpoint=checkpoint,
            checkpoint_seconds=arguments.checkpoint_seconds,
            resume=True,
        )
    except DivergenceError:
        checkpoint.unlink(missing_ok=True)  # It leads nowhere else.
        raise
    except (KeyboardInterrupt, SystemExit):
        if checkpoint.exists():
            say(f"Saved {checkpoint}. Add --resume to go on from it.")
        raise


def _report(data_name: str, model: TopologicalAutoencoder, table: Table, seconds: float) -> dict[str, Any]:
    """What was fitted, and how."""
    far_cells = []
    far_map = model.model_.far_map
    if far_map is not None:
        fate = "are embedded at their own distance, and left out of training and the scores"
        boundary = None if model.model_.triangulation else far_map.boundary
        far_cells = mention_far_rows(table, model.far_rows_, boundary, fate)
    return {
        "data": data_name,
        "fingerprint": model.fingerprint_,
        "n_rows": table.features.shape[0],
        "n_features": model.n_features_in_,
        "features": table.feature_names,
        "not_features": list(table.carried),
        "seed": model.seed_,
        "settings": model.settings_,
        "n_far_rows": len(model.far_rows_),
        "far_rows": far_cells,
        "versions": versions(),
        "n_steps": model.n_steps_,
        "fit_seconds": seconds,
    }


def _score(model: TopologicalAutoencoder, table: Table, distances: Any, which_rows: str) -> dict[str, Any]:
    """The report's scores, on a sample of the table's rows that are not far."""
    n_rows, n_columns = table.features.shape
    limit = int(np.clip(_SCORED_ENTRIES // n_columns, _MIN_SCORED_ROWS, _MAX_SCORED_ROWS))
    chosen, rows = draw_rows(table.features, limit, np.random.default_rng(0))
    if len(rows) < n_rows:
        which_rows += ", drawn at random"
    ordinary = rows_to_score(model.model_, rows, model.settings_)
    if len(ordinary) < len(rows):
        which_rows += ", without the far ones"
        chosen = chosen[ordinary]
        rows = rows[ordinary]
    if distances is not None:
        distances = distances[np.ix_(chosen, chosen)]
    quality = score_model(model.model_, rows, distances)
    return {"scored_on": which_rows, "n_scored": len(rows), "quality": quality}


def _audit(model: TopologicalAutoencoder, table: Table, distances: Any, embedding: np.ndarray) -> Audit:
    """Of all the fitted rows, in the distances that the model learned."""
    assert model.settings_ is not None
    has_searched = model.settings_["guide_weight"] > 0  # Only a layout looks for loops.
    loops = model.loops_ if has_searched else None
    if distances is not None:
        return audit(distances, embedding, PRECOMPUTED, loops=loops)
    scaling = model.model_.scaling
    rows = scaled_columns(table.features, scaling.factor) if scaling.by_column else table.features
    return audit(rows, embedding, model.metric, loops=loops)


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
