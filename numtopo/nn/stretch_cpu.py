"""The passes of a stretch. A product's bias and ReLU are applied block by block, while that is in cache."""

from typing import Any

from numpy import ndarray

from numtopo.nn.batch_norm_cpu import normalize, normalize_backward
from numtopo.nn.sparse_cpu import repays_skipping
from numtopo.nn.stretch_tables import LAST_RELU, LINK, NORM, PRODUCT, PRODUCT_BACK, TASK, WEIGHTS
from numtopo.runtime.addresses import call_block
from numtopo.runtime.flat_views import matrix_at
from numtopo.runtime.jit import borrowing, helper, kernel
from numtopo.runtime.threads import parallel_for
from numtopo.runtime.vectors import greater, load, store, where, wide
from numtopo.runtime.views import flipped, item, window

# The flat parameters, the first level, the levels between as one flat array, the last level, and the column of
# ``links`` that says where the levels between lie.
Arrays = tuple[ndarray, ndarray, ndarray, ndarray, int]


@kernel
def run_passes(
    tasks: ndarray,
    links: ndarray,
    dense: int,
    sparse: int,
    training: bool,
    statistics: ndarray | None,
    values: ndarray,
    first: ndarray,
    between: ndarray,
    last: ndarray,
    in_values: ndarray,
    in_first: ndarray,
    in_between: ndarray,
    in_last: ndarray,
    upstream: ndarray,
    adds: ndarray,
) -> None:
    """Run passes, one after the other. The forward ones touch nothing from ``in_values`` on.

    tasks, links : the tables of ``stretch_tables``.
    dense, sparse : the addresses of ``multiply_block``, and of the kernel for blocks with many zeros.
    training, statistics : as for ``normalize``, for all batch norms. With None, batch norm is not compiled.
    values, first, between, last : the ``Arrays``. They come one by one, because Numba is slow to take a tuple.
    in_values, in_first, in_between, in_last : the gradients in those four.
    upstream : (n, units). The gradient after the last link's ReLU.
    adds : (2 n_layers,). For each weight and then its affine, whether to add to its gradient or overwrite that.
    """
    arrays = (values, first, between, last, LINK.columns_before)
    gradients = (in_values, in_first, in_between, in_last, LINK.gradient_columns_before)
    start = 0
    while start < len(tasks):
        n_tasks = item(tasks, (start, TASK.pass_size))
        threaded = item(tasks, (start, TASK.threaded)) != 0
        own_tasks = window(tasks, start, 0, n_tasks, tasks.shape[1])
        if item(tasks, (start, TASK.kind)) < NORM:
            parallel_for(
                _product_task,
                n_tasks,
                (own_tasks, links, arrays, gradients, adds, upstream, dense, sparse),
                threaded,
            )
        elif statistics is not None:
            arguments = (own_tasks, links, arrays, gradients, adds, statistics, training)
            parallel_for(_norm_task, n_tasks, arguments, threaded)
        start += n_tasks


@helper
def _product_task(
    task: int,
    tasks: ndarray,
    links: ndarray,
    arrays: Arrays,
    gradients: Arrays,
    adds: ndarray,
    upstream: ndarray,
    dense: int,
    sparse: int,
) -> None:
    """A task of any kind but those of batch norm."""
    values = arrays[0]
    in_values = gradients[0]
    width = len(wide(values, 0))
    kind = item(tasks, (task, TASK.kind))
    top = item(tasks, (task, TASK.top))
    height = item(tasks, (task, TASK.height))
    direction = -1 if kind == PRODUCT_BACK else 1
    for turn in range(item(tasks, (task, TASK.n_links))):
        i = item(tasks, (task, TASK.first_link)) + direction * turn
        inputs = _level(arrays, links, i)
        outputs = _level(arrays, links, i + 1)
        in_outputs = _level(gradients, links, i + 1)
        if kind == LAST_RELU:
            left = item(tasks, (task, TASK.left))
            _relu_backward(flipped(upstream, False), outputs, in_outputs, top, left, height, outputs.shape[1])
            return

        # The other kinds compute `out = a @ b`.
        weight_start = item(links, (i, LINK.weight_start))
        weight = matrix_at(
            in_values if kind == WEIGHTS else values, weight_start, inputs.shape[1], outputs.shape[1]
        )
        if kind == PRODUCT:
            a, b, out = inputs, weight, outputs
        elif kind == PRODUCT_BACK:
            a, b, out = in_outputs, flipped(weight, True), _level(gradients, links, i)
        else:
            a, b, out = flipped(inputs, True), in_outputs, weight

        rows = window(a, top, 0, height, len(b))
        layer = item(links, (i, LINK.layer))
        bias_start = item(links, (i, LINK.affine_start))
        right = min(item(tasks, (task, TASK.right)), out.shape[1])
        for left in range(item(tasks, (task, TASK.left)), right, width):
            columns = window(b, 0, left, len(b), width)
            block = window(out, top, left, height, width)
            accumulate = kind == WEIGHTS and adds[2 * layer]
            function = sparse if repays_skipping(rows, block) else dense
            call_block(function, (rows, columns, block), accumulate)
            if kind == PRODUCT:
                _activate(block, values, bias_start + left, item(links, (i, LINK.has_relu)))
            elif kind == WEIGHTS and top == 0:
                _sum_rows(columns, in_values, bias_start + left, adds[2 * layer + 1])
            elif kind == PRODUCT_BACK and i > 0 and item(links, (i - 1, LINK.has_relu)):
                _relu_backward(out, inputs, out, top, left, height, width)


@helper
def _norm_task(
    task: int,
    tasks: ndarray,
    links: ndarray,
    arrays: Arrays,
    gradients: Arrays,
    adds: ndarray,
    statistics: ndarray,
    training: bool,
) -> None:
    """Batch norm, forwards or backwards, on all rows of some columns."""
    i = item(tasks, (task, TASK.first_link))
    left = item(tasks, (task, TASK.left))
    top = item(tasks, (task, TASK.top))
    n_rows = item(tasks, (task, TASK.height))
    units = item(links, (i, LINK.units))
    width = min(item(tasks, (task, TASK.right)), units) - left
    affine_start = item(links, (i, LINK.affine_start))

    affine = window(matrix_at(arrays[0], affine_start, 3, units), 0, left, 3, width)
    own_statistics = window(statistics, 0, item(links, (i, LINK.statistics_start)) + left, 4, width)
    inputs = window(_level(arrays, links, i), top, left, n_rows, width)
    if item(tasks, (task, TASK.kind)) == NORM:
        outputs = window(_level(arrays, links, i + 1), top, left, n_rows, width)
        normalize(inputs, affine, own_statistics, outputs, training, item(links, (i, LINK.has_relu)))
        return

    in_affine = window(matrix_at(gradients[0], affine_start, 3, units), 0, left, 3, width)
    in_inputs = window(_level(gradients, links, i), top, left, n_rows, width)
    in_outputs = window(_level(gradients, links, i + 1), top, left, n_rows, width)
    accumulate = adds[2 * item(links, (i, LINK.layer)) + 1]
    normalize_backward(in_outputs, inputs, affine, own_statistics, in_inputs, in_affine, training, accumulate)
    if item(links, (i - 1, LINK.has_relu)):
        in_level = _level(gradients, links, i)
        _relu_backward(in_level, _level(arrays, links, i), in_level, top, left, n_rows, width)


@helper
def _level(arrays: Arrays, links: ndarray, number: int) -> Any:
    """A window on one level."""
    _, first, between, last, places = arrays
    if number == 0:
        return flipped(first, False)
    if number == len(links):
        return flipped(last, False)
    start = len(last) * item(links, (number, places))
    return matrix_at(between, start, len(last), item(links, (number, LINK.n_inputs)))


@borrowing
def _activate(block: ndarray, values: ndarray, bias_start: int, has_relu: int) -> None:
    """Add the bias to a block that is at most one wide vector across, and apply the ReLU if there is one."""
    zero = wide(block, 0)
    n_rows, width = block.shape
    bias = load(zero, values, bias_start, width)
    for i in range(n_rows):
        h = load(zero, block, (i, 0), width) + bias
        if has_relu:
            h = greater(zero, h)  # This order keeps a NaN, so divergence shows.
        store(h, block, (i, 0), width)


@borrowing
def _relu_backward(
    upstream: ndarray, outputs: ndarray, gradient: ndarray, top: int, left: int, height: int, width: int
) -> None:
    """In a block, ``gradient`` becomes ``upstream`` where a ReLU's ``outputs`` are positive, and else zero."""
    zero = wide(outputs, 0)
    n_rows, n_columns = outputs.shape
    for i in range(top, min(top + height, n_rows)):
        for j in range(left, min(left + width, n_columns), len(zero)):
            count = n_columns - j
            is_active = load(zero, outputs, (i, j), count) > 0
            store(where(is_active, load(zero, upstream, (i, j), count), zero), gradient, (i, j), count)


@borrowing
def _sum_rows(block: ndarray, totals: ndarray, start: int, accumulate: bool) -> None:
    """Put the sum of a block's rows in ``totals`` from ``start`` on, or add it to what is there."""
    zero = wide(block, 0)
    n_rows, width = block.shape
    total = zero
    for i in range(n_rows):
        total = total + load(zero, block, (i, 0), width)
    if accumulate:
        total = total + load(zero, totals, start, width)
    store(total, totals, start, width)
