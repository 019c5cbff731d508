"""The topological losses as functions, for any model in any framework."""

import functools
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from numtopo.geometry.space import as_space
from numtopo.losses.comparison import Comparison
from numtopo.losses.frameworks import differentiable
from numtopo.losses.table import LOSS_DIMENSIONS, TERMS, TOPOLOGICAL_TERMS, term_class
from numtopo.losses.term import Setup, TopologicalTerm
from numtopo.validation import check_choice, check_same_rows, largest_magnitude


def topological_loss(
    X: ArrayLike, Z: Any, max_dim: int = 0, metric: str = "euclidean", term: str = "signature"
) -> Any:
    """The topological loss between data and its codes, differentiable once in the codes.

    It is half the squared difference between the two spaces' distances, summed over the edges of the
    data's minimum spanning tree and over those of the codes' (Moor et al., 2020).

    Parameters
    ----------
    X : array-like of shape (n, features)
        The data, which is taken as a constant.
    Z : array-like of shape (n, components)
        The codes. They may be traced by autograd, or be a PyTorch tensor or a JAX array.
    max_dim : {0, 1}, default 0
        1 adds the birth and death edges of both spaces' loops, and the data's cascades.
    metric : str, default "euclidean"
        The distance in ``X``: one of those of ``pairwise_distances``, or "precomputed".
    term : {"signature", "rtd-lite"}, default "signature"
        "rtd-lite" gives RTD-Lite (Tulchinskii et al., 2025) in its place.

    Returns
    -------
    float, or a scalar of the framework that ``Z`` belongs to

    Examples
    --------
    >>> import numtopo as nt
    >>> nt.topological_loss([[0], [1], [3]], [[0], [4], [1]])
    7.5
    """
    check_term(term, max_dim)
    loss_and_gradient = functools.partial(
        topological_loss_and_grad, max_dim=max_dim, metric=metric, term=term
    )
    return differentiable(loss_and_gradient, X, Z)


def topological_loss_and_grad(
    X: ArrayLike, Z: ArrayLike, max_dim: int = 0, metric: str = "euclidean", term: str = "signature"
) -> tuple[float, np.ndarray]:
    """The value of ``topological_loss`` and its gradient in the codes, for use in any framework.

    Parameters
    ----------
    X : array-like of shape (n, features)
        The data.
    Z : array-like of shape (n, components)
        The codes.
    max_dim : {0, 1}, default 0
        The highest dimension of homology to compare.
    metric : str, default "euclidean"
        The distance in ``X``: one of those of ``pairwise_distances``, or "precomputed".
    term : {"signature", "rtd-lite"}, default "signature"
        The loss of Moor et al., or RTD-Lite.

    Returns
    -------
    loss : float
    gradient : ndarray of the shape of ``Z``

    Examples
    --------
    >>> import numtopo as nt
    >>> loss, gradient = nt.topological_loss_and_grad([[0], [1], [3]], [[0], [4], [1]])
    >>> loss, gradient.ravel().tolist()
    (7.5, [-1.0, 5.0, -4.0])
    """
    check_term(term, max_dim)
    data = as_space(X, metric)
    codes = as_space(Z, "euclidean", "Z")
    check_same_rows(len(data.rows), len(codes.rows))
    batch = Comparison(data.matrix(), data.unit / codes.unit, codes)
    loss = _term(term, max_dim).as_published(batch, codes.unit)
    if not math.isfinite(loss) or not math.isfinite(largest_magnitude(batch.gradient)):
        raise ValueError(
            "The loss or its gradient overflows. Drop the rows that hold fill values, or rescale the data."
        )
    return loss, batch.gradient.reshape(np.shape(Z))


def check_term(term: str, max_dim: int) -> None:
    check_choice("max_dim", max_dim, LOSS_DIMENSIONS)
    check_choice("term", term, TOPOLOGICAL_TERMS)
    highest = TERMS[term].max_dim
    if max_dim > highest:
        raise ValueError(f"The term {term!r} compares no higher dimension, so it takes max_dim={highest}.")


@functools.cache
def _term(name: str, max_dim: int) -> TopologicalTerm:
    return term_class(name)(Setup(max_dim))
