"""Layers, losses and Adam on autograd."""

from numtopo.nn.adam import Adam
from numtopo.nn.dense import Dense, mlp
from numtopo.nn.layers import Custom, Tanh
from numtopo.nn.losses import mean_squared_error
from numtopo.nn.network import Layer, Network
from numtopo.nn.parameters import Parameters

__all__ = ["Adam", "Custom", "Dense", "Layer", "Network", "Parameters", "Tanh", "mean_squared_error", "mlp"]
