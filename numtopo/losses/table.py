"""The one table of loss terms. It imports a term only when that is used, so the command's parser can read it."""

import functools
import pkgutil
from typing import Any, NamedTuple


class Topological(NamedTuple):
    """A choice for the argument ``term``. A loss has exactly one of these, with the ``topology_weight``."""

    path: str  # "module:Class"
    max_dim: int  # The highest dimension of homology that it can compare.


class Additional(NamedTuple):
    """A term that training adds to the topological one. Its name is also its key in ``history_``."""

    path: str  # "module:Class"
    max_dim: int  # With a higher ``max_dim`` it is left out by default, since it tears loops.
    argument: str | None = None  # The estimator's argument for its weight, if users may set that.


TERMS: dict[str, Topological | Additional] = {
    "signature": Topological("numtopo.losses.signature:Signature", max_dim=1),
    "rtd-lite": Topological("numtopo.losses.rtd_lite:RtdLite", max_dim=0),
    "neighbors": Additional("numtopo.losses.neighbors:Neighbors", max_dim=0, argument="neighbor_weight"),
    "density": Additional("numtopo.losses.density:Density", max_dim=0, argument="density_weight"),
}

TOPOLOGICAL_TERMS = tuple(name for name, entry in TERMS.items() if isinstance(entry, Topological))
LOSS_DIMENSIONS = tuple(range(1 + max(TERMS[name].max_dim for name in TOPOLOGICAL_TERMS)))


def additional_terms() -> dict[str, Additional]:
    """In the order in which they are added."""
    return {name: entry for name, entry in TERMS.items() if isinstance(entry, Additional)}


@functools.cache
def term_class(name: str) -> Any:
    """The subclass of ``Term`` that the table gives for ``name``."""
    return pkgutil.resolve_name(TERMS[name].path)
