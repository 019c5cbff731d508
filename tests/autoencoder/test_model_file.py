import json

import numpy as np
import pandas as pd
import pytest

from numtopo import TopologicalAutoencoder

FRAME = pd.DataFrame(np.random.default_rng(0).random((40, 3)), columns=["a", "b", "größe"])


@pytest.fixture
def path(tmp_path):
    TopologicalAutoencoder(max_epochs=2).fit(FRAME).save(tmp_path / "model.npz")
    return tmp_path / "model.npz"


def rewrite(path, arrays=(), **changes):
    members = dict(np.load(path))
    description = json.loads(members["numtopo.json"].item()) | changes
    np.savez(path, **members | dict(arrays) | {"numtopo.json": json.dumps(description).encode()})


@pytest.mark.parametrize("recipe", [None, "spheres", "mnist"])
def test_round_trip(tmp_path, recipe):
    model = TopologicalAutoencoder(3, hidden=(9,), max_epochs=2, recipe=recipe, random_state=np.int64(5))
    Z = model.fit_transform(FRAME)
    model.save(tmp_path / "no-suffix")
    loaded = TopologicalAutoencoder.load(tmp_path / "no-suffix")
    assert (loaded.transform(FRAME[FRAME.columns[::-1]]) == Z).all()
    assert (loaded.inverse_transform(Z) == model.inverse_transform(Z)).all()
    assert (loaded.history_, loaded.n_steps_) == (model.history_, model.n_steps_)
    assert loaded.get_params() == model.get_params()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:3000]), "cut short"),
        (lambda path: path.write_text("a,b\n1,2\n"), "not a numtopo model"),
        (lambda path: np.savez(path, a=[1]), "something else"),
        (lambda path: rewrite(path, format_version=99), "newer release"),
        (lambda path: rewrite(path, {"encoder.0.affine": np.ones((1, 2))}), "do not fit"),
        (lambda path: rewrite(path, {"centre": np.array([print])}), "damaged"),
        (lambda path: rewrite(path, encoder=[{"type": "eval"}]), "damaged"),
    ],
)
def test_bad_files(path, spoil, message):
    spoil(path)
    with pytest.raises(ValueError, match=message):
        TopologicalAutoencoder.load(path)


def test_a_failed_save_keeps_the_earlier_file(path, monkeypatch):
    def fail(file, **_):
        file.write(b"half")
        raise OSError("No space left on device")

    before = path.read_bytes()
    monkeypatch.setattr(np, "savez", fail)
    with pytest.raises(OSError, match="No space"):
        TopologicalAutoencoder.load(path).save(path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]
