"""Checks of the arrays and numbers that public functions receive. Nothing below them checks."""

from numtopo.validation.array_kinds import is_sparse, on_gpu
from numtopo.validation.chosen_rows import Rows
from numtopo.validation.finite import check_finite, largest_magnitude
from numtopo.validation.headings import column_names, some
from numtopo.validation.host_arrays import to_host
from numtopo.validation.point_tables import as_floats, as_table, check_same_rows, float_type, read_only
from numtopo.validation.scalars import check_choice, check_integer, check_number

__all__ = [
    "Rows",
    "as_floats",
    "as_table",
    "check_choice",
    "check_finite",
    "check_integer",
    "check_number",
    "check_same_rows",
    "column_names",
    "float_type",
    "is_sparse",
    "largest_magnitude",
    "on_gpu",
    "read_only",
    "some",
    "to_host",
]
