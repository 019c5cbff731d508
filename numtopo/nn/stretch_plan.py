"""How the work of a stretch is cut into passes and tasks. No result depends on it.

Small products that follow each other share a pass: a task takes a block of rows through them all while they are in
its core's cache, and the threads meet only once. The weights' gradients are sums over all rows, and come after.
"""

import functools
import itertools
from typing import NamedTuple

import numpy as np

from numtopo.geometry.tiles_cpu import STRIP_ROWS, THREADED_TERMS, TILE_ROWS
from numtopo.nn.parameters import rounded_up
from numtopo.nn.stretch_tables import LAST_RELU, NORM, NORM_BACK, PRODUCT, PRODUCT_BACK, WEIGHTS, Link, Task
from numtopo.runtime.integers import ceil_divide
from numtopo.runtime.vectors import WIDE_BYTES

# Each task of a shared pass reads all its weights. So a product with more stands alone, and is cut by columns too.
_MAX_SMALL_WEIGHTS = 256 * 256
_MAX_WHOLE_ROWS = 512  # In a task of a shared pass. Two of its levels still fit the L2 cache.
_MIN_TASK_ROWS = 4 * TILE_ROWS  # Fewer would not repay packing the other factor.
_THREADED_SHARED_TERMS = THREADED_TERMS // 2  # In a shared pass, less data moves between the cores.
_THREADED_ENTRIES = 20_000  # In a pass that has no products.

Block = tuple[int, int, int, int]  # The top, height, left and right of a task.


class Plan(NamedTuple):
    """The tables of tasks for the two directions."""

    forward: np.ndarray
    backward: np.ndarray


@functools.lru_cache(maxsize=128)
def plan_passes(links: tuple[Link, ...], n_rows: int, itemsize: int, to_inputs: bool, n_threads: int) -> Plan:
    """The plan for a batch of ``n_rows``. ``to_inputs`` says whether the first level needs a gradient."""
    planner = _Planner(links, n_rows, WIDE_BYTES // itemsize, n_threads)
    groups = _groups(links)
    forward = [task for group in groups for task in planner.through(group, backwards=False)]

    backward = planner.last_relu() if links[-1].has_relu else []
    for group in reversed(groups):
        onward = [number for number in reversed(group) if number > 0 or to_inputs]
        if onward:
            backward += planner.through(onward, backwards=True)
        if not links[group[0]].is_norm:  # At once, while the group's gradients are in cache.
            backward += planner.weights(group)
    return Plan(_table(forward), _table(backward))


def place_gradients(links: tuple[Link, ...]) -> tuple[tuple[Link, ...], int]:
    """The links with their ``gradient_columns_before``, and the number of columns that those gradients take.

    A group is done with its gradients before the next begins. So the levels where groups meet take two places in
    turn, which stay in cache.
    """
    meetings = [group[0] for group in _groups(links)[1:]]
    widest = rounded_up(max((links[number].n_inputs for number in meetings), default=0))
    n_columns = 2 * widest
    placed = [links[0]]
    for number, link in enumerate(links[1:], start=1):
        if number in meetings:
            start = meetings.index(number) % 2 * widest
        else:
            start = n_columns
            n_columns += rounded_up(link.n_inputs)
        placed.append(link._replace(gradient_columns_before=start))
    return tuple(placed), n_columns


def _groups(links: tuple[Link, ...]) -> list[list[int]]:
    """The numbers of the links, in groups that share a pass."""

    def is_small_product(number: int) -> bool:
        link = links[number]
        return not link.is_norm and link.n_inputs * link.units <= _MAX_SMALL_WEIGHTS

    groups = []
    for can_share, run in itertools.groupby(range(len(links)), is_small_product):
        numbers = list(run)
        groups += [numbers] if can_share else [[number] for number in numbers]
    return groups


def _table(tasks: list[Task]) -> np.ndarray:
    return np.array(tasks, np.int64).reshape(len(tasks), len(Task._fields))


class _Planner(NamedTuple):
    """Its public methods each give the tasks of one pass."""

    links: tuple[Link, ...]
    n_rows: int
    n_lanes: int  # Of a wide vector.
    n_threads: int

    def through(self, group: list[int], backwards: bool) -> list[Task]:
        """Through a group of links, in the order given."""
        first = self.links[group[0]]
        n_columns = first.n_inputs if backwards else first.units
        if first.is_norm:
            kind = NORM_BACK if backwards else NORM
            threaded = self.n_rows * n_columns > _THREADED_ENTRIES
            blocks = [
                (0, self.n_rows, left, left + self.n_lanes) for left in range(0, n_columns, self.n_lanes)
            ]
        else:
            kind = PRODUCT_BACK if backwards else PRODUCT
            threaded = self._repays_threads(group)
            if len(group) > 1:  # The next link needs all columns of a row.
                blocks = self._whole_rows(threaded)
            else:
                blocks = _blocks(self.n_rows, n_columns, self.n_lanes, self.n_threads if threaded else 1)
        return [Task(len(blocks), threaded, kind, group[0], len(group), *block) for block in blocks]

    def last_relu(self) -> list[Task]:
        threaded = self.n_rows * self.links[-1].units > _THREADED_ENTRIES
        blocks = self._whole_rows(threaded)
        return [Task(len(blocks), threaded, LAST_RELU, len(self.links) - 1, 1, *block) for block in blocks]

    def weights(self, products: list[int]) -> list[Task]:
        threaded = self._repays_threads(products)
        min_count = ceil_divide(self.n_threads, len(products)) if threaded else 1
        parts = [
            (number, block)
            for number in products
            for block in _blocks(
                self.links[number].n_inputs, self.links[number].units, self.n_lanes, min_count
            )
        ]
        return [Task(len(parts), threaded, WEIGHTS, number, 1, *block) for number, block in parts]

    def _repays_threads(self, products: list[int]) -> bool:
        n_weights = sum(self.links[number].n_inputs * self.links[number].units for number in products)
        return self.n_rows * n_weights > (_THREADED_SHARED_TERMS if len(products) > 1 else THREADED_TERMS)

    def _whole_rows(self, threaded: bool) -> list[Block]:
        widest = max(max(link.n_inputs, link.units) for link in self.links)
        return _blocks(self.n_rows, widest, widest, self.n_threads if threaded else 1, _MAX_WHOLE_ROWS)


def _blocks(
    n_rows: int, n_columns: int, width: int, min_count: int, max_rows: int = STRIP_ROWS
) -> list[Block]:
    """Blocks that cover a matrix, and that ``min_count`` threads can share evenly if it has the rows for that."""
    lefts = range(0, n_columns, width)
    min_down = ceil_divide(min_count, len(lefts))
    n_down = min_down * max(1, ceil_divide(n_rows, min_down * max_rows))
    height = max(_MIN_TASK_ROWS, ceil_divide(n_rows, n_down * TILE_ROWS) * TILE_ROWS)  # In whole tiles.
    return [(top, height, left, left + width) for top in range(0, n_rows, height) for left in lefts]
