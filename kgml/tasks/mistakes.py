"""A plain error for `learn(source, target=...)`, which `complete` and `audit` lead one to write."""

from collections.abc import Callable
from functools import wraps
from inspect import signature
from typing import ParamSpec, TypeVar

from kgml.messages import KgmlError
from kgml.tasks.making import make_task

P = ParamSpec("P")
T = TypeVar("T")


def takes_task(function: Callable[P, T]) -> Callable[P, T]:
    """For a function that is given a task, and not the options that make one."""
    of_task = signature(make_task).parameters.keys() - signature(function).parameters.keys()

    @wraps(function)
    def checked(*args: P.args, **kwargs: P.kwargs) -> T:
        if given := ", ".join(f"{name}=..." for name in kwargs if name in of_task):
            raise KgmlError(
                f"kgml.{function.__name__} takes a task. Give it"
                f" task=kgml.make_task(source, {given})."
            )
        return function(*args, **kwargs)

    return checked
