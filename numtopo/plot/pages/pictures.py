"""The rows' images, side by side on WebP sheets, at the best size and quality that fit."""

import base64
import io
from typing import Any

import numpy as np
from PIL import Image

from numtopo.plot.pages.packing import SLACK, Part, most_that_fit, size_of
from numtopo.validation import to_host

_ACROSS = 16
_PER_SHEET = _ACROSS**2
_MIN_SIDE = 5  # A shorter axis holds channels.
_CHANNELS = (1, 3, 4)
_BLOCK_VALUES = 16_000_000
# The longer side in pixels, and WebP's quality, best first.
_GRADES = ((96, 90), (64, 80), (64, 55), (48, 40), (32, 40), (32, 20), (32, 8), (24, 15), (20, 10), (16, 10))
_FASTEST = 0


def is_image_shape(shape: tuple[int, ...]) -> bool:
    """Whether a row of this shape has a height and a width, with any channels first or last."""
    if len(shape) == 3 and shape[2] in _CHANNELS:
        shape = shape[:2]
    elif len(shape) == 3 and shape[0] in _CHANNELS:
        shape = shape[1:]
    return len(shape) == 2 and min(shape) >= _MIN_SIDE


def as_images(images: Any, n_rows: int) -> np.ndarray:
    """The user's images, checked, with the axes row, height, width and channel."""
    array = np.asarray(to_host(images, "images"))
    if array.dtype.kind not in "biuf" or not is_image_shape(array.shape[1:]) or len(array) != n_rows:
        raise ValueError(
            f"images must be numbers of shape ({n_rows}, height, width), with any 1, 3 or 4 channels before or "
            f"after those sides of at least {_MIN_SIDE}. These are {array.dtype} of shape {array.shape}."
        )
    if array.ndim == 3:
        return array[..., None]
    return array if array.shape[3] in _CHANNELS else np.moveaxis(array, 1, 3)


def pictures_part(images: np.ndarray, rows: np.ndarray, budget: float) -> tuple[Part, list[str]]:
    """The images of the first of ``rows``, and notes on what was left out."""
    black_and_white = _extremes(images, rows)
    n_probed = min(len(rows), _PER_SHEET)
    for grade in _GRADES:
        probe = _sheets(images, rows[:n_probed], black_and_white, *grade)
        if size_of(probe) * len(rows) / n_probed <= SLACK * budget:
            break

    def build(n_rows: int) -> Part:
        return _sheets(images, rows[:n_rows], black_and_white, *grade)

    part, n_rows = most_that_fit(build, len(rows), budget)
    which = "" if n_rows == len(rows) else f" those of {n_rows:,} rows drawn at random,"
    return part, [f"Images are{which} compressed, at {part['width']} × {part['height']} pixels."]


def _extremes(images: np.ndarray, rows: np.ndarray) -> tuple[float, float]:
    """The values to draw as black and as white: nearly the least and the greatest, in some of the rows."""
    probe = images[rows[: np.clip(_BLOCK_VALUES // images[0].size, 1, _PER_SHEET)]]
    values = probe[np.isfinite(probe)].astype(float)
    if len(values) == 0:
        return 0, 1
    black, white = np.quantile(values, [0.0001, 0.9999])
    return black, white if white > black else black + 1


def _sheets(
    images: np.ndarray, rows: np.ndarray, black_and_white: tuple[float, float], side: int, quality: int
) -> Part:
    shrinkage = min(1, side / max(images.shape[1:3]))
    height, width = (max(1, round(shrinkage * length)) for length in images.shape[1:3])
    sheets = []
    for top in range(0, len(rows), _PER_SHEET):
        tiles = _tiles(images, rows[top : top + _PER_SHEET], black_and_white, width, height)
        file = io.BytesIO()
        _side_by_side(tiles).save(file, "WEBP", quality=quality, method=_FASTEST)
        sheets.append(base64.b64encode(file.getvalue()).decode())
    return {"sheets": sheets, "across": _ACROSS, "width": width, "height": height, "count": len(rows)}


def _tiles(
    images: np.ndarray, rows: np.ndarray, black_and_white: tuple[float, float], width: int, height: int
) -> np.ndarray:
    """A sheet's worth of images as bytes, grey or with three colours. Those past the ``rows`` are black."""
    black, white = black_and_white
    n_colours = min(images.shape[3], 3)
    tiles = np.zeros((_PER_SHEET, height, width, n_colours), np.uint8)
    n_at_once = max(1, _BLOCK_VALUES // images[0].size)
    for top in range(0, len(rows), n_at_once):
        block = images[rows[top : top + n_at_once], :, :, :n_colours]
        brightness = np.clip(np.nan_to_num((block - black) / (white - black)), 0, 1)
        pixels = np.rint(255 * brightness).astype(np.uint8)
        if pixels.shape[1:3] != (height, width):
            small = [_as_picture(image).resize((width, height), Image.Resampling.BOX) for image in pixels]
            pixels = np.array(small).reshape(-1, height, width, n_colours)
        tiles[top : top + len(pixels)] = pixels
    return tiles


def _side_by_side(tiles: np.ndarray) -> Image.Image:
    _, height, width, n_colours = tiles.shape
    lines = tiles.reshape(_ACROSS, _ACROSS, height, width, n_colours).swapaxes(1, 2)
    return _as_picture(lines.reshape(_ACROSS * height, _ACROSS * width, n_colours))


def _as_picture(pixels: np.ndarray) -> Image.Image:
    is_grey = pixels.shape[2] == 1
    return Image.fromarray(pixels[..., 0] if is_grey else pixels)
