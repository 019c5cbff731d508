"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name
)
def test_python_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in blocks(page, "python"):
        for framework in re.findall(r"^import (torch|jax)$", block, re.M):
            pytest.importorskip(framework)
        exec(compile(block, str(page), "exec"), names)
        plt.close("all")


def test_the_tutorials_commands(command):
    Path("data").mkdir()
    shutil.copy(ROOT / "data/example.csv", "data")
    for line in blocks(ROOT / "docs/tutorial.md", "sh")[0].splitlines():
        status, _, err = command(*shlex.split(line)[1:])
        assert status == 0, err


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\(([^)#:]+)[)#]", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
