"""Loops that no array operation can stand in for, compiled by Numba."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


def compiled(loop: Callable[P, T]) -> Callable[P, T]:
    """Numba is imported at the first call, and keeps the machine code for later runs.

    The loop can call no other function of ours, and nothing checks its indices.
    """

    @cache
    def machine_code() -> Any:
        from numba import njit

        dispatcher = njit(nogil=True, error_model="numpy")(loop)
        with suppress(RuntimeError):  # no folder can be written to
            dispatcher.enable_caching()
        return dispatcher

    @wraps(loop)
    def call(*arguments: P.args, **options: P.kwargs) -> T:
        result: T = machine_code()(*arguments, **options)
        return result

    return call
