"""The ways in which published vocabularies say a triple again, for classes and values alike."""

from collections.abc import Callable

import numpy as np

from kgml._util.arrays import NONE, Ints, distinct, factorize
from kgml.rdf.paths import Step
from kgml.rdf.terms import local_name, namespace_of
from kgml.rdf.vocabulary import OWL, RDF, SAME_THING
from kgml.rdf.wikibase import DIRECT_CLAIM, WIKIBASE
from kgml.sources.base import Source

# How a statement names its subject, its predicate and its object.
_STATEMENTS = (
    (RDF + "subject", RDF + "predicate", RDF + "object"),
    (OWL + "annotatedSource", OWL + "annotatedProperty", OWL + "annotatedTarget"),
    (OWL + "sourceIndividual", OWL + "assertionProperty", OWL + "targetIndividual"),
)
STATEMENT_LINKS = frozenset(link for links in _STATEMENTS for link in links)
RESTATING = frozenset({*STATEMENT_LINKS, RDF + "reifies", *SAME_THING})

_WIKIBASE_PARTS = (
    "",
    "direct/",
    "direct-normalized/",
    "statement/",
    "statement/value/",
    "statement/value-normalized/",
)
_WIKIBASE_ROLES = ("claim", "statementProperty", "statementValue", "directClaimNormalized")


def other_forms(source: Source, *predicates: str) -> set[str]:
    """The predicates that say the triples of these again through a node of their own.

    Wikibase says wdt:P31 again by p:P31 and then ps:P31. A singleton property is one triple's own.
    """
    forms = set()
    for predicate in predicates:
        base, in_wikibase, part = namespace_of(predicate).rpartition("/prop/")
        if in_wikibase and part in _WIKIBASE_PARTS[1:]:
            forms |= {f"{base}/prop/{each}{local_name(predicate)}" for each in _WIKIBASE_PARTS}
    nodes = source.locate(predicates)
    properties = source.follow(nodes, Step(DIRECT_CLAIM, inverse=True))[1]
    declared = [source.follow(properties, Step(WIKIBASE + role))[1] for role in _WIKIBASE_ROLES]
    declared.append(source.follow(nodes, Step(RDF + "singletonPropertyOf", inverse=True))[1])
    return forms.union(source.graph.terms_of(np.concatenate(declared))).difference(predicates)


def is_of_statement(predicate: str) -> bool:
    """Whether its subjects are statements."""
    return predicate in STATEMENT_LINKS or "/prop/statement/" in predicate


def statements_among(
    source: Source, nodes: Ints, about: Callable[[str], bool], values: Ints
) -> Ints:
    """The nodes that state a triple whose predicate passes the test, or that has such a value."""
    found = [NONE]
    for _, link, to_value in _STATEMENTS:
        owner, stated = source.follow(nodes, Step(link))
        predicates, position = factorize(stated)
        passes = np.array(list(map(about, source.graph.terms_of(predicates))), bool)
        found.append(nodes[owner[passes[position]]])
        if len(values):
            owner, value = source.follow(nodes, Step(to_value))
            found.append(nodes[owner[np.isin(value, values)]])
    return distinct(np.concatenate(found))
