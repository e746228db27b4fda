"""Weka's ARFF files. liac-arff reads the rows, under a header restated in the forms it knows."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np

from kgml._util.text import tidy_header
from kgml.files import FilePath
from kgml.messages import KgmlError
from kgml.rdf.names import Names
from kgml.sources.tables.cells import declared_column, text_term
from kgml.sources.tables.columns import Column
from kgml.sources.tables.dates import date_term
from kgml.sources.tables.limits import require_few_rows
from kgml.sources.tables.numbers import number_term
from kgml.sources.tables.sheets import require_distinct
from kgml.sources.tables.texts import sheet_text

_TOKEN = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|[{}]|%.*|[^\s,{}%]+""")
_TYPES = {
    "numeric": "real",
    "real": "real",
    "integer": "real",
    "string": "string",
    "date": "string",
}
_ISO = "yyyy-MM-dd'T'HH:mm:ss"
_DATE_FIELDS = {  # Java's, and Python's
    "yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d",
    "d": "%d", "EEEE": "%A", "EEE": "%a", "HH": "%H", "H": "%H", "hh": "%I", "h": "%I",
    "mm": "%M", "ss": "%S", "SSS": "%f", "a": "%p", "Z": "%z", "X": "%z", "XXX": "%z",
}  # fmt: skip


class _Attribute(NamedTuple):
    name: str
    kind: str  # as liac-arff takes it
    date_format: str | None


def read_arff(path: FilePath, names: Names) -> dict[str, Column]:
    """Each attribute's terms. A nominal value is text, even if it looks like a number."""
    import arff

    lines = re.split(r"\r\n?|\n", sheet_text(path))
    attributes: list[_Attribute] = []
    for index, line in enumerate(lines):
        keyword, *rest = [token for token in _TOKEN.findall(line) if token[0] != "%"] or [""]
        lines[index] = keyword = keyword.lower()
        if keyword == "@data":
            break
        if keyword == "@relation":
            lines[index] += " table"
        elif keyword == "@attribute":
            attributes.append(_attribute(rest, f"{path}, line {index + 1}"))
            lines[index] += f" a{index} {attributes[-1].kind}"
    else:
        raise KgmlError(f"{path} has no @data line, so it is not ARFF. If it is CSV, rename it.")
    require_distinct(str(path), [attribute.name for attribute in attributes])

    remaining = iter(lines)
    try:
        rows = arff.load(remaining)["data"]
    except (arff.ArffException, ValueError, IndexError) as error:
        cause = {
            arff.BadNominalValue: "a value is not among those that its @attribute lists",
            arff.BadNumericalValue: "a numeric attribute has a value that is not a number",
            arff.BadDataFormat: f"the row doesn't have {len(attributes)} values, parted by commas",
        }.get(type(error), "this is not valid ARFF, or it has instance weights")
        number = len(lines) - len(list(remaining))
        raise KgmlError(f"{path}, line {number}: {cause}. Correct the line.") from error
    if not rows:
        raise KgmlError(f"{path} has no rows after @data.")
    require_few_rows(str(path), len(rows))
    return {
        attribute.name: _terms(path, attribute, values, names)
        for attribute, values in zip(attributes, zip(*rows, strict=True), strict=True)
    }


def _attribute(tokens: list[str], place: str) -> _Attribute:
    match tokens:
        case [name, "{", *values, "}"] if values and not {"{", "}"} & set(values):
            kind, form = "{" + ",".join(values) + "}", None
        case [name, declared, *more] if declared.lower() in _TYPES:
            kind = _TYPES[declared.lower()]
            form = (_unquoted(more[0]) if more else _ISO) if declared.lower() == "date" else None
        case _:
            raise KgmlError(
                f"{place}: an @attribute needs a name, in quotes if it has spaces, and then"
                " numeric, string, date or a {list, of, values}. Relational ones are not read."
            )
    return _Attribute(tidy_header(_unquoted(name)), kind, form)


def _unquoted(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return re.sub(r"\\(.)", lambda escape: " " if escape[1] in "nrt" else escape[1], token[1:-1])


def _terms(path: FilePath, attribute: _Attribute, values: Sequence[Any], names: Names) -> Column:
    distinct = [value for value in dict.fromkeys(values) if value not in (None, "")]
    if attribute.kind == "real":
        terms = list(map(number_term, distinct))
    elif attribute.date_format:
        form = re.sub(
            r"'([^']*)'|([A-Za-z])\2*",
            lambda field: field[1] or _DATE_FIELDS.get(field[0], field[0]),
            attribute.date_format,
        )
        try:
            terms = [date_term(datetime.strptime(value, form)) for value in distinct]
        except (ValueError, re.error) as error:
            raise KgmlError(
                f"{path}: a value of {attribute.name} is not a date in the format"
                f" {attribute.date_format} ({error}). Correct it, or write ? for none."
            ) from error
    else:
        terms = [text_term(value, names) for value in distinct]
    code = {value: position for position, value in enumerate(distinct, 1)}
    return declared_column([None, *terms], np.array([code.get(value, 0) for value in values]))
