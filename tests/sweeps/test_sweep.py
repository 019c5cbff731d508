import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from processes import start, wait_for

import numtopo as nt
from numtopo.sweeps.portable import portable

ARGUMENTS = [
    "x.npy",
    "--max-epochs",
    150,
    "--hidden",
    16,
    "--seed",
    "0,1",
    "--batch-size",
    32,
    "--learning-rate",
    "0.01,1e9",
]


@pytest.fixture
def local_run(command, rng):
    np.save("x.npy", rng.normal(size=(300, 5)))
    status, out, err = command("sweep", *ARGUMENTS, "--out", "local", "--json")
    assert status == 0, err
    return json.loads(out)["trials"]


def assert_same_as_local(folder):
    tables = [pd.read_csv(f"{name}/sweep.csv").drop(columns="seconds") for name in ("local", folder)]
    pd.testing.assert_frame_equal(*tables, check_exact=True)
    np.testing.assert_equal(*(dict(np.load(f"{name}/best.npz")) for name in ("local", folder)))


def finished(folder):
    return {path: path.stat().st_mtime_ns for path in Path(folder).glob("trials/*.json")}


def test_failed_trials_are_listed_and_a_killed_sweep_continues(local_run, command):
    scores = [trial["scores"]["kl_0.1"] for trial in local_run[:6]]
    assert scores == sorted(scores)
    assert all("diverged" in trial["error"] for trial in local_run[6:])
    process = start("-m", "numtopo", "sweep", *ARGUMENTS, "--out", "again", start_new_session=True)
    wait_for(lambda: finished("again"), process)
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    kept = finished("again")
    assert len(kept) < 6
    assert command("sweep", *ARGUMENTS, "--out", "again")[0] == 0
    assert kept.items() < finished("again").items()
    assert_same_as_local("again")
    assert "differs in n_components" in command("sweep", *ARGUMENTS, "--out", "again", "--n-components", 3)[2]


def test_on_dask_with_a_worker_killed_midway(local_run):
    with (
        LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster) as client,
    ):
        address = cluster.scheduler_address
        worker = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--nthreads=1", "--no-nanny"]
        workers = [subprocess.Popen([*worker, "--host=127.0.0.1", "--no-dashboard"]) for _ in range(2)]
        try:
            client.wait_for_workers(2)
            process = start("-m", "numtopo", "sweep", *ARGUMENTS, "--out", "cluster", "--scheduler", address)
            wait_for(lambda: finished("cluster"), process)
            workers[0].kill()
            assert len(finished("cluster")) < 6
            errors = process.communicate()[1]
            assert process.returncode == 0, errors
            assert_same_as_local("cluster")
            model, X = nt.TopologicalAutoencoder.load("local/best.npz"), np.load("x.npy")
            assert (nt.Workers(client=client).transform(model, X) == model.transform(X)).all()
        finally:
            for process in workers:
                process.kill()
                process.wait()


def test_scores_are_on_rows_that_no_trial_saw(rng):
    X = pd.DataFrame(rng.normal(size=(100, 4)), columns=list("abcd"))
    base = nt.TopologicalAutoencoder(max_epochs=5, random_state=4)
    result = nt.sweep(X, {"n_components": [1, 3]}, estimator=base, score="trustworthiness", n_workers=1)
    assert [trial.settings["n_components"] for trial in result.trials] == [3, 1]
    held_out = X.iloc[result.held_out]
    Z = base.set_params(n_components=3).fit(X.drop(held_out.index)).transform(held_out)
    assert (result.model.transform(held_out[list("dcba")]) == Z).all()
    assert result.trials[0].scores["kl_1"] == nt.embedding_quality(held_out, Z)["kl_1"]


def test_trials_of_another_model_are_not_reused(rng, tmp_path):
    X, base, grid = rng.normal(size=(40, 3)), nt.TopologicalAutoencoder(max_epochs=1), {"random_state": [0]}
    nt.sweep(X, grid, estimator=base, out=tmp_path)
    with pytest.raises(ValueError, match="differs in extra_loss"):
        nt.sweep(X, grid, estimator=base.set_params(extra_loss=lambda x, z, _: z.sum()), out=tmp_path)


def test_a_job_that_kills_its_worker_fails_alone():
    def work(shared, item):
        return os._exit(1) if item == 1 else shared + item

    results = dict(nt.Workers(2).run(work, 10, range(3)))
    assert (results[0], results[2]) == (10, 12)
    assert "killed" in str(results[1])


def test_mapped_rows_travel_as_a_path(command, rng):
    np.save("x.npy", X := rng.normal(size=(5000, 4)))
    mapped = np.load("x.npy", mmap_mode="r")
    assert portable(mapped[7:]).func is np.memmap
    assert (portable(mapped[7:])() == X[7:]).all()
    model = nt.TopologicalAutoencoder(max_epochs=1).fit(X)
    model.save("m.npz")
    assert command("transform", "m.npz", "x.npy", "--out", "z.npy", "--workers", 2)[0] == 0
    assert (np.load("z.npy") == model.transform(X)).all()
    assert nt.Workers(1).neural_persistence(["x.npy"], p=1)[0].mean == nt.neural_persistence(X, p=1).mean
