"""Memory, streams and several cards: numba-cuda's own host code over a stand-in for the driver.

Kernels are not run. Each launch is noted, with the current card and the cards of its arrays.
"""

import contextlib
import ctypes
import logging
import sys
from types import SimpleNamespace

import numpy as np
import pytest

import numtopo as nt
from numtopo.runtime import limits

pytest.importorskip("numba_cuda", reason="the extra 'cuda' is not installed")
from numba.cuda import dispatcher
from numba.cuda.cudadrv import devices, driver

from numtopo.runtime import gpu as runtime

CARD_BYTES = 10**10


class Machine:
    """Two cards, whose memory is only counted."""

    def __init__(self):
        self.current = 0
        self.events = []
        self.sizes = {}  # By address.
        self.contexts = [
            driver.Context(SimpleNamespace(id=card, compute_capability=(9, 0)), 1) for card in range(2)
        ]

    def allocate(self, size):
        address = max(self.sizes, default=0) + CARD_BYTES
        self.sizes[address] = size
        return driver.binding.CUdeviceptr(address)

    def free(self, address):
        self.sizes[int(address)] = 0

    def memory_info(self):
        return CARD_BYTES - sum(self.sizes.values()), CARD_BYTES

    def launch(self, arguments, *_):
        cards = {array.gpu_data.context.device.id for array in arguments if hasattr(array, "gpu_data")}
        assert cards == {self.current}
        self.events.append(("launch", self.current))

    def synchronize(self):
        self.events.append(("synchronize", self.current))

    @contextlib.contextmanager
    def __getitem__(self, card):
        before = self.current
        self.current = card
        try:
            yield
        finally:
            self.current = before


class Tensor:
    """Like PyTorch's, whose interface names no stream."""

    is_cuda = True
    dtype = "torch.float32"

    def __init__(self, shape, card):
        self.shape = shape
        self.ndim = len(shape)
        self.device = SimpleNamespace(index=card)
        self.__cuda_array_interface__ = {"shape": shape, "typestr": "<f4", "data": (64, False), "version": 2}

    def detach(self):
        return self


@pytest.fixture
def machine(monkeypatch):
    machine = Machine()
    calls = {
        "cuMemAlloc": machine.allocate,
        "cuMemFree": machine.free,
        "cuMemGetInfo": machine.memory_info,
        "cuMemcpyHtoD": lambda *_: None,
        "cuMemcpyDtoH": lambda target, _, size: ctypes.memset(target, 0, size),
        "cuPointerGetAttribute": lambda *_: 1,
    }
    for name, call in calls.items():
        monkeypatch.setitem(vars(driver.driver), name, call)
    monkeypatch.setattr(driver, "_logger", logging.getLogger(__name__), raising=False)
    monkeypatch.setattr(
        devices._runtime, "get_or_create_context", lambda _: machine.contexts[machine.current]
    )
    monkeypatch.setattr(devices._runtime, "ensure_context", contextlib.nullcontext)
    monkeypatch.setattr(driver.Context, "synchronize", lambda _: machine.synchronize())
    monkeypatch.setattr(dispatcher.CUDADispatcher, "call", lambda _, *call: machine.launch(*call))
    monkeypatch.setattr(runtime.cuda, "is_available", lambda: True)
    monkeypatch.setattr(runtime.cuda, "gpus", machine)
    for context in machine.contexts:
        context.memory_manager.initialize()
    yield machine
    for context in machine.contexts:
        context.memory_manager.reset()


def test_a_freed_result_makes_room_for_the_next(machine):
    small = nt.pairwise_distances(Tensor((20_000, 2), 0), device="cuda")  # 1.6 GB, which Numba frees late.
    del small
    assert nt.pairwise_distances(Tensor((48_000, 2), 0), device="cuda").nbytes > 0.92 * CARD_BYTES
    with pytest.raises(MemoryError, match="on the GPU"):
        nt.pairwise_distances(Tensor((50_000, 2), 0), device="cuda")


def test_only_results_for_the_host_must_fit_there(machine, monkeypatch):
    monkeypatch.setattr(limits, "memory_limit", lambda: 1e9)
    assert nt.pairwise_distances(Tensor((30_000, 2), 0), device="cuda").shape == (30_000, 30_000)
    with pytest.raises(MemoryError, match="Pass X in parts"):
        nt.pairwise_distances(np.ones((30_000, 2)), device="cuda")


def test_too_old_a_card(machine, command):
    machine.contexts[0].device.compute_capability = (6, 1)
    with pytest.raises(ValueError, match=r"compute capability 6\.1, .* device='cpu'"):
        nt.pairwise_distances([[1.0]], device="cuda")
    assert "too old" in command("doctor", "--no-compile")[1]
    assert nt.pairwise_distances(Tensor((3, 2), 1), device="cuda").shape == (3, 3)


@pytest.mark.filterwarnings("error")
def test_small_input_gives_no_warning(machine):
    nt.pairwise_distances(np.ones((700, 2)), device="cuda")
    assert ("launch", 0) in machine.events


@pytest.mark.parametrize("card", [0, 1])
@pytest.mark.parametrize(
    "function",
    [
        lambda X: nt.pairwise_distances(X, device="cuda"),
        lambda X: nt.pairwise_distances(np.ones((2, 2), np.float32), X, device="cuda"),
        lambda X: nt.minimum_spanning_tree(X, device="cuda"),
        lambda X: nt.minimum_spanning_tree(X, "precomputed", "cuda"),
        lambda X: nt.batch_spanning_trees(X, [[0, 1]], device="cuda"),
        lambda X: nt.neural_persistence([X], device="cuda"),
    ],
)
def test_work_waits_for_the_arrays_card_and_runs_there(machine, function, card):
    try:
        function(Tensor((2, 2), card))
    except ValueError as error:
        assert "is zero" in str(error)  # Every result reads as zero, which is no network.
    assert machine.events[0] == ("synchronize", card)
    assert machine.events.count(("launch", card)) >= 2
    assert ("launch", 1 - card) not in machine.events
    assert machine.current == 0


def test_the_result_of_two_cards_is_on_that_of_x(machine):
    result = nt.pairwise_distances(Tensor((3, 2), 1), Tensor((4, 2), 0), device="cuda")
    assert result.gpu_data.context.device.id == 1


def test_the_driver_tells_the_card_of_other_arrays(machine):
    array = Tensor((3, 2), None)
    assert nt.pairwise_distances(array, device="cuda").gpu_data.context.device.id == 1


def test_a_tensor_is_written_before_it_is_copied_to_the_host(monkeypatch):
    waited = []
    torch = SimpleNamespace(cuda=SimpleNamespace(synchronize=waited.append))
    monkeypatch.setitem(sys.modules, "torch", torch)

    class Copy(np.ndarray):
        def is_floating_point(self):
            return False

    tensor = Tensor((2, 1), 1)
    tensor.cpu = lambda: np.array([[0], [3 if waited == [tensor.device] else 0]]).view(Copy)
    assert nt.pairwise_distances(tensor)[0, 1] == 3
