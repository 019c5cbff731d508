"""Kernels for NVIDIA GPUs. They keep to what Numba's simulator offers, so no warp operations."""
