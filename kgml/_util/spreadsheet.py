"""CSV and TSV in which text from a graph stays text when a spreadsheet opens it."""

import re
from collections.abc import Iterable

# Text that a spreadsheet would run. kgml writes an apostrophe before it, and drops one on reading.
FORMULA = re.compile(r"(?![+-]+\Z)'*\s*[=+@-]")
_NUMBER = re.compile(r"[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][+-]?[0-9]+)?")


def cell(text: str) -> str:
    """The text, behind an apostrophe if it would be a formula. kgml's readers take that off."""
    return f"'{text}" if FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def field(text: str, delimiter: str) -> str:
    """A cell as it stands in the file."""
    text = cell(text)
    if delimiter in text or '"' in text or "\n" in text or "\r" in text:
        return '"' + text.replace('"', '""') + '"'
    return text


def table_text(rows: Iterable[Iterable[str]], delimiter: str = "\t") -> str:
    return "".join(delimiter.join([field(text, delimiter) for text in row]) + "\n" for row in rows)
