"""Progress bars, for a terminal only."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import (
    BarColumn,
    Progress,
    TaskProgressColumn,
    TextColumn,
    TimeElapsedColumn,
)

from kgml._util.progress import Advance, shown_by
from kgml._util.text import visible


@contextmanager
def progress_bars() -> Iterator[None]:
    """A bar for each stage that is under way. None is left on the screen between stages."""
    bars = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=5,
    )

    @contextmanager
    def display(description: str, total: int | None) -> Iterator[Advance]:
        task = bars.add_task(visible(description), total=total)
        bars.start()
        try:
            yield lambda done: bars.advance(task, done)
        finally:
            bars.remove_task(task)
            if not bars.tasks:
                bars.stop()

    if not bars.console.is_interactive:
        yield
        return
    try:
        with shown_by(display):
            yield
    finally:
        bars.stop()
