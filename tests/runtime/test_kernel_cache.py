"""The cache serves only the code that its key names, whenever the sources change."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import numtopo

# A kernel, its helper and a constant in three folders, and a kernel that needs none of them.
MODULES = {
    "first/sizes.py": "FACTOR = 2",
    "second/parts.py": """
from numtopo.first import sizes
from numtopo.runtime.jit import helper
@helper
def scaled(x): return sizes.FACTOR * x + 10
""",
    "third/whole.py": """
from numtopo.runtime.jit import kernel
from numtopo.second.parts import scaled
@kernel
def compute(x): return scaled(x) + 100
""",
    "third/apart.py": """
from numtopo.runtime.jit import kernel
@kernel
def negate(x): return -x if x in {1, 2} else x
def is_vowel(letter): return letter in {"a", "e", "i", "o", "u"}
""",
}
PRELUDE = """
import importlib, os, pathlib
def edit(name, old, new, seconds_later=5):
    path = pathlib.Path("numtopo", name)
    time = path.stat().st_mtime + seconds_later
    path.write_text(path.read_text().replace(old, new))
    os.utime(path, (time, time))
def show(kernel): print(kernel(1), "cached" if kernel.stats.cache_hits else "compiled")
"""
IMPORT = "from numtopo.third.whole import compute"
SHOW = "show(compute)"
SHOW_APART = "from numtopo.third.apart import negate; show(negate)"
NEW_FACTOR = "edit('first/sizes.py', '2', '3')"


@pytest.fixture
def run(tmp_path):
    """Run lines of Python in a new process, on a copy of the package that has the modules above."""
    package = tmp_path / "numtopo"
    shutil.copytree(Path(numtopo.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    for name, source in MODULES.items():
        (package / name).parent.mkdir(exist_ok=True)
        (package / name).with_name("__init__.py").touch()
        (package / name).write_text(source)
    environment = os.environ | {"NUMBA_CACHE_DIR": "", "PYTHONDONTWRITEBYTECODE": ""}

    def run(*lines):
        command = [sys.executable, "-c", "\n".join([PRELUDE, *lines])]
        result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        return result.stdout.splitlines()

    return run


def test_a_miss_a_hit_and_a_change(run):
    assert run(IMPORT, SHOW) == ["112 compiled"]
    other_type = "compute(1.5); print(len(compute.stats.cache_misses))"
    assert run(IMPORT, SHOW, other_type) == ["112 cached", "1"]
    assert run(NEW_FACTOR, IMPORT, SHOW) == ["113 compiled"]


@pytest.mark.parametrize("folder", ["", "elsewhere"])
def test_doctor_counts_the_kernels_of_every_folder(run, tmp_path, folder):
    choose_folder = f"os.environ['NUMBA_CACHE_DIR'] = {str(tmp_path / folder) if folder else ''!r}"
    use_two_folders = [
        "import numpy as np",
        "from numtopo.validation import largest_magnitude; largest_magnitude(np.ones(1))",
        "from numtopo.nn import mean_squared_error; mean_squared_error(np.ones((1, 1)), np.ones((1, 1)))",
    ]
    doctor = "from numtopo.cli import main; main(['doctor', '--no-compile', '--json'])"
    facts = json.loads("".join(run(choose_folder, *use_two_folders, doctor)))
    assert facts["cached_kernels"] == len(list(tmp_path.rglob("*.kernel"))) == 2
    assert Path(facts["kernel_cache"]) == tmp_path / (folder or "numtopo")


def test_a_change_between_import_and_first_use(run):
    assert run(IMPORT, NEW_FACTOR, SHOW, SHOW_APART) == ["112 compiled", "-1 compiled"]
    assert run(IMPORT, SHOW, SHOW_APART) == ["113 compiled", "-1 cached"]
    assert run("edit('first/sizes.py', '3', '2  # Back again.')", IMPORT, SHOW) == ["112 cached"]


def test_a_change_between_two_imports(run):
    pull = "edit('second/parts.py', '10', '20'); edit('third/whole.py', '100', '200')"
    assert run("import numtopo.second.parts", pull, IMPORT, SHOW) == ["212 compiled"]
    assert run(IMPORT, SHOW) == ["222 compiled"]


def test_a_change_that_python_misses(run):
    """Python keeps its bytecode if a file's size and time stay the same."""
    assert run(IMPORT, "edit('first/sizes.py', '2', '3', seconds_later=0)") == []
    assert run(IMPORT, SHOW) == ["112 compiled"]
    assert run("edit('first/sizes.py', '', '')", IMPORT, SHOW) == ["113 compiled"]


def test_a_reloaded_helper(run):
    reload = "import numtopo.second.parts as parts; importlib.reload(parts)"
    assert run(IMPORT, "edit('second/parts.py', '10', '20')", reload, SHOW) == ["112 compiled"]
    assert run(IMPORT, SHOW) == ["122 compiled"]


def test_an_old_process_leaves_a_new_ones_files(run):
    newer = f"import subprocess, sys; subprocess.run([sys.executable, '-c', '{IMPORT}; compute(1)'])"
    assert run(IMPORT, NEW_FACTOR, newer, SHOW) == ["112 compiled"]
    assert run(IMPORT, SHOW) == ["113 cached"]


def test_only_old_files_of_other_versions_are_removed(run, tmp_path):
    run(IMPORT, SHOW, SHOW_APART)
    before = sorted(tmp_path.rglob("*.kernel"))
    for path in before:
        os.utime(path, (0, 0))
    run(NEW_FACTOR, IMPORT, SHOW)
    assert {path.name.split(".")[0]: path.exists() for path in before} == {"apart": True, "whole": False}
