"""Layers, losses and Adam on autograd."""

from numtopo.nn.adam import Adam
from numtopo.nn.dense import Dense, mlp
from numtopo.nn.layers import Custom, Dropout, Tanh
from numtopo.nn.losses import cross_entropy, mean_squared_error
from numtopo.nn.network import Layer, Network
from numtopo.nn.parameters import Parameters

__all__ = [
    "Adam",
    "Custom",
    "Dense",
    "Dropout",
    "Layer",
    "Network",
    "Parameters",
    "Tanh",
    "cross_entropy",
    "mean_squared_error",
    "mlp",
]
