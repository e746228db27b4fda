"""A table's column as terms. Each distinct value is held once."""

import json
import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from kgml._util.arrays import Ints
from kgml.messages import KgmlError, Note
from kgml.rdf.terms import Term

if TYPE_CHECKING:
    import pandas as pd

Cells: TypeAlias = "pd.Series[str]"  # as written: named by the header, and indexed by line
Reading = dict[str, Term | None]  # by distinct cell
EMPTY = ("", "?")
# How R, pandas, Excel and databases write "no value", in any column.
GAPS = frozenset({"NA", "NaN", "nan", "NaT", "<NA>", "#N/A", "NULL", "\\N"})
# Among numbers and dates these mean it too.
NO_VALUE = re.compile(
    r"(?i)n/?a|n\.a\.|<NA>|na[nt]|null|none|\\N|[-–—.:~]+|[+-]?inf(inity)?|#[A-Z/0]+[!?]?|0000-00-00"
)
TEXT = "text"  # the kind of column beside the scales NUMBER and DATE; it takes in IRIs
ENTITY = "entity"  # the kind of column that the user chose to name the rows
VERBATIM = "verbatim"  # text in which versions 1.1 and 1.10 differ, or NA is Namibia


class ColumnType(NamedTuple):
    """How a column is read. A model keeps that of each column of its training table."""

    kind: str  # NUMBER, DATE, TEXT or ENTITY
    # If cells show it: the decimal mark and a unit's sign, the strptime format, or VERBATIM.
    format: str | None = None


class Conventions(NamedTuple):
    """What the user has said of cells that could be read in two ways."""

    decimal: str | None = None
    date_order: str | None = None


class Written(NamedTuple):
    """A column's cells, kept to be read in another type. One text is far smaller than many."""

    header: Hashable
    lines: "pd.Index[int]"
    distinct: str  # in JSON

    def cells(self, codes: Ints) -> Cells:
        import pandas as pd

        distinct = pd.Index(json.loads(self.distinct), dtype=object)
        return pd.Series(pd.Categorical.from_codes(codes, distinct), self.lines, name=self.header)


@dataclass(frozen=True, eq=False)
class Column:
    terms: Sequence[Term | None]
    codes: Ints  # by row, a position in `terms`
    type: ColumnType
    written: Written | None = None  # None where the table declared the type
    doubt: Note | KgmlError | None = None  # told only if no model's type settles it

    def __iter__(self) -> Iterator[Term | None]:
        return map(self.terms.__getitem__, self.codes.tolist())


def place_of(title: str, cells: Cells, value: str) -> str:
    return f"{title}, {cells.index.name} {(cells == value).idxmax()}, column {cells.name}"
