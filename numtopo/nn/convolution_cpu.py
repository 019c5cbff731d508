"""Images to the 4 × 4 windows of a stride-2 convolution, and back. Channels come last."""

import numpy as np
from numpy import ndarray

from numtopo.runtime.jit import helper, kernel
from numtopo.runtime.threads import parallel_for
from numtopo.runtime.vectors import load, narrow, store

SIDE = 4


@helper(_nrt=False)
def _image_task(n: int, images: ndarray, windows: ndarray, channels: int, fold: bool) -> None:
    _, height, width = images.shape
    _, n_down, n_across, _, run = windows.shape
    zero = narrow(images, 0)
    for y in range(n_down):
        for x in range(n_across):
            start = (2 * x - 1) * channels
            first, last = max(0, -start), min(run, width - start)
            for dy in range(SIDE):
                row = 2 * y - 1 + dy
                inside = 0 <= row < height
                if not fold and (not inside or last - first < run):  # The padding.
                    for k in range(0, run, len(zero)):
                        store(zero, windows, (n, y, x, dy, k), run - k)
                for k in range(first, last if inside else np.int64(0), len(zero)):
                    pixels = load(zero, images, (n, row, start + k), last - k)
                    if fold:
                        total = pixels + load(zero, windows, (n, y, x, dy, k), last - k)
                        store(total, images, (n, row, start + k), last - k)
                    else:
                        store(pixels, windows, (n, y, x, dy, k), last - k)


@kernel
def move_windows(images: ndarray, windows: ndarray, channels: int, fold: bool) -> None:
    """Copy ``images`` (n, height, width × channels) to ``windows`` (n, down, across, 4, 4 × channels).

    With ``fold``, its adjoint: add the windows to the images.
    """
    parallel_for(_image_task, len(images), (images, windows, channels, fold), windows.size > 50_000)
