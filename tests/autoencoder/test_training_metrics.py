"""Every metric in training, stored files and sweeps, against SciPy's distances."""

import signal

import numpy as np
import pytest
import scipy.sparse
from scipy.spatial.distance import cdist, pdist

import numtopo as nt
from numtopo.autoencoder.batches import Batches

METRICS = ["euclidean", "cosine", "manhattan", "correlation", "chebyshev", "hamming", "jaccard"]
each_metric = pytest.mark.parametrize("metric", METRICS)


def scipy_distances(X, Y, metric):
    if metric == "jaccard":
        X, Y = X != 0, Y != 0
    return cdist(X, Y, "cityblock" if metric == "manhattan" else metric)


def bumps(n_rows=160, n_columns=40):
    """Counts with a bump at a random place, which every metric orders along a line."""
    rng = np.random.default_rng(0)
    places = rng.uniform(0.3, 0.7, (n_rows, 1))
    heights = 4 - 14 * abs(np.linspace(0, 1, n_columns) - places)
    return 10 * np.round(heights + 0.1 * rng.normal(size=heights.shape)).clip(0)


X = bumps()


def quick(metric, **arguments):
    return nt.TopologicalAutoencoder(**{"metric": metric, "max_epochs": 4, "random_state": 0, **arguments})


def batch_ratios(monkeypatch, model, data):
    """For the pairs of all batches of a fit, the distance that the loss gets over SciPy's."""
    take, ratios = Batches.take, []

    def watched(self, rows):
        batch = take(self, rows)
        expected = scipy_distances(data[rows], data[rows], model.metric)
        is_apart = expected > 1e-9
        assert (batch.distances[~is_apart] < 1e-4).all()
        ratios.append(batch.distances[is_apart] / expected[is_apart])
        return batch

    monkeypatch.setattr(Batches, "take", watched)
    model.fit(data)
    return np.concatenate(ratios)


@each_metric
def test_a_batchs_distances_are_scipys_in_one_unit(monkeypatch, metric):
    ratios = batch_ratios(monkeypatch, quick(metric, batch_size=32), X)
    np.testing.assert_allclose(ratios, ratios[0], rtol=1e-4)


@pytest.mark.parametrize("metric", ["manhattan", "chebyshev", "hamming", "jaccard"])
def test_a_subspace_does_not_change_them(monkeypatch, metric):
    ratios = batch_ratios(monkeypatch, quick(metric, subspace=3), X)
    np.testing.assert_allclose(ratios, ratios[0], rtol=1e-4)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "correlation"])
def test_what_a_subspace_leaves_out_is_estimated(monkeypatch, rng, metric):
    noisy = rng.normal(size=(200, 3)) @ rng.normal(size=(3, 300)) + rng.normal(size=(200, 300))
    ratios = batch_ratios(monkeypatch, quick(metric, subspace=8), noisy)
    assert ratios.std() < 0.05 * ratios.mean()


@each_metric
@pytest.mark.parametrize("subspace", [None, 12])
def test_the_map_is_in_the_metrics_units(metric, subspace):
    Z = quick(metric, subspace=subspace, max_epochs=300).fit_transform(X)
    true, drawn = scipy_distances(X, X, metric).ravel(), cdist(Z, Z).ravel()
    assert true @ drawn / (drawn @ drawn) == pytest.approx(1, rel=1e-3)
    assert np.corrcoef(true, drawn)[0, 1] > 0.8


@each_metric
@pytest.mark.parametrize("subspace", [None, 12])
def test_sparse_mapped_saved_and_resumed(tmp_path, metric, subspace):
    def interrupt(epoch):
        if epoch.number == 2:
            signal.raise_signal(signal.SIGINT)

    model = quick(metric, subspace=subspace)
    Z = model.fit_transform(X)
    np.save(tmp_path / "x.npy", X)
    for rows in (scipy.sparse.csr_array(X), np.load(tmp_path / "x.npy", mmap_mode="r")):
        assert (model.fit_transform(rows) == Z).all()

    model.save(tmp_path / "model.npz")
    loaded = nt.TopologicalAutoencoder.load(tmp_path / "model.npz")
    assert (loaded.transform(X[::-1]) == Z[::-1]).all()
    assert (loaded.inverse_transform(Z) == model.inverse_transform(Z)).all()

    options = {"checkpoint": tmp_path / "state.npz", "resume": True}
    with pytest.raises(KeyboardInterrupt):
        model.set_params(callbacks=[interrupt]).fit(X, **options)
    assert (model.fit_transform(X, **options) == Z).all()


def test_a_sweep_scores_each_trial_in_its_metric():
    result = nt.sweep(X, {"metric": METRICS}, estimator=quick("euclidean"), score="rmse", n_workers=1)
    held_out, training = X[result.held_out], np.delete(X, result.held_out, axis=0)
    assert len(result.trials) == len(METRICS)
    for trial in result.trials:
        metric = trial.settings["metric"]
        Z = quick(metric).fit(training).transform(held_out)
        expected = nt.embedding_quality(scipy_distances(held_out, held_out, metric), Z, "precomputed")
        assert trial.scores["rmse"] == pytest.approx(expected["rmse"])
        assert ("data_mse" in trial.scores) == (metric not in ("cosine", "correlation", "jaccard"))
    with pytest.raises(ValueError, match="score must be"):
        nt.sweep(X, {"metric": METRICS}, score="data_mse")


@pytest.mark.parametrize("metric", ["cosine", "correlation", "hamming", "jaccard"])
def test_standardize_needs_a_metric_with_units(metric):
    with pytest.raises(ValueError, match=f"standardize.*{metric}"):
        quick(metric, standardize=True).fit(X)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev", "cosine", "correlation"])
def test_a_far_row_lies_at_its_distance_in_the_metric(tmp_path, metric):
    data = X + np.linspace(1000, 2000, X.shape[1])
    data[9, 2] = -9999
    model = quick(metric, max_epochs=100).fit(data)
    model.save(tmp_path / "model.npz")
    Z = nt.TopologicalAutoencoder.load(tmp_path / "model.npz").transform(data)
    assert model.far_rows_.tolist() == [9]
    expected = scipy_distances(data[9:10], data[:1], metric).item()
    assert np.linalg.norm(Z[9] - Z[0]) == pytest.approx(expected, rel=0.25)


@pytest.mark.parametrize("metric", ["hamming", "jaccard"])
def test_a_fill_value_is_one_more_label(rng, metric):
    data = np.where(rng.random(X.shape) < 0.01, -9999999, X)
    model = quick(metric, max_epochs=300).fit(data)
    true = scipy_distances(data, data, metric)[np.triu_indices(len(data), 1)]
    assert len(model.far_rows_) == 0
    assert np.corrcoef(true, pdist(model.transform(data)))[0, 1] > 0.8  # 0.06 if it sets the scale.


@pytest.mark.parametrize(("metric", "value"), [("cosine", 0), ("correlation", 7)])
@pytest.mark.parametrize("outlier_radius", ["auto", None])
def test_a_row_with_no_distance_is_named(rng, metric, value, outlier_radius):
    data = rng.random((3000, 100))
    data[2500:] = value
    with pytest.raises(ValueError, match=f"Row 2500 of X.*{metric}"):
        quick(metric, outlier_radius=outlier_radius).fit(data)


@pytest.mark.parametrize("metric", ["cosine", "correlation", "jaccard"])
def test_rows_that_the_metric_cannot_tell_apart(metric):
    with pytest.raises(ValueError, match="nothing to embed"):
        quick(metric).fit(np.outer(np.arange(1, 20), [1, 2, 4]))
