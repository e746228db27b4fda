"""The plain paths of a model of values as an OWL 2 DL ontology of property chains.

Each implies a property of the model's own, and never the predicate itself: it is right only as
often as its precision says.
"""

import re
from collections.abc import Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np

from kgml._util.arrays import distinct, rows_of
from kgml._util.text import counted, percent
from kgml.conditions.wording import describe_path
from kgml.export.identity import namespace, values_checksum
from kgml.export.owl import manchester
from kgml.export.owl.numbers import DECIMAL
from kgml.export.owl.signature import COMMENT, LABEL, Declaration, Signature, is_usable, remark
from kgml.export.owl.turtle import property_in_turtle, spelled
from kgml.export.rules import conclusion
from kgml.export.turtle import Document, collection
from kgml.messages import Note, Topic, command, option, warn
from kgml.models.applied import Applied
from kgml.models.learned import LearnedValues
from kgml.models.rules import StandaloneRule, as_chain, plain_path, rule_clauses
from kgml.models.values import value_rules, values_of
from kgml.rdf.graph import Triple
from kgml.rdf.paths import Step
from kgml.rdf.serializer import is_writable
from kgml.rdf.terms import Term, literal, local_name
from kgml.rdf.vocabulary import KGML
from kgml.tasks.precision import require_precision

_MEANING = (
    "Each property holds what one path infers. Its kgml:precision is the share of those pairs that"
    " are true of its kgml:predicate, counting the pairs that the graph has already."
)


class Chain(NamedTuple):
    iri: str  # of the property that it implies
    rule: StandaloneRule
    predicate: str
    path: tuple[Step, ...]  # from the subject to the object


class Chains:
    """Those of the model's rules that OWL can hold, if they reach `min_precision`."""

    def __init__(self, model: LearnedValues, min_precision: float | None = None) -> None:
        if min_precision is not None:
            require_precision(min_precision)
        self._model, self._names = model, model.parts[0].names
        self._own = namespace(values_checksum(model))
        self.held: list[Chain] = []
        self._left: list[tuple[StandaloneRule, str]] = []
        rules = value_rules(model, _precision)
        for number, rule in enumerate(rules, 1):
            obstacle, chain = self._obstacle(rule), as_chain(rule)
            if _precision(rule) < (min_precision or 0):
                continue
            if chain and not obstacle:
                words = re.findall("[A-Za-z0-9]+", local_name(chain[0]))
                self.held.append(
                    Chain(self._own + "-".join([f"rule{number}", *words]), rule, *chain)
                )
            else:
                self._left.append((rule, obstacle))

    def warn_of_the_rest(self) -> None:
        if self._left:
            rules = counted(len(self.held) + len(self._left), "rule")
            fact = (
                f"OWL holds {len(self.held):,} of {rules}."
                " The ontology's comments name the others, each with the reason."
            )
            warn(Note(fact, "SPARQL and SHACL hold the whole model.", topic=Topic.LEFT_OUT))
        elif not self.held:
            fact = "The model has no rule that is precise enough, so the ontology is empty."
            advice = "See ", command("rules"), ", and give no ", option("min_precision"), "."
            warn(Note(fact, *advice))

    def signature(self) -> Signature:
        return Signature(self._own, self._names, [], ())

    def turtle(self, signature: Signature, links: Sequence[Triple] = ()) -> str:
        document = Document(self._model.parts[0], self._own, "owl")

        def spell(term: Term) -> str:
            return spelled(term, document.spell)

        def say(declaration: Declaration, *axioms: str) -> None:
            said = (f"{spell(on)} {spell(value)}" for on, value in declaration.annotations)
            document.say(spell(declaration.iri), f"a owl:{declaration.kind}", *axioms, *said)

        say(self._header())
        document.heading("The rules")
        for chain in self.held:
            steps = [property_in_turtle(signature.link(step), spell) for step in chain.path]
            if len(steps) > 1:
                say(self._property(chain), f"owl:propertyChainAxiom {collection(steps)}")
            else:
                say(self._property(chain))
                document.say(steps[0], f"rdfs:subPropertyOf {spell(chain.iri)}")
        facts = [(signature.individual(s), p, signature.individual(o)) for s, p, o in links]
        document.heading("The terms")
        for declaration in self._terms(signature):
            say(declaration)
        if facts:
            document.heading("The links along the paths")
        for subject, predicate, value in facts:
            document.say(spell(subject), f"{spell(predicate)} {spell(value)}")
        return document.text()

    def manchester(self) -> str:
        signature = self.signature()
        paths = {chain.iri: [signature.link(step) for step in chain.path] for chain in self.held}
        declarations = [*map(self._property, self.held), *self._terms(signature)]
        return manchester.document(
            self._header(), [], declarations, {}, self._names.prefixes, paths
        )

    def links(self, applied: Applied, entities: Sequence[str]) -> list[Triple]:
        """All that the chains follow from these entities."""
        nodes, found = applied.nodes.among(entities), set[Triple]()
        for chain in self.held:
            reached = nodes
            for step in plain_path(chain.rule):
                links = applied.network.links(step)[reached]
                ends = [reached[rows_of(links)], links.indices.astype(np.int64)]
                subjects, objects = map(
                    applied.nodes.terms_of, ends[::-1] if step.inverse else ends
                )
                found.update(zip(subjects, repeat(step.predicate), objects, strict=False))
                reached = distinct(ends[1])
        return sorted(found)

    def _obstacle(self, rule: StandaloneRule) -> str:
        if len(rule.premises) > 1:
            return "OWL has no intersection of properties"
        if not (path := plain_path(rule)):
            return "OWL can't count along a chain"
        if not all(is_usable(step.predicate) for step in path):
            return "OWL allows no reserved or invalid IRI in a chain"
        target = values_of(self._model.parts[0])
        if target.hierarchy and any(step.predicate == target.predicate for step in path):
            return "OWL would not follow the class hierarchy in a chain"
        if rule.chain_precision is None:
            return "the source was too large to measure the chain's precision"
        return ""

    def _property(self, chain: Chain) -> Declaration:
        predicate, path = (
            describe_path(p, self._names) for p in [(Step(chain.predicate),), chain.path]
        )
        said = (
            remark(LABEL, f"predicted {predicate}, by {path}"),
            (KGML + "precision", literal(f"{chain.rule.chain_precision:.4f}", DECIMAL)),
            *[(KGML + "predicate", chain.predicate)] * is_writable(chain.predicate),
        )
        return Declaration("ObjectProperty", chain.iri, said)

    def _header(self) -> Declaration:
        said = [remark(LABEL, "The plain paths of a kgml model"), remark(COMMENT, _MEANING)]
        for rule, obstacle in self._left:
            words = " and ".join(rule_clauses(rule, self._names))
            words = f"{conclusion(rule, self._names)} if {words} ({percent(rule.precision)})"
            said.append(remark(COMMENT, f"Left out, since {obstacle}: {words}"))
        return Declaration("Ontology", self._own[:-1], tuple(said))

    def _terms(self, signature: Signature) -> list[Declaration]:
        own = (Declaration("AnnotationProperty", KGML + n) for n in ("precision", "predicate"))
        return [*signature.declarations, *own]


def _precision(rule: StandaloneRule) -> float:
    return rule.precision if rule.chain_precision is None else rule.chain_precision
