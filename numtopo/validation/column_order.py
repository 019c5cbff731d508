"""New rows whose columns are matched by name to those of earlier data."""

from collections.abc import Sequence
from typing import Any

from numtopo.validation.headings import column_names, some
from numtopo.validation.point_tables import as_table


def table_with_columns(X: Any, known: Sequence[str] | None) -> tuple[Any, list[str] | None]:
    """``X`` as a table with its columns in the order of the ``known`` names, and their names.

    Columns without names, on either side, are taken in the order in which they stand.
    """
    given = column_names(X)
    if not given:
        return as_table(X), None
    numbers = [str(place) for place in range(len(given))]
    if not known and set(given) == set(numbers):  # The columns of an array, in a frame that moved them.
        known = numbers
    if not known or given == list(known):
        return as_table(X), given
    _check_same_names(given, known)
    places = {name: place for place, name in enumerate(given)}
    return as_table(X)[:, [places[name] for name in known]], list(known)


def _check_same_names(given: Sequence[str], known: Sequence[str]) -> None:
    """Columns may come in any order, as long as their names tell them apart."""
    differences = {"missing": set(known) - set(given), "not seen in fit": set(given) - set(known)}
    found = [f"{kind}: {some(sorted(names))}" for kind, names in differences.items() if names]
    if found or not len(given) == len(known) == len(set(given)):
        reason = "; ".join(found) or "some names repeat, so their order cannot change"
        raise ValueError(f"The columns differ from those of the fitted data ({reason}).")
