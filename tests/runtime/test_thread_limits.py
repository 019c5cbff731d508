"""The number of threads, in kernels, in BLAS and in worker processes."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import numtopo as nt
from numtopo.runtime.blas import serial_blas

pytestmark = pytest.mark.usefixtures("restore_threads")


def blas_threads(*_):
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


def in_another_thread(function):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function).result()


def blas_threads_after(code, **variables):
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_THREADS")}
    code = (
        f"import numpy, numtopo as nt, threadpoolctl\n{code}\n"
        "print(max(p['num_threads'] for p in threadpoolctl.threadpool_info() if p['user_api'] == 'blas'))"
    )
    return int(subprocess.check_output([sys.executable, "-c", code], env=environment | variables))


@pytest.mark.parametrize("count", [0, 1.5, "2"])
def test_bad_counts(count):
    with pytest.raises(ValueError, match="integer of at least 1"):
        nt.set_threads(count)


def test_factorisations_are_serial_in_every_thread():
    def while_factorising():
        with serial_blas():
            return blas_threads()

    nt.set_threads(3)
    assert 1 in in_another_thread(while_factorising)
    with threadpool_limits(2):
        assert 1 in in_another_thread(while_factorising)
        assert blas_threads() == {2}


def test_set_threads_leaves_other_threads_free_to_limit_blas():
    def limited():
        with threadpool_limits(1):
            return blas_threads()

    nt.set_threads(2)
    assert in_another_thread(limited) == {1}


def test_blas_follows_set_threads_up_to_the_users_limit():
    with threadpool_limits(7):
        for count, expected in [(2, 2), (1, 1), (5, 5), (9, 7)]:
            in_another_thread(lambda count=count: nt.set_threads(count))
            assert blas_threads() == {expected}


@pytest.mark.parametrize(
    ("code", "variables"),
    [
        ("", {"OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}),
        ("", {"OMP_NUM_THREADS": "1"}),
        ("threadpoolctl.threadpool_limits(1)", {}),
    ],
)
def test_a_users_lower_limit_stands(code, variables):
    code += "\nassert nt.get_threads() == 2; nt.set_threads(3)"
    assert blas_threads_after(code, NUMTOPO_THREADS="2", **variables) == 1


def test_workers_keep_the_users_lower_limit():
    nt.set_threads(2)
    with threadpool_limits(1):
        assert nt.Workers(1).map(blas_threads, None, [0]) == [{1}]


class OutOfRangeError(LookupError):
    def __init__(self, name, value):
        super().__init__(f"{name} cannot be {value}")


def refuse(name, value):
    raise OutOfRangeError(name, value)


def test_a_workers_exception_keeps_its_kind_and_message():
    with pytest.raises(OutOfRangeError, match="depth cannot be 3"):
        nt.Workers(1).map(refuse, "depth", [3])
