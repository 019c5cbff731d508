"""The interface of a loss term.

A term is made once for a fit, from a ``Setup``, and is then evaluated on a ``Comparison`` in every step.
What stays the same belongs in the first, and what changes with the step in the second.
A term keeps no state from step to step: a checkpoint would not hold it.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar, NamedTuple

from numtopo.losses.comparison import Comparison


class Setup(NamedTuple):
    """What a term knows before its first batch."""

    max_dim: int  # The highest dimension of homology that the loss is to keep.


class Term(ABC):
    """One part of the loss, which depends on the network through a batch's codes alone."""

    # Whether the value grows with the batch. Training then divides it by the number of rows.
    is_sum: ClassVar[bool] = False

    def __init__(self, setup: Setup) -> None:
        self.setup = setup

    @abstractmethod
    def evaluate(self, batch: Comparison, weight: float) -> float:
        """Return the term's value, and add ``weight`` times its gradient in the codes to ``batch.gradient``."""

    @staticmethod
    def automatic_weight(ratio: float, topology_weight: float, left_out: Callable[[], float]) -> float:
        """The weight that "auto" stands for, given the term's ``ratio`` from the recipe.

        ``left_out()`` is the share of the data's variance that a linear map would lose.
        """
        return ratio * topology_weight


class TopologicalTerm(Term):
    """A term that ``topological_loss`` offers too."""

    is_sum = True

    @abstractmethod
    def as_published(self, batch: Comparison, unit: float) -> float:
        """Like ``evaluate``, but scaled as its authors define it, for true codes of ``unit * batch.z``."""


def need_for_layout(left_out: float) -> float:
    """From 0, where a linear map keeps all the variance, to 1, where it loses half or more.

    Terms that trade lengths for neighbours fade with this, since flat data can keep both.
    """
    return min(1, 2 * left_out)
