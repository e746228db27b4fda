"""Conditions in plain words."""

import re
from typing import assert_never

from kgml.conditions import (
    DATE,
    NUMBER,
    AnyStep,
    Anything,
    AtLeast,
    Condition,
    Is,
    Member,
    Path,
    Range,
    Resource,
    Under,
    Words,
    members_of,
)
from kgml.names import Names
from kgml.terms import local_name
from kgml.vocabulary import PREFIXES, TYPE

_TYPE_PREDICATES = (TYPE, PREFIXES["wdt"] + "P31")


def describe(condition: Condition, names: Names) -> str:
    """For example: `dbo:birthPlace/dbo:country is dbr:Sweden or has at least 2 dbo:award`."""
    return " or ".join(describe_members(condition, names))


def describe_members(condition: Condition, names: Names) -> list[str]:
    return [_describe(member, names) for member in members_of(condition)]


def describe_path(path: Path, names: Names) -> str:
    """As in SPARQL: steps are joined by `/`, and `^` goes backwards."""
    return "/".join(
        "^" * step.inverse
        + ("(any)" if isinstance(step, AnyStep) else _predicate(step.predicate, names))
        for step in path
    )


def describe_threshold(test: Range, names: Names) -> str:
    if test.scale == DATE:
        year, rest = divmod(int(test.threshold), 10000)
        return f"{year:0{5 if year < 0 else 4}}-{rest // 100:02}-{rest % 100:02}"
    number = repr(test.threshold).removesuffix(".0")
    return number if test.scale == NUMBER else f"{number} {names.show(test.scale)}"


def _describe(condition: AtLeast, names: Names) -> str:
    path = describe_path(condition.path, names)
    many = condition.count > 1
    has = f"has {f'at least {condition.count}' if many else 'some'} "
    has += f"other {path}" if condition.others else path
    match test := condition.test:
        case Anything():
            return has
        case Resource():
            return has if many else f"{has} that is not a literal"
        case Is(value):
            return f"{path} is {names.show(value)}"
        case Under(concept):
            if len(condition.path) == 1 and not many and _is_type(condition.path):
                return f"is a {names.show(concept)}"
            return f"{has} under {names.show(concept)}"
        case Member(via, of):
            value = names.show(of.value if isinstance(of, Is) else of.concept)
            if via in _TYPE_PREDICATES:
                return f"{has} of class {value}"
            return f"{has} whose {_predicate(via, names)} is {value}"
        case Range(scale, _, below):
            signs = ("is on or after", "is before") if scale == DATE else (">=", "<")
            return f"{path} {signs[below]} {describe_threshold(test, names)}"
        case Words(name):
            return f"{path} mentions {name}"
        case _:
            assert_never(test)


def _is_type(path: Path) -> bool:
    step = path[0]
    return not isinstance(step, AnyStep) and not step.inverse and step.predicate in _TYPE_PREDICATES


def _predicate(iri: str, names: Names) -> str:
    """A label clutters a path, so it is shown only for a name that is a code, such as P31."""
    return names.shorten(iri) if re.search(r"[^\W\d_]{2}", local_name(iri)) else names.show(iri)
