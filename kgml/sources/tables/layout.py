"""How a table's text is laid out: what parts its cells, and which row is its header.

Python's `csv` reads the first rows, since pandas doesn't count lines.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise, takewhile, zip_longest
from typing import NamedTuple

import numpy as np

from kgml._util.spreadsheet import FORMULA
from kgml.files import FilePath, suffix_of
from kgml.messages import KgmlError
from kgml.sources.tables.numbers import are_amounts, numbers_in
from kgml.sources.tables.triples import LIKE_AN_IRI

DELIMITERS = "\t;,|"  # a tie goes to the first, since commas also stand in numbers and IRIs
SAMPLE = 100  # rows from which the layout is told
START = 500_000  # characters in which they are sought
_MOST_DETAILS = 20  # rows


class Line(NamedTuple):
    line: int
    last_line: int  # a cell in quotes may hold line ends
    cells: list[str]


class Layout(NamedTuple):
    delimiter: str
    header: Line
    quoted: bool = True  # whether quotation marks enclose cells


def layout_of(path: FilePath, text: str) -> Layout:
    samples = {delimiter: sample(text, delimiter) for delimiter in DELIMITERS}
    delimiter = max(samples, key=lambda each: _regularity(samples[each]))
    if delimiter == "," and _is_one_column_of_fractions(samples[";"]):
        delimiter = ";"
    elif delimiter == "," and _are_uneven(phrases_in(text)):
        delimiter = "\t"
    rows, quoted = samples[delimiter], True
    if suffix_of(path) == ".txt" and _are_parted_by_spaces(spaced := sample(text, " "), rows):
        delimiter, rows = " ", spaced
    elif delimiter == "\t" and _has_bare_quotes(text):
        rows, quoted = sample(text, delimiter, quoted=False), False
    if _have_row_names(rows, text):
        return Layout(delimiter, rows[0]._replace(cells=["", *rows[0].cells]), quoted)
    return Layout(delimiter, _header_in(rows), quoted)


def sample(text: str, delimiter: str, size: int | None = SAMPLE, quoted: bool = True) -> list[Line]:
    """The first rows that hold anything."""
    rows = (row for row in rows_in("", text[:START], delimiter, False, quoted) if row.cells)
    return list(islice(rows, size)) or [Line(1, 1, [""])]


def rows_in(
    path: FilePath, text: str, delimiter: str, strict: bool = True, quoted: bool = True
) -> Iterator[Line]:
    """The rows, without spaces around cells or empty cells at the end."""
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    reader = csv.reader(
        lines_in(text), delimiter=delimiter, skipinitialspace=True, strict=strict,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
    )  # fmt: skip
    tidy, line = tidy_cell if "'" in text else str.strip, 1
    try:
        for raw in reader:
            cells = list(map(tidy, raw))
            while cells and not cells[-1]:
                cells.pop()
            yield Line(line, reader.line_num, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise KgmlError(
            f"{path}, line {line}: a cell opens with a quotation mark and doesn't end with one."
            ' Put the whole cell in quotes, and write each " inside it twice.'
        ) from error


def lines_in(text: str) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline="")


def tidy_cell(cell: str) -> str:
    cell = cell.strip()
    return cell[1:].strip() if cell[:1] == "'" and FORMULA.match(cell) else cell


def _regularity(rows: list[Line]) -> tuple[int, int]:
    """How well a delimiter parts the rows: how many have several cells, all under the header."""
    header = _first_full_row(rows, _usual_width(rows))
    widths = [len(row.cells) for row in rows if row.line >= header.line]
    return sum(1 < width <= len(header.cells) for width in widths), len(header.cells)


def _usual_width(rows: Sequence[Line]) -> int:
    widths = Counter(len(row.cells) for row in rows)
    return max(widths, key=lambda each: (widths[each], each))


def _first_full_row(rows: Sequence[Line], width: int) -> Line:
    """The first that is too full to be a title, and that no empty row parts from the table."""
    for row, after in zip_longest(rows, rows[1:]):
        filled = 1 + sum(map(bool, row.cells[1:]))  # the column of row numbers may have no name
        if filled >= width or (2 * filled > width and after and after.line == row.last_line + 1):
            return row
    return rows[0]


def _header_in(rows: list[Line]) -> Line:
    """The first full row under any comments, details of the export, and titles of column groups."""
    width = _usual_width(rows)
    rows = rows[_comments(rows, width) :]
    header = _first_full_row(rows, width)
    rows = rows[rows.index(header) :]
    if (count := _details(rows)) or (count := _names_groups(rows, width)):
        return rows[count]
    return header


def _comments(rows: Sequence[Line], width: int) -> int:
    """How many rows begin with #, less the last if it names the columns, as NumPy has it."""
    count = len(list(takewhile(lambda row: row.cells[0].startswith("#"), rows)))
    if not count or len(rows) < count + 2:
        return 0
    *above, last = (row.cells for row in rows[:count])
    is_prose = len(last) < width or (len(last) > width and last[0].startswith("# "))
    if is_prose or _heads_numbers(rows[count:]):
        return count if len(rows[count].cells) >= width else 0
    return 0 if all(len(cells) >= width for cells in above) else count - 1  # hashtags are data


def _details(rows: Sequence[Line]) -> int:
    """How many rows such as `Exported by, Ann` stand above a table that is no wider than they."""
    count = next((i for i, (a, b) in enumerate(pairwise(rows), 1) if b.line > a.last_line + 1), 0)
    if not count or len(rows) < count + 2 or any(len(row.cells) > 2 for row in rows[: count + 1]):
        return 0
    if all(row.cells[0][-1:] == ":" != row.cells[-1][-1:] for row in rows[:count]):
        return count
    if count > _MOST_DETAILS or (count > 2 and _heads_numbers(rows[:count])):
        return 0  # they are a table themselves
    # Had they been rows of the table, they would have had its numbers.
    mixed = count > 1 and not _heads_numbers([rows[0], *rows[1:count], *rows[count + 1 :]])
    return count if mixed and _heads_numbers(rows[count:]) else 0


def _names_groups(rows: Sequence[Line], width: int) -> bool:
    """Whether the first row has gaps, and the second names every column."""
    if len(rows) < 3 or (len(rows[0].cells) >= width and all(rows[0].cells[1:])):
        return False
    names = rows[1].cells
    return len(set(filter(None, names))) == len(names) >= width and _heads_numbers(rows[1:])


def _heads_numbers(rows: Sequence[Line]) -> bool:
    """Whether there are columns of numbers under the first row, and it has a word above each."""
    columns = zip_longest(*(row.cells for row in rows), fillvalue="")
    heads = [head for head, *cells in columns if are_amounts(cells)]
    return bool(heads) and not any(are_amounts([head, "0"]) for head in heads)


def _is_one_column_of_fractions(rows: Sequence[Line]) -> bool:
    """Whether the commas are those of 1,5, under a header that has none."""
    header, *cells = (";".join(row.cells) for row in rows)
    return "," not in header and len(numbers_in(cells, ",")) == len(set(cells))


def phrases_in(text: str) -> list[str]:
    """The rows, if they may be one column of text with commas in it, under a name that has none.

    There are none if the second row heads columns of numbers or of few values, as under a title.
    """
    rows, parted = sample(text, "\t"), sample(text, ",")[1:]
    name, *phrases = (row.cells[0] for row in rows)
    if not phrases or rows[1].line > rows[0].line + 1 or any(len(row.cells) > 1 for row in rows):
        return []
    if re.search("^#|,", name) or any(
        re.search(r',(?! [^"]|[0-9]{3}\b)', each) for each in phrases
    ):
        return []
    parted = parted[parted.index(_first_full_row(parted, _usual_width(parted))) :] if parted else []
    columns = zip(*(row.cells for row in parted if len(row.cells) > 1), strict=False)
    has_few = (
        head not in cells and 0 < 2 * len({*cells}) <= len(cells) for head, *cells in columns
    )
    return [] if any(has_few) or _heads_numbers(parted) else phrases


def _are_uneven(phrases: Sequence[str]) -> bool:
    """In their commas, but for titles and footnotes, which have none."""
    commas = np.array([phrase.count(",") for phrase in phrases])
    return len(set(np.trim_zeros(commas))) > 1


def _are_parted_by_spaces(rows: Sequence[Line], otherwise: Sequence[Line]) -> bool:
    """Whether spaces give even rows that are no phrases: many long ones, or numbers or IRIs."""
    width = _usual_width(rows)
    if _usual_width(otherwise) > 1 or not width >= len(rows[0].cells) >= max(2, width - 1):
        return False
    if any(len(row.cells) != width for row in rows[1:]):
        return False
    return (width > 2 and len(rows) > 10) or any(
        are_amounts(cells) or all(map(LIKE_AN_IRI.fullmatch, cells))
        for cells in zip(*(row.cells for row in rows[1:]), strict=True)
    )


def _have_row_names(rows: Sequence[Line], text: str) -> bool:
    """Whether each row begins with a name that has no header, as R's `write.table` has it."""
    header, *others = rows
    if len(others) < 2 or {len(row.cells) for row in others} != {len(header.cells) + 1}:
        return False
    names = [row.cells[0] for row in others]
    if names == [str(number) for number in range(1, len(names) + 1)]:
        return True
    lines = islice(lines_in(text[:START]), 2)
    is_quoted = len(header.cells) > 1 and all(line.startswith('"') for line in lines)
    return (
        is_quoted
        and len(set(names)) == len(names)
        and others[0].line == 2
        and _heads_numbers([header, *(row._replace(cells=row.cells[1:]) for row in others)])
    )


def _has_bare_quotes(text: str) -> bool:
    """Whether it is TSV as databases write it: a row a line, and `"` a character like any other."""
    if text.lstrip()[:1] == '"':
        return False  # a header in quotes shows their use
    if not re.search(r'"(?<![^\t\n]")(?:[^"\t\n]|"")*+(?!" *(?:[\t\r\n]|\Z))', text):
        return False
    if len({line.count("\t") for line in lines_in(text) if line.strip()}) > 1:
        return False
    try:
        return not sum(1 for _ in rows_in("", text, "\t"))
    except KgmlError:
        return True
