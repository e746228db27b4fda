"""Triples that each have a probability and a reason, as a table and as RDF."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol

import pyoxigraph as ox

from kgml._util.spreadsheet import table_text
from kgml._util.tabular import Tabular
from kgml._util.text import counted
from kgml.files import FilePath, refuse_to_replace, suffix_of, write_text
from kgml.messages import KgmlError, Note, Topic, warn
from kgml.rdf.labels import Label
from kgml.rdf.serializer import is_writable
from kgml.rdf.terms import split_literal, to_rdflib
from kgml.rdf.vocabulary import KGML, PREFIXES, RDF, RDFS, TYPE, XSD

if TYPE_CHECKING:
    import rdflib

HEADER = ("subject", "predicate", "object", "probability", "reason")


class Weighed(Protocol):
    @property
    def subject(self) -> str: ...
    @property
    def predicate(self) -> str: ...
    @property
    def object(self) -> str:
        """An IRI, or a `Label`, which may be text."""

    @property
    def probability(self) -> float: ...
    @property
    def reason(self) -> str: ...
    @property
    def rule(self) -> str:
        """The name of a tree's leaf in the model file, if there is one."""


class Origin(NamedTuple):
    """Where some triples came from."""

    namespace: str  # of the model, or empty if no one model gave them
    graph: str  # the IRI of the named graph that holds them
    prefixes: Mapping[str, str]
    files: Sequence[FilePath]  # of the source


class WeighedTriples(Tabular):
    """What `complete`, `audit` and `extract` return."""

    quoted: ClassVar[tuple[str, ...]] = ()  # more attributes of each triple, which are text

    @property
    def header(self) -> tuple[str, ...]:
        return HEADER + self.quoted

    @abstractmethod
    def __iter__(self) -> Iterator[Weighed]: ...

    @abstractmethod
    def _origin(self) -> Origin: ...

    @property
    def prefixes(self) -> Mapping[str, str]:
        """Those by which the reasons name things."""
        return self._origin().prefixes

    def to_text(self, delimiter: str = "\t") -> str:
        """The table, with full IRIs."""
        more = self.header[len(HEADER) :]
        rows = ((*as_row(each), *(getattr(each, name) for name in more)) for each in self)
        return table_text([self.header, *rows], delimiter)

    def to_graph(self) -> "rdflib.Graph":
        """The triples alone."""
        import rdflib

        graph = rdflib.Graph()
        for each in self:
            value = each.object.term if isinstance(each.object, Label) else each.object
            graph.add((to_rdflib(each.subject), to_rdflib(each.predicate), to_rdflib(value)))
        return graph

    def save(self, path: FilePath) -> None:
        """Write the table or, if the name ends as RDF does, the triples with their provenance."""
        own, graph, known, files = self._origin()
        refuse_to_replace(path, files)
        if (syntax := syntax_of(path)) is None:
            write_text(path, self.to_text(delimiter_of(path)))
            return
        prefixes = {
            p: iri
            for p, iri in known.items()
            if p.isalnum() and p[0].isalpha() and is_writable(iri)
        }
        prefixes |= {name: PREFIXES[name] for name in ("kgml", "prov", "rdf", "rdfs")}
        prefixes |= {"model": own} if own else {}
        quads = self._quads(
            own, ox.NamedNode(graph) if syntax.supports_datasets else ox.DefaultGraph()
        )
        write_text(path, (ox.serialize(quads, format=syntax, prefixes=prefixes) or b"").decode())

    def _quads(self, own: str, graph: ox.NamedNode | ox.DefaultGraph) -> list[ox.Quad]:
        """Each triple, and an rdf:Statement that says where it came from."""
        iri, triples, provenance = ox.NamedNode, list[ox.Quad](), list[ox.Quad]()
        valid = [each for each in self if _can_be_written(each)]
        if len(valid) < len(self):
            fact = f"Left out {counted(len(self) - len(valid), 'triple')} whose IRIs are not valid."
            warn(Note(fact, "The table has them.", topic=Topic.LEFT_OUT))
        for number, each in enumerate(valid):
            subject, predicate = iri(each.subject), iri(each.predicate)
            value = _as_node(each.object)
            triples.append(ox.Quad(subject, predicate, value, graph))
            said: dict[str, ox.NamedNode | ox.Literal] = {
                TYPE: iri(RDF + "Statement"),
                RDF + "subject": subject,
                RDF + "predicate": predicate,
                RDF + "object": value,
                KGML + "confidence": ox.Literal(
                    f"{each.probability:.6f}", datatype=iri(XSD + "decimal")
                ),
                RDFS + "comment": ox.Literal(each.reason),
            }
            said |= {PREFIXES["prov"] + "wasDerivedFrom": iri(own + "model")} if own else {}
            said |= {KGML + "rule": iri(own + each.rule)} if each.rule else {}
            said |= {KGML + name: ox.Literal(getattr(each, name)) for name in self.quoted}
            statement = ox.BlankNode(f"statement{number}")
            provenance += (ox.Quad(statement, iri(name), term) for name, term in said.items())
        return [*triples, *provenance]

    def _columns(self) -> dict[str, Sequence[Any]]:
        return {name: [getattr(each, name) for each in self] for name in self.header}


def as_row(each: Weighed) -> tuple[str, ...]:
    return each.subject, each.predicate, each.object, f"{each.probability:.6f}", each.reason


def syntax_of(path: FilePath) -> ox.RdfFormat | None:
    """None for a table."""
    if (extension := Path(path).suffix.lower()[1:]) in ("", "tsv", "csv", "tab", "txt"):
        return None
    # Whoever asks for .json hardly expects JSON-LD.
    named = {"owl": "rdf", "nquads": "nq", "json": ""}.get(extension, extension)
    if syntax := ox.RdfFormat.from_extension(named):
        return syntax
    raise KgmlError(
        f"Can't write triples as .{extension}. End the name in .tsv or .csv for the table, or in"
        " .ttl, .nt, .rdf, .trig, .nq or .jsonld for RDF."
    )


def delimiter_of(path: FilePath) -> str:
    return "," if suffix_of(path) == ".csv" else "\t"


def _as_node(value: str) -> ox.NamedNode | ox.Literal:
    if not (isinstance(value, Label) and _is_text(value)):
        return ox.NamedNode(value)
    text, datatype, language = split_literal(value.term)
    if language:
        return ox.Literal(text, language=language)
    return ox.Literal(text, datatype=ox.NamedNode(datatype))


def _is_text(value: str) -> bool:
    return isinstance(value, Label) and not value.is_iri


def _can_be_written(triple: Weighed) -> bool:
    parts = triple.subject, triple.predicate, triple.object
    return all(is_writable(part.term if isinstance(part, Label) else part) for part in parts)
