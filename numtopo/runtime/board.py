"""The board on which a kernel posts a job for the worker threads: integers that all threads share.

Python reads ``board`` as an array. Kernels use the atomic operations ``read``, ``add`` and ``swap``. They find
the board by its symbol, because cached machine code cannot hold an address, which differs in each process.
"""

from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.extending import intrinsic

# The slots come in groups that lie 128 bytes apart, so that a write to one does not slow the readers of another.

# The workers.
MAX_WORKERS = 0  # One fewer than the threads, since the caller works too.
N_WORKERS = 1  # Those that are running.

# The outcome of the job.
TAKEN = 16  # 1 while a caller has the board.
N_FAILED = 17
ERROR_CODE = 18  # Of the first task that failed.
EXCEPTION = 19  # The address of that task's exception.

# The job.
N_LANES = 32
N_TASKS = 33
FUNCTION = 34  # The address of the code that runs one task.
ARGUMENTS = 35  # The address of the arguments that the tasks share.

N_UNFINISHED = 48

# The tasks are dealt to lanes in consecutive runs. Each lane's slot counts its unclaimed tasks.
FIRST_LANE = 64
LANE_STRIDE = 16
MAX_LANES = 16

_SYMBOL = "numtopo_board"
board = np.zeros(FIRST_LANE + LANE_STRIDE * MAX_LANES, np.int64)
binding.add_symbol(_SYMBOL, board.ctypes.data)


def _pointer_to(builder: Any, slot: Any) -> Any:
    """The IR pointer to a slot of the board."""
    first_slot = builder.module.globals.get(_SYMBOL)
    if first_slot is None:
        first_slot = ir.GlobalVariable(builder.module, ir.IntType(64), _SYMBOL)
    return builder.gep(first_slot, [slot])


@intrinsic
def read(_: Any, slot: Any) -> Any:
    """The value in ``slot``. What a thread did before it wrote that value is visible afterwards."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load_atomic(_pointer_to(builder, args[0]), "acquire", align=8)

    return types.int64(types.int64), emit


def _atomic_update(operation: str) -> Any:
    """Make ``update(slot, value)``, which applies LLVM's ``operation`` and gives the slot's earlier value."""

    @intrinsic
    def update(_: Any, slot: Any, value: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            slot, value = args
            return builder.atomic_rmw(operation, _pointer_to(builder, slot), value, "seq_cst")

        return types.int64(types.int64, types.int64), emit

    return update


add = _atomic_update("add")
swap = _atomic_update("xchg")
