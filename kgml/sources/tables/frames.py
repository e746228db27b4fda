"""The columns of a DataFrame, as terms."""

from datetime import date, datetime, time
from decimal import Decimal
from numbers import Integral, Real
from typing import TYPE_CHECKING

from kgml._util.text import tidy_header
from kgml.messages import KgmlError
from kgml.rdf.names import Names
from kgml.rdf.terms import Term, text_of
from kgml.sources.tables.cells import declared_column, text_term
from kgml.sources.tables.columns import Column
from kgml.sources.tables.dates import date_term
from kgml.sources.tables.entity_column import FIRST_ROWS, are_iris
from kgml.sources.tables.limits import require_few_rows
from kgml.sources.tables.numbers import number_term
from kgml.sources.tables.sheets import require_distinct

if TYPE_CHECKING:
    import pandas as pd


def frame_columns(title: str, frame: "pd.DataFrame", names: Names) -> dict[str, Column]:
    """A column's dtype says what it is. A categorical one is text, even if it holds numbers."""
    if frame.empty:
        raise KgmlError(f"{title} is empty. Give a table with rows and columns.")
    require_few_rows(title, len(frame))
    index = str(frame.index.name or "")
    is_named = index and index.casefold() in ("entity", (names.entity_column or "").casefold())
    if is_named or are_iris(list(map(str, frame.index[:FIRST_ROWS])), names):
        frame = frame.rename_axis(index).reset_index(allow_duplicates=True)
    headers = [tidy_header(str(header)) for header in frame.columns]
    require_distinct(title, headers)
    columns: dict[str, Column] = {}
    for header, (_, series) in zip(headers, frame.items(), strict=True):
        try:
            codes, values = series.factorize()
        except TypeError as error:
            raise KgmlError(
                f"{title}: the column {header} holds lists or the like. Drop it, or name the"
                " rows in an `entity` column and give each value a row, as `explode` does."
            ) from error
        terms = [_value_term(value, names) for value in values.tolist()]
        if series.dtype == "category":
            terms = [term and text_term(text_of(term), names) for term in terms]
        columns[header] = declared_column([*terms, None], codes % (len(terms) + 1))
    return columns


def _value_term(value: object, names: Names) -> Term | None:
    if isinstance(value, float | Real | Decimal) and not isinstance(value, bool):
        return number_term(int(value) if isinstance(value, Integral) else float(value))
    if isinstance(value, date):
        return date_term(value if isinstance(value, datetime) else datetime.combine(value, time()))
    text = str(value).strip()
    return text_term(text, names) if text else None
