"""The columns' centres and spreads, from a sample and by ranks, so that wild cells do not count."""

from typing import Any

import numpy as np

from numtopo.validation.row_blocks import draw_rows

_SAMPLE_ENTRIES = 1 << 17
_MIN_SAMPLE_ROWS = 256


def sample_for_spreads(table: Any) -> np.ndarray:
    """Always the same rows. They may hold entries that are not finite."""
    n_rows = max(_MIN_SAMPLE_ROWS, _SAMPLE_ENTRIES // table.shape[1])
    _, sample = draw_rows(table, n_rows, np.random.default_rng(0))
    return sample


def medians_and_deviations(sample: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's median, and for each column a row of its cells' distances from that, ascending."""
    by_column = np.sort(sample.T, axis=1).astype(float)
    medians = by_column[:, len(sample) // 2].copy()
    with np.errstate(all="ignore"):
        return medians, np.sort(abs(by_column - medians[:, None]), axis=1)


def spreads_of_deviating(deviations: np.ndarray, share: float) -> np.ndarray:
    """For each column, the deviation that a ``share`` of its cells off the median exceed. 0 if it has none."""
    n_deviating = np.count_nonzero(deviations, axis=1)
    places = -1 - (share * n_deviating).astype(int)
    return deviations[np.arange(len(deviations)), places]
