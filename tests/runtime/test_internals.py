"""Numba's private options stay in the runtime. That its modules are imported only there, ruff checks."""

import re
from pathlib import Path

import numtopo

PACKAGE = Path(numtopo.__file__).parent


def test_kernels_use_the_named_decorators():
    sources = {path.relative_to(PACKAGE): path.read_text(encoding="utf-8") for path in PACKAGE.rglob("*.py")}
    users = [path.as_posix() for path, text in sources.items() if re.search(r"\b(_nrt|forceinline)\b", text)]
    assert sorted(users) == ["runtime/integers.py", "runtime/jit.py"]
