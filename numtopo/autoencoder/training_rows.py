"""Which of the user's rows a model is trained on."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from numtopo.autoencoder.arguments import Arguments
from numtopo.autoencoder.far_rows import FarRows, find_far_rows
from numtopo.autoencoder.recipes import Recipe
from numtopo.autoencoder.settings import resolve_outlier_radius
from numtopo.autoencoder.triangulation import Triangulation
from numtopo.geometry.metrics import PRECOMPUTED
from numtopo.validation import Rows
from numtopo.validation.row_blocks import checked_blocks, draw_numbers

_PROBED_ROWS = 100


class TrainingRows(NamedTuple):
    """Three tables, each a part of the one before."""

    points: Any  # All rows or, of distances alone, their coordinates by the `triangulation`.
    ordinary: Any  # Without the `far` ones.
    training: Any  # A sample of those, if they are too many to lay out.

    numbers: np.ndarray  # Of the training rows among all.
    matrix: np.ndarray | None  # The user's own distances between the training rows.
    metric: str  # That of the points.
    columns: Sequence[str] | None  # Their names.
    triangulation: Triangulation | None
    far: FarRows | None


def choose_rows(
    table: Any, columns: Sequence[str] | None, matrix: np.ndarray | None, arguments: Arguments, recipe: Recipe
) -> TrainingRows:
    """``matrix`` has the user's own distances between the rows of the ``table``, if there are any."""
    metric = arguments["metric"]
    triangulation = None
    if metric == PRECOMPUTED:
        triangulation = Triangulation.fit(table)
        table = np.concatenate([triangulation.coordinates(block) for _, block in checked_blocks(table)])
        metric = "euclidean"
        columns = None

    radius = resolve_outlier_radius(arguments, recipe)
    far = find_far_rows(table, columns, radius, metric, arguments["standardize"])
    if far and matrix is not None and not _are_far_by(matrix, far.rows):
        far = None
    numbers = np.arange(table.shape[0])
    ordinary = table
    if far:
        numbers = np.delete(numbers, far.rows)
        ordinary = Rows(table, numbers)

    training = ordinary
    if recipe.guidance and len(numbers) > recipe.guidance.max_rows:
        rng = np.random.default_rng(0)  # A layout takes no seed.
        numbers = numbers[draw_numbers(len(numbers), recipe.guidance.max_rows, rng)]
        training = Rows(table, numbers)
    if matrix is not None and training is not table:
        matrix = matrix[np.ix_(numbers, numbers)]
    return TrainingRows(table, ordinary, training, numbers, matrix, metric, columns, triangulation, far)


def _are_far_by(matrix: np.ndarray, far_rows: np.ndarray) -> bool:
    """Whether the user's own distances, which decide the map, set the ``far_rows`` apart too."""
    others = np.delete(np.arange(len(matrix)), far_rows)
    from_others = np.median(matrix[others[:_PROBED_ROWS]], axis=0)
    return bool(np.median(from_others[far_rows]) > 2 * np.median(from_others[others]))
