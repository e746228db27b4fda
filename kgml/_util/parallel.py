"""Running independent pieces of work, here or through joblib."""

from collections.abc import Callable, Iterable, Iterator
from itertools import starmap
from typing import Any, TypeVar

T = TypeVar("T")


def run_each(work: Callable[..., T], calls: Iterable[tuple[Any, ...]], jobs: int) -> Iterator[T]:
    """`work(*call)` for each call, in order. Any `jobs` but 1 goes to joblib's current backend."""
    if jobs == 1:
        return starmap(work, calls)
    from joblib import Parallel, delayed

    results: Iterator[T] = Parallel(jobs, return_as="generator")(starmap(delayed(work), calls))
    return results
