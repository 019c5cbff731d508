"""Images to the 4 × 4 windows of a stride-2 convolution, and back. Channels come last."""

from numpy import ndarray

from numtopo.runtime.jit import borrowing, kernel
from numtopo.runtime.threads import parallel_for
from numtopo.runtime.vectors import load, narrow, store

SIDE = 4
_STRIDE = 2
_PADDING = 1  # Pixels of zeros above and to the left of the image.
_THREADED_ENTRIES = 50_000


@borrowing
def _image_task(n: int, images: ndarray, windows: ndarray, channels: int, fold: bool) -> None:
    """Move the windows of image ``n``. A row of a window is a run of entries in a row of the image."""
    _, height, row_length = images.shape
    _, n_down, n_across, _, run_length = windows.shape
    zero = narrow(images, 0)
    for y in range(n_down):
        for x in range(n_across):
            start = (_STRIDE * x - _PADDING) * channels
            # The run's entries from `first` to `stop` lie in the image, and the others in the padding.
            first = max(0, -start)
            stop = min(run_length, row_length - start)
            for dy in range(SIDE):
                row = _STRIDE * y - _PADDING + dy
                is_inside = 0 <= row < height
                has_padding = not is_inside or stop - first < run_length
                if has_padding and not fold:
                    for k in range(0, run_length, len(zero)):
                        store(zero, windows, (n, y, x, dy, k), run_length - k)
                if not is_inside:
                    continue
                for k in range(first, stop, len(zero)):
                    pixels = load(zero, images, (n, row, start + k), stop - k)
                    if fold:
                        total = pixels + load(zero, windows, (n, y, x, dy, k), stop - k)
                        store(total, images, (n, row, start + k), stop - k)
                    else:
                        store(pixels, windows, (n, y, x, dy, k), stop - k)


@kernel
def move_windows(images: ndarray, windows: ndarray, channels: int, fold: bool) -> None:
    """Copy ``images`` (n, height, width × channels) to ``windows`` (n, down, across, 4, 4 × channels).

    This is known as im2col. With ``fold`` it is the adjoint, col2im: add the windows to the images.
    """
    parallel_for(
        _image_task, len(images), (images, windows, channels, fold), windows.size > _THREADED_ENTRIES
    )
