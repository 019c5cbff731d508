"""The least entry among a block's threads."""

from typing import Any

from numtopo.runtime.gpu import THREADS, cuda


@cuda.jit(device=True, inline=True)
def first_in_block(lengths: Any, keys: Any) -> None:
    """Bring the least (length, key) of the threads to place 0 of these two shared arrays."""
    thread, half = cuda.threadIdx.x, THREADS // 2
    cuda.syncthreads()
    while half:
        other = thread + half
        if thread < half and precedes(lengths[other], keys[other], lengths[thread], keys[thread]):
            lengths[thread], keys[thread] = lengths[other], keys[other]
        half //= 2
        cuda.syncthreads()


@cuda.jit(device=True, inline=True)
def precedes(length: float, key: int, other_length: float, other_key: int) -> bool:
    return length < other_length or (length == other_length and key < other_key)
