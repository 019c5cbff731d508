"""Which columns of a data frame are features, and which are carried through to the output."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from numtopo.io.cells import MISSING
from numtopo.validation import Rows, some

_LABEL_NAME = re.compile(r"labels?|class|target", re.I)
_ID_NAME = re.compile(r"id|index|unnamed: ?0(\.\d+)?|.*[ _.]id|(?-i:.*[a-z]I[Dd])", re.I)
# A number as a spreadsheet displays it: with a currency, a percent sign or thousands separators.
_FORMATTED_NUMBER = re.compile(
    r"(?=.*\d)[-−+(<>']?\s*[$€£¥]?\s*[-−]?(\d*|\d{1,3}([,.'’\s]\d{3})+)([.,]\d*)?"
    r"([eEdD][-−+]?\d+)?\s*[%$€£¥)-]?"
)
_TOTAL = re.compile(r"(grand )?(totals?|sum|mean|average):?", re.I)
_TRUTH = {"true": "1", "false": "0"}


@dataclass(frozen=True)
class Roles:
    """What the user said about the columns. In a file with no header their names are 1, 2, 3, …"""

    labels: str | None = None
    ids: Sequence[str] = ()
    features: Sequence[str] | None = None
    # Picks the features from a file's header, if it has one and `features` is not given.
    pick: Callable[[list[str]], Sequence[str] | None] | None = field(default=None, compare=False)
    # In a matrix of distances the columns are named after the points, whatever those names spell.
    is_matrix: bool = field(default=False, compare=False)

    @property
    def names_columns(self) -> bool:
        """Whether the user named any column."""
        return self.labels is not None or bool(self.ids) or self.features is not None

    def given(self, header: list[str] | None) -> "Roles":
        if header is None or self.pick is None or self.features is not None:
            return self
        return replace(self, features=self.pick(header))

    def label_among(self, names: Iterable[str]) -> str | None:
        return self.labels or next(filter(_LABEL_NAME.fullmatch, names), None)

    def is_carried(self, name: str) -> bool:
        if self.features is not None:
            return name not in self.features
        return name == self.labels or name in self.ids or (_names_no_feature(name) and not self.is_matrix)


class Options(NamedTuple):
    """All that the user said about a file. Each overrules a guess, and None leaves the guess to the reader."""

    roles: Roles
    header: bool | None = None
    decimal: str | None = None


@dataclass
class Table:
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


def split_frame(
    frame: Any,
    header: list[str] | None,
    roles: Roles,
    decimal: str = ".",
    unit: str = "row",
    declared_text: Collection[str] = (),
) -> Table:
    """Sort a frame's columns by role. Errors name a row as ``unit`` and the frame's index.

    The columns in ``declared_text`` are features only if the user names them, even if they hold digits.
    """
    roles = roles.given(header)
    names = header or [str(j + 1) for j in range(frame.shape[1])]
    wanted = [*roles.ids, *(roles.features or ()), *filter(None, [roles.labels])]
    if absent := sorted(set(wanted) - set(names)):
        raise ValueError(f"it has no column {some(absent)}. Its columns are {some(names)}.")
    if both := sorted(set(roles.ids) & set(roles.features or ())):
        raise ValueError(f"--ids leaves out {some(both)}, which must be among the features.")
    columns = _without_blanks(frame, names)
    guessing = roles.features is None
    features = {}
    for position, (name, column) in enumerate(columns.items()):
        if roles.is_carried(name) or (guessing and (name in declared_text or column.isna().all())):
            continue
        if position == 0 and _counts_rows(column, roles, len(columns)):
            if header is None:
                raise ValueError(
                    "its first column counts the rows. Pass --ids 1 if that is an index, or else --features."
                )
            continue
        numbers = _as_numbers(column, name, decimal, unit, required=not guessing)
        if numbers is not None:
            features[name] = numbers
    if not features:
        raise ValueError(f"it has no column of numbers to use. Its columns are {some(names)}.")
    if roles.is_matrix and guessing:
        _drop_surplus(features)
    carried = {
        name: as_text(column)
        for name, column in columns.items()
        if name == roles.labels or (name not in features and (name in wanted or column.notna().any()))
    }
    _refuse_totals(features, carried)
    order = list(roles.features or features)
    matrix = _side_by_side([features[name] for name in order])
    return Table(matrix, order if header else None, carried, roles.label_among(carried))


def distinct(header: list[str]) -> list[str]:
    """Names for the unnamed columns, of which the first is an index, and for the repeated ones."""
    index = "index" if "index" not in header else "Unnamed: 0"
    names = [name or (f"column {j + 1}" if j else index) for j, name in enumerate(header)]
    seen: Counter[str] = Counter()
    for j, name in enumerate(names):
        seen[name] += 1
        if seen[name] > 1:
            names[j] = f"{name} ({seen[name]})"
    return names


def _names_no_feature(name: str) -> bool:
    return bool(_LABEL_NAME.fullmatch(name) or _ID_NAME.fullmatch(name))


def _drop_surplus(matrix: dict[str, np.ndarray]) -> None:
    """A matrix's columns are ids or labels by their names only where it is too wide for a square or one run."""
    n_rows = len(next(iter(matrix.values())))
    width = n_rows if len(matrix) >= n_rows else 1
    for name in list(filter(_names_no_feature, matrix))[: len(matrix) - width]:
        del matrix[name]


def _without_blanks(frame: Any, names: list[str]) -> dict[str, Any]:
    """The columns by name, with their text stripped and without the rows that are all empty."""
    columns = {}
    blank = np.ones(len(frame), bool)
    for name, (_, column) in zip(names, frame.items(), strict=True):
        if column.dtype.kind not in "biuf":
            text = _as_strings(column).str.strip()
            column = text.where(column.notna() & (text != ""))
        if blank.any():
            blank &= column.isna().to_numpy()
        columns[name] = column
    return {name: column[~blank] for name, column in columns.items()} if blank.any() else columns


def _counts_rows(column: Any, roles: Roles, n_columns: int) -> bool:
    if (
        roles.features
        or roles.is_matrix
        or n_columns < 3
        or len(column) < 5
        or column.dtype.kind not in "iuf"
    ):
        return False
    return column.iloc[0] in (0, 1) and bool((column.diff().iloc[1:] == 1).all())


def _as_numbers(column: Any, name: str, decimal: str, unit: str, required: bool) -> np.ndarray | None:
    """The column's numbers, or None if it is text. A column with some of each is an error."""
    import pandas as pd

    numbers = column
    if column.dtype.kind not in "biuf":
        text = column.fillna("")
        plain = text.str.lower().replace(_TRUTH)
        if decimal == ",":
            plain = plain.str.translate(str.maketrans(",.", ".,"))
        numbers = pd.to_numeric(plain, errors="coerce")
        present = ~text.str.fullmatch(MISSING)
        numeric = present & (numbers.notna() | text.map(_FORMATTED_NUMBER.fullmatch).notna())
        if not required and (not numeric.any() or 2 * numeric.sum() < present.sum()):
            return None
    values = numbers.to_numpy(np.float32 if numbers.dtype == np.float32 else np.float64, na_value=np.nan)
    if not (finite := np.isfinite(values)).all():
        row = int(finite.argmin())
        cell = column.iloc[row]
        found = "is empty" if pd.isna(cell) else f"holds {str(cell)!r}, which is not a plain finite number"
        place = f"row {row + 1}" + (f" (line {column.index[row]})" if unit == "line" else "")
        raise ValueError(
            f"{place}, column {name!r} {found}. Correct it, or pass --ids {name!r} if the column is no feature."
        )
    return values


def _refuse_totals(features: dict[str, np.ndarray], carried: dict[str, np.ndarray]) -> None:
    """A spreadsheet's closing row of totals would be one far outlier."""
    if any(len(c) > 1 and _TOTAL.fullmatch(c[-1]) and c[-1] not in c[:-1] for c in carried.values()):
        column = next(iter(features.values()))
        if np.isclose(column[-1], [column[:-1].sum(), column[:-1].mean()], 0.01).any():
            raise ValueError("its last row holds totals, not a point. Remove that row.")


def as_text(values: Any) -> np.ndarray:
    import pandas as pd

    column = pd.Series(values)
    if column.dtype.kind == "f" and (column.dropna() % 1 == 0).all():
        column = column.map("{:.0f}".format, na_action="ignore")
    return np.where(column.notna(), _as_strings(column), "")


def _as_strings(column: Any) -> Any:
    """``astype(str)`` would take large integers through floats, and fail on bytes."""
    return column if column.dtype.name in ("str", "string") else column.astype(object).map(str).astype(object)


def _side_by_side(columns: list[np.ndarray]) -> np.ndarray:
    out = np.empty((len(columns[0]), len(columns)), np.result_type(*{c.dtype for c in columns}))
    for top in range(0, len(out), 4096):  # In blocks, so that the transpose stays in the cache.
        out[top : top + 4096] = np.array([column[top : top + 4096] for column in columns]).T
    return out
