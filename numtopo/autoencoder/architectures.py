"""The table of architectures, and the layers of each.

The command's parser reads the table, so the layers, which need Numba, are imported when they are built.
"""

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from numtopo.autoencoder.recipes import Recipe
    from numtopo.nn import Layer

EncoderAndDecoder = tuple[Sequence["Layer"], Sequence["Layer"]]


class Blueprint(NamedTuple):
    """What an architecture is built to."""

    n_inputs: int  # The columns of the data, or of its subspace.
    row_shape: tuple[int, ...]  # Of a row as the user means it, such as an image's.
    hidden: list[int]
    n_components: int
    recipe: "Recipe"


class Architecture(NamedTuple):
    build: Callable[[Blueprint], EncoderAndDecoder]
    takes_subspace: bool  # Whether principal components can stand in for the columns.
    takes_layout: bool = True  # Whether its encoder can bend enough to follow one.


def _multilayer(plan: Blueprint) -> EncoderAndDecoder:
    from numtopo.nn import mlp

    return mlp(plan.hidden, plan.n_components, plan.recipe.block), _mirrored_decoder(plan)


def _linear(plan: Blueprint) -> EncoderAndDecoder:
    from numtopo.nn import Dense

    return [Dense(plan.n_components)], [Dense(plan.n_inputs)]


def _variational(plan: Blueprint) -> EncoderAndDecoder:
    from numtopo.nn import Gaussian, mlp

    means_and_variances = mlp(plan.hidden, 2 * plan.n_components, plan.recipe.block)
    # With this weight, the mean square and the divergence add up to the evidence lower bound.
    sampling = Gaussian(2 / math.prod(plan.row_shape))
    return [*means_and_variances, sampling], _mirrored_decoder(plan)


def _convolutional(plan: Blueprint) -> EncoderAndDecoder:
    from numtopo.nn.convolution import convolutional

    if len(plan.row_shape) not in (2, 3):
        raise ValueError(
            "A convolutional architecture needs images: an X of shape (n, h, w), or image_shape."
        )
    encoder, decoder = convolutional(plan.row_shape, plan.hidden, plan.n_components)
    return encoder, _with_output(decoder, plan)


def _mirrored_decoder(plan: Blueprint) -> Sequence["Layer"]:
    from numtopo.nn import mlp

    return _with_output(mlp(plan.hidden[::-1], plan.n_inputs, plan.recipe.block), plan)


def _with_output(decoder: Sequence["Layer"], plan: Blueprint) -> Sequence["Layer"]:
    from numtopo.nn import Tanh

    if plan.recipe.tanh_output:
        return [*decoder, Tanh()]
    return decoder


ARCHITECTURES = {
    "mlp": Architecture(_multilayer, takes_subspace=True),
    "linear": Architecture(_linear, takes_subspace=True, takes_layout=False),
    "variational": Architecture(_variational, takes_subspace=True),
    "convolutional": Architecture(_convolutional, takes_subspace=False),
}
