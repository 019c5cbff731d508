"""The least entry among a block's threads."""

from typing import Any

from numtopo.runtime.gpu import THREADS, cuda


@cuda.jit(device=True, inline=True)
def first_in_block(lengths: Any, keys: Any) -> None:
    """Bring the least (length, key) to place 0 of these two shared arrays, which have a place for each thread.

    Every thread of the block must call it. Each round folds the upper half of what is left onto the lower.
    """
    thread = cuda.threadIdx.x
    half = THREADS // 2
    cuda.syncthreads()
    while half > 0:
        other = thread + half
        if thread < half and precedes(lengths[other], keys[other], lengths[thread], keys[thread]):
            lengths[thread] = lengths[other]
            keys[thread] = keys[other]
        half //= 2
        cuda.syncthreads()


@cuda.jit(device=True, inline=True)
def precedes(length: float, key: int, other_length: float, other_key: int) -> bool:
    """Whether the first pair is the lesser: by length, and among equal lengths by key."""
    return length < other_length or (length == other_length and key < other_key)
