"""Persistence diagrams and the exact distances between them.

``bars`` checks what users pass, and ``moves`` measures how far a matching moves a bar. ``bottleneck`` searches
with ``longest_first_cpu`` and, if the diagrams are crowded, ``bisection_cpu``. ``wasserstein`` searches with
``wasserstein_cpu``.
"""
