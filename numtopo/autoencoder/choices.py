"""The values that the estimator's arguments may take. Importing them loads neither Numba nor autograd."""

from numtopo.autoencoder.architectures import ARCHITECTURES
from numtopo.autoencoder.recipes import OBJECTIVES, PAPER_RECIPES
from numtopo.losses.table import LOSS_DIMENSIONS, TOPOLOGICAL_TERMS

__all__ = ["ARCHITECTURES", "LOSS_DIMENSIONS", "OBJECTIVES", "PAPER_RECIPES", "TOPOLOGICAL_TERMS"]
