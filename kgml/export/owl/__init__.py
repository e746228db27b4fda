"""A tree as an OWL 2 DL ontology, in which each label, or a number's leaf, is a defined class."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from kgml._util.text import visible
from kgml.export.forks import leaves_of
from kgml.export.identity import checksum, label_names, namespace
from kgml.export.owl import manchester
from kgml.export.owl.class_names import class_names
from kgml.export.owl.closure import closure_of
from kgml.export.owl.definitions import Definition, label_meanings
from kgml.export.owl.expressions import NOTHING, THING, Expression, Named, terms_of
from kgml.export.owl.logic import all_of
from kgml.export.owl.numbers import DECIMAL, INTEGER
from kgml.export.owl.questions import alternatives
from kgml.export.owl.signature import COMMENT, LABEL, Annotations, Declaration, Signature, remark
from kgml.export.owl.translation import expression
from kgml.export.owl.turtle import in_turtle, spelled
from kgml.export.owl.xml import require_syntax, to_xml
from kgml.export.scope import entities_in_scope
from kgml.export.turtle import Document, collection
from kgml.messages import Note, warn
from kgml.models.alignment import names_to_read, notes_on, open_for, requirements
from kgml.models.estimates import describe_estimate, describe_spread
from kgml.models.learned import Estimator, Learned, learned
from kgml.models.numbers import NumberTree
from kgml.rdf.labels import Label
from kgml.rdf.serializer import is_writable
from kgml.rdf.terms import Term, literal
from kgml.rdf.vocabulary import KGML
from kgml.sources import SourceLike
from kgml.sources.base import Needs, Source
from kgml.sources.runs import one_run
from kgml.tasks.entities import Entities, entity_iris
from kgml.tasks.target import Number
from kgml.truth import truth_of
from kgml.truth.ranges import NUMERAL, ranges_of

_ANNOTATIONS = ("confidence", "derived", "predicts", "support")
_OPEN_WORLD = (
    "A reasoner can't conclude 'has no', so it places every entity only with the closure, which"
    " kgml adds when it is given a source. The closure also gives the facts for each term"
    " marked kgml:derived, which OWL can't define."
)


@one_run()
def to_owl(
    model: Learned | Estimator,
    source: "SourceLike | None" = None,
    entities: Entities | None = None,
    syntax: str = "turtle",
    names: Mapping[Any, str] | None = None,
) -> str:
    """The ontology, as "turtle" or "xml". With a source it holds the closure for the entities,
    which by default are all in the model's scope."""
    require_syntax(syntax)
    text = _ontology(learned(model), source, entities, names).turtle()
    return text if syntax == "turtle" else to_xml(text)


def to_manchester(
    model: Learned | Estimator,
    entities: Entities | None = None,
    names: Mapping[Any, str] | None = None,
) -> str:
    """The same axioms as `to_owl` gives without a source."""
    return _ontology(learned(model), None, entities, names).manchester()


def _ontology(
    model: Learned,
    source: "SourceLike | None",
    entities: Entities | None,
    names: Mapping[Any, str] | None,
) -> "Ontology":
    model.require_tree("be written in OWL")
    opened = None if source is None else open_for(model, source)
    known = opened.names if opened else names_to_read(model)
    named = class_names(model, names, known)
    listed = None if entities is None else entity_iris(entities, known)
    if opened:
        listed = entities_in_scope(model, opened) if listed is None else listed
        opened.require(Needs(listed, model.predictor.conditions))
        warn(*notes_on(opened, requirements(model)))
    return Ontology(model, listed, opened, named)


class Ontology:
    """The labels' definitions and, given a source, the closure for the entities."""

    def __init__(
        self,
        model: Learned,
        entities: Sequence[str] | None = None,
        source: Source | None = None,
        names: Mapping[Label, str] | None = None,
    ) -> None:
        self._model, self._tree = model, model.require_tree("be written in OWL")
        self._own, self._source = namespace(checksum(model)), source
        self._entities, names = sorted(set(entities or ())), names or {}
        self.classes = [
            names.get(label, self._own + name)
            for label, name in zip(model.labels, label_names(model), strict=True)
        ]
        if isinstance(self._tree, NumberTree):
            self.classes = [self._own + name for name in leaves_of(self._tree)]
        conditions, ranges = self._tree.conditions, dict(model.ranges)
        if source:
            truth_of(conditions, source, [])  # refuses a source that lacks a hierarchy
            # The definitions must also read the kinds of value that training did not meet.
            found = ranges_of(conditions, source, self._entities, None)
            ranges = {path: kinds | found.get(path, kinds) for path, kinds in ranges.items()}
            ranges = {path: kinds for path, kinds in found.items() if NUMERAL in kinds} | ranges
        ways = (way for condition in conditions for way in alternatives(condition, ranges))
        self._questions = [question for way in ways for question in way.questions()]
        self.signature = Signature(self._own, model.names, self._questions, names.values())
        self._members: dict[str, str] = {}
        scope = self._scope(is_listed=entities is not None)
        meanings, nodes = label_meanings(
            self._tree, lambda condition: expression(condition, ranges, self.signature), self._own
        )
        self._definitions = [
            Definition(iri, all_of([scope, meanings.get(index, NOTHING)]), annotations)
            for index, (iri, annotations) in enumerate(
                zip(self.classes, self._label_annotations(names), strict=True)
            )
        ]
        comment = (remark(COMMENT, "Those who reach a node deep in the tree."),)
        self._definitions += [Definition(iri, meaning, comment) for iri, meaning in nodes.items()]
        for iri in self.signature.stand_ins:
            fact = (
                f"{model.names.shorten(iri)} names a label's class, and the model reads it too."
                " The definitions read a derived class in its place, or they would be circular."
            )
            warn(Note(fact, "Choose another name to read the graph's own class."))

    def turtle(self) -> str:
        document = Document(self._model, self._own, "owl")

        def spell(term: Term) -> str:
            return spelled(term, document.spell)

        def say(kind: str, iri: str, annotations: Annotations, *axioms: str) -> None:
            said = (f"{spell(on)} {spell(value)}" for on, value in annotations)
            document.say(spell(iri), f"a owl:{kind}", *axioms, *said)

        say(*self._header())
        document.heading("The labels" if self._model.labels else "The leaves")
        for iri, meaning, annotations in self._definitions:
            written = in_turtle(meaning, spell).replace("\n", "\n    ")
            say("Class", iri, annotations, f"owl:equivalentClass {written}")
        facts = None
        if source := self._source:  # before the terms are declared, since it names more
            facts = closure_of(self.signature, spell, self._questions, source, self._entities)
        document.heading("The terms")
        for kind, iri, annotations in self._declarations():
            member_of = self._members.get(iri) if kind == "NamedIndividual" else None
            say(kind, iri, annotations, f"a {spell(member_of)}" if member_of else "")
        if facts is not None:
            document.heading("The closure")
            for subject, said in sorted(facts.items()):
                document.say(spell(subject), *sorted(said))
            if len(individuals := self.signature.individuals) > 1:
                members = collection(map(spell, individuals))
                document.say("[]", "a owl:AllDifferent", f"owl:distinctMembers {members}")
        return document.text()

    def manchester(self) -> str:
        return manchester.document(
            self._header(),
            self._definitions,
            self._declarations(),
            self._members,
            self._model.names.prefixes,
        )

    def _scope(self, is_listed: bool) -> Expression:
        """Who gets a label: the listed entities, or else the members of the task's class.

        Beside a closure this also spares a reasoner from trying each label on every neighbour.
        """
        of_class, signature = self._model.of_class, self.signature
        if not is_listed:
            return Named(signature.named_class(of_class)) if of_class else THING
        listed = signature.listed()
        self._members = dict.fromkeys(map(signature.individual, self._entities), listed)
        return Named(listed)

    def _label_annotations(self, named: Mapping[Label, str]) -> Iterator[Annotations]:
        tree, labels = self._tree, self._model.labels
        leaves = [index for index, node in enumerate(tree.nodes) if not node.branches]
        if isinstance(tree, NumberTree):
            yield from (self._leaf_annotations(tree, leaf) for leaf in leaves)
            return
        sizes = np.array([sum(tree.nodes[leaf].counts) for leaf in leaves])
        given = tree.node_probabilities[leaves].argmax(axis=1)
        support = np.bincount(given, sizes, len(labels))
        right = np.bincount(given, sizes * tree.node_confidence[leaves], len(labels))
        for label, size, expected in zip(labels, support, right, strict=True):
            is_iri = label.is_iri and is_writable(label)
            words = remark(LABEL, f"predicted {label.shown(self._model.names)}")
            confidence = KGML + "confidence", literal(f"{expected / (size or 1):.4f}", DECIMAL)
            yield (
                *([] if label in named else [words]),  # the user's class may have its own
                (KGML + "predicts", str(label) if is_iri else literal(visible(label))),
                (KGML + "support", literal(str(int(size)), INTEGER)),
                *([confidence] if size else []),
            )

    def _leaf_annotations(self, tree: NumberTree, leaf: int) -> Annotations:
        """OWL has no arithmetic, so a formula is said in words."""
        target, (constant, formula) = self._model.target, tree.estimates[leaf]
        assert isinstance(target, Number)
        said = describe_estimate(tree, leaf, target, self._model.names)
        return (
            remark(LABEL, f"predicted {said}"),
            remark(COMMENT, describe_spread(tree, leaf, target)),
            *([] if formula else [(KGML + "predicts", literal(target.text(constant.value)))]),
            (KGML + "support", literal(str(tree.nodes[leaf].counts[0]), INTEGER)),
        )

    def _header(self) -> Declaration:
        predicate = self._model.target.predicate
        title = "A kgml tree" + (f" for {self._model.names.show(predicate)}" if predicate else "")
        remarks = remark(LABEL, title), remark(COMMENT, _OPEN_WORLD)
        return Declaration("Ontology", self._own[:-1], remarks)

    def _declarations(self) -> list[Declaration]:
        used = {term for each in self._definitions for term in terms_of(each.meaning)}
        used.update(self._members, self._members.values())
        return [
            *(each for each in self.signature.declarations if self._source or each.iri in used),
            *(Declaration("AnnotationProperty", KGML + name) for name in _ANNOTATIONS),
        ]
