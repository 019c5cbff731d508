"""What a cell of a text table holds."""

import re

Row = list[str]

TRUTH_VALUES = {"true": "1", "false": "0"}
MISSING = re.compile(r"|[-–—?.]+|#.*[!?]|#?n/?a|[-+]?nan|null|none|missing|[-+]?inf(inity)?", re.I)

_NUMBER = re.compile(r"[-+]?(\d+\.?|\d*[.,]\d+)([eE][-+]?\d+)?")


def is_number(cell: str) -> bool:
    """With either decimal mark."""
    return _NUMBER.fullmatch(cell) is not None


def is_integer(cell: str) -> bool:
    return cell.lstrip("-+").isdecimal()


def is_value(cell: str) -> bool:
    """Whether a feature may hold it: a number, true or false."""
    return is_number(cell) or cell.lower() in TRUTH_VALUES


def is_word(cell: str) -> bool:
    """Whether it is neither a value nor a sign that one is missing."""
    return not is_value(cell) and not MISSING.fullmatch(cell)
