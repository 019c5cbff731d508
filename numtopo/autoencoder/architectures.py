"""The layers of each architecture."""

import math
from collections.abc import Sequence
from typing import Any

from numtopo.autoencoder.recipes import Recipe
from numtopo.nn import Dense, Gaussian, Layer, Tanh, mlp
from numtopo.nn.convolution import convolutional
from numtopo.validation import check_integer

ARCHITECTURES = ("mlp", "linear", "variational", "convolutional")


def standard_layers(
    architecture: str, hidden: list[int], n_components: int, width: int, shape: Sequence[int], recipe: Recipe
) -> tuple[Sequence[Layer], Sequence[Layer]]:
    """The encoder and the decoder, for ``width`` inputs that stand for rows of the given ``shape``."""
    if architecture == "linear":
        return [Dense(n_components)], [Dense(width)]
    output = [Tanh()] if recipe.tanh_output else []
    if architecture == "convolutional":
        if len(shape) not in (2, 3):
            raise ValueError(
                "A convolutional architecture needs images: an X of shape (n, h, w), or image_shape."
            )
        encoder, decoder = convolutional(tuple(shape), hidden, n_components)
        return encoder, [*decoder, *output]
    block = recipe.block
    decoder = [*mlp(hidden[::-1], width, block), *output]
    if architecture == "variational":
        # With this weight, the mean square and the divergence add up to the evidence lower bound.
        return [*mlp(hidden, 2 * n_components, block), Gaussian(2 / math.prod(shape))], decoder
    return mlp(hidden, n_components, block), decoder


def as_sizes(name: str, given: Any) -> list[int]:
    if isinstance(given, str) or not hasattr(given, "__iter__"):
        raise ValueError(f"{name} must be a sequence of integers, not {given!r}.")
    return [check_integer(f"Each entry of {name}", size, 1) for size in given]


def as_layers(name: str, given: Any) -> list[Layer]:
    layers = [] if given is None else list(given) if isinstance(given, list | tuple) else [given]
    if not all(hasattr(layer, "initialize") for layer in layers):
        raise ValueError(f"{name} must be a layer from numtopo.nn, such as Custom, or a list of them.")
    return layers
