"""Real processes, signals and limits."""

import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from processes import output, start, wait_for

import numtopo as nt

ROOT = Path(__file__).parents[2]
DISTANCE = "import numtopo as nt; print(nt.pairwise_distances([[0.0], [3.0]])[0, 1])"


def full_disk(n_bytes):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (n_bytes, n_bytes))


def wait_for_checkpoint(process):
    def version():
        return path.stat().st_mtime_ns if path.exists() else None

    path = Path("run/checkpoint.npz")
    before = version()
    wait_for(lambda: version() != before, process)


@pytest.fixture
def job(command, rng):
    """The arguments of a run, whose uninterrupted result is in the folder `whole`."""
    np.save("x.npy", rng.normal(size=(500, 6)))
    arguments = [
        "x.npy",
        "--architecture",
        "variational",
        "--max-epochs",
        2000,
        "--patience",
        2000,
        "--hidden",
        16,
    ]
    assert command("embed", *arguments, "--out", "whole")[0] == 0
    return ["-m", "numtopo", "embed", *arguments, "--out", "run", "--resume", "--checkpoint-seconds", 0.005]


def assert_same_result():
    assert Path("run/embedding.csv").read_bytes() == Path("whole/embedding.csv").read_bytes()
    np.testing.assert_equal(*(dict(np.load(f"{folder}/model.npz")) for folder in ("run", "whole")))
    assert not Path("run/checkpoint.npz").exists()


@pytest.mark.parametrize("n_kills", [3, pytest.param(20, marks=pytest.mark.slow)])
def test_kills_at_random_moments(job, rng, n_kills):
    for number in rng.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM, signal.SIGINT], n_kills):
        process = start(*job)
        wait_for_checkpoint(process)
        time.sleep(rng.uniform(0, 0.02))
        process.send_signal(number)
        assert "Traceback" not in process.communicate()[1]
        assert process.returncode == (-9 if number == signal.SIGKILL else 128 + number)
    output(*job)
    assert_same_result()


def test_resuming_removes_what_a_kill_left_half_written(command, rng):
    np.save("x.npy", rng.normal(size=(50, 3)))
    code = "import os; from numtopo.io.atomic import replacing\nwith replacing({!r}): os._exit(0)"
    Path("run/.partial-staging").mkdir(parents=True)
    for path in ("run/checkpoint.npz", "ours.npz", "another job's.npz"):
        output("-c", code.format(path))
    assert command("embed", "x.npy", "--out", "run", "--resume", "--max-epochs", 1)[0] == 0
    assert not list(Path("run").glob(".*"))
    assert len(list(Path().glob(".partial-*"))) == 2
    nt.TopologicalAutoencoder(max_epochs=1).fit(np.load("x.npy"), checkpoint="ours.npz", resume=True)
    assert len(list(Path().glob(".partial-*"))) == 1


@pytest.mark.parametrize(
    ("signals", "saves"),
    [("TERM TERM TERM", True), ("TERM INT", True), ("HUP TERM", True), ("USR2", True), ("INT INT", False)],
)
def test_only_a_second_ctrl_c_skips_the_checkpoint(tmp_path, signals, saves):
    code = f"""
import signal, numpy as np, numtopo as nt
def stop(epoch):
    for name in {signals.split()}: signal.raise_signal(getattr(signal, "SIG" + name))
nt.TopologicalAutoencoder(callbacks=[stop]).fit(np.eye(9), checkpoint="state.npz")
"""
    process = start("-c", code, cwd=tmp_path)
    process.communicate()
    assert process.returncode == -getattr(signal, "SIG" + signals.split()[0])
    assert (tmp_path / "state.npz").exists() == saves


def test_a_disk_that_fills_during_a_save(job, command):
    process = start(*job)
    wait_for_checkpoint(process)
    process.terminate()
    process.communicate()
    before = Path("run/checkpoint.npz").read_bytes()
    process = start(*job, preexec_fn=full_disk(len(before) // 2))
    assert "numtopo: error" in process.communicate()[1]
    assert [path.read_bytes() for path in Path("run").iterdir()] == [before]
    assert "random_state was 0, not 1" in command(*job[2:], "--seed", 1)[2]
    np.save("y.npy", np.load("x.npy")[::-1])
    assert "other data" in command("embed", "y.npy", *job[4:])[2]
    output(*job)
    assert_same_result()


def test_the_slurm_script_saves_requeues_and_resumes(job):
    Path("scontrol").write_text('#!/bin/sh\necho "$@" > requeued\n')
    Path("scontrol").chmod(0o755)
    path = os.pathsep.join([os.getcwd(), os.path.dirname(sys.executable), os.environ["PATH"]])
    script = ["bash", ROOT / "scripts/slurm_embed.sbatch", *map(str, job[3:])]
    environment = os.environ | {"PATH": path, "SLURM_JOB_ID": "7"}
    process = subprocess.Popen(script, env=environment)
    wait_for_checkpoint(process)
    process.send_signal(signal.SIGUSR1)
    assert process.wait() != 0
    assert Path("requeued").read_text() == "requeue 7\n"
    subprocess.run(script, env=environment, check=True)
    assert_same_result()


@pytest.mark.parametrize("seed", [3, None])
def test_ctrl_c_saves_at_once_and_callbacks_resume(tmp_path, rng, seed):
    X, path = rng.normal(size=(200, 5)), tmp_path / "state.npz"

    def fit(interrupt_at, seed, **options):
        def interrupt(epoch):
            if epoch.number == interrupt_at:
                signal.raise_signal(signal.SIGINT)

        callbacks = [nt.NeuralPersistenceMonitor(6, min_delta=1), interrupt]
        return nt.TopologicalAutoencoder(n_init=2, callbacks=callbacks, random_state=seed).fit(X, **options)

    with pytest.raises(KeyboardInterrupt):
        fit(4, seed, checkpoint=path)
    with pytest.raises(ValueError, match="resume=True"):
        fit(0, seed, checkpoint=path)
    resumed = fit(2, seed, checkpoint=path, resume=True)
    whole = fit(0, resumed.seed_)
    assert resumed.history_ == whole.history_
    assert (resumed.transform(X) == whole.transform(X)).all()
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_a_cold_shared_cache_and_then_a_damaged_one(tmp_path):
    cache = {"NUMBA_CACHE_DIR": str(tmp_path)}
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: output("-c", DISTANCE, env=cache), range(4))) == ["3.0"] * 4
    files = list(tmp_path.rglob("*.kernel"))
    assert files
    for k, path in enumerate(files):
        content = path.read_bytes()
        path.write_bytes(content[:99] if k % 2 else content[:999] + bytes(50) + content[1049:])
    assert output("-c", DISTANCE, env=cache) == "3.0"


def test_nowhere_to_write_and_a_full_disk(tmp_path):
    """Files stand where the cache folders would go, which stops root as well."""
    shutil.copytree(ROOT / "numtopo", tmp_path / "numtopo", ignore=shutil.ignore_patterns("__pycache__"))
    for folder in [path for path in tmp_path.rglob("*") if path.is_dir()]:
        (folder / "__pycache__").touch()
    homeless = {"HOME": os.devnull, "XDG_CACHE_HOME": os.devnull, "NUMBA_CACHE_DIR": ""}
    facts = json.loads(
        output("-m", "numtopo", "doctor", "--no-compile", "--json", cwd=tmp_path, env=homeless)
    )
    assert facts["kernel_cache"].startswith("none")
    assert output("-c", DISTANCE, cwd=tmp_path, env=homeless) == "3.0"
    assert (
        output("-c", DISTANCE, env={"NUMBA_CACHE_DIR": str(tmp_path / "cache")}, preexec_fn=full_disk(99))
        == "3.0"
    )


@pytest.mark.skipif(
    not hasattr(os, "sched_setaffinity") or len(os.sched_getaffinity(0)) < 2, reason="one core"
)
@pytest.mark.parametrize("cause", ["affinity", "SLURM_CPUS_PER_TASK", "NUMTOPO_THREADS", "--threads"])
def test_threads_follow_the_allowance(cause):
    def pin():
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])

    arguments = ["-m", "numtopo", "doctor", "--no-compile", "--json", *[cause, 1] * (cause == "--threads")]
    facts = json.loads(output(*arguments, env={cause: "1"}, preexec_fn=pin if cause == "affinity" else None))
    assert (facts["threads"], facts["threads_set_by"]) == (1, cause)
    assert facts["blas"][0].endswith("on 1 threads")


@pytest.mark.slow
def test_doctor_compiles_what_a_job_needs(tmp_path):
    cache = {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    assert "cached kernels" in output("-m", "numtopo", "doctor", env=cache)
    compiled = set(tmp_path.rglob("*.kernel"))
    for data in ("spheres", ROOT / "data/example.csv"):
        output("-m", "numtopo", "embed", data, "--max-epochs", 1, "--out", tmp_path / "run", env=cache)
    assert set(tmp_path.rglob("*.kernel")) == compiled


def test_a_forked_child_computes_after_its_parent():
    code = """
import multiprocessing, numpy as np, numtopo as nt
X = np.random.default_rng(0).random((900, 300))
def work(_): return nt.TopologicalAutoencoder(max_epochs=1, random_state=0).fit_transform(X).sum()
first = work(0)
with multiprocessing.get_context("fork").Pool(2) as pool: print(pool.map(work, range(4)) == [first] * 4)
"""
    assert output("-c", code) == "True"


def test_calls_from_several_threads_at_once(rng):
    X = rng.random((700, 300))

    def work(_):
        Z = nt.TopologicalAutoencoder(max_epochs=3, random_state=0).fit_transform(X)
        return Z, nt.minimum_spanning_tree(X), nt.rips_persistence(X).pairs, nt.neural_persistence(X).mean

    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_equal(list(pool.map(work, range(8))), [work(0)] * 8)
