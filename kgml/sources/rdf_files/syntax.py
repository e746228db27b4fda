"""Parsing RDF as it is really published, with pyoxigraph. Nothing is fetched, nothing else opened.

The parser is lenient, since DBpedia's IRIs are not all valid. This module catches what that lets
through, and turns errors into messages.
"""

import io
import re
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Iterable
from itertools import chain, count, islice
from operator import attrgetter
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

import numpy as np
import pyoxigraph as ox
from pyoxigraph import RdfFormat

from kgml._util.arrays import Ints
from kgml._util.progress import stage
from kgml.files import FilePath, reading, suffix_of
from kgml.messages import KgmlError
from kgml.sources.rdf_files import json_ld, xml
from kgml.sources.rdf_files.lines import read_lines
from kgml.sources.rdf_files.nesting import Shallow

_HTML = re.compile(rb"(?is)\s*(?:<\?xml.*?\?>)?(?>\s*<!--.*?-->)*\s*<(!doctype\s+)?html[\s>]")
_XML = re.compile(rb"\s*<(\?xml|!--|!DOCTYPE|[\w:.-]+\s[^>]*xmlns)|(\xff\xfe|\xfe\xff\0)<\0?[?r]")
_JSON = re.compile(rb'\s*(\[\s*)?\{\s*"')
_TURTLE = re.compile(rb"(?i)(?>\s|#.*\n)*+@?(prefix|base)\s")
_SIGNS = {RdfFormat.RDF_XML: _XML, RdfFormat.JSON_LD: _JSON, RdfFormat.TURTLE: _TURTLE}
_BY_LINE = (RdfFormat.N_TRIPLES, RdfFormat.N_QUADS)
_BATCH = 100_000  # triples between looks at the progress bar, and at Ctrl-C
_ADVICE = {
    "LoadDocumentCallback": "its @context is in another document, which kgml doesn't fetch."
    " Only schema.org's is known. Put the context into the file, or convert it to Turtle.",
    "not allowed in regular RDF": "it has rules or other statements that are not RDF."
    " Remove them, or give the facts alone.",
    "buffer maximal size": "one term is longer than 16 MB, or lacks its closing quote or >."
    " Correct or remove it.",
    "Invalid UTF-8": "this is not UTF-8 text. Save the file as UTF-8.",
    "Line jumps": "a string lacks its closing quote. Correct the line.",
}


class Parsed(NamedTuple):
    syntax: RdfFormat
    nodes: list[Any]  # distinct terms, as pyoxigraph gives them or spelled already
    rows: Ints  # their positions: subject, predicate, object and, where it matters, graph
    prefixes: dict[str, str]


def parse(path: FilePath, base: str, with_graphs: bool) -> Parsed:
    with reading(path) as opened:
        file: IO[bytes] = opened if opened.seekable() else io.BytesIO(opened.read())
        apparent = _apparent_syntax(path, _rewound(file).read(4096))
        syntax = _named_syntax(path) or apparent or RdfFormat.TURTLE
        if syntax == RdfFormat.N_TRIPLES:
            with stage(f"Reading {Path(path).name}") as advance:
                if regular := read_lines(_rewound(file), advance):
                    return Parsed(syntax, *regular, {})
        try:
            if syntax == RdfFormat.RDF_XML:
                return _parse_xml(path, file, base)
            superset = RdfFormat.TRIG if syntax == RdfFormat.TURTLE else syntax
            return _parse_text(path, file, superset, base, with_graphs)
        except KgmlError as error:
            if apparent is None or apparent == syntax:
                raise
            if apparent == RdfFormat.TURTLE and syntax in (RdfFormat.TRIG, RdfFormat.N3):
                raise
            raise KgmlError(
                f"{path} holds {apparent.name}, but its extension says {syntax.name}."
                f" Change {suffix_of(path)} in its name to .{apparent.file_extension}."
            ) from error


def _named_syntax(path: FilePath) -> RdfFormat | None:
    extension = suffix_of(path)[1:].replace("nquads", "nq")
    # To pyoxigraph .txt is N-Triples, but people save any syntax so.
    return None if extension == "txt" else RdfFormat.from_extension(extension)


def _apparent_syntax(path: FilePath, start: bytes) -> RdfFormat | None:
    """What the file begins like, for an extension such as .owl that doesn't tell."""
    if _HTML.match(start):
        raise KgmlError(f"{path} is a web page, not RDF. Download the raw file instead.")
    apparent = next((syntax for syntax, sign in _SIGNS.items() if sign.match(start)), None)
    if apparent is None and re.search(b"[\0-\x08]", start[:8]):
        raise KgmlError(
            f"{path} is not UTF-8 text. Save it as UTF-8, or end its name as its format does:"
            " in .gz, .bz2, .xz, .zst, .zip, .parquet or .xlsx."
        )
    return apparent


def _parse_text(
    path: FilePath, file: IO[bytes], syntax: RdfFormat, base: str, with_graphs: bool
) -> Parsed:
    try:
        quads = ox.parse(_guarded(file, syntax), syntax, base_iri=base, lenient=True)
        nodes, rows = _collect(quads, path, with_graphs or syntax == RdfFormat.N3)
    except (SyntaxError, MemoryError) as error:
        last = getattr(error, "lineno", None)
        if syntax in _BY_LINE and last and b"<<" in _line(file, last):
            if syntax == RdfFormat.N_TRIPLES:  # RDF 1.2 keeps RDF-star's spelling only in Turtle
                return _parse_text(path, file, RdfFormat.TRIG, base, with_graphs)
            raise KgmlError(
                f"Can't read {path} as N-Quads, at line {last}: it has RDF-star's << >>."
                " Save it as TriG, or write its triple terms as RDF 1.2 does."
            ) from error
        raise _refusal(path, syntax, _overrun(file, syntax, base, last) or error) from error
    broken = any("\n" in node.value for node in nodes if type(node) is ox.NamedNode)
    if broken and (overrun := _overrun(file, syntax, base, None)):
        raise _refusal(path, syntax, overrun)
    return Parsed(syntax, nodes, rows, quads.prefixes)


def _line(file: IO[bytes], number: int) -> bytes:
    lines = chain.from_iterable(map(bytes.splitlines, _rewound(file)))  # at any line end
    return next(islice(lines, number - 1, None), b"")


def _guarded(file: IO[bytes], syntax: RdfFormat) -> IO[bytes]:
    if syntax == RdfFormat.JSON_LD:
        return io.BytesIO(json_ld.prepared(_rewound(file).read()))
    return cast(IO[bytes], Shallow(_rewound(file)))


def _rewound(file: IO[bytes]) -> IO[bytes]:
    file.seek(0)
    if file.read(len(BOM_UTF8)) != BOM_UTF8:
        file.seek(0)
    return file


def _collect(quads: Iterable[ox.Quad], path: FilePath, graphs: bool) -> tuple[list[Any], Ints]:
    # This is the hot loop of loading, and within a batch all of it runs in C.
    parts = ("subject", "predicate", "object", "graph_name")[: 3 + graphs]
    ids: defaultdict[Any, int] = defaultdict(count().__next__)
    coded = map(ids.__getitem__, chain.from_iterable(map(attrgetter(*parts), quads)))
    batches: list[Ints] = []
    with stage(f"Reading {Path(path).name}") as advance:
        while not batches or len(batches[-1]):
            batches.append(np.fromiter(islice(coded, _BATCH * len(parts)), np.int32))
            advance(len(batches[-1]) // len(parts))
    return list(ids), np.concatenate(batches).reshape(-1, len(parts))


def _parse_xml(path: FilePath, file: IO[bytes], base: str) -> Parsed:
    syntax = RdfFormat.RDF_XML

    def read(stream: IO[bytes]) -> Parsed:
        quads = ox.parse(stream, syntax, base_iri=base, lenient=True)
        return Parsed(syntax, *_collect(quads, path, False), survey.prefixes)

    try:
        survey = xml.check(_rewound(file))
    except SyntaxError as error:
        raise _refusal(path, syntax, error) from error
    if survey.is_owl_xml:
        raise KgmlError(f"{path} is OWL/XML, which is not RDF. Save it as RDF/XML or Turtle.")
    if survey.plain:
        try:
            return read(_rewound(file))
        except SyntaxError:
            pass  # expat may know better, and will know the line
    restated = xml.Restated(_rewound(file))
    try:
        return read(cast(IO[bytes], restated))
    except SyntaxError as error:
        error.lineno = restated.line
        raise _refusal(path, syntax, error) from error


def _overrun(file: IO[bytes], syntax: RdfFormat, base: str, last: int | None) -> SyntaxError | None:
    """The first string or IRI, up to a line, that lacks its end and so swallows what follows."""
    if syntax == RdfFormat.JSON_LD:
        return None
    quads = ox.parse(_guarded(file, syntax), syntax, base_iri=base)
    before = None
    while True:  # the strict parser goes on after an error
        try:
            for _ in quads:
                pass
            return None
        except MemoryError:
            return None
        except SyntaxError as error:
            if not error.lineno or (last and error.lineno > last) or error.args == before:
                return None
            before = error.args
            if "Line jumps" in error.msg:
                return error
            if "IRI" in error.msg and error.end_lineno != error.lineno:
                return SyntaxError("an IRI lacks its closing >", ("", error.lineno, 0, ""))


def _refusal(path: FilePath, syntax: RdfFormat, error: Exception) -> KgmlError:
    cause = re.sub(r"^Parser error .*?: ", "", getattr(error, "msg", str(error)))
    advice = next((told for sign, told in _ADVICE.items() if sign in cause), None)
    line = getattr(error, "lineno", None)
    name = "Turtle" if syntax == RdfFormat.TRIG else syntax.name
    next_step = "Correct the file, or fetch it again."
    if "nested more than" in cause:
        next_step = "That is the limit. Give the inner nodes IRIs, and state them apart."
    elif syntax == RdfFormat.TRIG and line == 1 and not _named_syntax(path):
        next_step = "If it is a table or N-Quads, end its name in .csv, .tsv, .arff or .nq."
    elif syntax in (RdfFormat.RDF_XML, RdfFormat.JSON_LD) and line == 1:
        next_step += " If it is Turtle or N-Triples, end its name in .ttl."
    return KgmlError(
        f"Can't read {path} as {name}{f', at line {line}' if line else ''}:"
        f" {advice or f'{cause[:200]}. {next_step}'}"
    )
