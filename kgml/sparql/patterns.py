"""One condition as a graph pattern, which matches each ?entity with each ?node that passes."""

import re
from collections.abc import Container
from typing import assert_never

from kgml.conditions import (
    Anything,
    AtLeast,
    Having,
    Is,
    Member,
    Range,
    Resource,
    Test,
    Under,
    Words,
)
from kgml.messages import KgmlError
from kgml.rdf.literals import DATE, NUMBER
from kgml.rdf.paths import Step
from kgml.rdf.serializer import Serializer, double, is_writable, quoted
from kgml.rdf.terms import BOOLEAN, STRING, Term, is_literal, split_literal
from kgml.sparql import literals


class Pattern:
    """The constants in which similar conditions differ are slots: variables, whose values are in
    `slots`, so that one pattern and a table can stand for thousands of conditions.

    Slots named in `inline` are written out in place. A Words test must have one form.
    """

    def __init__(self, condition: AtLeast, spell: Serializer, inline: Container[str] = ()) -> None:
        self.slots: dict[str, str] = {}
        self.triples: list[str] = []
        self.binds: list[str] = []
        self.filters: list[str] = []
        self.comparisons: list[str] = []  # filters that use slots, on the variables in:
        self.results: list[str] = []
        self._spell, self._inline = spell, inline
        if condition.count > 1:
            self.comparisons.append(f"?count >= {self._slot('?least', str(condition.count))}")
        end = self._test(condition.test, "?node", counted=condition.count > 1)
        self._walk(condition, end)
        if condition.others:
            self.filters.append(f"{end} != ?entity")  # Virtuoso gets sameTerm wrong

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

    def _test(self, test: Test, node: str, counted: bool = False) -> str:
        """Add what the node must pass, and return the variable or constant that stands for it."""
        match test:
            case Anything(language):
                if language:
                    self.filters.append(f"!isLiteral(?node) || {literals.in_language(language)}")
            case Resource():
                self.filters.append("!isLiteral(?node)")
            case Is(value) if is_literal(value):
                self._literal(node, value)
            case Is(value) | Under(value, ()):
                if counted:  # one node is never enough
                    self.filters.append("1 = 0")
                    return node
                return self._term(node, value)
            case Under():
                self._under(test, node)
            case Member(via, of):
                kind = self._test(of, "?kind")
                self.triples.insert(0, f"?node {self._term('?via', via)} {kind} .")
            case Range():
                self._range(test)
            case Words(_, forms, language):
                self.filters.append(literals.IS_STRING)
                if language:
                    self.filters.append(literals.in_language(language))
                self._word(*forms)
            case Having():
                raise KgmlError("Two facts about one node can't be written in SPARQL yet.")
            case _:
                assert_never(test)
        return node

    def _under(self, test: Under, node: str) -> None:
        # Virtuoso loses matches of a * path when it knows both ends, and a concept may have a vast
        # subtree. So the path goes up from the node, and the concept is compared afterwards.
        ways = "|".join("^" * way.inverse + self._spell(way.predicate) for way in test.hierarchy)
        concept = self._term("?concept", test.concept)
        self.filters.append(f"!isLiteral({node})")
        self.triples.append(f"{node} ({ways})* ?above .")
        if concept == "?concept":
            self.binds.append("BIND(?above AS ?concept)")
            self.results += ["?concept"] if "?concept" in self.slots else []
        else:
            # The added space keeps Virtuoso from putting the concept back into the path.
            self.binds.append('BIND(CONCAT(STR(?above), " ") AS ?top)')
            self.filters.append(f"isIRI(?above) && ?top = {quoted(test.concept + ' ')}")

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
        elif (slot := self._slot("?text", quoted(text))) != "?text":
            self.filters.append(f"STR({node}) = {slot}")
        else:
            self.binds.append(f"BIND(STR({node}) AS ?text)")
            self.results.append("?text")

    def _range(self, test: Range) -> None:
        value = literals.value_on(test.scale)
        guard = literals.has_value(test.scale, self._spell)
        self.binds.append(f"BIND(IF({guard},\n  {value}, ?none) AS ?value)")
        self.results.append("?value")
        threshold = self._slot("?threshold", double(test.threshold))
        if test.scale == NUMBER:
            self.binds.append("BIND(IF(DATATYPE(?node) = xsd:float, 1, 0) AS ?float)")
            self.results.append("?float")
            single = self._slot("?single", double(literals.single_threshold(test.threshold)))
            threshold = f"IF(?float = 1, {single}, {threshold})"
        self.comparisons.append(f"?value {'<' if test.below else '>='} {threshold}")
        if test.scale != DATE:
            self.comparisons.append(literals.IS_FINITE)

    def _word(self, form: str) -> None:
        if form.isascii():
            self.binds.append(f"BIND({literals.ASCII_WORDS} AS ?words)")
            self.comparisons.append(f"CONTAINS(?words, {self._slot('?word', quoted(f' {form} '))})")
            return
        # Cheap tests come first, since a pattern from a table is compiled for each row.
        self.filters.append(literals.HAS_OTHER_LETTERS)
        found = f"REGEX(?node, {self._slot('?pattern', quoted(literals.word_pattern([form])))})"
        if part := max(re.split("[^0-9a-z]+", form), key=len):
            found = f"CONTAINS(LCASE(STR(?node)), {self._slot('?part', quoted(part))}) && {found}"
        self.comparisons.append(found)

    def _exclude(self, variable: str, predicates: tuple[str, ...]) -> None:
        if valid := [self._spell(iri) for iri in predicates if is_writable(iri)]:
            self.filters.append(f"{variable} NOT IN ({', '.join(valid)})")
        self.filters += [
            f"STR({variable}) != {quoted(p)}" for p in predicates if not is_writable(p)
        ]

    def _term(self, variable: str, iri: str) -> str:
        if is_writable(iri):
            return self._slot(variable, self._spell(iri))
        self.filters.append(f"!isLiteral({variable}) && STR({variable}) = {quoted(iri)}")
        return variable

    def _slot(self, variable: str, value: str) -> str:
        self.slots[variable] = value
        return value if variable in self._inline else variable
