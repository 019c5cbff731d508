import os
import signal
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

from numtopo.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
os.environ["MPLBACKEND"] = "agg"
signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell starts background jobs with it ignored.


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def shared_data():
    """A folder of public data that is no part of the project, for the checks that need it."""
    folder = Path(os.environ.get("NUMTOPO_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("NUMTOPO_TEST_DATA names no folder")
    return folder


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Run `numtopo` in an empty folder, and return its status, output and messages."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run
