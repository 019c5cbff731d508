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
