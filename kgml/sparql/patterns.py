"""One condition as a graph pattern, which matches each ?entity with each ?node that passes."""

import re
from collections.abc import Container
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
    of_entity,
)
from kgml.rdf.literals import DATE, NUMBER
from kgml.rdf.paths import Path, Step
from kgml.rdf.serializer import Serializer, double, is_writable, quoted
from kgml.rdf.terms import BOOLEAN, STRING, Term, is_literal, split_literal
from kgml.sparql import literals


class Pattern:
    """The constants in which similar conditions differ are slots: variables, whose values are in
    `slots`, so that one pattern and a table can stand for thousands of conditions.

    Slots named in `inline` are written out in place. A Words test must have one form.
    """

    def __init__(self, condition: Atom, spell: Serializer, inline: Container[str] = ()) -> None:
        self.slots: dict[str, str] = {}
        self.triples: list[str] = []
        self.binds: list[str] = []
        self.filters: list[str] = []
        self.comparisons: list[str] = []  # filters that use slots, on the variables in:
        self.results: list[str] = []
        self.voters: Pattern | None = None  # of a vote, whose own nodes are those in favour
        self._spell, self._inline = spell, inline
        match condition := of_entity(condition):
            case AtLeast(count, _, test):
                self.counted = count > 1  # whether ?count must be the number of nodes
                if self.counted:
                    self.comparisons.append(f"?count >= {self._slot('?least', str(count))}")
            case Vote(path, share=share, others=others):
                self.counted, test = True, condition.in_favour
                self.voters = Pattern(AtLeast(1, path, condition.voter, others), spell, inline)
                part = self._slot("?numerator", str(share.numerator))
                whole = self._slot("?denominator", str(share.denominator))
                self.comparisons.append(f"?count * {whole} >= ?voters * {part}")
            case _:
                assert_never(condition)
        end = self._test(test, "?node")
        self._walk(condition, end)
        if condition.others:
            self.filters.append(f"{end} != ?entity")  # Virtuoso gets sameTerm wrong

    @property
    def shape(self) -> tuple[str, ...]:
        """What patterns that can share a table have in common."""
        own = (*self.slots, *self.triples, *self.binds, *self.filters, *self.comparisons)
        return own + (self.voters.shape if self.voters else ())

    def _walk(self, condition: Atom, end: str) -> None:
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

    def _test(self, test: Test, node: str, suffix: str = "") -> str:
        """Add what the node must pass, and return the variable or constant that stands for it.

        The suffix keeps the variables of one fact apart from those of another.
        """
        match test:
            case Anything(language):
                if language:
                    readable = literals.in_language(node, language)
                    self.filters.append(f"!isLiteral({node}) || {readable}")
            case Resource():
                self.filters.append("!isLiteral(?node)")
            case Is(value) if is_literal(value):
                self._literal(node, value, suffix)
            case Is(value) | Under(value, ()):
                if self.counted and node == "?node":  # one node is never enough
                    self.filters.append("1 = 0")
                    return node
                return self._term(node, value)
            case Under():
                self._under(test, node, suffix)
            case Member(via, of):
                self._fact((Step(via),), of, "")
            case Range():
                self._range(test, node, suffix)
            case Words(_, forms, language):
                self.filters.append(literals.IS_STRING)
                if language:
                    self.filters.append(literals.in_language(node, language))
                self._word(*forms)
            case Having(facts):
                for number, fact in enumerate(facts, 1):
                    self._fact(fact.path, fact.test, str(number) * (number > 1))
            case _:
                assert_never(test)
        return node

    def _fact(self, path: Path, test: Test, suffix: str) -> None:
        before, here = len(self.triples), "?node"
        end = self._test(test, f"?end{suffix}", suffix)
        for i, step in enumerate(path):
            assert isinstance(step, Step)
            there = end if i == len(path) - 1 else f"?part{suffix}"
            subject, value = (there, here) if step.inverse else (here, there)
            via = self._term(f"?via{suffix}{'_next' * i}", step.predicate)
            self.triples.insert(before + i, f"{subject} {via} {value} .")
            if step.inverse:
                self.filters.append(f"!isLiteral({here})")
            here = there

    def _under(self, test: Under, node: str, suffix: str) -> None:
        # Virtuoso loses matches of a * path when it knows both ends, and a concept may have a vast
        # subtree. So the path goes up from the node, and the concept is compared afterwards.
        ways = "|".join("^" * way.inverse + self._spell(way.predicate) for way in test.hierarchy)
        slot, above, top = (f"?{name}{suffix}" for name in ("concept", "above", "top"))
        concept = self._term(slot, test.concept)
        self.filters.append(f"!isLiteral({node})")
        self.triples.append(f"{node} ({ways})* {above} .")
        if concept == slot:
            self.binds.append(f"BIND({above} AS {slot})")
            self.results += [slot] if slot in self.slots else []
        else:
            # The added space keeps Virtuoso from putting the concept back into the path.
            self.binds.append(f'BIND(CONCAT(STR({above}), " ") AS {top})')
            self.filters.append(f"isIRI({above}) && {top} = {quoted(test.concept + ' ')}")

    def _literal(self, node: str, value: Term, suffix: str) -> None:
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
        elif (slot := self._slot(f"?text{suffix}", quoted(text))) != f"?text{suffix}":
            self.filters.append(f"STR({node}) = {slot}")
        else:
            self.binds.append(f"BIND(STR({node}) AS {slot})")
            self.results.append(slot)

    def _range(self, test: Range, node: str, suffix: str) -> None:
        def bound(name: str, number: float) -> str:
            # Nodes must be compared before they are counted, and so before any table is joined.
            return double(number) if self.counted else self._slot(name + suffix, double(number))

        value, is_float = f"?value{suffix}", f"?float{suffix}"
        guard = literals.has_value(node, test.scale, self._spell)
        measured = literals.value_on(node, test.scale)
        self.binds.append(f"BIND(IF({guard},\n  {measured}, ?none) AS {value})")
        if test.is_any:
            self.filters.append(literals.is_finite(value))
            return
        results, threshold = [value], bound("?threshold", test.threshold)
        if test.scale == NUMBER:
            self.binds.append(f"BIND(IF(DATATYPE({node}) = xsd:float, 1, 0) AS {is_float})")
            results.append(is_float)
            single = bound("?single", literals.single_threshold(test.threshold))
            threshold = f"IF({is_float} = 1, {single}, {threshold})"
        comparisons = [f"{value} {'<' if test.below else '>='} {threshold}"]
        if test.scale != DATE:
            comparisons.append(literals.is_finite(value))
        if self.counted:
            self.filters += comparisons
        else:
            self.results += results
            self.comparisons += comparisons

    def _word(self, form: str) -> None:
        if form.isascii():
            self.binds.append(f"BIND({literals.ASCII_WORDS} AS ?words)")
            self.results.append("?words")  # or Virtuoso splits the text again for each word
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
