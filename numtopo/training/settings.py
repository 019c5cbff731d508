"""The estimator's arguments, checked, with every "auto" resolved."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from numtopo.nn import Layer, Tanh, mlp
from numtopo.topology.space import POINT_METRICS
from numtopo.training import recipes
from numtopo.validation import check_choice, check_integer, check_number

_STEPS, _EPOCHS, _BATCH_SIZE, _LEARNING_RATE, _TOPOLOGY_WEIGHT = 4000, 50, 128, 3e-3, 2.0
_WARM_UP = 0.05


@dataclass(frozen=True)
class Settings:
    n_components: int
    encoder: Sequence[Layer]
    decoder: Sequence[Layer]
    metric: str
    max_dim: int
    topology_weight: float
    extra_loss: Callable[..., Any] | None
    recipe: recipes.Recipe | None
    batch_size: int
    learning_rate: float
    weight_decay: float
    n_epochs: int
    epoch_steps: int
    n_validation: int
    patience: int | None
    seed: int

    @property
    def n_steps(self) -> int:
        return self.n_epochs * self.epoch_steps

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

    def generator(self, *purpose: int) -> np.random.Generator:
        """An independent stream of random numbers for each purpose."""
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=purpose))


# Purposes of `Settings.generator`.
WEIGHTS, SPLIT, SHUFFLE, NOISE, SAMPLE = range(5)


def resolve(arguments: dict[str, Any], n_rows: int, n_features: int) -> Settings:
    """Turn the estimator's arguments into the settings for data of the given shape."""
    if n_rows < 2:
        raise ValueError("Training takes at least 2 rows, and X has 1 sample.")
    check_choice("metric", arguments["metric"], POINT_METRICS)
    check_choice("max_dim", arguments["max_dim"], (0, 1))
    recipe = None
    if arguments["recipe"] is not None:
        check_choice("recipe", arguments["recipe"], recipes.RECIPES)
        recipe = recipes.RECIPES[arguments["recipe"]]

    def chosen(name: str, default: Any) -> Any:
        value = arguments[name]
        return getattr(recipe, name, default) if isinstance(value, str) and value == "auto" else value

    patience, n_validation = _early_stopping(arguments, n_rows)
    n_training = n_rows - n_validation
    batch_size = min(check_integer("batch_size", chosen("batch_size", _BATCH_SIZE), 2), n_training)
    if arguments["max_epochs"] is None:
        n_epochs, epoch_steps = _EPOCHS, _STEPS // _EPOCHS
    else:
        n_epochs = check_integer("max_epochs", arguments["max_epochs"], 1)
        epoch_steps = n_training // batch_size

    n_components = check_integer("n_components", arguments["n_components"], 1)
    hidden = chosen("hidden", (256, 64) if n_features > 128 else (128, 64))
    if isinstance(hidden, str) or not np.iterable(hidden):
        raise ValueError(f"hidden must be a sequence of layer widths or 'auto', not {hidden!r}.")
    hidden = [check_integer("A hidden width", width, 1) for width in hidden]
    block = recipe.block if recipe else "relu"
    output = [Tanh()] if recipe and recipe.images else []
    if arguments["extra_loss"] is not None and not callable(arguments["extra_loss"]):
        raise ValueError("extra_loss must be a function of (x, z, reconstruction).")
    return Settings(
        n_components=n_components,
        encoder=as_layers("encoder", arguments["encoder"]) or mlp(hidden, n_components, block),
        decoder=as_layers("decoder", arguments["decoder"])
        or [*mlp(hidden[::-1], n_features, block), *output],
        metric=arguments["metric"],
        max_dim=arguments["max_dim"],
        topology_weight=check_number("topology_weight", chosen("topology_weight", _TOPOLOGY_WEIGHT)),
        extra_loss=arguments["extra_loss"],
        recipe=recipe,
        batch_size=batch_size,
        learning_rate=check_number("learning_rate", chosen("learning_rate", _LEARNING_RATE), positive=True),
        weight_decay=recipes.WEIGHT_DECAY if recipe else 0.0,
        n_epochs=n_epochs,
        epoch_steps=epoch_steps,
        n_validation=n_validation,
        patience=patience,
        seed=_seed(arguments["random_state"]),
    )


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


def as_layers(name: str, given: Any) -> list[Layer]:
    layers = [] if given is None else list(given) if isinstance(given, list | tuple) else [given]
    if not all(hasattr(layer, "initialize") for layer in layers):
        raise ValueError(f"{name} must be a layer from numtopo.nn, such as Custom, or a list of them.")
    return layers


def _seed(random_state: Any) -> int:
    if random_state is None or isinstance(random_state, np.random.Generator | np.random.RandomState):
        return int.from_bytes((random_state or np.random.default_rng()).bytes(4))
    return check_integer("random_state", random_state, 0)
