"""The order in which people read names."""

import re
from typing import Any


def natural_order(name: object) -> list[Any]:
    """A sort key under which "layer2" precedes "layer10"."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d+)", str(name)))]
