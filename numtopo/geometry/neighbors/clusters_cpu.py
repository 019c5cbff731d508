"""The averaging step of k-means."""

from numpy import ndarray

from numtopo.runtime.jit import kernel


@kernel
def add_shares(rows: ndarray, homes: ndarray, sizes: ndarray, origins: ndarray, offsets: ndarray) -> None:
    """Add each row's share to its cluster's mean offset from an origin, which is one of its members.

    Unlike a plain mean, that is exact in a column where all members hold the same huge fill value.

    rows: (n, d), in. homes: (n,), their clusters.
    sizes: (c,), the clusters' sizes. origins: (c, d), in. offsets: (c, d), in and out.
    """
    for i in range(len(rows)):
        home = homes[i]
        share = offsets.dtype.type(1 / sizes[home])
        for feature in range(rows.shape[1]):
            offsets[home, feature] += share * (rows[i, feature] - origins[home, feature])


@kernel
def sort_by_label(labels: ndarray, ends: ndarray, out: ndarray) -> None:
    """List the rows that have each label, ascending, by a counting sort.

    labels: (n, p), in. ends: zeros, one for each label. They become the ends of the labels' parts of ``out``.
    out: (n * p,), out.
    """
    for row in range(len(labels)):
        for column in range(labels.shape[1]):
            ends[labels[row, column]] += 1
    start = 0
    for label in range(len(ends)):
        count = ends[label]
        ends[label] = start
        start += count
    for row in range(len(labels)):
        for column in range(labels.shape[1]):
            label = labels[row, column]
            out[ends[label]] = row
            ends[label] += 1
