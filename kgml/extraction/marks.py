"""A table of candidates that a person has marked right or wrong."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from kgml._util.text import counted
from kgml.extraction.corpus import Corpus, Facts, meaning
from kgml.files import FilePath
from kgml.messages import KgmlError, Note, Topic, option, some_of, warn
from kgml.rdf.names import Names
from kgml.sources.tables.entity_column import entity_iri
from kgml.sources.tables.sheets import find_sheet, sheet_text
from kgml.sources.tables.triples import PARTS
from kgml.sources.text.mentions import Value
from kgml.sources.text.quantities import MONTHS, Quantity, quantities_in

_VERDICTS = dict.fromkeys(["right", "correct", "yes", "y", "true", "1", "1.0"], True)
_VERDICTS |= dict.fromkeys(["wrong", "incorrect", "no", "n", "false", "0", "0.0"], False)
_MIDNIGHT = re.compile(r"[T ]0?0:00(:00)?Z?$")


class Mark(NamedTuple):
    place: str
    subject: str
    predicate: str
    cell: str  # the object, which a spreadsheet may have respelled
    right: bool


class Marked(NamedTuple):
    """Of one predicate."""

    right: Facts
    wrong: Facts


def read_marks(path: FilePath, names: Names) -> list[Mark]:
    """Rows with an empty label are passed over."""
    if not (sheet := find_sheet(path, sheet_text(path), *PARTS, "label")):
        raise KgmlError(
            f"{path} needs the columns `subject`, `predicate`, `object` and `label`, as ",
            option("least_certain"),
            " writes them.",
        )
    headers, marks = [header.casefold() for header in sheet.checked_headers()], []
    for row in sheet.rows():
        cells, place = dict(zip(headers, row.cells, strict=False)), f"{path}, line {row.line}"
        if not (label := cells.get("label")):
            continue
        if label.casefold() not in _VERDICTS:
            raise KgmlError(f"{place}: the label is {label!r}. Write right or wrong, or nothing.")
        subject, predicate, cell = (cells.get(part, "") for part in PARTS)
        if not (subject and predicate and cell):
            raise KgmlError(f"{place} lacks its subject, predicate or object. Fill it in.")
        iris = (entity_iri(each, names, place) for each in (subject, predicate))
        marks.append(Mark(place, next(iris), next(iris), cell, _VERDICTS[label.casefold()]))
    if not marks:
        raise KgmlError(f"No row of {path} has a label. Write right or wrong in that column.")
    return marks


def marked_in(
    corpus: Corpus, marks: Sequence[Mark], predicates: Collection[str]
) -> dict[str, Marked]:
    """By predicate, the marks as the values that the text pairs with their subjects."""
    paired: dict[Value, set[Value]] = {mark.subject: set() for mark in marks}
    for pair in corpus.pairs(range(len(corpus.documents) if marks else 0)):
        if (ends := pair.values)[0] in paired:
            paired[ends[0]].add(meaning(ends[1]))
    verdicts, lost = dict[tuple[str, str, Value], Mark](), []
    for mark in marks:
        value = _object(mark, paired[mark.subject], corpus.source.names)
        if value is None or mark.predicate not in predicates:
            lost.append(mark.place)
            continue
        first = verdicts.setdefault((mark.predicate, mark.subject, value), mark)
        if first.right != mark.right:
            raise KgmlError(f"{mark.place} contradicts {first.place}. Keep one of them.")
    if lost:
        fact = f"Left out {counted(len(lost), 'label')} of no candidate in this text and target"
        warn(Note(f"{fact}: {some_of(lost, 2)}.", topic=Topic.LEFT_OUT))
    found = defaultdict[tuple[str, bool], dict[str, list[Value]]](dict)
    for (predicate, subject, value), mark in verdicts.items():
        found[predicate, mark.right].setdefault(subject, []).append(value)
    return {each: Marked(found[each, True], found[each, False]) for each in predicates}


def _object(mark: Mark, values: set[Value], names: Names) -> Value | None:
    """The one of the values that the cell stands for."""
    if iri := names.iri_in(mark.cell):
        return iri if iri in values else None
    cell = _MIDNIGHT.sub("", mark.cell)
    whole = [each for start, end, each in quantities_in(cell) if end - start == len(cell)]
    if whole and meaning(whole[0]) in values:
        return meaning(whole[0])
    quantities = [each for each in values if isinstance(each, Quantity)]
    if len(alike := [each for each in quantities if _may_be(each, cell)]) > 1:
        raise KgmlError(
            f"{mark.place}: {mark.cell} could be more than one value in the text. Write a date as"
            " 1999-12-31, and a number as 1234.5."
        )
    if alike:
        return alike[0]
    # The predicate's form may have kept only the year, or the month, of a date.
    month = re.fullmatch(r"([0-9]{4})-([0-9]{2})", cell)
    start = tuple(map(int, month.groups())) if month else whole[0].date if whole else ()
    fits = start and any(each.date[: len(start)] == start for each in quantities)
    return Quantity("?", start) if fits else None


def _may_be(quantity: Quantity, cell: str) -> bool:
    """Whether a spreadsheet may show it so: 3/4/19, 04.03.1919, Mar-19, 1.234,5 or 1.2E+11."""
    if len(quantity.date) < 2:
        if not re.fullmatch(r"[-+0-9., '\u00a0\u202f]+([eE][+-]?[0-9]+)?", cell):
            return False
        return _digits(f"{quantity.number:f}") == _digits(re.split("[eE]", cell)[0])
    months = {name[:3].lower(): str(number) for number, name in enumerate(MONTHS, 1)}
    tokens = [months.get(each[:3], each) for each in re.findall("[0-9]+|[a-z]+", cell.lower())]
    shown, (year, *rest) = [int(each) for each in tokens if each.isdigit()], quantity.date
    days = [rest, [*rest, 1]] if len(rest) == 1 else [rest]  # a month is shown as its first day
    orders = (
        order
        for y in (year, year % 100)
        for day in days
        for order in ([y, *day], [*day, y], [*day[::-1], y])
    )
    return shown in orders


def _digits(number: str) -> tuple[bool, str]:
    return number.startswith("-"), re.sub("[^0-9]", "", number).strip("0")
