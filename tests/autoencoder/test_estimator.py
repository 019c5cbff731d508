import pickle
import subprocess
import sys

import autograd.numpy as anp
import numpy as np
import oracles
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import numtopo as nt
from numtopo import TopologicalAutoencoder

IRIS, SPECIES = load_iris(return_X_y=True)


def quick(**arguments):
    return TopologicalAutoencoder(**{"max_epochs": 20, "random_state": 0, **arguments})


@pytest.mark.filterwarnings("ignore:.*does not inherit from", "ignore:Skipping check")
def test_scikit_learns_checks():
    results = check_estimator(quick(), on_fail=None)
    assert len(results) > 40
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


def test_in_a_pipeline():
    pipeline = make_pipeline(StandardScaler(), quick(max_epochs=200), KNeighborsClassifier())
    assert pipeline.set_output(transform="pandas").fit(IRIS, SPECIES).score(IRIS, SPECIES) > 0.9
    assert list(pipeline[:2].transform(IRIS).columns) == ["z1", "z2"]


def test_no_framework_is_imported():
    code = (
        "import sys, numtopo; assert 'numpy' not in sys.modules;"
        "numtopo.TopologicalAutoencoder(max_epochs=1).fit([[0.0], [1.0]]);"
        "assert not {'sklearn', 'torch', 'pandas', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_papers_spheres():
    data = nt.datasets.load("spheres")

    def scores(**changes):
        model = TopologicalAutoencoder.paper("spheres", random_state=0, **changes).fit(data.train)
        return nt.embedding_quality(data.test, model.transform(data.test))

    topological = scores()
    assert topological["kl_0.1"] <= 0.37
    assert topological["continuity"] >= 0.81
    assert scores(topology_weight=0)["kl_0.1"] > 0.6


@pytest.mark.parametrize("name", ["spheres", "mnist", "fashion-mnist", "cifar10"])
def test_the_papers_loss(rng, name):
    X = rng.uniform(-1, 1, (20, 12))
    seen = []
    model = TopologicalAutoencoder.paper(
        name, max_epochs=1, patience=None, extra_loss=lambda *batch: seen.append(batch) or 0.0
    ).fit(X)
    x, z, output = (np.array(getattr(array, "_value", array)) for array in seen[0])
    DX = oracles.distances(x)
    DX /= DX.max() if name == "spheres" else 2 * 12**0.5
    topology = 2 * oracles.topological_loss(DX, oracles.distances(z)) / 20
    expected = np.mean((output - x) ** 2) + model.topology_weight * topology
    assert model.history_["loss"] == pytest.approx([expected], rel=1e-5)
    trees = [set(map(tuple, oracles.tree_edges(D))) for D in (DX, oracles.distances(z))]
    assert model.history_["shared_edges"] == pytest.approx([len(trees[0] & trees[1]) / 19])


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-6, 0), (1e6, 0), (1, 1e6)])
def test_a_small_table_in_any_units(scale, offset):
    X = IRIS * scale + offset
    model = TopologicalAutoencoder(random_state=0).fit(X)
    Z = model.transform(X)
    scores = nt.embedding_quality(X, Z)
    assert scores["trustworthiness"] > 0.98
    assert scores["rmse"] < 0.3 * scale
    assert abs(model.inverse_transform(Z) - X).mean() < 0.12 * scale


@pytest.mark.parametrize("metric", ["cosine", "manhattan"])
def test_other_metrics_give_their_own_units(metric):
    Z = TopologicalAutoencoder(metric=metric, random_state=0).fit_transform(IRIS)
    scores = nt.embedding_quality(IRIS, Z, metric)
    assert scores["trustworthiness"] > 0.97
    assert scores["rmse"] < 0.7 * oracles.distances(IRIS, metric=metric).mean()


def test_one_seed_gives_one_result_on_any_number_of_threads(rng):
    X, threads = rng.normal(size=(300, 300)), nt.get_threads()
    first = quick(max_epochs=3).fit_transform(X)
    try:
        for count in (1, 5):
            nt.set_threads(count)
            assert (quick(max_epochs=3).fit_transform(X) == first).all()
    finally:
        nt.set_threads(threads)
    assert (quick(max_epochs=3, random_state=1).fit_transform(X) != first).any()
    unseeded = quick(random_state=None).fit(IRIS)
    assert (quick(random_state=unseeded.seed_).fit_transform(IRIS) == unseeded.transform(IRIS)).all()


@pytest.mark.parametrize("recipe", [None, "spheres"])
def test_repeated_rows_and_a_constant_column(rng, recipe):
    X = np.tile(np.column_stack([rng.normal(size=(4, 5)), np.ones(4)]), (500, 1))
    model = quick(max_epochs=3, recipe=recipe).fit(X)
    Z = model.transform(X)
    assert np.isfinite(list(model.history_.values())).all()
    assert len(np.unique(Z, axis=0)) == 4
    assert (np.tile(Z[:4], (500, 1)) == Z).all()


@pytest.mark.parametrize("recipe", [None, "spheres"])
@pytest.mark.parametrize("shape", [(2, 1), (8, 300), (29, 3), (129, 3)])
def test_awkward_sizes_train(rng, shape, recipe):
    model = quick(recipe=recipe, max_epochs=100).fit(rng.normal(size=shape))
    assert model.history_["loss"][-1] < model.history_["loss"][0]


@pytest.mark.parametrize(
    ("X", "message"), [(np.ones((9, 3)), "All rows"), ([[1, 2]], "at least 2"), (np.ones((0, 3)), "no rows")]
)
def test_nothing_to_learn(X, message):
    with pytest.raises(ValueError, match=message):
        quick().fit(X)


@pytest.mark.parametrize("recipe", [None, "mnist"])
def test_a_row_lands_in_one_place_in_any_batch(rng, recipe):
    X = rng.random((300, 40), "f")
    model = quick(max_epochs=2, recipe=recipe).fit(X)
    Z, order = model.transform(X), rng.permutation(300)
    assert Z.dtype == model.inverse_transform(Z).dtype == np.float32
    assert (model.transform(X[order]) == Z[order]).all()
    assert (model.transform(X[7:8]) == Z[7:8]).all()


@pytest.mark.parametrize("names", [[2019, 2020, 2021, 2022], None])
def test_numbered_columns_are_matched_too(names):
    frame = pd.DataFrame(IRIS, columns=names)
    model = quick().fit(frame)
    assert (model.transform(frame.iloc[:, ::-1]) == model.transform(IRIS)).all()


def test_columns_are_matched_by_name():
    frame = pd.DataFrame(IRIS, columns=list("abcd"))
    model = quick().fit(frame)
    assert (model.transform(frame[list("dcab")]) == model.transform(IRIS)).all()
    with pytest.raises(ValueError, match="missing: 'a'; not seen in fit: 'e'"):
        model.transform(frame.rename(columns={"a": "e"}))
    with pytest.raises(ValueError, match=r"3 features.*expecting 4"):
        model.transform(IRIS[:, :3])


@pytest.mark.parametrize("rate", [10.0, 1e3, 1e12])
def test_divergence_is_an_error_that_keeps_the_earlier_fit(rate):
    model = quick().fit(IRIS)
    before = model.transform(IRIS)
    with pytest.raises(ValueError, match=r"diverged.*learning rate"):
        model.set_params(learning_rate=rate, max_epochs=None).fit(IRIS)
    assert (model.transform(IRIS) == before).all()


def test_early_stopping_restores_the_best_epoch(rng):
    X, snapshots = rng.normal(size=(60, 30)), []
    model = quick(max_epochs=500, patience=3, callbacks=[lambda e: snapshots.append(e.model.encode(X))])
    losses = model.fit(X).history_["validation_loss"]
    assert len(losses) == np.argmin(losses) + 4 < 500
    np.testing.assert_allclose(model.transform(X) / model.model_.scaling.unit, snapshots[np.argmin(losses)])


def test_held_out_rows_are_not_trained_on():
    trained = set()

    def note(x, z, _):
        trained.update(map(bytes, x) if hasattr(z, "_value") else [])
        return 0.0

    quick(patience=50, batch_size=10, validation_fraction=0.25, extra_loss=note).fit(np.arange(80.0)[:, None])
    assert len(trained) == 60


def test_callbacks_record_and_stop():
    def callback(epoch):
        epoch.record["step"] = epoch.step
        return epoch.number == 3

    model = quick(batch_size=50, callbacks=[callback]).fit(IRIS)
    assert model.history_["step"] == [3, 6, 9]
    assert model.n_steps_ == 9


LINEAR = nt.nn.Custom(lambda n, rng: {"w": rng.normal(size=(n, 2))}, lambda p, x: anp.dot(x, p["w"]))


def test_own_encoder_and_loss(tmp_path):
    def flat(x, z, reconstruction):
        return 100 * anp.mean(z[:, 1] ** 2)

    model = TopologicalAutoencoder(encoder=LINEAR, extra_loss=flat, learning_rate=0.02, random_state=0)
    Z = model.fit_transform(IRIS)
    assert Z[:, 1].std() < 0.05 * Z[:, 0].std()
    assert model.history_["extra"][-1] < model.history_["extra"][0] / 100
    model.save(tmp_path / "model.npz")
    with pytest.raises(ValueError, match="custom encoder"):
        TopologicalAutoencoder.load(tmp_path / "model.npz")
    assert (TopologicalAutoencoder.load(tmp_path / "model.npz", encoder=LINEAR).transform(IRIS) == Z).all()


def test_pickling_for_process_pools():
    model = quick(recipe="spheres").fit(IRIS)
    assert (pickle.loads(pickle.dumps(model)).transform(IRIS) == model.transform(IRIS)).all()


@pytest.mark.parametrize(
    "arguments",
    [
        {"n_components": 0},
        {"hidden": 32},
        {"hidden": [8, -1]},
        {"batch_size": 1},
        {"learning_rate": 0},
        {"topology_weight": float("nan")},
        {"max_epochs": 2.5},
        {"metric": "l7"},
        {"patience": 0},
        {"encoder": print},
        {"encoder": nt.nn.Dense(3)},
        {"decoder": nt.nn.Dense(3)},
        {"callbacks": print},
        {"extra_loss": lambda x, z, _: z},
        {"random_state": -1},
    ],
)
def test_bad_arguments_are_named(arguments):
    with pytest.raises(ValueError, match=next(iter(arguments))):
        quick(**arguments).fit(IRIS)
