"""Users' documents: text files, folders of them, and tables with a column `text`."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import NamedTuple, TypeAlias, cast

from kgml._util.text import counted
from kgml.files import FilePath, read_text, skimming, suffix_of, user_path
from kgml.messages import KgmlError, Note, Topic, option, some_of, warn
from kgml.sources.other_formats import refuse_other_format
from kgml.sources.tables.conversions import PARQUET, WORKBOOKS
from kgml.sources.tables.data_tables import TableLike, is_table, text_of_table, title_of
from kgml.sources.tables.sheets import find_sheet, sheet_in

MAX_CHARACTERS = 20_000_000  # of all the documents of a run
_PLAIN = ("", ".txt", ".text", ".md")
_TABLES = (".csv", ".tsv", ".tab", PARQUET, *WORKBOOKS)
_NOT_PLAIN = re.compile(
    r"(?i)%PDF-|PK\x03\x04|\{\\rtf|\s*<(!doctype|html|\?xml)|\s*\[?\s*\{\s*\"|[^\0]*\0"
)
_NAMING = ("document", "id", "title", "name", "url")  # headers, the best first

# Files and folders, a DataFrame, or each document's text by its name.
Texts: TypeAlias = "TableLike | Iterable[FilePath] | Mapping[str, str]"


class Document(NamedTuple):
    name: str
    text: str


class Documents(NamedTuple):
    documents: list[Document]  # by name
    files: list[FilePath]  # that they were read from


def read_documents(texts: Texts) -> Documents:
    files: list[FilePath] = []
    if isinstance(texts, Mapping):
        given = _given(texts)
    elif not isinstance(texts, str | PathLike) and is_table(texts):
        given = _rows(cast(TableLike, texts))
    else:
        files = _files(cast("Iterable[FilePath]", texts))
        given = (each for file in files for each in _read(file))
    documents, size = list[Document](), 0
    for document in given:
        _require_room(size := size + len(document.text))
        documents += [document] * bool(document.text.strip())
    if not documents:
        raise KgmlError("There is no text in ", option("text"), ". Give some documents.")
    return Documents(sorted(documents), files)


def _given(texts: Mapping[str, str]) -> Iterator[Document]:
    for name, text in texts.items():
        if not isinstance(text, str):
            raise KgmlError(f"The document {name} is a {type(text).__name__}. Give a string.")
        yield Document(str(name), text)


def _files(texts: FilePath | Iterable[FilePath]) -> list[FilePath]:
    found: dict[str, FilePath] = {}
    for path in texts if isinstance(texts, Iterable) and not isinstance(texts, str) else [texts]:
        if not isinstance(path, str | PathLike) or re.search(r"\n|[.?!] .* .*[.?!]$", str(path)):
            raise KgmlError(
                option("text"), " takes files and folders, or in Python a dict of texts by name."
            )
        for file in _in_folder(path) if os.path.isdir(user_path(path)) else [path]:  # noqa: PTH112
            found.setdefault(os.path.realpath(user_path(file)), file)
    return list(found.values())


def _in_folder(folder: FilePath) -> list[FilePath]:
    root = user_path(folder)
    inside = (each.relative_to(root) for each in sorted(root.rglob("*")) if each.is_file())
    files = [Path(folder, each) for each in inside if not any(p[0] == "." for p in each.parts)]
    plain: list[FilePath] = [each for each in files if suffix_of(each) in _PLAIN]
    others = [each.name for each in files if suffix_of(each) not in _PLAIN]
    if not plain:
        has = f", but {some_of(others)}" * bool(others)
        raise KgmlError(f"{folder} has no .txt or .md file{has}. Name a table by itself.")
    if others:
        fact = f"{folder}: skipped {counted(len(others), 'file')} not named .txt or .md"
        warn(Note(f"{fact}: {some_of(others)}.", topic=Topic.LEFT_OUT))
    return plain


def _read(path: FilePath) -> Iterator[Document]:
    if suffix_of(path) in (PARQUET, *WORKBOOKS):
        return _rows(path)
    with skimming(path) as file:  # so that a vast file is refused before it is read
        start = file.read(MAX_CHARACTERS + 1)
    _require_room(len(start))
    if suffix_of(path) in _TABLES:
        return _rows(path)
    refuse_other_format(path)
    if _NOT_PLAIN.match(start[:4096]):
        raise KgmlError(
            f"{path} is not plain text. Save it as .txt, or as a table with a column `text`."
        )
    if re.match(r'(?i)(.{0,200}\t)?"?text"?(\t.{0,200})?\n', start) and "\t" in start:
        return _rows(path)  # as a spreadsheet saves "Unicode Text"
    return iter([Document(str(path), read_text(path))])


def _rows(table: TableLike) -> Iterator[Document]:
    path, text = title_of(table), text_of_table(table)
    if not (sheet := find_sheet(path, text, "text")):
        others = some_of(sheet_in(path, text).headers, 10)
        raise KgmlError(f"{path} has no column `text`, but {others}. Rename the one to read.")
    headers = [header.casefold() for header in sheet.checked_headers()]
    naming = next((header for header in _NAMING if header in headers), None)
    for row in sheet.rows():
        cells = dict(zip(headers, row.cells, strict=False))
        name = cells.get(naming) if naming else None
        yield Document(name or f"{path}, line {row.line}", cells.get("text", ""))


def _require_room(characters: int) -> None:
    if characters > MAX_CHARACTERS:
        raise KgmlError(
            f"The text is longer than the limit of {MAX_CHARACTERS:,} characters. Learn from a"
            " part of it, save the model, and run that on one part at a time."
        )
