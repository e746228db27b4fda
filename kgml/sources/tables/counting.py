"""How many entities a file names, told without loading it, for the methods that take few."""

import csv
from contextlib import suppress
from itertools import islice
from os import PathLike

from kgml.files import skimming, start_of, suffix_of
from kgml.messages import KgmlError
from kgml.rdf.names import Names
from kgml.sources.tables.limits import MAX_ROWS
from kgml.sources.tables.lists import entity_sheet
from kgml.sources.tables.margins import TOTAL
from kgml.sources.tables.sheets import sheet_in

_START = 1 << 16  # characters, from which the layout is told


def entities_in_table(path: object, entity_column: str | None, having: str | None = None) -> int:
    """The rows with a cell under `having`, or their distinct entities. 0 is unknown."""
    if not isinstance(path, str | PathLike) or suffix_of(path) not in (".csv", ".tsv"):
        return 0
    with suppress(KgmlError, csv.Error, ValueError, IndexError), skimming(path) as file:
        start = start_of(path, _START).rpartition("\n")[0]
        named = entity_sheet(path, start, Names(entity_column=entity_column))
        sheet = named[0] if named else sheet_in(path, start)
        if sheet.of_triples():
            return 0
        headers = [header.casefold() for header in sheet.headers]
        wanted = headers.index(having.casefold()) if having else None
        lines = islice(file, sheet.header.line, MAX_ROWS)
        rows = (
            row
            for row in filter(any, csv.reader(lines, delimiter=sheet.delimiter))
            if not TOTAL.fullmatch(row[0]) and (wanted is None or row[wanted].strip(" ?"))
        )
        if named:
            key = headers.index(named[1].casefold())
            return len({row[key].strip() for row in rows} - {""})
        return sum(1 for _ in rows)
    return 0


def entities_in_list(path: object, entity_column: str | None) -> int:
    """Likewise, for a table of labels or one IRI a line."""
    if not isinstance(path, str | PathLike):
        return 0
    with suppress(KgmlError), skimming(path) as file:
        start = start_of(path, _START).rpartition("\n")[0]
        if not start or entity_sheet(path, start, Names(entity_column=entity_column)):
            return entities_in_table(path, entity_column)
        return len(
            {line.strip() for line in islice(file, MAX_ROWS) if ":" in line and line[0] != "#"}
        )
    return 0
