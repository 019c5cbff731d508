import numpy as np
import oracles
import pytest
from gradients import assert_gradient_is_right, build, check_layers
from scipy.signal import correlate

import numtopo as nt
from numtopo import TopologicalAutoencoder, nn


@pytest.mark.parametrize(
    "layers",
    [
        [nn.Dense(30), nn.Convolution(5, 3, 2, 3, "norm-relu")],
        [nn.Dense(12), nn.TransposedConvolution(5, 4, 2)],
        [nn.Dense(4), nn.TransposedConvolution(1, 2, 3, relu=False), nn.Transpose(2)],
        [nn.Dense(4), nn.Gaussian(1.0), nn.Dense(2)],
    ],
)
def test_gradients(layers):
    check_layers(layers)


def test_the_variational_penalty(rng):
    network, parameters = build([nn.Dense(4), nn.Gaussian(0.5)], 3)
    x = rng.normal(size=(6, 3))

    def penalty(parameters):
        network(parameters, x, rng)
        return parameters.penalties["prior"]

    mean, log_variance = np.hsplit(nn.Network("net", [nn.Dense(4)])(parameters, x), 2)
    divergence = (np.exp(log_variance) + mean**2 - 1 - log_variance).sum(axis=1) / 2
    assert penalty(parameters) == pytest.approx(0.5 * divergence.mean())
    assert (network(parameters, x) == mean).all()
    assert_gradient_is_right(parameters, penalty)


@pytest.mark.parametrize("size", [(6, 4), (5, 7), (1, 1)])
def test_convolution_values(rng, size):
    network, parameters = build([nn.Convolution(*size, 5, 2, "linear")], 5 * size[0] * size[1])
    image, arrays = rng.normal(size=(*size, 5)), parameters.arrays()
    padded = np.pad(image, [(1, 2), (1, 2), (0, 0)])
    filters = arrays["net.0.weight"].T.reshape(2, 4, 4, 5)
    expected = (
        np.dstack([correlate(padded, kernel, "valid")[::2, ::2] for kernel in filters])
        + arrays["net.0.affine"]
    )
    np.testing.assert_allclose(network(parameters, image.reshape(1, -1))[0], expected.ravel())


def blobs(shape):
    """Images of a blob at a random place, which two numbers describe."""
    places = np.random.default_rng(0).uniform(0.2, 0.8, (128, 2, 1, 1))
    grid = np.indices(shape) / np.reshape(shape, (2, 1, 1))
    return np.exp(-8 * ((grid - places) ** 2).sum(axis=1))


@pytest.mark.parametrize("topology_weight", [0, "auto"])
@pytest.mark.parametrize("architecture", ["mlp", "linear", "variational", "convolutional"])
def test_each_architecture_learns_and_is_saved(tmp_path, architecture, topology_weight):
    X = blobs((11, 18))
    model = TopologicalAutoencoder(
        architecture=architecture,
        topology_weight=topology_weight,
        max_epochs=2000 if architecture == "linear" else 300,
        random_state=0,
    )
    Z = model.fit_transform(X)
    assert nt.embedding_quality(X, Z)["trustworthiness"] > 0.93
    assert np.mean((model.inverse_transform(Z) - X.reshape(128, -1)) ** 2) < 0.35 * X.var(axis=0).mean()
    model.save(tmp_path / "model.npz")
    loaded = TopologicalAutoencoder.load(tmp_path / "model.npz")
    assert (loaded.transform(X) == Z).all()
    assert (loaded.inverse_transform(Z) == model.inverse_transform(Z)).all()


def test_channels_first_or_last(rng):
    X = rng.random((20, 9, 7, 3))
    model = TopologicalAutoencoder(
        architecture="convolutional", objective="batch", max_epochs=2, random_state=0
    )
    np.testing.assert_allclose(model.fit_transform(np.moveaxis(X, 3, 1)), model.fit_transform(X), atol=0.02)
    with pytest.raises(ValueError, match="needs images"):
        model.fit(X.reshape(20, -1))


def test_the_subspace_keeps_units_and_reports_what_it_loses(rng):
    X = rng.normal(size=(300, 2)) @ rng.normal(size=(2, 200)) + rng.normal(size=(300, 200)) * 0.3
    model = TopologicalAutoencoder(subspace=5, random_state=0).fit(X)
    Z = model.transform(X)
    assert nt.embedding_quality(X, Z)["rmse"] < 0.15 * oracles.distances(X).mean()
    error = np.mean((model.inverse_transform(Z) - X) ** 2) / X.var(axis=0).mean()
    assert model.history_["reconstruction"][-1] == pytest.approx(error, rel=0.02)


def test_the_papers_objective_is_one_argument_away(rng):
    X = rng.random((50, 200))
    model = TopologicalAutoencoder(objective="paper", max_epochs=1).fit(X)
    assert list(model.history_) == ["loss", "reconstruction", "topology", "shared_edges"]
    assert model.state_dict()["encoder.0.weight"].shape[0] == 200
    assert {"neighbors", "density"} < model.set_params(objective="batch").fit(X).history_.keys()
    assert {"neighbors", "guide"} < model.set_params(objective="full").fit(X).history_.keys()


def test_given_distances_take_the_metrics_place(rng):
    X = rng.normal(size=(200, 4)) * [1, 1, 0.5, 0.5]
    given = 7 * oracles.distances(X[:, 2:])
    Z = TopologicalAutoencoder(topology_weight=5, random_state=0).fit_transform(X, distances=given)
    scores = nt.embedding_quality(given, Z, "precomputed")
    assert scores["trustworthiness"] > 0.97
    assert scores["rmse"] < 0.25 * given.mean()
    with pytest.raises(ValueError, match="distances has 200"):
        TopologicalAutoencoder().fit(X[:9], distances=given)


def test_a_batchs_loops_are_kept():
    t = np.random.default_rng(0).uniform(0, 2 * np.pi, 300)
    X = np.column_stack([2 * np.sin(t), 1.4 * np.sin(2 * t), 0.9 * np.cos(t), 0.5 * np.cos(3 * t)])
    Z = TopologicalAutoencoder(objective="batch", max_dim=1, random_state=1).fit_transform(X)
    assert (np.diff(nt.rips_persistence(Z).diagrams[1]) > 0.3).sum() == 1
    assert nt.embedding_quality(X, Z, diagram_points=300)["wasserstein_1"] < 0.7


def test_standardising_is_stored(rng, tmp_path):
    X = np.column_stack([rng.normal(size=(99, 3)), np.ones(99)])
    model = TopologicalAutoencoder(standardize=True, max_epochs=5, random_state=0)
    expected, stretched = model.fit_transform(X), X * [1024, 1, 0.125, 1]
    model.fit(stretched).save(tmp_path / "model.npz")
    np.testing.assert_allclose(
        TopologicalAutoencoder.load(tmp_path / "model.npz").transform(stretched), expected
    )
