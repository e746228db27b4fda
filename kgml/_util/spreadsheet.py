"""CSV and TSV in which text from a graph stays text when a spreadsheet opens it."""

import csv
import re
from collections.abc import Iterable
from types import SimpleNamespace

# Text that a spreadsheet would run. kgml writes an apostrophe before it, and drops one on reading.
FORMULA = re.compile(r"(?![+-]+\Z)'*\s*[=+@-]")
_NUMBER = re.compile(r"[+-]?([0-9]+([.][0-9]*)?|[.][0-9]+)([eE][+-]?[0-9]+)?")


def cell(text: str) -> str:
    """The text, behind an apostrophe if it would be a formula. kgml's readers take that off."""
    return f"'{text}" if FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def table_lines(rows: Iterable[Iterable[str]], delimiter: str) -> Iterable[str]:
    """Each row as it stands in the file, without the line end."""
    # The writer ends lines in CRLF, so that it quotes both, and returns what `write` returns.
    writer = csv.writer(SimpleNamespace(write=lambda line: line[:-2]), delimiter=delimiter)
    return (writer.writerow(map(cell, row)) for row in rows)


def table_text(rows: Iterable[Iterable[str]], delimiter: str = "\t") -> str:
    return "".join(f"{line}\n" for line in table_lines(rows, delimiter))
