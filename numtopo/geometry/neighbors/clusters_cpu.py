"""The averaging step of k-means."""

from numpy import ndarray

from numtopo.runtime.jit import kernel


@kernel
def add_shares(rows: ndarray, homes: ndarray, sizes: ndarray, means: ndarray) -> None:
    """Add each row's share to the mean of its cluster. Dividing first keeps the sums from overflowing.

    rows: (n, d), in. homes: (n,), their clusters. sizes: (c,), the clusters' sizes. means: (c, d), in and out.
    """
    for i in range(len(rows)):
        home = homes[i]
        share = means.dtype.type(1 / sizes[home])
        for feature in range(rows.shape[1]):
            means[home, feature] += share * rows[i, feature]
