"""The order in which people read names."""

import re
from typing import Any


def natural_order(name: object) -> list[Any]:
    """A sort key under which "layer2" precedes "layer10"."""
    parts: list[Any] = re.split(r"(\d+)", str(name))  # Text and digits by turns, from text on.
    parts[1::2] = map(int, parts[1::2])
    return parts
