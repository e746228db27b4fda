"""What a page shows of weighed triples, and of the rules that give triples."""

from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from kgml._util.text import percent
from kgml.conditions.wording import Span
from kgml.export.rules import conclusion
from kgml.export.triples import WeighedTriples
from kgml.models.rules import StandaloneRule, rule_clauses
from kgml.rdf.labels import Label
from kgml.rdf.names import Names
from kgml.sources.base import Source
from kgml.sources.titles import titled


class TripleView(NamedTuple):
    probability: str
    terms: list[Span]
    remarks: list[str]


def triple_views(found: WeighedTriples, most: int, source: Source, own: Names) -> list[TripleView]:
    """The first few, each with its reason and what it quotes."""
    first = list(islice(found, most))
    terms = [(each.subject, each.predicate, each.object) for each in first]
    iris = {t for triple in terms for t in triple if not isinstance(t, Label) or t.is_iri}
    names = titled(source, sorted(iris), own)
    return [
        TripleView(
            percent(each.probability),
            [Span(names.show(term), term) if term in iris else Span(term) for term in triple],
            [each.reason, *(f"{name}: {getattr(each, name)}" for name in found.quoted)],
        )
        for each, triple in zip(first, terms, strict=True)
    ]


def rule_views(rules: Iterable[StandaloneRule], names: Names) -> list[TripleView]:
    return [
        TripleView(
            percent(rule.precision),
            [Span(f"{conclusion(rule, names)}, if {' and '.join(rule_clauses(rule, names))}")],
            [f"right for {rule.correct:,} of {rule.support:,}"],
        )
        for rule in rules
    ]
