"""Checking as many entities as there is time for."""

import time
from collections.abc import Iterator, Sequence

_FIRST_BATCH = 10


def batches(
    entities: Sequence[str], deadline: float, most: int | None = None
) -> Iterator[list[str]]:
    """Each is sized by how long the caller took over the one before."""
    start, size = 0, _FIRST_BATCH
    while start < len(entities) and (began := time.monotonic()) < deadline:
        yield list(entities[start : start + size])
        # A batch that runs out of time is lost, so none is planned to take all that is left.
        start, now = start + size, time.monotonic()
        fitting = int(size * (deadline - now) / (now - began + 1e-6) / 2)
        size = max(1, min(4 * size, fitting, most or fitting))
