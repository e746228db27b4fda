"""A tree as an OWL 2 DL ontology: a class for each test, each node and each label."""

from collections.abc import Sequence

from kgml.errors import KgmlError
from kgml.export.forks import Fork, forks_of, leaves_of, root_of, rule_in_words, tree_of
from kgml.export.identity import checksum, label_names, namespace
from kgml.export.owl.closure import write_closure
from kgml.export.owl.expressions import any_of, expression
from kgml.export.owl.questions import alternatives
from kgml.export.owl.signature import Signature, annotation
from kgml.export.owl.xml import to_xml
from kgml.export.plain import visible
from kgml.export.scope import entities_in_scope, scope_class
from kgml.export.turtle import Document, blank, collection
from kgml.features.truth import truth_of
from kgml.model import Model
from kgml.sources.base import Source
from kgml.sparql.terms import is_writable, quoted
from kgml.terms import is_absolute_iri, label_term
from kgml.wording import describe

_ANNOTATIONS = ("confidence", "derived", "predicts", "support")
_OPEN_WORLD = (
    "A reasoner can't conclude 'has no', so it places every entity only with the closure, which"
    " `kgml export MODEL SOURCE --to owl` adds. The closure also gives the facts for each term"
    " marked kgml:derived, which OWL can't define."
)


def to_owl(
    model: Model,
    source: Source | None = None,
    entities: Sequence[str] | None = None,
    syntax: str = "turtle",
) -> str:
    """The ontology, as "turtle" or "xml". With a source it holds the closure for the entities,
    which by default are all in the model's scope."""
    if syntax not in ("turtle", "xml"):
        raise KgmlError(f"OWL is written as turtle or xml, not as {syntax}.")
    ontology = Ontology(model)
    if source is not None:
        ontology.close(source, entities_in_scope(model, source) if entities is None else entities)
    else:
        ontology.apply_to(entities)
    return ontology.text() if syntax == "turtle" else to_xml(ontology.text())


class Ontology(Document):
    def __init__(self, model: Model) -> None:
        self._model, self._tree = model, tree_of(model, "OWL")
        own = namespace(checksum(model))
        super().__init__(model, own, "owl")
        self._root = f":{root_of(self._tree)}"
        ways = (way for condition in self._tree.conditions for way in alternatives(condition))
        self._questions = [way.question for way in ways]
        self.signature = Signature(self, model.names, self._questions)
        title = "A kgml tree" + (
            f" for {model.names.show(model.run.target)}" if model.run.target else ""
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
        elif of_class := scope_class(self._model):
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
        shown = [model.names.show(x) if is_absolute_iri(x) else x for x in model.labels]
        classes = [f":{name}" for name in label_names(model)]
        members: list[list[str]] = [[] for _ in classes]
        self.heading("The rules, and the labels that they predict")
        for rule in tree.rules():
            name, label = f"leaf{rule.leaf}", tree.label_at(rule.leaf)
            members[label].append(f":{name}")
            self.say(
                f":{name}",
                annotation("rdfs:label", f"{name}: {shown[label]}"),
                annotation("rdfs:comment", rule_in_words(rule, model.names)),
                f"rdfs:subClassOf {classes[label]}",
                f"kgml:support {sum(tree.nodes[rule.leaf].counts)}",
                f"kgml:confidence {tree.node_probabilities[rule.leaf, label]:.4f}",
            )
        for name, label_text, words, leaves in zip(
            classes, model.labels, shown, members, strict=True
        ):
            term = label_term(label_text)
            value = (
                self.term(term)
                if term == label_text and is_writable(term)
                else quoted(visible(label_text))
            )
            self.say(
                name,
                "a owl:Class",
                annotation("rdfs:label", f"predicted {words}"),
                f"kgml:predicts {value}",
                f"owl:equivalentClass {any_of(leaves)}" if leaves else "",
            )
