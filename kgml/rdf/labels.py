"""Labels: the one form in which kgml holds a class's name, wherever it came from."""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import lru_cache, partial
from numbers import Integral, Real
from typing import Self

from kgml.messages import nearest_names, offering, some_of
from kgml.rdf.literals import NUMBER, is_plain, measure
from kgml.rdf.names import Names
from kgml.rdf.terms import Term, from_rdflib, is_literal, literal, text_of

_PLAIN_NUMBER = re.compile(r"[+-]?(0|[1-9][0-9]{0,30})([.][0-9]{1,30})?([eE][+-]?[0-9]{1,3})?")


class Label(str):
    """A label's text, which for an IRI is the full IRI. It compares and sorts as that text."""

    is_iri: bool

    def __new__(cls, text: str, is_iri: bool = False) -> Self:
        label = super().__new__(cls, text)
        label.is_iri = is_iri
        return label

    @property
    def term(self) -> Term:
        """The label in RDF: its IRI, or else a plain string."""
        return str(self) if self.is_iri else literal(self)

    def shown(self, names: Names) -> str:
        return names.show(self) if self.is_iri else str(self)


def label_of_term(term: Term) -> Label:
    """A graph's value as a label. The numbers 1, 01 and 1.0 are one, as they are to a store."""
    if not is_literal(term):
        return Label(term, is_iri=True)
    scale, value = (None if is_plain(term) else measure(term)) or ("", 0.0)
    return _of_number(value) if scale == NUMBER and abs(value) < 2**53 else Label(text_of(term))


def label_of(given: object, names: Names) -> Label:
    """A user's value as a label. Text is an IRI where `Names.iri_in` says so."""
    if isinstance(given, Label):
        return given
    if "rdflib" in sys.modules and isinstance(given, sys.modules["rdflib"].term.Node):
        return label_of_term(from_rdflib(given))
    if isinstance(given, Real) and not isinstance(given, Integral):
        return _of_number(float(given))
    iri = names.iri_in(str(given))
    return Label(iri or str(given), is_iri=iri is not None)


class KnownLabels:
    """Finds the label that a user means, who may write 1.0 for 1, TRUE for true, or a title."""

    def __init__(self, labels: Iterable[Label], names: Names) -> None:
        self._exact = {label: label for label in labels}
        self._by_value: dict[Decimal | str, list[Label]] = defaultdict(list)
        for label in self._exact:
            # Text such as dbr:Jazz is read as an IRI when a user types it.
            self._by_value[names.iri_in(label) or _value(label)].append(label)
        self._by_title: dict[str, list[Label]] = defaultdict(list)
        for label in self._exact.keys() & names.titles.keys():
            self._by_title[names.titles[label].casefold()].append(self._exact[label])

    def find(self, label: Label) -> Label | None:
        """The label that is spelled so, or else the only one with the same value."""
        if label in self._exact:
            return self._exact[label]
        alike = self._by_value.get(_value(label)) or self._by_title.get(label.casefold(), [])
        return alike[0] if len(alike) == 1 else None


def _of_number(number: float) -> Label:
    return Label(repr(number + 0.0).removesuffix(".0"))


def _value(label: str) -> Decimal | str:
    if _PLAIN_NUMBER.fullmatch(label):
        return Decimal(label)
    return label.lower() if label.lower() in ("true", "false") else label


def labels_of(given: Iterable[object], names: Names) -> list[Label]:
    """As `label_of`, reading each distinct value once."""
    read = lru_cache(maxsize=None, typed=True)(partial(label_of, names=names))
    return [each if isinstance(each, Label) else read(each) for each in given]


def label_hint(label: Label, labels: Sequence[Label], names: Names) -> str:
    """A sentence that offers the labels nearest to an unknown one, or else the first few."""
    by_title = {names.titles[each]: each for each in labels if each in names.titles}
    near = [by_title[title] for title in nearest_names(label, by_title) if not label.is_iri]
    near = near or list(filter(set(names.nearest(label, labels)).__contains__, labels))
    if near or not labels:
        return offering(each.shown(names) for each in near)
    more = f" and {len(labels) - 5:,} more" * (len(labels) > 5)
    return f" The labels are {', '.join(each.shown(names) for each in labels[:5])}{more}."


def label_sizes(labels: Iterable[Label], names: Names) -> str:
    """The commonest labels with their counts, as a list in a sentence."""
    sizes = Counter(labels).most_common()
    return some_of((f"{label.shown(names)} {n:,}" for label, n in sizes), 5)
