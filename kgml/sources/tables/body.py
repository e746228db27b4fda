"""The cells under a header, which pandas reads a part at a time, so that each is held only once."""

import csv
import io
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import count, islice
from typing import TYPE_CHECKING, Any

import numpy as np

from kgml._util.arrays import Ints
from kgml.sources.tables.layout import START, Line, lines_in, tidy_cell

if TYPE_CHECKING:
    import pandas as pd

_PART = 2_000_000  # characters, roughly


def cells_under(
    header: Line, text: str, delimiter: str, quoted: bool, rows: Callable[[], Iterable[Line]]
) -> "pd.DataFrame":
    """The rows that hold anything, by line, as categories. `rows` is a slower, stricter reading."""
    import pandas as pd

    width, end = len(header.cells), header.last_line
    start = sum(map(len, islice(lines_in(text[:START]), end)))

    def read(part: str, **options: Any) -> Any:
        """Under a row that stands for the header, and sets the width."""
        content = (delimiter.join("x" * width) + "\n" + part).encode()
        # With low_memory, pandas 2 drops the extra cells of a row that begins a chunk.
        return pd.read_csv(
            io.BytesIO(content), sep=delimiter, header=None, dtype=object, na_filter=False,
            skipinitialspace=True, skip_blank_lines=False, low_memory=False,
            quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE, **options,
        )  # fmt: skip

    if text.find('"', start) < 0:  # pandas would let an unclosed quote swallow the rows after it
        with suppress(pd.errors.ParserError):
            columns = _coded((read(part)[1:] for part in _parts(text, start)), width)
            return _tidied(columns, pd.RangeIndex(end + 1, end + 1 + len(columns[0][0])))
    lines = np.fromiter((row.line for row in rows()), np.int64)
    frame = read(text[start:], usecols=range(width))  # any further cells are empty
    return _tidied(_coded([frame[1:]], width), pd.Index(lines))


def _parts(text: str, start: int) -> Iterator[str]:
    while start < len(text):
        end = text.find("\n", start + _PART) + 1 or len(text)
        yield text[start:end]
        start = end


def _coded(frames: Iterable["pd.DataFrame"], width: int) -> list[tuple[Ints, list[str]]]:
    """For each column, its rows as positions among its distinct cells, and those."""
    import pandas as pd

    known = [defaultdict[str, int](count().__next__) for _ in range(width)]
    parts = [[np.zeros(0, np.int32)] for _ in range(width)]
    for frame in frames:
        for (_, cells), ids, own in zip(frame.items(), known, parts, strict=True):
            codes, written = pd.factorize(cells.to_numpy())
            own.append(np.fromiter(map(ids.__getitem__, written), np.int32, len(written))[codes])
    return [(np.concatenate(own), list(ids)) for ids, own in zip(known, parts, strict=True)]


def _tidied(columns: list[tuple[Ints, list[str]]], lines: "pd.Index[int]") -> "pd.DataFrame":
    import pandas as pd

    categories, filled = {}, np.zeros(len(lines), bool)
    for number, (codes, written) in enumerate(columns):
        merged, tidy = pd.factorize(np.array(list(map(tidy_cell, written)), object))
        filled |= (tidy != "")[merged][codes]
        categories[number] = pd.Categorical.from_codes(merged[codes], pd.Index(tidy, dtype=object))
    tidied = pd.DataFrame(categories, lines.rename("line"), copy=False)
    return tidied if filled.all() else tidied[filled]
