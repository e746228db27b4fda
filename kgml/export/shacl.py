"""A tree as SHACL rules (SHACL Advanced Features), which are themselves RDF.

Ordered rules walk each entity down the tree by `kgml:reaches`, and each leaf's rule adds
`kgml:prediction`. A condition is a core shape where one means the same, and SPARQL otherwise.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count, pairwise
from typing import assert_never

from kgml.conditions import (
    Anything,
    AtLeast,
    Atom,
    Having,
    Is,
    Member,
    Range,
    Resource,
    Test,
    Under,
    Vote,
    Words,
    members_of,
    of_entity,
)
from kgml.conditions.reads import iris_of, reads_of
from kgml.conditions.wording import describe
from kgml.export.estimates import estimate_expression
from kgml.export.forks import Fork, forks_of, leaves_of, root_of
from kgml.export.identity import checksum, namespace
from kgml.export.scope import scope_conditions, scope_pattern
from kgml.export.turtle import Document, blank, collection, each, lines
from kgml.messages import KgmlError
from kgml.models.estimates import describe_estimate
from kgml.models.learned import Learned
from kgml.models.numbers import NumberTree
from kgml.models.rules import describe_rule
from kgml.models.trees import Tree
from kgml.rdf.paths import Path, Step
from kgml.rdf.serializer import Serializer, is_writable, quoted
from kgml.rdf.terms import STRING, Term, is_literal, split_literal
from kgml.rdf.text import EVERY_LANGUAGE
from kgml.rdf.vocabulary import KGML, XSD
from kgml.sparql.amounts import as_literal, with_median
from kgml.sparql.literals import word_pattern
from kgml.sparql.matches import blocks_for, braced, one_of, select, union
from kgml.tasks.target import Number

_INFERRED = (KGML + "prediction", KGML + "reaches")


def to_shacl(model: Learned, entities: Sequence[str] | None = None) -> str:
    """Turtle, with rules for the entities or for the model's scope."""
    tree, shapes = model.require_tree("be written in SHACL"), _Shapes(model)
    shapes.start(root_of(tree), entities)
    for fork in forks_of(tree):
        shapes.fork(fork)
    rules = {rule.leaf: rule for rule in tree.rules()}
    for name, leaf in leaves_of(tree).items():
        shapes.shape(
            name,
            describe_rule(rules[leaf], model.names),
            f"sh:targetNode :{name}"
            if isinstance(tree, NumberTree) and tree.estimates[leaf].formula
            else shapes.target(shapes.reaching(name)),
            f"kgml:support {sum(tree.nodes[leaf].counts)}",
            *(
                shapes.estimate(tree, leaf)
                if isinstance(tree, NumberTree)
                else shapes.verdict(tree, leaf)
            ),
        )
    return shapes.text()


class _Shapes(Document):
    def __init__(self, model: Learned) -> None:
        self._model, self._namespace = model, namespace(checksum(model))
        super().__init__(model, self._namespace, "rdf", "sh")
        self._order = count()

    def shape(self, name: str, label: str, *properties: str) -> None:
        heading = f"a sh:NodeShape ; sh:order {next(self._order)}"
        self.say(f":{name}", heading, f"rdfs:label {quoted(label)}", *properties)

    def start(self, root: str, entities: Sequence[str] | None) -> None:
        spell = Serializer({"xsd": XSD})
        if entities is None:
            scope = scope_pattern(map(_blind, scope_conditions(self._model)), spell)
            targets = self.target(scope, spell)
        elif all(map(is_writable, entities)):
            targets = each("sh:targetNode", map(self.spell, dict.fromkeys(entities)))
        else:
            targets = self.target(
                f"{one_of('?entity', entities, spell)}\nFILTER(BOUND(?entity))", spell
            )
        rule = f"sh:rule {_rule('kgml:reaches', f':{root}')}"
        self.shape("start", "the entities to classify", targets, rule)

    def fork(self, fork: Fork) -> None:
        words, here = describe(fork.condition, self._model.names), self.reaching(fork.at)
        shapes = {member: self._core(member) for member in members_of(fork.condition)}
        core = self._joined({member: shape for member, shape in shapes.items() if shape})
        if rest := [member for member, shape in shapes.items() if not shape]:
            spell = Serializer({"xsd": XSD})
            blocks = blocks_for([(_blind(member), "1") for member in rest], spell, braced(here))
            target = self.target(union(blocks), spell)
            rule = f"sh:rule {_rule('kgml:reaches', f':{fork.yes}')}"
            self.shape(f"{fork.at}-query", words, target, rule)
        passed = blank("sh:path kgml:reaches", f"sh:hasValue :{fork.yes}")
        rules = [
            _rule(
                "kgml:reaches",
                f":{fork.no}",
                "sh:order 1",
                f"sh:condition {_shape(f'sh:not {passed}')}",
            )
        ]
        if core:
            listed = collection(f"\n            {shape}" for shape in core)
            test = _shape(f"sh:property {core[0]}" if len(core) == 1 else f"sh:or {listed}")
            rules.insert(
                0, _rule("kgml:reaches", f":{fork.yes}", "sh:order 0", f"sh:condition {test}")
            )
        self.shape(fork.at, words, self.target(here), lines("sh:rule", rules))

    def verdict(self, tree: Tree, leaf: int) -> list[str]:
        if not is_writable(term := self._model.labels[tree.label_at(leaf)].term):
            raise KgmlError(
                f"The label {term} is not a valid IRI, so no SHACL file can hold it."
                " Export the rules as SPARQL."
            )
        rule = _rule("kgml:prediction", self.spell(term))
        return [f"kgml:confidence {tree.node_confidence[leaf]:.4f}", f"sh:rule {rule}"]

    def estimate(self, tree: NumberTree, leaf: int) -> list[str]:
        """A constant is a triple rule. Core SHACL has no arithmetic, so a formula is SPARQL."""
        target, estimate = self._model.target, tree.estimates[leaf]
        assert isinstance(target, Number)
        words = f"rdfs:comment {quoted(describe_estimate(tree, leaf, target, self._model.names))}"
        if not estimate.formula:
            value = self.spell(target.answer(estimate.constant.value).term)
            return [words, f"sh:rule {_rule('kgml:prediction', value)}"]
        spell = Serializer({"kgml": KGML, "xsd": XSD})
        # The leaf itself is the focus, so that the query runs once, and not once an entity.
        here = "?entity kgml:reaches $this ."
        rows = braced(select("?entity $this (0 AS ?leaf) (1 AS ?path)", here))
        found = with_median(rows, {1: estimate.formula.median}, spell, here, "$this")
        found += f"\nBIND({estimate_expression(estimate)} AS ?answer)\n"
        found += as_literal("?answer", target.datatype, spell)
        query = f"CONSTRUCT {{ ?entity kgml:prediction ?label }}\nWHERE {braced(found)}"
        query = spell.declarations() + query
        return [words, "sh:rule " + blank("a sh:SPARQLRule", f"sh:construct {quoted(query)}")]

    def reaching(self, place: str) -> str:
        return f"?entity <{KGML}reaches> <{self._namespace}{place}> ."

    def target(self, pattern: str, spell: Serializer | None = None) -> str:
        query = select("DISTINCT (?entity AS ?this)", pattern)
        query = spell.declarations() + query if spell else " ".join(query.split())
        return "sh:target " + blank("a sh:SPARQLTarget", f"sh:select {quoted(query)}")

    def _joined(self, shapes: Mapping[Atom, str]) -> list[str]:
        """Alternatives, with one shape for all the values of a path, which is then read once."""
        values, rest = defaultdict[Path, list[Term]](list), []
        for member, shape in shapes.items():
            match of_entity(member):
                case AtLeast(path=path, test=Is(value), count=1):
                    values[path].append(value)
                case _:
                    rest.append(shape)
        return [
            *(_having(self._path(path), self._among(own)) for path, own in values.items()),
            *rest,
        ]

    def _core(self, condition: Atom) -> str | None:
        if isinstance(condition := of_entity(condition), Vote):
            return None  # core SHACL can't compare two counts
        steps = [step for step in condition.path if isinstance(step, Step)]
        upwards = (step.predicate for read in reads_of(condition) for step in read.hierarchy)
        if (
            condition.others
            or len(steps) < len(condition.path)
            # A SHACL path would go on from a literal.
            or any(second.inverse > first.inverse for first, second in pairwise(steps))
            or not all(map(is_writable, [*iris_of(condition), *upwards]))
        ):
            return None
        passing = self._passing(condition.test)
        if passing is None:
            return None
        return _having(self._path(condition.path), passing, condition.count)

    def _passing(self, test: Test) -> str | None:
        """The constraints on a node that passes, if core SHACL has them."""
        resource = "sh:nodeKind sh:BlankNodeOrIRI"
        match test:
            case Anything(language):
                return _in_language(language)
            case Resource():
                return resource
            case Is(value):
                return self._among([value]) if is_writable(value) else None
            case Under(concept, ()):
                return self._passing(Is(concept))
            case Under(concept, hierarchy):
                ways = [self._step(step) for step in hierarchy]
                way = blank(f"sh:alternativePath {collection(ways)}") if len(ways) > 1 else ways[0]
                path = f"sh:path [ sh:zeroOrMorePath {way} ]"
                return (
                    f"{resource} ; sh:property {blank(path, f'sh:hasValue {self.spell(concept)}')}"
                )
            case Member(via, of):
                inner = self._passing(of)
                return inner and f"sh:property {_having(self.spell(via), inner)}"
            case Range():
                return None  # sh:minInclusive compares datatypes in its own way
            case Words(_, forms, language):
                string = "[ sh:datatype xsd:string ] [ sh:datatype rdf:langString ]"
                pattern = f"sh:pattern {quoted(word_pattern(forms))}"
                return " ; ".join(
                    filter(None, [f"sh:or ( {string} )", _in_language(language), pattern])
                )
            case Having(facts):
                shapes = [shape for fact in facts if (shape := self._core(fact))]
                complete = len(shapes) == len(facts)
                return f"{resource} ; {each('sh:property', shapes)}" if complete else None
            case _:
                assert_never(test)

    def _among(self, values: Sequence[Term]) -> str:
        spellings = []
        for value in values:
            spellings.append(self.spell(value))
            # Some engines tell "x" from "x"^^xsd:string.
            if is_literal(value) and split_literal(value).datatype == STRING:
                spellings.append(f"{spellings[-1]}^^xsd:string")
        return f"sh:in {collection(spellings)}"

    def _path(self, path: Path) -> str:
        steps = [self._step(step) for step in path if isinstance(step, Step)]
        return collection(steps) if len(steps) > 1 else steps[0]

    def _step(self, step: Step) -> str:
        predicate = self.spell(step.predicate)
        return blank(f"sh:inversePath {predicate}") if step.inverse else predicate


def _blind(condition: Atom) -> Atom:
    """Any-predicate steps must not follow what the rules have added."""
    path = (
        step if isinstance(step, Step) else replace(step, excluded=step.excluded + _INFERRED)
        for step in condition.path
    )
    return replace(of_entity(condition), path=tuple(path))


def _shape(constraints: str) -> str:
    return blank("a sh:NodeShape", constraints)


def _having(path: str, constraints: str, least: int = 1) -> str:
    if not constraints:
        return blank(f"sh:path {path}", f"sh:minCount {least}")
    shape = f"sh:qualifiedValueShape {blank(constraints)}"
    return blank(f"sh:path {path}", shape, f"sh:qualifiedMinCount {least}")


def _in_language(language: str | None) -> str:
    if not language:
        return ""
    untagged = "[ sh:not [ sh:datatype rdf:langString ] ]"
    tags = f"{quoted(language)} {quoted(EVERY_LANGUAGE)}"
    return f"sh:or ( {untagged} [ sh:languageIn ( {tags} ) ] )"


def _rule(predicate: str, value: str, *more: str) -> str:
    triple = f"sh:subject sh:this ; sh:predicate {predicate} ; sh:object {value}"
    return blank("a sh:TripleRule", triple, *more)
