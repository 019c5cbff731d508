"""The topological loss and its gradient beside torch-topological."""

import numpy as np
import torch
from torch_topological.nn import SignatureLoss, VietorisRipsComplex

import numtopo as nt
from benchmarks.timing import Speed, dataset, gaussian, race


class SquaredSignatureLoss(SignatureLoss):
    """torch-topological sums two norms where the paper sums their squares."""

    def _partial_distance(self, A, B):
        return [2 * half_norm**2 for half_norm in super()._partial_distance(A, B)]


def torch_loss(X, Z):
    x = torch.tensor(X)
    z = torch.tensor(Z, requires_grad=True)
    rips = VietorisRipsComplex(dim=0)
    signature = SquaredSignatureLoss(normalise=False)

    def peer():
        loss = signature([x, rips(x)], [z, rips(z)])
        return loss.item(), torch.autograd.grad(loss, z)[0].numpy()

    return peer


def compare(X, required):
    Z = gaussian(len(X), 2)
    peer = torch_loss(X, Z)
    value, gradient = nt.topological_loss_and_grad(X, Z)
    their_value, their_gradient = peer()
    np.testing.assert_allclose(value, their_value, rtol=1e-4)
    assert np.linalg.norm(gradient - their_gradient) < 1e-2 * np.linalg.norm(gradient)
    ours, theirs = race(lambda: nt.topological_loss_and_grad(X, Z), peer)
    work = f"Loss and gradient, {len(X)} × {X.shape[1]}"
    return Speed(work, ours, "torch-topological", theirs, required)


def run():
    for n_rows in (32, 128, 512):
        yield compare(dataset("fashion-mnist").train[:n_rows], 20)
    yield compare(gaussian(201, 77), None)
