"""One condition as a graph pattern, which matches each ?entity with each ?node that passes."""

from collections.abc import Container
from typing import assert_never

from kgml.conditions import (
    DATE,
    NUMBER,
    Anything,
    AtLeast,
    Is,
    Member,
    Range,
    Resource,
    Step,
    Test,
    Under,
    Words,
)
from kgml.sparql import literals
from kgml.sparql.terms import Spelling, double, is_writable, quoted
from kgml.terms import BOOLEAN, STRING, Term, is_literal, split_literal


class Pattern:
    """The constants in which similar conditions differ are slots: variables, whose values are in
    `slots`, so that one pattern and a table can stand for thousands of conditions.

    Slots named in `inline` are written out in place. A Words test must have one form.
    """

    def __init__(self, condition: AtLeast, spell: Spelling, inline: Container[str] = ()) -> None:
        self.slots: dict[str, str] = {}
        self.triples: list[str] = []
        self.binds: list[str] = []
        self.filters: list[str] = []
        self._spell, self._inline = spell, inline
        self.least = self._slot("?least", str(condition.count)) if condition.count > 1 else None
        self._test(condition.test, "?node")
        end = "?node"
        if isinstance(condition.test, Is) and not self.filters:
            end = self._term("?node", condition.test.value)
        self._walk(condition, end)
        if condition.others:
            self.filters.append(f"!sameTerm({end}, ?entity)")

    def _walk(self, condition: AtLeast, end: str) -> None:
        path, steps = condition.path, []
        nodes = ["?entity", *(f"?node{i}" for i in range(1, len(path))), end]
        for i, step in enumerate(path):
            predicate = f"?step{i + 1}"
            if isinstance(step, Step):
                predicate = self._term(predicate, step.predicate)
            else:
                self._exclude(predicate, step.excluded)
            here, there = nodes[i : i + 2]
            subject, value = (there, here) if step.inverse else (here, there)
            steps.append(f"{subject} {predicate} {value} .")
            if step.inverse and i and not path[i - 1].inverse:
                self.filters.append(f"!isLiteral({here})")
        self.triples[:0] = steps

    def _test(self, test: Test, node: str) -> None:
        match test:
            case Anything(language):
                if language:
                    self.filters.append(f"!isLiteral(?node) || {literals.in_language(language)}")
            case Resource():
                self.filters.append("!isLiteral(?node)")
            case Is(value):
                if is_literal(value):
                    self._literal(node, value)
            case Under():
                self._under(test, node)
            case Member(via, of):
                self._test(of, "?kind")
                named = isinstance(of, Is) and not self.filters
                kind = self._term("?kind", of.value) if isinstance(of, Is) and named else "?kind"
                self.triples.insert(0, f"?node {self._term('?via', via)} {kind} .")
            case Range():
                self._range(test)
            case Words(_, forms, language):
                self.filters.append(literals.IS_STRING)
                if language:
                    self.filters.append(literals.in_language(language))
                self._word(*forms)
            case _:
                assert_never(test)

    def _literal(self, node: str, value: Term) -> None:
        # Not by the term itself: for some engines "x" is not "x"^^xsd:string, and true is 1.
        text, datatype, language = split_literal(value)
        self.filters.append(f"isLiteral({node})")
        if language:
            self.filters.append(f"LCASE(LANG({node})) = {quoted(language)}")
        elif datatype == STRING:
            self.filters.append(f'LANG({node}) = "" && DATATYPE({node}) = xsd:string')
        else:
            self.filters.append(f"STR(DATATYPE({node})) = {quoted(datatype)}")
        if datatype == BOOLEAN and text in ("true", "false"):
            self.filters.append(f'STR({node}) IN ("{text}", "{int(text == "true")}")')
        else:
            self.filters.append(f"STR({node}) = {self._slot('?text', quoted(text))}")

    def _under(self, test: Under, node: str) -> None:
        concept = self._term("?concept", test.concept)
        if not test.hierarchy:
            self.filters.append(f"sameTerm({node}, {concept})")
            return
        ways = "|".join("^" * step.inverse + self._spell(step.predicate) for step in test.hierarchy)
        self.triples.append(f"{node} ({ways})* {concept} .")
        self.filters.append(f"!isLiteral({node})")

    def _range(self, test: Range) -> None:
        value = literals.value_on(test.scale)
        guard = literals.has_value(test.scale, self._spell)
        self.binds.append(f"BIND(IF({guard},\n  {value}, ?none) AS ?value)")
        threshold = self._slot("?threshold", double(test.threshold))
        if test.scale == NUMBER:
            single = self._slot("?single", double(literals.single_threshold(test.threshold)))
            threshold = f"IF(DATATYPE(?node) = xsd:float, {single}, {threshold})"
        self.filters.append(f"?value {'<' if test.below else '>='} {threshold}")
        if test.scale != DATE:
            self.filters.append(literals.IS_FINITE)

    def _word(self, form: str) -> None:
        if form.isascii():
            self.binds.append(f"BIND({literals.ASCII_WORDS} AS ?words)")
            self.filters.append(f"CONTAINS(?words, {self._slot('?word', quoted(f' {form} '))})")
        else:
            pattern = self._slot("?word", quoted(literals.word_pattern([form])))
            self.filters.append(f"REGEX(STR(?node), {pattern})")

    def _exclude(self, variable: str, predicates: tuple[str, ...]) -> None:
        if valid := [self._spell(iri) for iri in predicates if is_writable(iri)]:
            self.filters.append(f"{variable} NOT IN ({', '.join(valid)})")
        self.filters += [
            f"STR({variable}) != {quoted(p)}" for p in predicates if not is_writable(p)
        ]

    def _term(self, variable: str, iri: str) -> str:
        if is_writable(iri):
            return self._slot(variable, self._spell(iri))
        self.filters.append(f"isIRI({variable}) && STR({variable}) = {quoted(iri)}")
        return variable

    def _slot(self, variable: str, value: str) -> str:
        self.slots[variable] = value
        return value if variable in self._inline else variable
