"""The triples that a graph is found to lack, as a table and as RDF."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pyoxigraph as ox

from kgml._util.spreadsheet import table_text
from kgml._util.tabular import Tabular
from kgml._util.text import counted
from kgml.export.identity import namespace, values_checksum
from kgml.export.values import ValuesModel
from kgml.files import FilePath, suffix_of, write_text
from kgml.messages import Note, Topic, warn
from kgml.rdf.serializer import is_writable
from kgml.rdf.vocabulary import KGML, PREFIXES, RDF, RDFS, TYPE, XSD
from kgml.values.suggesting import Suggestion

if TYPE_CHECKING:
    import rdflib

HEADER = ("subject", "predicate", "object", "probability", "reason")


@dataclass(frozen=True, eq=False, repr=False)
class Completion(Tabular):
    """What `complete` returns: suggested triples, the likeliest first."""

    model: ValuesModel
    suggestions: tuple[Suggestion, ...]
    gaps: int  # how often a predicate applies to an entity that has no value of it
    filled: int  # those of them that get one

    def __len__(self) -> int:
        return len(self.suggestions)

    def __iter__(self) -> Iterator[Suggestion]:
        return iter(self.suggestions)

    @property
    def summary(self) -> str:
        text = f"Suggested {counted(len(self), 'triple')}"
        if len(self):
            right = sum(each.probability for each in self) / len(self)
            text += (
                f", of which about {right:.0%} should be right if their entities do lack a value"
            )
        if not self.gaps:
            return f"{text}. No entity to which the predicate applies is without a value."
        return f"{text}. Of {counted(self.gaps, 'gap')} with no value, that fills {self.filled:,}."

    def to_text(self, delimiter: str = "\t") -> str:
        """The table, with full IRIs."""
        rows = ((*each[:3], f"{each.probability:.6f}", each.reason) for each in self)
        return table_text([HEADER, *rows], delimiter)

    def to_graph(self) -> "rdflib.Graph":
        """The suggested triples alone."""
        import rdflib

        graph = rdflib.Graph()
        for subject, predicate, value, *_ in self:
            graph.add((rdflib.URIRef(subject), rdflib.URIRef(predicate), rdflib.URIRef(value)))
        return graph

    def save(self, path: FilePath) -> None:
        """Write the table or, if the name ends as RDF does, the triples with their provenance."""
        extension = suffix_of(path)[1:]
        named = {"owl": "rdf", "nquads": "nq", "txt": "tsv"}.get(extension, extension)
        if (syntax := ox.RdfFormat.from_extension(named)) is None:
            write_text(path, self.to_text("," if extension == "csv" else "\t"))
            return
        own = namespace(values_checksum(self.model))
        known = self.model.parts[0].names.prefixes
        prefixes = {
            p: iri
            for p, iri in known.items()
            if p.isalnum() and p[0].isalpha() and is_writable(iri)
        }
        prefixes |= {name: PREFIXES[name] for name in ("kgml", "prov", "rdf", "rdfs")} | {
            "model": own
        }
        quads = self._quads(own, syntax.supports_datasets)
        write_text(path, (ox.serialize(quads, format=syntax, prefixes=prefixes) or b"").decode())

    def _quads(self, own: str, in_graph: bool) -> list[ox.Quad]:
        """Each triple, and an rdf:Statement that says where it came from."""
        iri, triples, provenance = ox.NamedNode, list[ox.Quad](), list[ox.Quad]()
        valid = [each for each in self if all(map(is_writable, each[:3]))]
        if len(valid) < len(self):
            fact = f"Left out {counted(len(self) - len(valid), 'triple')} whose IRIs are not valid."
            warn(Note(fact, "The table has them.", topic=Topic.LEFT_OUT))
        graph = iri(own + "suggestions") if in_graph else ox.DefaultGraph()
        for number, each in enumerate(valid):
            subject, predicate, value = map(iri, each[:3])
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
                PREFIXES["prov"] + "wasDerivedFrom": iri(own + "model"),
            }
            said |= {KGML + "rule": iri(own + each.rule)} if each.rule else {}
            statement = ox.BlankNode(f"suggestion{number}")
            provenance += (ox.Quad(statement, iri(name), term) for name, term in said.items())
        return [*triples, *provenance]

    def _columns(self) -> dict[str, Sequence[Any]]:
        return {name: [getattr(each, name) for each in self] for name in HEADER}
