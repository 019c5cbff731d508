import json

import numpy as np
import oracles
import pytest
from hypothesis import given
from hypothesis import strategies as st

import numtopo as nt


@given(st.sampled_from([4, 7, 20, 21, 64, 193, 450]), st.sampled_from([3, 10, 10**6]), st.integers(0, 9))
def test_agrees_with_the_definitions(n, n_levels, seed):
    rng = np.random.default_rng(seed)
    X, Z = rng.integers(n_levels, size=(n, 5)), rng.integers(n_levels, size=(n, 2))
    expected = oracles.quality(oracles.distances(X), oracles.distances(Z))
    assert nt.embedding_quality(X, Z) == pytest.approx(expected, rel=1e-9, abs=1e-12)


@pytest.mark.parametrize("metric", ["cosine", "manhattan", "precomputed"])
def test_other_metrics(rng, metric):
    X, Z = rng.random((250, 6), "f"), rng.random((250, 2))
    D = oracles.distances(X, metric=metric.replace("precomputed", "chebyshev"))
    found = nt.embedding_quality(D if metric == "precomputed" else X, Z, metric)
    assert found == pytest.approx(oracles.quality(D, oracles.distances(Z)), rel=1e-4, abs=1e-6)


@pytest.mark.parametrize("n", [3, 7, 500])
def test_a_perfect_embedding_of_duplicates(rng, n):
    X = rng.normal(size=(max(2, n // 3), 2))[np.arange(n) % max(2, n // 3)]
    for name, value in nt.embedding_quality(X, X).items():
        assert value == pytest.approx(int(name in ("trustworthiness", "continuity", "distance_correlation")))


def test_a_collapsed_embedding_has_finite_scores(rng):
    scores = nt.embedding_quality(rng.random((50, 3)), np.zeros((50, 2)))
    assert np.isfinite(list(scores.values())).all()
    assert scores["distance_correlation"] == 0


def test_too_few_points():
    with pytest.raises(ValueError, match="at least 3 points"):
        nt.embedding_quality([[0], [1]], [[0], [1]])


@pytest.mark.parametrize("method", ["PCA", "Isomap", "UMAP", "Vanilla", "TopoAE"])
def test_published_scores(shared_data, command, method):
    folder, name = shared_data / "published_embeddings", f"spheres_{method}.csv"
    found = json.loads(command("evaluate", "spheres", folder / name, "--json")[1])
    for key, expected in json.loads((folder / "expected.json").read_text())[name].items():
        assert found[key] == pytest.approx(expected, rel=1e-4)
