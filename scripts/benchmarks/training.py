"""A training step, timed through `fit`, beside PyTorch and beside its matrix products alone."""

import functools
import itertools

import numpy as np
import torch

import numtopo as nt
from benchmarks.timing import Speed, dataset, gaussian, race


def torch_twin(model):
    """The same network in PyTorch, with the same weights."""
    arrays = {name: torch.tensor(a) for name, a in model.model_.parameters.arrays().items()}
    modules = []
    for prefix, layer in (model.model_.encoder.layers | model.model_.decoder.layers).items():
        if isinstance(layer, nt.nn.Tanh):
            modules.append(torch.nn.Tanh())
            continue
        weight = arrays[prefix + "weight"]
        affine = arrays[prefix + "affine"]
        linear = torch.nn.Linear(*weight.shape)
        linear.load_state_dict({"weight": weight.T, "bias": affine[0]})
        modules.append(linear)
        for part in layer.block.split("-"):
            if part == "relu":
                modules.append(torch.nn.ReLU())
            elif part == "norm":
                norm = torch.nn.BatchNorm1d(layer.units)
                modules.append(norm)
                norm.weight.data, norm.bias.data = affine[1:]
                norm.running_mean, norm.running_var = arrays[prefix + "running"]
    return torch.nn.Sequential(*modules)


def torch_steps(model, X):
    network = torch_twin(model)
    rows = torch.tensor(X)
    ours = model.inverse_transform(model.transform(X[:200]))
    np.testing.assert_allclose(ours, network.eval()(rows[:200]).detach(), atol=1e-3)
    optimizer = torch.optim.Adam(network.train().parameters(), 1e-4, weight_decay=1e-5, fused=True)

    def run(n_steps):
        for batch in itertools.islice(itertools.cycle(rows.split(model.batch_size)[:-1]), n_steps):
            optimizer.zero_grad()
            torch.nn.functional.mse_loss(network(batch), batch).backward()
            optimizer.step()

    return run


def product_steps(model):
    """The forward and backward products of a step, into arrays that are already there."""
    products = []
    weights = [a for name, a in model.model_.parameters.arrays().items() if "weight" in name]
    for index, weight in enumerate(map(np.copy, weights)):
        x, delta = (gaussian(model.batch_size, width) for width in weight.shape)
        products += [(x, weight), (x.T, delta)]
        if index > 0:  # The data needs no gradient.
            products.append((delta, weight.T))
    outputs = [a @ b for a, b in products]

    def run(n_steps):
        for _ in range(n_steps):
            for (a, b), out in zip(products, outputs, strict=True):
                np.matmul(a, b, out=out)

    return run


def step_times(recipe, X, batch_size, n_epochs, with_products=False):
    model = nt.TopologicalAutoencoder.paper(
        recipe, batch_size=batch_size, max_epochs=n_epochs, patience=None, random_state=0
    ).fit(X)
    peers = [torch_steps(model, X)]
    if with_products:
        peers.append(product_steps(model))
    n_peer_steps = model.n_steps_ // 4
    ours, *theirs = race(lambda: model.fit(X), *(functools.partial(peer, n_peer_steps) for peer in peers))
    return ours / model.n_steps_, *(seconds / n_peer_steps for seconds in theirs)


def run():
    peer = "PyTorch, no topological term"
    spheres = dataset("spheres").train
    for work, X, batch_size, required in [
        ("Spheres", spheres, 28, 3),
        ("Spheres", spheres, 128, 2),
        ("9,000 × 57", gaussian(9000, 57), 45, None),
    ]:
        ours, theirs = step_times("spheres", X, batch_size, batch_size // 5)
        yield Speed(f"Step, small model, {work}, batch {batch_size}", ours, peer, theirs, required)
    for work, X, batch_size, required in [
        ("Fashion-MNIST", dataset("fashion-mnist").train[:15000], 95, 1 / 1.2),
        ("10,000 × 1,200", np.tanh(gaussian(10000, 1200)), 71, None),
    ]:
        ours, theirs, products = step_times("mnist", X, batch_size, 3, with_products=True)
        work = f"Step, image model, {work}, batch {batch_size}"
        yield Speed(work, ours, "Its products alone in NumPy", products, required)
        yield Speed(work, ours, peer, theirs)
