"""A table with the reasons for each row."""

from collections.abc import Iterable, Sequence

from kgml._util.spreadsheet import table_text
from kgml._util.text import visible
from kgml.models.explanations import Explanation


def explained_table(
    header: Sequence[str],
    rows: Iterable[Sequence[str]],
    explanations: Iterable[Explanation],
    delimiter: str | None,
) -> str:
    """With a delimiter it stays a table, with one more column. Otherwise it is for reading, and
    each row has its reasons indented below it."""
    pairs = zip(rows, (list(map(visible, each.lines())) for each in explanations), strict=True)
    if delimiter:
        longer = ((*row, "\n".join(lines)) for row, lines in pairs)
        return table_text([(*header, "reasons"), *longer], delimiter)
    return table_text([header]) + "".join(
        table_text([row]) + "".join(f"  {line}\n" for line in lines) for row, lines in pairs
    )
