"""A tree as an OWL 2 DL ontology: a class for each test, each node and each label."""

from collections.abc import Sequence

from kgml._util.text import visible
from kgml.conditions.wording import describe
from kgml.export.forks import Fork, forks_of, leaves_of, root_of
from kgml.export.identity import checksum, label_names, namespace
from kgml.export.owl.closure import write_closure
from kgml.export.owl.expressions import any_of, expression
from kgml.export.owl.questions import alternatives
from kgml.export.owl.signature import Signature, annotation
from kgml.export.owl.xml import to_xml
from kgml.export.scope import entities_in_scope
from kgml.export.turtle import Document, blank, collection
from kgml.messages import KgmlError
from kgml.models.alignment import names_to_read, open_for
from kgml.models.learned import Estimator, Learned, learned
from kgml.models.rules import describe_rule
from kgml.rdf.serializer import is_writable, quoted
from kgml.sources import SourceLike
from kgml.sources.base import Needs, Source
from kgml.tasks.entities import Entities, entity_iris
from kgml.truth import truth_of

_ANNOTATIONS = ("confidence", "derived", "predicts", "support")
_OPEN_WORLD = (
    "A reasoner can't conclude 'has no', so it places every entity only with the closure, which"
    " kgml adds when it is given a source. The closure also gives the facts for each term"
    " marked kgml:derived, which OWL can't define."
)


def to_owl(
    model: Learned | Estimator,
    source: "SourceLike | None" = None,
    entities: Entities | None = None,
    syntax: str = "turtle",
) -> str:
    """The ontology, as "turtle" or "xml". With a source it holds the closure for the entities,
    which by default are all in the model's scope."""
    if syntax not in ("turtle", "xml"):
        raise KgmlError(f"OWL is written as turtle or xml, not as {syntax}.")
    model = learned(model)
    ontology = Ontology(model)
    if source is None:
        ontology.apply_to(None if entities is None else entity_iris(entities, names_to_read(model)))
    else:
        source = open_for(model, source)
        listed = (
            entities_in_scope(model, source)
            if entities is None
            else entity_iris(entities, source.names)
        )
        source.require(Needs(listed, model.predictor.conditions))
        ontology.close(source, listed)
    return ontology.text() if syntax == "turtle" else to_xml(ontology.text())


class Ontology(Document):
    def __init__(self, model: Learned) -> None:
        self._model, self._tree = model, model.require_tree("be written in OWL")
        own = namespace(checksum(model))
        super().__init__(model, own, "owl")
        self._root = f":{root_of(self._tree)}"
        ways = (way for condition in self._tree.conditions for way in alternatives(condition))
        self._questions = [way.question for way in ways]
        self.signature = Signature(self, model.names, self._questions)
        title = "A kgml tree" + (
            f" for {model.names.show(model.target.predicate)}" if model.target.predicate else ""
        )
        self.say(
            f"<{own[:-1]}>",
            "a owl:Ontology",
            annotation("rdfs:label", title),
            annotation("rdfs:comment", _OPEN_WORLD),
        )
        for name in _ANNOTATIONS:
            self.say(f"kgml:{name}", "a owl:AnnotationProperty")
        self._forks(forks_of(self._tree))
        self._labels()

    def close(self, source: Source, entities: Sequence[str]) -> None:
        truth_of(self._tree.conditions, source, [])  # refuses a source that lacks a hierarchy
        self.heading("The closure")
        entities = sorted(set(entities))
        self._include(entities)
        write_closure(self, self.signature, self._questions, source, entities)
        self._declare_individuals()

    def apply_to(self, entities: Sequence[str] | None) -> None:
        if entities is not None:
            self._include(sorted(set(entities)))
        elif of_class := self._model.of_class:
            self.say(self.signature.named_class(of_class), f"rdfs:subClassOf {self._root}")
        else:
            self.say(self._root, "owl:equivalentClass owl:Thing")
        self._declare_individuals()

    def _include(self, entities: Sequence[str]) -> None:
        for entity in entities:
            self.say(self.signature.individual(entity), f"a {self._root}")

    def _declare_individuals(self) -> None:
        for term, name in sorted(self.signature.individuals.items()):
            label = self._model.names.labels.get(term)
            self.say(
                name, "a owl:NamedIndividual", annotation("rdfs:label", label) if label else ""
            )

    def _forks(self, forks: list[Fork]) -> None:
        self.heading("The tests")
        self.say(":test", "a owl:Class", 'rdfs:label "tests"')
        tests = {c: f":test{i}" for i, c in enumerate(dict.fromkeys(f.condition for f in forks), 1)}
        words = {condition: describe(condition, self._model.names) for condition in tests}
        for condition, name in tests.items():
            meaning = f"owl:equivalentClass {expression(condition, self.signature)}"
            label = annotation("rdfs:label", words[condition])
            self.say(name, "a owl:Class", label, "rdfs:subClassOf :test", meaning)
        self.heading("The tree")
        leaves = leaves_of(self._tree)
        self.say(self._root, "a owl:Class", 'rdfs:label "entities to classify"' * bool(forks))
        for fork in forks:
            test = tests[fork.condition]
            failed = blank("a owl:Class", f"owl:complementOf {test}")
            for place, answer, side in ((fork.yes, "yes", test), (fork.no, "no", failed)):
                both = blank(
                    "a owl:Class", f"owl:intersectionOf {collection([f':{fork.at}', side])}"
                )
                label = annotation("rdfs:label", f"{place}, {answer}: {words[fork.condition]}")
                self.say(
                    f":{place}",
                    "a owl:Class",
                    "" if place in leaves else label,
                    f"rdfs:subClassOf :{fork.at}",
                    f"owl:equivalentClass {both}",
                )

    def _labels(self) -> None:
        model, tree = self._model, self._tree
        shown = [label.shown(model.names) for label in model.labels]
        classes = [f":{name}" for name in label_names(model)]
        members: list[list[str]] = [[] for _ in classes]
        self.heading("The rules, and the labels that they predict")
        for rule in tree.rules():
            name, label = f"leaf{rule.leaf}", tree.label_at(rule.leaf)
            members[label].append(f":{name}")
            self.say(
                f":{name}",
                annotation("rdfs:label", f"{name}: {shown[label]}"),
                annotation("rdfs:comment", describe_rule(rule, model.names)),
                f"rdfs:subClassOf {classes[label]}",
                f"kgml:support {sum(tree.nodes[rule.leaf].counts)}",
                f"kgml:confidence {tree.node_probabilities[rule.leaf, label]:.4f}",
            )
        for name, predicted, words, leaves in zip(
            classes, model.labels, shown, members, strict=True
        ):
            is_iri = predicted.is_iri and is_writable(predicted)
            value = self.term(predicted) if is_iri else quoted(visible(predicted))
            self.say(
                name,
                "a owl:Class",
                annotation("rdfs:label", f"predicted {words}"),
                f"kgml:predicts {value}",
                f"owl:equivalentClass {any_of(leaves)}" if leaves else "",
            )
