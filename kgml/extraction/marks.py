"""A table of candidates that a person has marked right or wrong."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date
from typing import NamedTuple
from unicodedata import normalize

from kgml._util.text import counted
from kgml.extraction.corpus import Corpus, Facts, meaning
from kgml.messages import KgmlError, Note, Topic, option, some_of, warn
from kgml.rdf.names import Names
from kgml.sources.tables.data_tables import TableLike, text_of_table, title_of
from kgml.sources.tables.entity_column import entity_iri
from kgml.sources.tables.sheets import find_sheet
from kgml.sources.tables.triples import PARTS
from kgml.sources.text.mentions import Value
from kgml.sources.text.quantities import MONTHS, Form, Quantity, quantity_of, written

_VERDICTS = dict.fromkeys(["right", "correct", "yes", "y", "true", "1", "1.0"], True)
_VERDICTS |= dict.fromkeys(["wrong", "incorrect", "no", "n", "false", "0", "0.0"], False)
_SERIAL_ZERO = date(1899, 12, 30)  # from which a spreadsheet counts days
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


def read_marks(table: TableLike, names: Names) -> list[Mark]:
    """Rows with an empty label are passed over."""
    path = title_of(table)
    if not (sheet := find_sheet(path, text_of_table(table), *PARTS, "label")):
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
        if (word := normalize("NFKC", label).casefold().rstrip(".")) not in _VERDICTS:
            raise KgmlError(f"{place}: the label is {label!r}. Write right or wrong, or nothing.")
        subject, predicate, cell = (cells.get(part, "") for part in PARTS)
        if not (subject and predicate and cell):
            raise KgmlError(f"{place} lacks its subject, predicate or object. Fill it in.")
        iris = (entity_iri(each, names, place) for each in (subject, predicate))
        marks.append(Mark(place, next(iris), next(iris), cell, _VERDICTS[word]))
    if not marks:
        raise KgmlError(f"No row of {path} has a label. Write right or wrong in that column.")
    return marks


def marked_in(
    corpus: Corpus, marks: Sequence[Mark], forms: Mapping[str, Sequence[Form]]
) -> dict[str, Marked]:
    """For each predicate of `forms`, the marks as values that the text pairs with the subjects."""
    paired: dict[Value, set[Value]] = {mark.subject: set() for mark in marks}
    for pair in corpus.pairs(range(len(corpus.documents) if marks else 0)):
        if (ends := pair.values)[0] in paired:
            paired[ends[0]].add(ends[1])
    verdicts, lost = dict[tuple[str, str, Value], Mark](), []
    for mark in marks:
        own = forms.get(mark.predicate)
        values = [] if own is None else _meant(mark, paired[mark.subject], own, corpus.source.names)
        lost += [mark.place] * (not values)
        for value in values:
            first = verdicts.setdefault((mark.predicate, mark.subject, meaning(value)), mark)
            if first.right != mark.right:
                raise KgmlError(f"{mark.place} contradicts {first.place}. Keep one of them.")
    if lost:
        fact = f"Left out {counted(len(lost), 'label')} of no candidate in this text and target"
        warn(Note(f"{fact}: {some_of(lost, 2)}.", topic=Topic.LEFT_OUT))
    found = defaultdict[tuple[str, bool], dict[str, list[Value]]](dict)
    for (predicate, subject, value), mark in verdicts.items():
        found[predicate, mark.right].setdefault(subject, []).append(value)
    return {each: Marked(found[each, True], found[each, False]) for each in forms}


def _meant(mark: Mark, values: set[Value], forms: Sequence[Form], names: Names) -> Sequence[Value]:
    """Those of the values that come out as the mark's object. Several dates may give one year."""
    if not forms:
        return [iri] if (iri := names.iri_in(mark.cell)) and iri in values else []
    by_literal = defaultdict[Quantity, list[Quantity]](list)
    for value in values:
        term = None if isinstance(value, str) else written(value, forms)
        if term and isinstance(value, Quantity) and (stated := quantity_of(term)):
            by_literal[stated].append(value)
    alike = [each for each in by_literal if each.text == mark.cell]
    alike = alike or [each for each in by_literal if _may_be(each, _MIDNIGHT.sub("", mark.cell))]
    if len(meant := set(map(meaning, alike))) > 1:
        raise KgmlError(
            f"{mark.place}: {mark.cell} could be more than one value in the text. Spell it as"
            f" kgml did, such as {min(each.text for each in alike)}."
        )
    return [value for each, own in by_literal.items() if meaning(each) in meant for value in own]


def _may_be(quantity: Quantity, cell: str) -> bool:
    """Whether a spreadsheet may show it so: 3/4/19, Mar-19, 7003, 1.234,5 or 1.2E+11."""
    if len(quantity.date) < 2:
        if not re.fullmatch(r"[-+0-9., '\u00a0\u202f]+([eE][+-]?[0-9]+)?", cell):
            return False
        number = quantity.date[0] if quantity.date else quantity.number
        if cell.isdigit() and quantity.text.isdigit():  # no mark could have been misread
            return int(cell) == number
        return _digits(f"{number:f}") == _digits(re.split("[eE]", cell)[0])
    months = {name[:3].lower(): str(number) for number, name in enumerate(MONTHS, 1)}
    tokens = [months.get(each[:3], each) for each in re.findall("[0-9]+|[a-z]+", cell.lower())]
    shown, (year, *rest) = [int(each) for each in tokens if each.isdigit()], quantity.date
    days = [rest, [*rest, 1]] if len(rest) == 1 else [rest]  # a month is shown as its first day
    if cell == str((date(year, *days[-1]) - _SERIAL_ZERO).days):
        return True
    orders = (
        order
        for y in (year, year % 100)
        for day in days
        for order in ([y, *day], [*day, y], [*day[::-1], y])
    )
    return shown in orders


def _digits(number: str) -> tuple[bool, str]:
    return number.startswith("-"), re.sub("[^0-9]", "", number).strip("0")
