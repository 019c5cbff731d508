"""Batches that also carry the places which the layout gave their rows."""

import dataclasses
import itertools
from collections.abc import Iterator

import numpy as np

from numtopo.autoencoder.batches import Batch, Batches
from numtopo.autoencoder.guide_cpu import N_DICE, Jitter, jittered_rows
from numtopo.autoencoder.settings import Settings, Stream
from numtopo.layout.whole import Layout

_STEPS_PER_DRAW = 64  # Seeding takes longer than a small step.
_REACH_NEIGHBOR = 5
_HIGH_EVENNESS = 0.7  # The first neighbour's distance over the last one's, in about eight dimensions.
_NOISE_ENTRIES = 8192


class Guide:
    """A step's batch is followed by further rows, which only the guide term sees, and which so cost far less.

    Those are jittered by about the distance to their neighbours. Otherwise the encoder would learn a small
    table by heart, and put new rows anywhere.

    Attributes
    ----------
    places
        The layout, which a checkpoint holds too.
    spacing
        The typical distance between neighbours in radii, or 0 if the rows are not jittered.
    """

    def __init__(self, layout: Layout, batches: Batches, settings: Settings) -> None:
        assert settings.recipe.guidance is not None
        self.places = layout.places
        self.spacing = 0.0
        self._batches = batches
        self._settings = settings
        self._guidance = settings.recipe.guidance
        self._jitter = None
        # Data too large to hold is not learned by heart, and a projection holds for new rows as it is.
        if batches.prepared is not None and not layout.is_projection:
            self._jitter = self._plan_jitter(batches.prepared[0], layout.neighbors)

    def _plan_jitter(self, inputs: np.ndarray, neighbors: np.ndarray) -> Jitter:
        reaches = _distances_to(inputs, neighbors[:, :_REACH_NEIGHBOR][:, -1])
        self.spacing = float(np.median(reaches) or reaches.mean())
        # In few dimensions a new row lies much nearer to one training row than to the rest, and needs little.
        to_first = _distances_to(inputs, neighbors[:, 0]).mean()
        to_last = _distances_to(inputs, neighbors[:, -1]).mean()
        evenness = to_first / (to_last or 1)
        by_dimension = min(1, float(evenness / _HIGH_EVENNESS) ** 2)
        strength = by_dimension * min(1, np.sqrt(self._guidance.full_jitter_rows / len(inputs)))
        rng = self._settings.generator(Stream.JITTER)
        return Jitter(
            pulls=np.float32(strength * self._guidance.jitter_pull) * np.minimum(reaches, 1),
            deviations=np.float32(strength * self._guidance.jitter_noise) * reaches,
            noise=rng.standard_normal(_NOISE_ENTRIES + inputs.shape[1], np.float32),
        )

    def training(self, first_step: int) -> Iterator[Batch]:
        """As ``Batches.training``. A batch depends on its step alone."""
        batches = self._batches.training(first_step)
        draws = self._draws(first_step)
        for step, batch, (rows, dice) in zip(itertools.count(first_step), batches, draws, strict=False):
            yield dataclasses.replace(
                batch,
                inputs=self._inputs(batch.x, rows, dice),
                places=self.places.take(np.concatenate([batch.rows, rows]), axis=0),
                tolerance=self._tolerance_at(step / self._settings.n_steps),
            )

    def validation(self) -> Iterator[Batch]:
        """As ``Batches.validation``, with one tolerance, so that the epochs can be compared."""
        for batch in self._batches.validation():
            places = self.places.take(batch.rows, axis=0)
            yield dataclasses.replace(batch, places=places, tolerance=self._tolerance_at(1))

    def _draws(self, first_step: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each step's further rows, and the random numbers for their jitter."""
        shape = (_STEPS_PER_DRAW, self._settings.n_guided)
        count = shape[0] * shape[1]
        rows = self._batches.training_rows
        whole_passes = np.tile(rows, 1 + count // len(rows))
        first_draw, n_done = divmod(first_step, _STEPS_PER_DRAW)
        for draw in itertools.count(first_draw):
            rng = self._settings.generator(Stream.GUIDED_ROWS, draw)
            chosen = rng.choice(whole_passes, shape, replace=False)
            dice = rng.random((*shape, N_DICE), np.float32)
            yield from zip(chosen[n_done:], dice[n_done:], strict=True)
            n_done = 0

    def _inputs(self, x: np.ndarray, rows: np.ndarray, dice: np.ndarray) -> np.ndarray:
        if self._jitter is None or self._batches.prepared is None:
            return np.concatenate([x, self._batches.inputs(rows)[0]])
        inputs = np.empty((len(x) + len(rows), x.shape[1]), np.float32)
        inputs[: len(x)] = x
        jittered_rows(self._batches.prepared[0], rows, self._jitter, dice, inputs[len(x) :])
        return inputs

    def _tolerance_at(self, progress: float) -> float:
        """Wide at first, when every code is far from its place, and narrow at the end."""
        first = self._guidance.first_tolerance
        return first * (self._guidance.last_tolerance / first) ** progress


def _distances_to(inputs: np.ndarray, partners: np.ndarray) -> np.ndarray:
    """Each row's distance to its partner, in radii."""
    offsets = inputs.take(partners, axis=0)
    offsets -= inputs
    return np.sqrt(np.einsum("ij,ij->i", offsets, offsets) / np.float32(inputs.shape[1]))
