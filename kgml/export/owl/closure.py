"""The facts that let a reasoner place entities, and the statements that there are no more.

OWL's world is open: only `p only {these}` lets it conclude "has no". The source's own axioms stay
out, since an inference that the model didn't use could contradict the closure.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import pairwise

from kgml._util.arrays import distinct, rows_of
from kgml.conditions import Member, Test, counted_tests
from kgml.conditions.wording import describe_path
from kgml.export.owl.expressions import OneOf, Property, Some
from kgml.export.owl.numbers import (
    DECIMAL,
    DOUBLE,
    INTEGER,
    as_decimal,
    exact,
    number_literal,
    number_type,
)
from kgml.export.owl.questions import (
    SPELLING,
    VALUES,
    WORDS,
    ClassFact,
    Count,
    Link,
    Literals,
    Others,
    Question,
    Share,
)
from kgml.export.owl.signature import Signature, readable_literal
from kgml.export.owl.turtle import Spell, in_turtle, restriction
from kgml.export.owl.xml import XML_NAME
from kgml.messages import KgmlError
from kgml.rdf.literals import DATE, NUMBER, measure
from kgml.rdf.paths import Path, Step
from kgml.rdf.terms import STRING, Term, is_literal, literal, split_literal
from kgml.rdf.text import in_language, string_of, words_in
from kgml.rdf.vocabulary import TYPE
from kgml.sources.base import Source
from kgml.sources.hierarchy import ancestors
from kgml.truth.node_tests import passing
from kgml.truth.tracing import Trace, Tracer


def closure_of(
    signature: Signature,
    spell: Spell,
    questions: Iterable[Question],
    source: Source,
    entities: Sequence[str],
) -> dict[str, set[str]]:
    """What to say of each IRI, in Turtle."""
    closure = _Closure(signature, spell, source)
    for entity in entities:
        signature.individual(entity)
    reached: dict[tuple[Link, ...], list[Term]] = {(): list(entities)}
    for links, fact in dict.fromkeys(questions):
        for end in range(1, len(links) + 1):
            if links[:end] not in reached:
                reached[links[:end]] = closure.follow(reached[links[: end - 1]], links[end - 1])
        if isinstance(fact, ClassFact):
            closure.classify(reached[links], fact)
        elif isinstance(fact, Literals):
            closure.read(reached[links], fact)
        elif isinstance(fact, Count):
            closure.count(reached[links], fact)
        elif isinstance(fact, Share):
            closure.share(reached[links], fact)
    return {iri: facts for iri, facts in closure.facts.items() if facts}


class _Closure:
    def __init__(self, signature: Signature, spell: Spell, source: Source) -> None:
        self.facts: dict[str, set[str]] = defaultdict(set)
        self._signature, self._spell, self._source = signature, spell, source

    def follow(self, nodes: list[Term], link: Link) -> list[Term]:
        """State each node's links, and return the nodes that they reach."""
        signature, reached = self._signature, set()
        on, others = signature.link(link), isinstance(link, Others)
        path = link.path if isinstance(link, Others) else (link,)
        for node, ends in zip(nodes, self._ends(nodes, path), strict=True):
            kept = [end for end in ends if not is_literal(end) and not (others and end == node)]
            reached.update(kept)
            name, values = signature.individual(node), sorted(map(signature.individual, kept))
            for value in values:
                start, end = (value, name) if on.inverse else (name, value)
                self.facts[start].add(self._fact(on, end))
            self._only(name, on, values)
        return sorted(reached)

    def classify(self, nodes: list[Term], kind: ClassFact) -> None:
        signature = self._signature
        name, named = self._spell(signature.kind(kind)), signature.is_named(kind)
        inside = self._passing(nodes, Member(TYPE, kind.under) if kind.typed else kind.under)
        for node in nodes:
            facts = self.facts[signature.individual(node)]
            if node not in inside:
                facts.add(f"a [ a owl:Class ; owl:complementOf {name} ]")
            elif not named:
                facts.add(f"a {name}")
        if named:
            self._types([node for node in nodes if node in inside])

    def read(self, nodes: list[Term], literals: Literals) -> None:
        data_property = self._signature.literals(literals)
        for node, ends in zip(nodes, self._ends(nodes, (literals.step,)), strict=True):
            terms = filter(is_literal, ends)
            values = sorted({value for term in terms for value in self._values(term, literals)})
            self._state(node, data_property, values)

    def count(self, nodes: list[Term], count: Count) -> None:
        counts = self._counts(nodes, count.path, [count.test], count.others)
        for node, (counted,) in zip(nodes, counts, strict=True):
            self._state(node, self._signature.count(count), [literal(str(counted), INTEGER)])

    def share(self, nodes: list[Term], share: Share) -> None:
        vote = share.vote
        counts = self._counts(nodes, vote.path, counted_tests(vote), vote.others)
        for node, (in_favour, voters) in zip(nodes, counts, strict=True):
            shares = [as_decimal(Fraction(in_favour, voters))] if voters else []
            values = [number_literal(each, DECIMAL) for each in shares]
            self._state(node, self._signature.share(share), values)

    def _types(self, nodes: list[Term]) -> None:
        """The nodes' classes and the axioms above them, from which a reasoner finds the rest."""
        signature, graph = self._signature, self._source.graph
        classes = set()
        for node, ends in zip(nodes, self._ends(nodes, (Step(TYPE),)), strict=True):
            own = sorted(end for end in ends if not is_literal(end))
            self.facts[signature.individual(node)].update(
                f"a {self._spell(signature.named_class(c))}" for c in own
            )
            classes.update(own)
        closure = ancestors(self._source, self._source.locate(list(classes)), signature.hierarchy)
        links = zip(graph.terms_of(closure.lower), graph.terms_of(closure.upper), strict=True)
        for lower, upper in sorted(links):
            if not is_literal(upper):
                axiom = f"rdfs:subClassOf {self._spell(signature.named_class(upper))}"
                self.facts[signature.named_class(lower)].add(axiom)

    def _values(self, term: Term, literals: Literals) -> list[Term]:
        reading, (_, datatype, tag) = literals.reading, split_literal(term)
        if reading == WORDS:
            return list(map(literal, words_in(string_of(term, literals.language) or "")))
        scale, value = measure(term) or ("", 0.0)
        if (reading, scale) == (VALUES, NUMBER) and datatype != STRING:
            return [number_literal(exact(value), number_type(datatype))]
        if reading in (VALUES, SPELLING):
            return [readable_literal(term)] if in_language(tag, literals.language) else []
        if scale != reading:
            return []
        return [number_literal(exact(value), INTEGER if scale == DATE else DOUBLE)]

    def _state(self, node: Term, on: Property, values: list[Term]) -> None:
        name = self._signature.individual(node)
        self.facts[name].update(self._fact(on, value) for value in values)
        self._only(name, on, values)

    def _fact(self, on: Property, value: Term) -> str:
        """That the property, taken forwards, has the value."""
        if XML_NAME.search(on.iri):
            return f"{self._spell(on.iri)} {self._spell(value)}"
        return "a " + in_turtle(Some(on._replace(inverse=False), OneOf((value,))), self._spell)

    def _only(self, name: str, on: Property, values: list[Term]) -> None:
        listed = in_turtle(OneOf(tuple(values)), self._spell, on.is_data)
        none = 'owl:maxCardinality "0"^^xsd:nonNegativeInteger'
        limit = f"owl:allValuesFrom {listed}" if values else none
        self.facts[name].add("a " + restriction(on, limit, self._spell))

    def _passing(self, nodes: list[Term], test: Test) -> set[Term]:
        ids = self._source.locate(nodes)
        known = distinct(ids[ids >= 0])
        passed = known[rows_of(passing(self._source, known, [test]))]
        return set(self._source.graph.terms_of(passed))

    def _counts(
        self, nodes: list[Term], path: Path, tests: Sequence[Test], others: bool
    ) -> list[list[int]]:
        trace = self._trace(nodes, path)
        counts = trace.counts(passing(self._source, trace.nodes, tests), others)
        return list(counts.toarray().tolist())

    def _ends(self, nodes: list[Term], path: Path) -> list[list[Term]]:
        trace = self._trace(nodes, path)
        reach = trace.reach()
        ends = self._source.graph.terms_of(trace.nodes[reach.indices])
        return [ends[start:end] for start, end in pairwise(reach.indptr.tolist())]

    def _trace(self, nodes: list[Term], path: Path) -> Trace:
        trace = Tracer(self._source, nodes, None).trace(path)
        if trace.at_hub.any():
            raise KgmlError(
                f"{nodes[int(trace.at_hub.argmax())]} has too many links along"
                f" {describe_path(path, self._source.names)} to list in a closure."
                " Export the rules as SPARQL, or without a source."
            )
        return trace
