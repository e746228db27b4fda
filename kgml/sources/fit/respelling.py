"""The changes that make a graph read as a model's training graph did."""

from dataclasses import dataclass, field

import numpy as np

from kgml._util.arrays import factorize
from kgml.messages import Note, some_of
from kgml.rdf.graph import Graph
from kgml.rdf.names import Names
from kgml.rdf.paths import Step
from kgml.rdf.spelling import in_full
from kgml.rdf.terms import Term
from kgml.rdf.vocabulary import COLUMN
from kgml.sources.base import Source


@dataclass
class Respelling:
    """From the graph's spelling to the model's."""

    predicates: dict[str, str] = field(default_factory=dict)
    nodes: dict[str, str] = field(default_factory=dict)
    values: dict[str, dict[Term, Term]] = field(default_factory=dict)  # by the model's predicate
    implied: list[tuple[Step, str]] = field(default_factory=list)  # a step that states it too

    def __bool__(self) -> bool:
        return bool(self.predicates or self.nodes or self.values or self.implied)

    def examples(self, names: Names) -> str:
        def iri(given: str) -> str:  # in full, since prefixes may hide the difference
            return f"the column {names.shorten(given)}" if given.startswith(COLUMN) else given

        kinds = [
            [f"{iri(own)} for {iri(known)}" for own, known in sorted(self.predicates.items())],
            [f"{own} for {known}" for own, known in sorted(self.nodes.items())],
            [
                f"{in_full(own, names)} for {in_full(known, names)} in {names.shorten(predicate)}"
                for predicate, values in sorted(self.values.items())
                for own, known in sorted(values.items())[:2]
            ],
            [
                f"{'^' * step.inverse}{names.shorten(step.predicate)} for {names.shorten(known)}"
                for step, known in self.implied
            ],
        ]
        return "; ".join(some_of(each, 4) for each in kinds if each)

    def note(self, source: Source) -> Note:
        return Note(
            f"{source.name} has {self.examples(source.names)}. kgml reads it as in training, but"
            " exported rules see it as it is."
        )

    def applied_to(self, graph: Graph) -> Graph:
        """A copy, in which a renamed node is still found by its old IRI."""
        terms = [self.nodes.get(term, term) for term in graph.terms]
        terms += [self.predicates.get(iri, iri) for iri in graph.predicates]
        triples, spelled = graph.coded(), np.array(terms[len(graph.terms) :], object)
        for predicate, values in self.values.items():
            rows = np.flatnonzero((spelled == predicate)[triples[:, 1]])
            ends, end = factorize(triples[rows, 2])
            triples[rows, 2] = len(terms) + end
            terms += [values.get(terms[each], terms[each]) for each in ends.tolist()]
        parts = [triples + np.array([0, len(graph.terms), 0])]
        for step, predicate in self.implied:
            starts, ends = graph.pairs(step.predicate)
            linked = np.column_stack([starts, np.full(len(starts), len(terms)), ends])
            parts.append(linked[~graph.is_literal[ends], ::-1] if step.inverse else linked)
            terms.append(predicate)
        changed = Graph()
        changed.add_coded(terms, np.concatenate(parts))
        changed.aliases = graph.aliases | self.nodes
        return changed
