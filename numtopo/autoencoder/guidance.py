"""From the training rows to their layout, and to the network that suits it."""

import dataclasses
from typing import NamedTuple

import numpy as np

from numtopo.autoencoder.batches import Batches, prepare_all
from numtopo.autoencoder.guide import Guide
from numtopo.autoencoder.kept_loops import KeptLoop
from numtopo.autoencoder.model import fit_subspace
from numtopo.autoencoder.progress import Stages
from numtopo.autoencoder.settings import Settings
from numtopo.geometry.metrics import PRECOMPUTED
from numtopo.homology.loops.finder import Loop
from numtopo.layout.relax import Balance
from numtopo.layout.source import Source
from numtopo.layout.whole import lay_out
from numtopo.nn import Dense, Fourier
from numtopo.validation import Rows, is_sparse

_WHOLE_ROWS_UP_TO_ENTRIES = 1 << 22  # Such data is searched in all its columns, and larger in a subspace.
_OWN_SUBSPACE = 64
_FREQUENCY_PER_SPACING = 0.8  # Shorter waves would tell neighbours apart, and only be noise for new rows.
_FREQUENCIES = (1.0, 60.0)


class _Measured(NamedTuple):
    """A source, whose distances d are ``factor * d ** power`` in the user's units."""

    source: Source
    factor: float = 1.0
    power: int = 1


def find_guide(
    batches: Batches, matrix: np.ndarray | None, settings: Settings, verbose: bool
) -> tuple[Guide, list[Loop]]:
    """Lay out the rows of the ``batches``. The loops' births and deaths are in the user's units."""
    assert settings.recipe.guidance is not None
    source, factor, power = _measure(batches, matrix, settings)
    with Stages(verbose) as stages:
        layout = lay_out(source, settings.n_components, Balance(**settings.recipe.guidance.balance), stages)
    loops = [
        dataclasses.replace(loop, birth=factor * loop.birth**power, death=factor * loop.death**power)
        for loop in layout.loops
    ]
    return Guide(layout, batches, settings), loops


def with_waves(settings: Settings, guide: Guide) -> Settings:
    """The settings with a first layer that can follow the layout's detail, unless the user chose the layers."""
    first, *others = settings.encoder
    is_plain = isinstance(first, Dense) and first.block == "relu"
    if settings.has_own_encoder or not is_plain or not guide.spacing:
        return settings
    assert isinstance(first, Dense)
    assert settings.recipe.guidance is not None
    frequency = round(float(np.clip(_FREQUENCY_PER_SPACING / guide.spacing, *_FREQUENCIES)), 1)
    waves = Fourier(first.units, settings.recipe.guidance.n_waves, frequency)
    return dataclasses.replace(settings, encoder=[waves, *others])


def kept_loops(loops: list[Loop], numbers: np.ndarray, n_rows: int) -> list[KeptLoop]:
    """The ``loops`` among all ``n_rows`` of the user's data, of which the training rows have these ``numbers``."""
    kept = []
    for loop in loops:
        members = np.flatnonzero(~np.isnan(loop.phase))
        facts = (loop.p_value, float(loop.birth), float(loop.death))
        kept.append(KeptLoop(numbers[loop.rows], *facts, numbers[members], loop.phase[members], n_rows))
    return kept


def _measure(batches: Batches, matrix: np.ndarray | None, settings: Settings) -> _Measured:
    """The cheapest form of the training rows that has their distances, or the roots of those."""
    table = batches.table
    scaling = batches.scaling
    metric = scaling.metric
    if matrix is not None:
        return _Measured(Source(matrix, PRECOMPUTED))
    if metric.euclidean_power is None and not scaling.by_column:
        is_part_of_sparse = isinstance(table, Rows) and is_sparse(
            table.table
        )  # The search has a way for those.
        return _Measured(Source(table[:] if is_part_of_sparse else table, metric.name))

    is_small = table.shape[0] * table.shape[1] <= _WHOLE_ROWS_UP_TO_ENTRIES
    if is_small or metric.euclidean_power is None:
        scaling = dataclasses.replace(scaling, basis=None)
    elif scaling.basis is None and scaling.n_features > 2 * _OWN_SUBSPACE:
        scaling = dataclasses.replace(scaling)
        fit_subspace(scaling, table, _OWN_SUBSPACE, settings)
    is_networks_own = batches.prepared is not None and scaling.basis is batches.scaling.basis
    points, residuals = (
        batches.prepared if is_networks_own and batches.prepared else prepare_all(table, scaling)
    )
    if metric.euclidean_power is None:
        return _Measured(Source(points, metric.name))

    gain = (1 if scaling.by_column else scaling.factor[0]) * np.sqrt(scaling.n_inputs / scaling.n_features)
    source = Source(points, "euclidean", None if scaling.basis is None else residuals)
    return _Measured(source, metric.unit / gain**metric.euclidean_power, metric.euclidean_power)
