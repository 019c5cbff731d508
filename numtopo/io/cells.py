"""What a cell of a text table holds."""

import re

Row = list[str]

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
MISSING = re.compile(r"|[-–—?.]+|#.*[!?]|#?n/?a|[-+]?nan|null|none|missing|[-+]?inf(inity)?", re.I)


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def is_integer(cell: str) -> bool:
    return cell.lstrip("-+").isdecimal()


def is_word(cell: str) -> bool:
    return not is_number(cell) and not MISSING.fullmatch(cell)
