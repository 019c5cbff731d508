"""The settings of one fit: the estimator's arguments, checked, with a value in place of every "auto"."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np

from numtopo.autoencoder.architectures import ARCHITECTURES, Blueprint
from numtopo.autoencoder.arguments import Arguments, as_layers, as_sizes, given_arguments, is_auto
from numtopo.autoencoder.recipes import Guidance, Recipe
from numtopo.nn import Layer
from numtopo.runtime.limits import check_memory
from numtopo.validation import check_integer, check_number

_ROW_MULTIPLE = 32


class Stream(IntEnum):
    """What a stream of random numbers is for. The values are part of what a seed means."""

    WEIGHTS = 0
    SPLIT = 1
    SHUFFLE = 2
    NOISE = 3
    SAMPLE = 4
    BASIS = 5
    FAR_ROWS = 6
    JITTER = 7
    GUIDED_ROWS = 8


@dataclass(frozen=True)
class Settings:
    """A field with the name of one of the estimator's arguments holds that argument's value."""

    recipe: Recipe
    seed: int

    # The data
    metric: str
    standardize: bool
    outlier_radius: float | None
    subspace: int | None

    # The network
    n_components: int
    hidden: list[int]
    encoder: Sequence[Layer]
    decoder: Sequence[Layer]
    has_own_encoder: bool
    n_init: int
    may_start_from_pca: bool

    # The loss. The additional terms' weights depend on the data, and are in `weighting`.
    term: str
    max_dim: int
    topology_weight: float
    guide_weight: float
    extra_loss: Callable[..., Any] | None

    # The steps
    batch_size: int
    n_guided: int  # The further rows in a step, which only the guide term sees.
    learning_rate: float
    n_epochs: int
    epoch_steps: int
    n_validation: int
    patience: int | None

    @property
    def n_steps(self) -> int:
        return self.n_epochs * self.epoch_steps

    @property
    def learns_latent_scale(self) -> bool:
        """Without the topological term, weight decay would drive that scale to zero."""
        return self.recipe.latent_scale and self.topology_weight > 0

    def rate_at(self, step: int) -> float:
        """Adam's rate: a linear rise and then a linear fall to zero, unless the recipe keeps it constant."""
        warm_up = self.recipe.warm_up
        if warm_up is None:
            return self.learning_rate
        progress = (step + 0.5) / self.n_steps
        return self.learning_rate * min(progress / warm_up, (1 - progress) / (1 - warm_up))

    def generator(self, stream: Stream, *number: int) -> np.random.Generator:
        """Random numbers that are independent for each ``stream`` and ``number``."""
        seed = 0 if self.recipe.guidance and stream == Stream.BASIS else self.seed  # A layout takes no seed.
        return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(int(stream), *number)))

    def in_place_of(self, arguments: Arguments) -> dict[str, Any]:
        """The ``arguments`` that these settings came from, as JSON, with a value for each "auto"."""
        chosen = {name: getattr(self, name) for name, value in arguments.items() if is_auto(value)}
        return given_arguments({**arguments, **chosen})


def resolve_outlier_radius(arguments: Arguments, recipe: Recipe) -> float | None:
    """This setting comes first, since it decides which rows the others are for."""
    radius = _or_default(arguments["outlier_radius"], recipe.outlier_radius)
    if radius is not None and check_number("outlier_radius", radius) < 2:
        raise ValueError(f"outlier_radius must be at least 2, or None, not {radius!r}.")
    return radius


def resolve(arguments: Arguments, shape: Sequence[int], recipe: Recipe) -> Settings:
    """The settings for training rows of the given ``shape``. ``random_state`` must be an integer."""
    n_rows = shape[0]
    n_features = math.prod(shape[1:])
    if n_rows < 2:
        raise ValueError("Training takes at least 2 rows, and X has 1 sample.")

    patience, n_validation = _early_stopping(arguments, n_rows)
    n_training = n_rows - n_validation
    batch_size = check_integer("batch_size", _or_default(arguments["batch_size"], recipe.batch_size), 2)
    batch_size = min(batch_size, n_training)
    n_epochs, epoch_steps = _budget(arguments["max_epochs"], recipe, n_rows, n_training // batch_size)

    n_components = check_integer("n_components", arguments["n_components"], 1)
    hidden = as_sizes("hidden", _or_default(arguments["hidden"], recipe.hidden))
    subspace = _subspace(arguments, recipe, n_rows, n_features)
    _check_size(n_features, subspace, [*hidden, n_components], batch_size)
    row_shape = _row_shape(arguments["image_shape"], shape)
    plan = Blueprint(subspace or n_features, tuple(row_shape), hidden, n_components, recipe)
    encoder, decoder = ARCHITECTURES[arguments["architecture"]].build(plan)
    own_encoder = as_layers("encoder", arguments["encoder"])
    own_decoder = as_layers("decoder", arguments["decoder"])

    topology_weight = check_number(
        "topology_weight", _or_default(arguments["topology_weight"], recipe.topology_weight)
    )
    learning_rate = _or_default(arguments["learning_rate"], recipe.learning_rate)
    return Settings(
        recipe=recipe,
        seed=arguments["random_state"],
        metric=arguments["metric"],
        standardize=arguments["standardize"],
        outlier_radius=resolve_outlier_radius(arguments, recipe),
        subspace=subspace,
        n_components=n_components,
        hidden=hidden,
        encoder=own_encoder or encoder,
        decoder=own_decoder or decoder,
        has_own_encoder=bool(own_encoder),
        n_init=_number_of_starts(arguments, recipe),
        may_start_from_pca=recipe.pca_start_below > 0 and not own_encoder and not arguments["max_dim"],
        term=arguments["term"],
        max_dim=0 if recipe.guidance else arguments["max_dim"],  # A layout has the whole data's loops.
        topology_weight=topology_weight,
        guide_weight=_guide_weight(arguments["guide_weight"], recipe.guidance, topology_weight),
        extra_loss=arguments["extra_loss"],
        batch_size=batch_size,
        n_guided=_guided_rows(recipe.guidance, n_rows),
        learning_rate=check_number("learning_rate", learning_rate, positive=True),
        n_epochs=n_epochs,
        epoch_steps=epoch_steps,
        n_validation=n_validation,
        patience=patience,
    )


def _or_default(value: Any, default: Any) -> Any:
    return default if is_auto(value) else value


def _early_stopping(arguments: Arguments, n_rows: int) -> tuple[int | None, int]:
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


def _budget(max_epochs: Any, recipe: Recipe, n_rows: int, steps_per_pass: int) -> tuple[int, int]:
    """The number of epochs, and of the steps in each."""
    if max_epochs is not None:
        return check_integer("max_epochs", max_epochs, 1), steps_per_pass
    n_steps = recipe.steps_per_root_row * math.sqrt(n_rows)
    n_steps = min(max(n_steps, recipe.min_steps), recipe.max_steps)
    return recipe.n_epochs, round(n_steps / recipe.n_epochs)


def _guide_weight(given: Any, guidance: Guidance | None, topology_weight: float) -> float:
    weight = check_number(
        "guide_weight", _or_default(given, guidance.ratio * topology_weight if guidance else 0)
    )
    if weight > 0 and guidance is None:
        raise ValueError(
            "guide_weight needs a layout: the objective 'full', no recipe, and no linear architecture."
        )
    return weight


def _guided_rows(guidance: Guidance | None, n_rows: int) -> int:
    if guidance is None:
        return 0
    wanted = _ROW_MULTIPLE * round(guidance.rows_per_root_row * math.sqrt(n_rows) / _ROW_MULTIPLE)
    return min(max(wanted, guidance.min_rows_per_step), guidance.max_rows_per_step)


def _subspace(arguments: Arguments, recipe: Recipe, n_rows: int, n_features: int) -> int | None:
    """The number of principal components to train in, or None for the columns themselves."""
    takes_subspace = ARCHITECTURES[arguments["architecture"]].takes_subspace
    has_own_code = any(arguments[name] for name in ("encoder", "decoder", "extra_loss"))
    default = recipe.subspace if takes_subspace and not has_own_code else None
    if default and recipe.guidance and n_rows >= recipe.guidance.narrow_from_rows:
        default = recipe.guidance.narrow_subspace
    subspace = _or_default(arguments["subspace"], default)
    if subspace is None or check_integer("subspace", subspace, 1) >= n_features:
        return None
    if not takes_subspace or not recipe.keeps_units:
        raise ValueError("A subspace goes with neither a recipe nor a convolutional architecture.")
    return subspace


def _row_shape(image_shape: Any, shape: Sequence[int]) -> Sequence[int]:
    if image_shape is None:
        return shape[1:]
    row_shape = as_sizes("image_shape", image_shape)
    n_features = math.prod(shape[1:])
    if math.prod(row_shape) != n_features:
        raise ValueError(f"image_shape is {row_shape}, and X has {n_features} columns.")
    return row_shape


def _check_size(n_features: int, subspace: int | None, widths: list[int], batch_size: int) -> None:
    """Refuse a network that cannot fit. The factors count each array's gradient, moments and mirror image."""
    first_layer = 64 * n_features * (subspace or widths[0])
    other_layers = 48 * sum(inputs * outputs for inputs, outputs in itertools.pairwise(widths))
    batch = 16 * batch_size * (batch_size + n_features + sum(widths))
    check_memory(
        first_layer + other_layers + batch,
        f"Training on {n_features:,} columns",
        "Lower batch_size or hidden, or use fewer columns.",
    )


def _number_of_starts(arguments: Arguments, recipe: Recipe) -> int:
    """A loop that starts crossed stays crossed. A user who limits the epochs wants no extra steps."""
    wants_several = arguments["max_dim"] and arguments["max_epochs"] is None
    default = recipe.loop_starts if wants_several else 1
    return check_integer("n_init", _or_default(arguments["n_init"], default), 1)
