"""Compiling, caching and threading kernels, and the limits of the machine.

Only this package uses the internals of Numba and LLVM, mostly through ``@intrinsic``. Such a function runs while
a kernel compiles, and is given the *types* of the arguments that the kernel calls it with. It returns the
call's signature, ``result_type(*argument_types)``, and ``emit(context, builder, signature, args)``, which writes
the call's instructions in LLVM's intermediate representation (IR). There ``args`` are the arguments' IR values.
"""
