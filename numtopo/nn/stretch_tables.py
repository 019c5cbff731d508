"""The two tables of integers that tell the kernel of a stretch what to do.

A stretch is a chain of *links*. Each is a product with a bias, or a batch norm, and may end in a ReLU. A *level*
is a matrix with a row for each row of the batch: level 0 is the input, and link i makes level i + 1 from level i.
The gradient at a level is taken before the ReLU that made it. A *pass* is a set of tasks that can run at once.
"""

from typing import NamedTuple

# The kinds of task.
PRODUCT = 0  # A level from the one before it.
PRODUCT_BACK = 1  # The gradient at a level from that at the one after it.
WEIGHTS = 2  # The gradients in a product's weight and bias.
LAST_RELU = 3  # The gradient at the last level, from that after its ReLU.
NORM = 4
NORM_BACK = 5


class Link(NamedTuple):
    """A row of the table ``links``."""

    is_norm: bool
    n_inputs: int
    units: int
    has_relu: bool
    layer: int  # The number, in the stretch, of the dense layer that it is part of.
    weight_start: int  # Where that layer's arrays begin in the flat parameters.
    affine_start: int
    statistics_start: int  # Its first column in the stretch's statistics.
    columns_before: int  # Of the levels between the first and this link's input.
    gradient_columns_before: int = 0  # The same among the gradients at those levels.


class Task(NamedTuple):
    """A row of the table ``tasks``: a block of the results of some links, which may reach past their edges."""

    pass_size: int  # The number of tasks in its pass. They lie together.
    threaded: bool  # Whether that pass is worth sharing among threads.
    kind: int
    first_link: int
    n_links: int  # Taken in turn: upwards from the first, or downwards in a backward pass.
    top: int
    height: int
    left: int
    right: int


# The numbers of the columns, as in ``links[i, LINK.units]``.
LINK = Link._make(range(len(Link._fields)))
TASK = Task._make(range(len(Task._fields)))
