"""Which terms a fit's loss has, and with what weights."""

from collections.abc import Callable
from typing import NamedTuple

from numtopo.autoencoder.arguments import AUTO, Arguments, is_auto
from numtopo.autoencoder.settings import Settings
from numtopo.losses.table import Additional, additional_terms, term_class
from numtopo.losses.term import Setup, Term
from numtopo.validation import check_number


class WeightedTerm(NamedTuple):
    """The history has ``factor`` times the term's value as ``label``, and the loss ``weight`` times that."""

    label: str
    term: Term
    weight: float
    factor: float = 1.0


def additional_weights(
    arguments: Arguments, settings: Settings, left_out: Callable[[], float]
) -> dict[str, float]:
    """The weight of each additional term, by its name. ``left_out`` is as for ``Term.automatic_weight``."""
    return {
        name: _weight(name, entry, arguments, settings, left_out)
        for name, entry in additional_terms().items()
    }


def as_arguments(weights: dict[str, float]) -> dict[str, float]:
    """The ``weights`` that users can set, under the estimator's names for them."""
    return {entry.argument: weights[name] for name, entry in additional_terms().items() if entry.argument}


def weighted_terms(settings: Settings, weights: dict[str, float]) -> list[WeightedTerm]:
    """The topological term, which the history has even at weight 0, and the additional ones that count."""
    setup = Setup(max_dim=settings.max_dim)
    topological = term_class(settings.term)(setup)
    terms = [WeightedTerm("topology", topological, settings.topology_weight, settings.recipe.topology_factor)]
    for name, weight in weights.items():
        if weight > 0:
            terms.append(WeightedTerm(name, term_class(name)(setup), weight))
    return terms


def _weight(
    name: str, entry: Additional, arguments: Arguments, settings: Settings, left_out: Callable[[], float]
) -> float:
    """None is like "auto", but never leaves the term out."""
    given = AUTO
    if entry.argument is not None:
        given = arguments[entry.argument]
        if given is not None and not is_auto(given):
            return check_number(entry.argument, given)

    is_wanted = settings.recipe.adds_terms and settings.max_dim <= entry.max_dim
    if is_auto(given) and not is_wanted:
        return 0.0
    ratio = settings.recipe.term_ratios.get(name, 0.0)  # A stored run may be older than the term.
    return term_class(name).automatic_weight(ratio, settings.topology_weight, left_out)
