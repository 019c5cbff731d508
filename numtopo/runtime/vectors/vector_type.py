"""The vector as a Numba type, its widths on this processor, and the functions that make one."""

from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils, codegen
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

_FEATURES = codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES

# A wide vector takes several registers: as many as leave room for six such vectors and their operands.
if "+avx512f" in _FEATURES:  # There are 32 registers.
    REGISTER_BYTES = 64
    WIDE_BYTES = 256
else:  # AVX2 has 16. Where the registers are smaller, LLVM splits the vectors.
    REGISTER_BYTES = 32
    WIDE_BYTES = 64

I32 = ir.IntType(32)


class Vector(types.Type):
    """The Numba type of ``lanes`` values of the Numba type ``dtype``."""

    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype = dtype
        self.lanes = lanes
        super().__init__(f"Vector({dtype}, {lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    """Tells Numba to hold a ``Vector`` in LLVM's own vector type."""

    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


@type_callable(len)
def _type_len(typing_context: Any) -> Any:
    def result_type(vector: Any) -> Any:
        return types.intp if isinstance(vector, Vector) else None

    return result_type


@lower_builtin(len, Vector)
def _emit_len(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return context.get_constant(types.intp, signature.args[0].lanes)


def lane_numbers(numbers: Sequence[int]) -> Any:
    """The IR constant that holds the given lane numbers."""
    return ir.Constant(ir.VectorType(I32, len(numbers)), list(numbers))


def spread(context: Any, builder: Any, value: Any, given: Any, wanted: Vector) -> Any:
    """The IR ``value``, of the type ``given``, in every lane of ``wanted``. A vector stays as it is."""
    if isinstance(given, Vector):
        return value
    scalar = context.cast(builder, value, given, wanted.dtype)
    empty = ir.Constant(context.get_value_type(wanted), ir.Undefined)
    in_first_lane = builder.insert_element(empty, scalar, I32(0))
    return builder.shuffle_vector(in_first_lane, empty, lane_numbers([0] * wanted.lanes))


def call_llvm(builder: Any, name: str, vector_type: Any, result_type: Any, *args: Any) -> Any:
    """Call LLVM's function ``name`` for an IR vector type, as in "llvm.sqrt.v8f32"."""
    full_name = f"llvm.{name}.v{vector_type.count}{vector_type.element.intrinsic_name}"
    if any(isinstance(arg.type, ir.PointerType) for arg in args):
        full_name += ".p0"  # The pointer's address space.
    function_type = ir.FunctionType(result_type, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, function_type, full_name), args)


def _constructor(count_lanes: Callable[[int], int]) -> Any:
    """Make ``filled(array, value)``: ``count_lanes(array.itemsize)`` times ``value``, in the array's dtype."""

    @intrinsic
    def filled(_: Any, array: Any, value: Any) -> Any:
        itemsize = array.dtype.bitwidth // 8
        vector = Vector(array.dtype, count_lanes(itemsize))

        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return spread(context, builder, args[1], value, vector)

        return vector(array, value), emit

    return filled


narrow = _constructor(lambda itemsize: REGISTER_BYTES // itemsize)
wide = _constructor(lambda itemsize: WIDE_BYTES // itemsize)
half_wide = _constructor(lambda itemsize: WIDE_BYTES // 2 // itemsize)
sixteen = _constructor(lambda itemsize: 16)  # For vectors of several dtypes that share their masks.
