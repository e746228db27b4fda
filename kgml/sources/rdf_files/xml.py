"""The XML under RDF/XML, by expat.

pyoxigraph's own XML reader accepts a file that is cut short, expands entities without limit,
gives no line with an error, and knows no encoding but UTF-8.
"""

import io
from dataclasses import dataclass, field
from typing import IO, NoReturn
from xml.parsers import expat
from xml.sax import make_parser
from xml.sax.xmlreader import IncrementalParser

from kgml.sources.rdf_files.nesting import too_deep

MAX_ELEMENT_DEPTH = 5000  # editors write a list as two levels a member
_CHUNK = 1 << 20


@dataclass
class Survey:
    """What a first pass over the XML found."""

    root: str = ""
    is_owl_xml: bool = False  # OWL's own XML syntax, which is not RDF
    prefixes: dict[str, str] = field(default_factory=dict)
    plain: bool = True  # whether pyoxigraph can be trusted with the bytes as they are


def check(file: IO[bytes]) -> Survey:
    """Read to the end. Raises SyntaxError unless the XML is well formed and whole in itself."""
    survey, parser, depth = Survey(), expat.ParserCreate(), 1

    def start(name: str, attributes: dict[str, str]) -> None:
        survey.root = name
        about = any(key.endswith(":about") for key in attributes)
        survey.is_owl_xml = name.rpartition(":")[2] == "Ontology" and not about
        declared = (item for item in attributes.items() if item[0].startswith("xmlns:"))
        survey.prefixes = {key.removeprefix("xmlns:"): iri for key, iri in declared}
        # Entities made of entities can grow without bound, even if they are never used.
        survey.plain &= b"&" not in b"".join(prolog)[: parser.CurrentByteIndex]
        parser.StartElementHandler, parser.EndElementHandler = enter, leave

    def enter(name: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        if (depth := depth + 1) > MAX_ELEMENT_DEPTH:
            raise too_deep("its elements are", MAX_ELEMENT_DEPTH, parser.CurrentLineNumber)

    def leave(name: str) -> None:
        nonlocal depth
        depth -= 1

    def outside(*details: object) -> NoReturn:
        cause = "a DTD or an entity stands in another file, which kgml doesn't open"
        raise SyntaxError(cause, ("", parser.CurrentLineNumber, 0, ""))

    def doctype(name: str, elsewhere: str | None, *details: object) -> None:
        if elsewhere:  # its entities would vanish from attributes without a word
            outside()

    prolog: list[bytes] = []
    parser.StartElementHandler = start
    parser.StartDoctypeDeclHandler = doctype
    parser.ExternalEntityRefHandler = parser.SkippedEntityHandler = outside
    try:
        while chunk := file.read(_CHUNK):
            prolog += [] if survey.root else [chunk]
            survey.plain &= b"\r" not in chunk  # it would stay in literals
            parser.Parse(chunk)
        parser.Parse(b"", True)
    except expat.ExpatError as error:
        cause = expat.ErrorString(error.code)
        if "no element" in cause or "unclosed" in cause:
            cause = "the XML is cut short"
        raise SyntaxError(cause, ("", error.lineno, 0, "")) from error
    except (LookupError, ValueError) as error:
        raise SyntaxError(f"its encoding can't be read ({error}); save it as UTF-8") from error
    return survey


class Restated(io.RawIOBase):
    """Checked XML as UTF-8 with no entities, comments or CDATA, read a line at a time."""

    def __init__(self, file: IO[bytes]) -> None:
        from xml.sax.saxutils import XMLGenerator  # which imports urllib, slowly

        self.line = 0
        self._file = file
        self._pending = io.BytesIO()
        parser = make_parser()
        assert isinstance(parser, IncrementalParser)
        parser.setContentHandler(XMLGenerator(self._pending, "utf-8", short_empty_elements=True))
        self._parser: IncrementalParser | None = parser

    def read(self, size: int = -1) -> bytes:
        while not (piece := self._pending.read(size)) and self._parser:
            self._pending.seek(0)
            self._pending.truncate()
            if text := self._file.readline():
                self._parser.feed(text)
                self.line += 1
            else:
                self._parser.close()
                self._parser = None
            self._pending.seek(0)
        return piece
