"""How well an embedding keeps the neighbours, densities and distances of its data."""

from numtopo.quality.measures import embedding_quality

__all__ = ["embedding_quality"]
