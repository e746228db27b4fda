"""The size of a data table."""

from kgml.messages import KgmlError

MAX_ROWS = 1_000_000  # as many as the entities that one run learns from


def require_few_rows(table: str, rows: int) -> None:
    if rows > MAX_ROWS:
        raise KgmlError(
            f"{table} has more rows than the limit of {MAX_ROWS:,} entities."
            " Learn from a sample of its rows, and predict for it in parts."
        )
