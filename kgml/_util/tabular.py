"""Results that are tables: they show their first rows, and give a DataFrame."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from kgml._util.html import render
from kgml._util.text import columns, visible

if TYPE_CHECKING:
    import pandas as pd

_SHOWN = 5  # rows


class Tabular(ABC):
    @property
    @abstractmethod
    def summary(self) -> str:
        """What it holds, in one line."""

    @abstractmethod
    def _columns(self) -> Mapping[str, Sequence[Any] | NDArray[Any]]: ...

    def to_frame(self) -> "pd.DataFrame":
        """All rows, as a DataFrame."""
        import pandas as pd

        return pd.DataFrame(self._columns())

    def __len__(self) -> int:
        return max(map(len, self._columns().values()))

    def __repr__(self) -> str:
        rows, more = self._head()
        lines = columns(rows, "<" * len(rows[0]))
        return "\n".join([visible(self.summary), *lines, *filter(None, [more])])

    def _repr_html_(self) -> str:
        rows, more = self._head()
        return render("notebook/table.html", summary=self.summary, rows=rows, more=more)

    def _head(self, most: int = _SHOWN) -> tuple[list[list[str]], str]:
        """The header and the first rows as text, and a line on the others."""
        table = self._columns()
        first = zip(*(column[:most] for column in table.values()), strict=True)
        rows = [
            [f"{c:.3f}" if isinstance(c, float) else visible(str(c)) for c in row] for row in first
        ]
        hidden = max(map(len, table.values())) - len(rows)
        return [list(table), *rows], f"... and {hidden:,} more" if hidden else ""
