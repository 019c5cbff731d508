"""Layers, losses and Adam on autograd."""

from numtopo.nn.adam import Adam
from numtopo.nn.convolution import Convolution, Transpose, TransposedConvolution
from numtopo.nn.dense import Dense, mlp
from numtopo.nn.fourier import Fourier
from numtopo.nn.interface import Layer
from numtopo.nn.layers import Custom, Dropout, Gaussian, Tanh
from numtopo.nn.losses import cross_entropy, mean_squared_error
from numtopo.nn.network import Network
from numtopo.nn.parameters import Parameters

__all__ = [
    "Adam",
    "Convolution",
    "Custom",
    "Dense",
    "Dropout",
    "Fourier",
    "Gaussian",
    "Layer",
    "Network",
    "Parameters",
    "Tanh",
    "Transpose",
    "TransposedConvolution",
    "cross_entropy",
    "mean_squared_error",
    "mlp",
]
