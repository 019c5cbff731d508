"""Compiling, caching and threading kernels, and the limits of the machine.

Only this package uses the internals of Numba and LLVM.
"""
