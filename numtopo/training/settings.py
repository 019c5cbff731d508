"""The estimator's arguments, checked, with every "auto" resolved."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from numtopo.limits import check_memory
from numtopo.nn import Layer
from numtopo.nn.topological import check_term
from numtopo.topology.space import POINT_METRICS
from numtopo.training import recipes
from numtopo.training.architectures import ARCHITECTURES, as_layers, as_sizes, standard_layers
from numtopo.validation import check_choice, check_integer, check_number

_EPOCHS, _BATCH_SIZE, _LEARNING_RATE, _WARM_UP = 50, 128, 6e-3, 0.05
_HIDDEN, _SUBSPACE = (128, 128, 64), 128
TOPOLOGY_WEIGHT = 0.35
NEIGHBOR_RATIO, DENSITY_RATIO = 0.7, 1.6  # To the topology's weight.

# Purposes of `Settings.generator`.
WEIGHTS, SPLIT, SHUFFLE, NOISE, SAMPLE, BASIS = range(6)


@dataclass(frozen=True)
class Settings:
    n_components: int
    encoder: Sequence[Layer]
    decoder: Sequence[Layer]
    standardize: bool
    subspace: int | None
    metric: str
    max_dim: int
    term: str
    topology_weight: float
    neighbor_weight: float | None  # None until the data is seen.
    density_weight: float | None
    extra_loss: Callable[..., Any] | None
    recipe: recipes.Recipe | None
    batch_size: int
    learning_rate: float
    n_init: int
    may_start_from_pca: bool
    n_epochs: int
    epoch_steps: int
    n_validation: int
    patience: int | None
    seed: int

    @property
    def n_steps(self) -> int:
        return self.n_epochs * self.epoch_steps

    @property
    def weight_decay(self) -> float:
        return recipes.WEIGHT_DECAY if self.recipe else 0.0

    @property
    def learns_latent_scale(self) -> bool:
        """Without the topological term, weight decay would drive that scale to zero."""
        return self.recipe is not None and self.topology_weight > 0

    def rate_at(self, step: int) -> float:
        """A linear warm-up and decay, or the paper's constant rate."""
        if self.recipe:
            return self.learning_rate
        progress = (step + 0.5) / self.n_steps
        return self.learning_rate * min(progress / _WARM_UP, (1 - progress) / (1 - _WARM_UP))

    def layout_weights(self, left_out: Callable[[], float]) -> tuple[float, float]:
        """The weights of the neighbour term and the density term.

        They trade lengths for neighbours, so they fade with the share of the variance that is ``left_out``
        of the leading principal components.
        """
        need = min(1, 2 * left_out()) if None in (self.neighbor_weight, self.density_weight) else 0
        weight = self.topology_weight * need
        return (
            NEIGHBOR_RATIO * weight * need if self.neighbor_weight is None else self.neighbor_weight,
            DENSITY_RATIO * weight if self.density_weight is None else self.density_weight,
        )

    def generator(self, *purpose: int) -> np.random.Generator:
        """An independent stream of random numbers for each purpose."""
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=purpose))


def resolve(arguments: dict[str, Any], shape: Sequence[int]) -> Settings:
    """Turn the estimator's arguments into the settings for data of the given shape."""
    n_rows, n_features = shape[0], math.prod(shape[1:])
    if n_rows < 2:
        raise ValueError("Training takes at least 2 rows, and X has 1 sample.")
    _check_choices(arguments)
    recipe, architecture = recipes.RECIPES.get(arguments["recipe"]), arguments["architecture"]
    plain = recipe is not None or arguments["objective"] == "paper"

    def chosen(name: str, default: Any) -> Any:
        value = arguments[name]
        return getattr(recipe, name, default) if isinstance(value, str) and value == "auto" else value

    def layout_weight(name: str) -> float | None:
        value = chosen(name, 0 if plain or arguments["max_dim"] else None)
        return None if value is None else check_number(name, value)

    patience, n_validation = _early_stopping(arguments, n_rows)
    n_training = n_rows - n_validation
    batch_size = min(check_integer("batch_size", chosen("batch_size", _BATCH_SIZE), 2), n_training)
    if arguments["max_epochs"] is None:
        n_epochs, epoch_steps = _EPOCHS, round(min(max(40 * math.sqrt(n_rows), 3000), 9000) / _EPOCHS)
    else:
        n_epochs, epoch_steps = (
            check_integer("max_epochs", arguments["max_epochs"], 1),
            n_training // batch_size,
        )

    encoder, decoder = (as_layers(name, arguments[name]) for name in ("encoder", "decoder"))
    needs_columns = encoder or decoder or arguments["extra_loss"] or architecture == "convolutional"
    subspace = chosen("subspace", None if plain or needs_columns else _SUBSPACE)
    if subspace is not None and check_integer("subspace", subspace, 1) >= n_features:
        subspace = None
    if subspace and (recipe or architecture == "convolutional"):
        raise ValueError("A subspace goes with neither a recipe nor a convolutional architecture.")
    row_shape = (
        shape[1:] if arguments["image_shape"] is None else as_sizes("image_shape", arguments["image_shape"])
    )
    if math.prod(row_shape) != n_features:
        raise ValueError(f"image_shape is {row_shape}, and X has {n_features} columns.")
    n_components = check_integer("n_components", arguments["n_components"], 1)
    hidden = as_sizes("hidden", chosen("hidden", _HIDDEN))
    first_width = subspace or max(hidden[:1] or [1])
    needed = 64 * n_features * first_width + 16 * batch_size * (batch_size + n_features + sum(hidden))
    needed += 48 * sum(a * b for a, b in itertools.pairwise([*hidden, n_components]))
    check_memory(
        needed, f"Training on {n_features:,} columns", "Lower batch_size or hidden, or use fewer columns."
    )
    standard = standard_layers(architecture, hidden, n_components, subspace or n_features, row_shape, recipe)
    return Settings(
        n_components=n_components,
        encoder=encoder or standard[0],
        decoder=decoder or standard[1],
        subspace=subspace,
        topology_weight=check_number("topology_weight", chosen("topology_weight", TOPOLOGY_WEIGHT)),
        neighbor_weight=layout_weight("neighbor_weight"),
        density_weight=layout_weight("density_weight"),
        recipe=recipe,
        batch_size=batch_size,
        learning_rate=check_number("learning_rate", chosen("learning_rate", _LEARNING_RATE), positive=True),
        n_init=check_integer(
            "n_init", chosen("n_init", 6 if arguments["max_dim"] and not arguments["max_epochs"] else 1), 1
        ),
        may_start_from_pca=not (plain or encoder or arguments["max_dim"]),
        n_epochs=n_epochs,
        epoch_steps=epoch_steps,
        n_validation=n_validation,
        patience=patience,
        seed=_seed(arguments["random_state"]),
        **{name: arguments[name] for name in ("standardize", "metric", "max_dim", "term", "extra_loss")},
    )


def _check_choices(arguments: dict[str, Any]) -> None:
    check_term(arguments["term"], arguments["max_dim"])
    check_choice("metric", arguments["metric"], POINT_METRICS)
    check_choice("architecture", arguments["architecture"], ARCHITECTURES)
    check_choice("objective", arguments["objective"], ("full", "paper"))
    check_choice("standardize", arguments["standardize"], (False, True))
    if arguments["recipe"] is not None:
        check_choice("recipe", arguments["recipe"], recipes.RECIPES)
    if arguments["standardize"] and arguments["metric"] == "cosine":
        raise ValueError(
            "standardize would change the rows' angles, so it does not go with the cosine metric."
        )
    if arguments["extra_loss"] is not None and not callable(arguments["extra_loss"]):
        raise ValueError("extra_loss must be a function of (x, z, reconstruction).")
    if callable(arguments["callbacks"]) or not all(map(callable, arguments["callbacks"])):
        raise ValueError("callbacks must be a list of functions.")


def _early_stopping(arguments: dict[str, Any], n_rows: int) -> tuple[int | None, int]:
    """The patience, and the number of rows that are held out for it."""
    if arguments["patience"] is None:
        return None, 0
    fraction = check_number("validation_fraction", arguments["validation_fraction"], positive=True)
    n_validation = max(2, math.ceil(fraction * n_rows))
    if n_rows - n_validation < 2:
        raise ValueError(
            f"Early stopping holds out {n_validation} of {n_rows} rows, which leaves too few. "
            "Lower validation_fraction or pass patience=None."
        )
    return check_integer("patience", arguments["patience"], 1), n_validation


def _seed(random_state: Any) -> int:
    if random_state is None or isinstance(random_state, np.random.Generator | np.random.RandomState):
        return int.from_bytes((random_state or np.random.default_rng()).bytes(4))
    return check_integer("random_state", random_state, 0)
