"""Users' tables of labels or triples, and lists of entities."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import compress, islice, zip_longest

from kgml.files import FilePath
from kgml.messages import KgmlError, Note, Topic, option, some_of, warn
from kgml.rdf.labels import Label, label_of_term
from kgml.rdf.names import Names, column_iri, has_registered_scheme
from kgml.rdf.terms import local_name
from kgml.sources.tables.cells import lookalike_note, text_term, written_type
from kgml.sources.tables.columns import EMPTY, GAPS
from kgml.sources.tables.entity_column import (
    FIRST_ROWS,
    are_iris,
    entity_header,
    entity_iri,
    is_linked,
)
from kgml.sources.tables.layout import rows_in
from kgml.sources.tables.margins import MOST_FOOTNOTES, TOTAL, footnotes_in
from kgml.sources.tables.sheets import Sheet, find_sheet, sheet_in
from kgml.sources.tables.texts import sheet_text
from kgml.sources.tables.triples import PARTS

Titled = Callable[[Iterable[str]], Names]  # gives the names by which a message shows these IRIs


def read_labels(
    path: FilePath, names: Names, target: str | None = None, titled: Titled | None = None
) -> dict[str, Label]:
    """Each entity's label, from a table with a column of each."""
    text = sheet_text(path)
    if not (named := entity_sheet(path, text, names)):
        raise KgmlError(
            f"{path} needs a header with the columns `entity` and `label`, but begins with"
            f" {text.lstrip()[:80].splitlines()[0]!r}. Add that header, or name the ",
            option("entity_column"),
            ".",
        )
    sheet, key = named
    if not (header := label_header(sheet, key, target)):
        raise KgmlError(
            f"{path} has no column `label`, but {some_of(sheet.headers, 10)}."
            " Name the one that holds the labels with ",
            option("target"),
            ".",
        )
    entities, (cells,) = _entities_in(sheet, names, key, header)
    written = dict.fromkeys(cells)
    gaps = {*EMPTY, *(() if written_type(written).format else GAPS)}
    labels = _labels_in([cell for cell in written if cell not in gaps], names)
    found = one_label_each(
        str(path), entities, list(map(labels.get, cells)), titled or (lambda _: names)
    )
    warn(*filter(None, [lookalike_note(str(path), labels.values())]))
    return found


def entity_sheet(path: FilePath, text: str, names: Names) -> tuple[Sheet, str] | None:
    """The table, and the header of its entities, if it has a header and such a column."""
    for key in filter(None, [names.entity_column, "entity"]):
        if sheet := find_sheet(path, text, key, "label") or find_sheet(path, text, key):
            return sheet, key
    sheet = sheet_in(path, text)
    # Neither a comment nor the comma of dbr:Paris,_Texas makes a list a table.
    rows = [row for row in sheet.start(FIRST_ROWS) if not TOTAL.fullmatch(row[0])]
    wide = sum(len(row) > 1 and not row[1].startswith("_") for row in rows)
    if 2 * wide <= len(rows) or names.iri_in(first := sheet.headers[0]) or first[:1] == "#":
        return None
    starts = dict(zip(sheet.headers, zip_longest(*rows, fillvalue=""), strict=False))
    if not first and not are_iris(starts[first], names):
        del starts[first]  # row numbers
    found = entity_header(str(path), starts, names)
    if found is None:  # a list has no other use for a column of IRIs that all differ
        alone = [h for h, own in starts.items() if are_iris(own, names) and len({*own}) == len(own)]
        return (sheet, alone[0]) if len(alone) == 1 else None
    return sheet, found


def label_header(sheet: Sheet, key: str, target: str | None) -> str | None:
    """`label`, or else the column that the target names, or else the only one beside `key`."""
    others = [h for h in map(str.casefold, sheet.headers) if h and h != key.casefold()]
    named = [h for h in ("label", local_name(target or "").casefold()) if h in others]
    return next(iter(named or others), None) if named or len(others) == 1 else None


def one_label_each(
    table: str, entities: list[str], labels: list[Label | None], titled: Titled
) -> dict[str, Label]:
    """Rows with no label are left out, and rows that disagree are refused."""
    found: dict[str, Label] = {}
    clashes: dict[str, set[Label]] = defaultdict(set)
    for entity, label in zip(entities, labels, strict=True):
        if label is not None and found.setdefault(entity, label) != label:
            clashes[entity] |= {found[entity], label}
    if clashes:
        first = {entity: sorted(held) for entity, held in islice(clashes.items(), 11)}
        names = titled([*first, *(each for held in first.values() for each in held if each.is_iri)])
        named = (
            f"{names.show(entity)} has {' and '.join(each.shown(names) for each in held)}"
            for entity, held in first.items()
        )
        raise KgmlError(
            f"{table} has conflicting labels for {len(clashes):,} of its entities:"
            f" {some_of(named, 10)}. Keep one row for each."
        )
    if not found:
        raise KgmlError(f"No row of {table} has a label. Fill in the column of labels.")
    if bare := [entity for entity in dict.fromkeys(entities) if entity not in found]:
        shown = some_of(map(titled(bare[:4]).show, bare))
        fact = f"{table}: left out {len(bare):,} entities with no label: {shown}."
        warn(Note(fact, topic=Topic.LEFT_OUT))
    return found


def read_entities(path: FilePath, names: Names) -> list[str]:
    """Entities in the file's order, from a table with a column of them or one IRI a line."""
    text = sheet_text(path)
    if named := entity_sheet(path, text, names):
        return _entities_in(named[0], names, named[1])[0]
    rows = [row for row in rows_in(path, text, "\t") if row.cells and row.cells[0][:1] != "#"]
    # A spreadsheet pads rows with separators. An IRI, too, may end in one, but not every IRI.
    padding = next((mark for mark in ";," if all(r.cells[0].endswith(mark) for r in rows)), "")
    start = next((i for i, row in enumerate(rows) if re.match(r"<?[\w+.-]*:\S", row.cells[0])), 0)
    if start:
        warn(
            Note(
                f"{path}: the IRIs begin on line {rows[start].line}; what is above is skipped.",
                topic=Topic.LEFT_OUT,
            )
        )
    cells = [row.cells[0].rstrip(padding) for row in rows[start:]]
    parted = len(cells) > 1 and all(re.search("[;,](?!_)", cell) for cell in cells)
    entities = []
    for (line, _, (_, *more)), cell in zip(rows[start:], cells, strict=True):
        if not cell:
            continue
        if more or parted or re.search(r'[;,]\s*(<|"|https?://)|>\s*[;,]', cell):
            raise KgmlError(
                f"{path}, line {line}: there is more than one IRI or cell. Give one IRI a line,"
                " or a header that names the `entity` column."
            )
        entities.append(entity_iri(cell, names, f"{path}, line {line}"))
    if not entities:
        raise KgmlError(f"{path} names no entity. Give one IRI a line.")
    return entities


def read_triples(path: FilePath, names: Names) -> list[tuple[str, str, str]] | None:
    """From a table such as `complete` writes, if it is one. An object that is no IRI is text."""
    if not (sheet := find_sheet(path, sheet_text(path), *PARTS)):
        return None
    subjects, (predicates, cells) = _entities_in(sheet, names, *PARTS)
    if not all(predicates + cells):
        raise KgmlError(f"A row of {path} lacks its predicate or object. Fill it in, or remove it.")
    labels = _labels_in(list(dict.fromkeys(cells)), names)
    objects = (labels[cell].term for cell in cells)
    return list(zip(subjects, map(names.expand, predicates), objects, strict=True))


def _entities_in(
    sheet: Sheet, names: Names, key: str, *others: str
) -> tuple[list[str], list[list[str]]]:
    """The entities, and the cells of other columns. This spares graphs the import of pandas."""
    headers = [header.casefold() for header in sheet.checked_headers()]
    rows = [row for row in sheet.rows() if row.cells and row.cells != sheet.header.cells]
    if rows and (count := footnotes_in([(r.line, r.cells) for r in rows[-MOST_FOOTNOTES - 1 :]])):
        sheet.skip(f"the footnotes from line {rows[-count].line} on are skipped")
        del rows[-count:]
    first, *rest = rows[-1].cells if rows else [""]
    # Where plain words name the entities, one may be called Total.
    is_entity = names.iris is not None and names.iris.has_iri(column_iri(first))
    if TOTAL.fullmatch(first) and not (is_entity or any(map(str.isalpha, "".join(rest)))):
        sheet.skip(f"line {rows.pop().line} holds totals, and is skipped")
    if not rows:
        raise KgmlError(f"{sheet.name} has a header ({some_of(headers)}) but no rows under it.")
    positions = list(map(headers.index, (key.casefold(), *others)))
    own = ["".join(row.cells[positions[0] :][:1]) for row in rows]
    if is_linked(key, own) and (gaps := own.count("")):
        sheet.skip(f"no entity in {gaps:,} of {len(rows):,} rows, which are left out")
        rows = list(compress(rows, own))
    named, *cells = ([r.cells[i] if i < len(r.cells) else "" for r in rows] for i in positions)
    places = (f"{sheet.name}, line {row.line}" for row in rows)
    return [entity_iri(c, names, place) for c, place in zip(named, places, strict=True)], cells


def _labels_in(cells: list[str], names: Names) -> dict[str, Label]:
    """By cell. Beside 1, 1.0 is the same label. Codes such as 1.1 and 1.10 stay apart."""
    whole = {cell: re.sub(r"^(-?[0-9]+)[.]0+$", r"\1", cell) for cell in cells}
    return {c: _label_in(whole[c] if whole[c] in whole else c, names) for c in cells}


def _label_in(cell: str, names: Names) -> Label:
    # Predictions hold an IRI such as info:kind/0 without brackets.
    bare = has_registered_scheme(cell) and not names.iri_in(cell)
    return label_of_term(text_term(f"<{cell}>" if bare else cell, names))
