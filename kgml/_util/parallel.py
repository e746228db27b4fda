"""Running independent pieces of work, here or through joblib."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice, starmap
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

    # joblib's own `batch_size` shrinks to 1 near the end, and so for all of a short list.
    size = max(-(-sharing // (_BATCHES_A_WORKER * effective_n_jobs(jobs))), 1)
    left = iter(calls)
    batches = iter(lambda: list(islice(left, size)), [])
    parallel = Parallel(jobs, return_as="generator")
    return chain.from_iterable(parallel(delayed(_run_all)(work, batch) for batch in batches))


def _run_all(work: Callable[..., T], calls: list[tuple[Any, ...]]) -> list[T]:
    return list(starmap(work, calls))
