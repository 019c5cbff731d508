"""Choosing between variants of a step while a kernel compiles, so that only the variant in use is compiled."""

from collections.abc import Mapping
from typing import Any

from numba import types
from numba.extending import intrinsic


def by_class(variants: Mapping[type, Any]) -> Any:
    """Make ``choose(record)``, which in a kernel is the helper that ``variants`` lists for a named tuple's class.

    The call costs nothing at run time. A class that is not listed does not compile.
    """

    @intrinsic
    def choose(typing_context: Any, record: Any) -> Any:
        chosen = typing_context.resolve_value_type(variants[record.instance_class])
        return chosen(record), lambda context, *_: context.get_dummy_value()

    return choose


def class_test(wanted: type) -> Any:
    """Make ``is_wanted(record)``: a kernel's ``isinstance`` for a named tuple, which is a compiled constant."""

    @intrinsic
    def is_wanted(_: Any, record: Any) -> Any:
        answer = record.instance_class is wanted
        return types.boolean(record), lambda context, *_: context.get_constant(types.boolean, answer)

    return is_wanted
