"""How well an embedding keeps the neighbours, densities and distances of its data.

``measures`` sweeps once over blocks of rows of the two distance matrices, and hands each block to three
collectors: ``ranks``, ``densities`` and ``moments``. Each has its kernels in the ``_cpu`` file beside it, and
learns the size of the distances from ``extent``.
"""

from numtopo.quality.measures import embedding_quality

__all__ = ["embedding_quality"]
