"""Pictures. Each function draws on the axes that you pass, or on new ones, and returns them."""

from numtopo.plot.embeddings import embedding
from numtopo.plot.training import history

__all__ = ["embedding", "history"]
