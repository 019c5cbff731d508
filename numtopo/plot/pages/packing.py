"""Arrays and texts as compressed text, which ``assets/content.js`` unpacks, and how much of that fits."""

import base64
import json
import zlib
from collections.abc import Callable
from typing import Any

import numpy as np

Part = dict[str, Any]  # Of the page's content, in a form that JSON can hold.

N_PROBED = 1000  # The rows from which the size of all is estimated.
SLACK = 0.97  # The share of a budget to aim at, since estimates are a little off.
_FAST = 3  # zlib's default level takes several times as long, for a few percent.


def pack_array(array: np.ndarray) -> Part:
    """The entries in C order, for one of JavaScript's typed arrays."""
    little_endian = array.astype(array.dtype.newbyteorder("<"), copy=False)
    return {"type": array.dtype.name, "packed": _compressed(little_endian.tobytes())}


def pack_json(value: Any) -> Part:
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return {"type": "json", "packed": _compressed(text.encode(errors="replace"))}


def _compressed(data: bytes) -> str:
    return base64.b64encode(zlib.compress(data, _FAST)).decode()


def to_script(part: Part) -> str:
    """JSON in which no text can end the script element that holds it."""
    return json.dumps(part, separators=(",", ":"), allow_nan=False).replace("<", r"\u003c")


def size_of(part: Part) -> int:
    """The bytes that it takes in the page."""
    return len(to_script(part))


def estimated_size(build: Callable[[int], Part], n_rows: int) -> float:
    """Of ``build(n_rows)``, from the first rows and from half as many. What both hold counts once."""
    n_probed = min(n_rows, N_PROBED)
    size = size_of(build(n_probed))
    if n_probed == n_rows:
        return size
    size_per_row = (size - size_of(build(n_probed // 2))) / (n_probed // 2)
    return size + size_per_row * (n_rows - n_probed)


def most_that_fit(build: Callable[[int], Part], n_rows: int, budget: float) -> tuple[Part, int]:
    """``build`` of as many of the rows as ``budget`` bytes hold, and that number. It is at least 1."""
    size = estimated_size(build, n_rows) if n_rows > N_PROBED else 0
    while True:
        if size > budget:
            n_rows = max(1, int(SLACK * n_rows * budget / size))
        part = build(n_rows)
        size = size_of(part)
        if size <= budget or n_rows == 1:
            return part, n_rows


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"
