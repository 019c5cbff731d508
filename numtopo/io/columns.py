"""What the user says about a file's columns, and the table that every reader returns."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from numtopo.validation import Rows

_LABEL_NAME = re.compile(r"labels?|class|target", re.I)
_ID_NAME = re.compile(r"id|index|unnamed: ?0(\.\d+)?|.*[ _.]id|(?-i:.*[a-z]I[Dd])", re.I)


@dataclass(frozen=True)
class Roles:
    """What the user said about the columns. In a file with no header their names are 1, 2, 3, …"""

    labels: str | None = None
    ids: Sequence[str] = ()
    features: Sequence[str] | None = None
    # Picks the features from a file's header, if it has one and `features` is not given.
    pick: Callable[[list[str]], Sequence[str] | None] | None = None
    # In a matrix of distances the columns are named after the points, whatever those names spell.
    is_matrix: bool = False

    @property
    def names_columns(self) -> bool:
        """Whether the user named any column."""
        return self.labels is not None or bool(self.ids) or self.features is not None

    @property
    def ids_and_labels(self) -> list[str]:
        return [*self.ids, self.labels] if self.labels else list(self.ids)

    def given(self, header: list[str] | None) -> "Roles":
        """These roles, with the features that ``pick`` takes from a file's header."""
        if header is None or self.pick is None or self.features is not None:
            return self
        return replace(self, features=self.pick(header))

    def label_among(self, names: Iterable[str]) -> str | None:
        """The user's column of labels, or else the first with a name like "label"."""
        return self.labels or next(filter(_LABEL_NAME.fullmatch, names), None)

    def is_carried(self, name: str) -> bool:
        """Whether a column is no feature, whatever it holds."""
        if self.features is not None:
            return name not in self.features
        if name in self.ids_and_labels:
            return True
        return names_no_feature(name) and not self.is_matrix


class Options(NamedTuple):
    """All that the user said about a file. Each overrules a guess, and None leaves the guess to the reader."""

    roles: Roles
    header: bool | None = None
    decimal: str | None = None
    skip_lines: int | None = None  # The number of lines above a text table, and above its header.


@dataclass
class Table:
    """A row for each point.

    Attributes
    ----------
    features
        A dense, sparse or memory-mapped matrix.
    feature_names
        Its columns' names, if the file has any.
    carried
        The other columns by name, which are copied to the output.
    label_name
        Which of those to colour by.
    row_shape
        Each row's shape before it was flattened, where it is known.
    """

    features: Any
    feature_names: list[str] | None = None
    carried: dict[str, np.ndarray] = field(default_factory=dict)
    label_name: str | None = None
    row_shape: tuple[int, ...] = ()

    def named_features(self) -> Rows:
        return Rows(self.features, None, self.feature_names)

    def feature_name(self, place: int) -> str:
        return self.feature_names[place] if self.feature_names else str(place + 1)

    @property
    def labels(self) -> np.ndarray | None:
        return None if self.label_name is None else self.carried[self.label_name]


def names_no_feature(name: str) -> bool:
    """Whether a column of this name holds labels or ids."""
    return bool(_LABEL_NAME.fullmatch(name) or _ID_NAME.fullmatch(name))


def numbered_names(n_columns: int) -> list[str]:
    """What columns are called without a header."""
    return [str(number) for number in range(1, n_columns + 1)]


def distinct(header: list[str]) -> list[str]:
    """Names for the unnamed columns, of which the first is an index, and for the repeated ones."""
    index_name = "Unnamed: 0" if "index" in header else "index"
    names = []
    n_seen: Counter[str] = Counter()
    for number, name in enumerate(header, 1):
        if not name:
            name = index_name if number == 1 else f"column {number}"
        n_seen[name] += 1
        names.append(name if n_seen[name] == 1 else f"{name} ({n_seen[name]})")
    return names
