"""Definitions as a document in Manchester syntax."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import assert_never

from kgml._util.text import fill
from kgml.export.owl.definitions import Definition
from kgml.export.owl.expressions import (
    NOTHING,
    THING,
    And,
    Bounded,
    Expression,
    Named,
    Not,
    OneOf,
    Or,
    Property,
    Some,
    terms_of,
)
from kgml.export.owl.numbers import INTEGER, number_literal
from kgml.export.owl.signature import Annotations, Declaration
from kgml.rdf.serializer import Serializer, is_writable
from kgml.rdf.terms import BOOLEAN, STRING, Term, is_literal, namespace_of, split_literal
from kgml.rdf.vocabulary import PREFIXES

_WIDTH, _INDENT = 100, "    "
_FRAMES = {"DatatypeProperty": "DataProperty", "NamedIndividual": "Individual"}
_PLAIN_NAME = re.compile("[A-Za-z][A-Za-z0-9_-]*")
# Parsers take these in any letter case, so a name that is one keeps its prefix.
_KEYWORDS = re.compile(
    "and|or|not|some|only|onlysome|value|min|max|exactly|self|that|inverse|inv|o|true|false"
    "|integer|int|decimal|float|double|string|thing|nothing|literal|nan|infinity"
    "|(min|max|)length|pattern|langrange|(inverse|)functional|(a|anti|)symmetric|(ir|)reflexive"
    "|transitive",
    re.IGNORECASE,
)


def document(
    ontology: Declaration,
    definitions: Sequence[Definition],
    declarations: Iterable[Declaration],
    members: Mapping[str, str],
    prefixes: Mapping[str, str],
    chains: Mapping[str, Sequence[Property]] | None = None,
) -> str:
    """`members` gives some individuals a class, and `chains` the paths that imply properties."""
    own = ontology.iri + "#"
    terms = (term for definition in definitions for term in terms_of(definition.meaning))
    steps = (step.iri for path in (chains or {}).values() for step in path)
    used = Counter(namespace_of(term) for term in [*terms, *steps] if not is_literal(term))
    # The graph's namespace that is named most goes without a prefix.
    usable = (each for each, _ in used.most_common() if each != own and is_writable(each))
    writer = _Writer(own, next(usable, own), prefixes)
    frames = [writer.frame("Ontology", f"<{ontology.iri}>", ontology.annotations)]
    for iri, meaning, annotations in definitions:
        written = writer.expression(meaning, 2 * _INDENT)
        axiom = f"EquivalentTo:\n{2 * _INDENT}{written}"
        frames.append(writer.frame("Class", writer.term(iri), annotations, axiom))
    implied = writer.implications(chains or {})
    for kind, iri, annotations in declarations:
        is_member = kind == "NamedIndividual" and iri in members
        axiom = f"Types: {writer.term(members[iri])}" if is_member else ""
        axiom = f"\n{_INDENT}".join(implied.get(iri, ())) if kind == "ObjectProperty" else axiom
        frames.append(writer.frame(_FRAMES.get(kind, kind), writer.term(iri), annotations, axiom))
    return "\n".join([writer.prefixes(), *frames])


class _Writer:
    def __init__(self, own: str, default: str, prefixes: Mapping[str, str]) -> None:
        standard = {name: PREFIXES[name] for name in ("kgml", "owl", "rdfs", "xsd")}
        named = {prefix: iri for prefix, iri in prefixes.items() if prefix}
        self._default, self._spell = default, Serializer(standard | {"model": own}, named)

    def prefixes(self) -> str:
        return f"Prefix: : <{self._default}>\n" + self._spell.declarations("Prefix: {}: <{}>\n")

    def frame(self, kind: str, name: str, annotations: Annotations, axiom: str = "") -> str:
        # The OWL API takes a short name only of a term that is declared, and a value need not be.
        values = ((on, self.term(x) if is_literal(x) else f"<{x}>") for on, x in annotations)
        said = [f"\n{2 * _INDENT}{self.term(on)} {value}" for on, value in values]
        sections = [axiom, "Annotations:" + ",".join(said) if said else ""]
        return f"{kind}: {name}\n" + "".join(f"{_INDENT}{each}\n" for each in sections if each)

    def implications(self, chains: Mapping[str, Sequence[Property]]) -> dict[str, list[str]]:
        """The axioms for each property's frame. That of one step goes in the step's own."""
        axioms = defaultdict(list)
        for iri, path in chains.items():
            if len(path) > 1:
                steps = ("inverse " * step.inverse + self.term(step.iri) for step in path)
                axioms[iri].append(f"SubPropertyChain: {' o '.join(steps)}")
            else:
                implied = "inverse " * path[0].inverse + self.term(iri)
                axioms[path[0].iri].append(f"SubPropertyOf: {implied}")
        return axioms

    def term(self, term: Term) -> str:
        if not is_literal(term):
            return self._iri(term)
        text, datatype, language = split_literal(term)
        # The OWL API would read a bare decimal as a double, and a long integer too.
        if datatype == BOOLEAN or (datatype == INTEGER and abs(int(text)) < 2**31):
            return text
        quoted = '"' + re.sub(r'(["\\])', r"\\\1", text) + '"'  # there are no other escapes
        if datatype == STRING:
            return quoted
        return f"{quoted}@{language}" if language else f"{quoted}^^{self._iri(datatype)}"

    def expression(self, expression: Expression, margin: str | None, is_data: bool = False) -> str:
        """On one line if it fits or `margin` is None, and else broken with that margin."""
        if margin is not None:
            line = self.expression(expression, None, is_data)
            if len(margin + line) <= _WIDTH:
                return line
        match expression:
            case Named(iri):
                return self.term(iri)
            case OneOf(values):
                listed = list(map(self.term, values))
                if margin is None:
                    return "{" + ", ".join(listed) + "}"
                rows = fill(listed, _WIDTH - len(margin + _INDENT) - 1, glue=", ")
                return "{" + ",".join(f"\n{margin}{_INDENT}{row}" for row in rows) + "}"
            case Bounded(datatype, bound, below):
                limit = self.term(number_literal(bound, datatype))
                return f"{self.term(datatype)}[{'<' if below else '>='} {limit}]"
            case Some(on, filler, least):
                name = "inverse " * on.inverse + self.term(on.iri)
                if isinstance(filler, OneOf) and len(filler.values) == least == 1:
                    return f"{name} value {self.term(filler.values[0])}"
                how_many = "some" if least == 1 else f"min {least}"
                return f"{name} {how_many} {self._inner(filler, margin, on.is_data)}"
            case Not(operand):
                return f"not {self._inner(operand, margin, is_data)}"
            case And(operands) | Or(operands):
                is_and = isinstance(expression, And)
                if not operands:
                    return "rdfs:Literal" if is_data else "owl:Thing" if is_and else "owl:Nothing"
                gap = " " if margin is None else f"\n{margin}"
                written = (self._operand(operand, margin, is_data) for operand in operands)
                return f"{gap}{'and' if is_and else 'or'} ".join(written)
            case _:
                assert_never(expression)

    def _operand(self, operand: Expression, margin: str | None, is_data: bool) -> str:
        # Without brackets, the OWL API reads an `and` after a data range as part of the range.
        is_open = isinstance(operand, Some) and operand.property.is_data
        if isinstance(operand, And | Or) or (is_open and not _is_one_value(operand)):
            return self._inner(operand, margin, is_data)
        return self.expression(operand, margin, is_data)

    def _inner(self, inner: Expression, margin: str | None, is_data: bool) -> str:
        if isinstance(inner, Named | OneOf | Bounded) or inner in (THING, NOTHING):
            return self.expression(inner, margin, is_data)
        if margin is None or not isinstance(inner, And | Or):
            return f"({self.expression(inner, margin, is_data)})"
        written = self.expression(inner, margin + _INDENT, is_data)
        return f"(\n{margin}{_INDENT}{written})" if "\n" in written else f"({written})"

    def _iri(self, iri: str) -> str:
        rest = iri.removeprefix(self._default)
        is_plain = rest != iri and _PLAIN_NAME.fullmatch(rest) and not _KEYWORDS.fullmatch(rest)
        return rest if is_plain else self._spell(iri)


def _is_one_value(expression: Expression) -> bool:
    filler = expression.filler if isinstance(expression, Some) else None
    return isinstance(filler, OneOf) and len(filler.values) == 1
