"""Running independent pieces of work, here or through joblib."""

from collections.abc import Callable, Iterable, Iterator
from itertools import starmap
from typing import Any, TypeVar

T = TypeVar("T")
_BATCHES_A_WORKER = 4  # so that none is long left working alone


def run_each(
    work: Callable[..., T], calls: Iterable[tuple[Any, ...]], jobs: int, sharing: int = 0
) -> Iterator[T]:
    """`work(*call)` for each call, in order. Any `jobs` but 1 goes to joblib's current backend.

    `sharing` is the number of calls, where all hold one large value. They then go in few batches,
    each of which is sent it once.
    """
    if jobs == 1 or sharing == 1:
        return starmap(work, calls)
    from joblib import Parallel, delayed, effective_n_jobs

    size = -(-sharing // (_BATCHES_A_WORKER * effective_n_jobs(jobs))) if sharing else "auto"
    parallel = Parallel(jobs, return_as="generator", batch_size=size)
    results: Iterator[T] = parallel(starmap(delayed(work), calls))
    return results
