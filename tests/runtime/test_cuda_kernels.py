"""What can be checked without a GPU: the logic on the simulator, and the types by compiling."""

import importlib
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import numtopo as nt

SIGNATURES = {
    "geometry.distances.distance_tiles": "{x}[:, {s}], {x}[:, {s}], {out}[:, ::1], i8, b1, {x}",
    "geometry.trees.nearest_outside.nearest_in_share": "{x}[:, {s}], i8, i8[::1], i8[::1], "
    "{out}[:, ::1], i4[:, ::1]",
    "geometry.trees.many.span_batches": "{x}[:, {s}], i8, i8[:, ::1], {out}[:, :, ::1], i8[:, ::1], "
    "i8[:, :, ::1], {out}[:, ::1]",
    "geometry.trees.matrix.least_in_rows": "{x}[:, {s}], {x}, i8[::1], i8[::1], {x}[:, ::1], i4[:, ::1]",
    "weights.layer_tree.heaviest_in_columns": "{x}[:, {s}], i8[::1], i8[::1], {x}[:, ::1], i4[:, ::1]",
    "weights.extremes.gather_tails": "{x}[:, {s}], {x}, {x}, {x}[::1], i8[::1], {x}[::1], i8[::1]",
    "weights.extremes.gather_every": "{x}[:, {s}], i8, {x}[::1]",
    "geometry.magnitudes.block_floors": "{x}[:, {s}], f8[::1]",
    "validation.scans.block_peaks": "{x}[:, {s}], b1, f8[::1]",
}
# Cosine distances of float32 data are computed in float64. Arrays on the device may be strided.
VARIANTS = [("f4", "f4", "::1"), ("f8", "f8", "::1"), ("f8", "f4", "::1"), ("f4", "f4", ":")]


def python(*arguments, **environment):
    return subprocess.run(
        [sys.executable, *arguments], env=os.environ | environment, capture_output=True, text=True
    )


@pytest.fixture
def cuda():
    if not os.environ.get("CI"):
        pytest.importorskip("numba_cuda", reason="the extra 'cuda' is not installed")
    return importlib.import_module("numtopo.runtime.gpu").cuda


@pytest.mark.slow
def test_on_the_simulator(cuda):
    result = python(
        "-m", "pytest", "-q", Path(__file__).parents[1] / "cuda/checks.py", NUMBA_ENABLE_CUDASIM="1"
    )
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize("name", SIGNATURES)
def test_compiles_to_ptx(cuda, name):
    module, function = name.rsplit(".", 1)
    kernel = getattr(importlib.import_module(f"numtopo.{module}_cuda"), function)
    for signature in {SIGNATURES[name].format(x=x, out=out, s=s) for x, out, s in VARIANTS}:
        ptx, _ = cuda.compile_ptx(kernel.py_func, f"void({signature})", cc=(9, 0))
        assert ".entry" in ptx
        assert "ld.local" not in ptx, "A tile was not kept in registers."
        assert not re.search(r"\.approx|\.ftz", ptx), "Results would differ from the CPU's."
        if "f8" not in signature:
            assert ".f64" not in ptx, "float32 was promoted."


def test_every_kernel_is_compiled_above(cuda):
    package, found = Path(nt.__file__).parent, set()
    for path in package.rglob("*_cuda.py"):
        module = ".".join(path.relative_to(package).parts).removesuffix("_cuda.py")
        found |= {f"{module}.{name}" for name in re.findall(r"@cuda\.jit\ndef (\w+)", path.read_text())}
    assert found == set(SIGNATURES)


@pytest.mark.parametrize(
    ("hide", "message"), [("sys.modules['numba_cuda'] = None", "[cuda]"), ("pass", "device='cuda'")]
)
def test_no_silent_fall_back(hide, message):
    code = f"import sys, numba, numtopo; {hide}; numtopo.pairwise_distances([[1]], device='cuda')"
    last_line = python("-c", code, CUDA_VISIBLE_DEVICES="").stderr.splitlines()[-1]
    assert last_line.startswith("ValueError")
    assert message in last_line


@pytest.mark.slow
def test_the_gpu_benchmark_runs(cuda):
    script = Path(__file__).parents[2] / "scripts/check_gpu.py"
    result = python(script, "--rehearse", NUMBA_ENABLE_CUDASIM="1")
    assert result.stdout.count("×") > 12, result.stderr


def test_unknown_devices():
    with pytest.raises(ValueError, match="device must be one of 'cpu', 'cuda'"):
        nt.minimum_spanning_tree([[1]], device="gpu")
