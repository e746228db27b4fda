"""Prefixed names, both ways: what users type, and what they read."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Protocol
from urllib.parse import quote, unquote

from kgml.messages import KgmlError, Typed, did_you_mean, nearest_names, offering
from kgml.rdf.terms import (
    STRING,
    TAGGED,
    Term,
    is_absolute_iri,
    is_literal,
    local_name,
    namespace_of,
    split_literal,
)
from kgml.rdf.vocabulary import COLUMN, PREFIXES

_BRACKETED = re.compile(r"<([A-Za-z][A-Za-z0-9+.-]*:\S+)>")
# Registered schemes whose IRIs look like prefixed names.
_SCHEMES = ("ark", "did", "doi", "info", "tel")
NEEDS_AN_IRI = (
    "An entity needs an IRI, since a blank node has no name by which a label, a prediction or a"
    " rule could refer to it. Give each an IRI: in JSON-LD, as its @id."
)


class Iris(Protocol):
    """The IRIs of a source, which tell `doi:10.1000/1` from a prefixed name."""

    def has_iri(self, iri: str) -> bool: ...

    def has_scheme_of(self, iri: str) -> bool: ...


def has_registered_scheme(text: str) -> bool:
    prefix, _, rest = text.partition(":")
    return prefix in _SCHEMES and re.fullmatch(r"\S+", rest) is not None


@lru_cache(4096)  # it is asked of a predicate for each condition that is worded
def is_code(iri: str) -> bool:
    """Whether its local name is an identifier, such as P31 or RO_0001025, and not just words."""
    name = local_name(iri)
    return any(map(str.isdigit, name)) or not re.search(r"[^\W\d_]{2}", name)


def is_serial(iri: str) -> bool:
    """Whether its local name is only capitals and then a number."""
    return re.fullmatch(r"[A-Z]+_?[0-9]+", local_name(iri)) is not None


def column_iri(header: str) -> str:
    """The predicate of a data table's column."""
    return COLUMN + quote(header, safe="")


@dataclass(frozen=True)
class Names:
    """Prefixes, and titles: the labels of terms that read better by them."""

    prefixes: Mapping[str, str] = field(default_factory=lambda: dict(PREFIXES))
    titles: Mapping[str, str] = field(default_factory=dict)
    columns: frozenset[str] = frozenset()  # the predicates of a source's tables
    entity_column: str | None = field(default=None, compare=False)  # as the user named it
    iris: Iris | None = field(default=None, compare=False, repr=False)

    def expand(self, name: str) -> str:
        """The IRI meant by a full IRI, an <IRI>, a prefixed name or a table's header."""
        name = name.strip()
        if name.startswith("<") and name.endswith(">"):
            return name[1:-1]
        if self.columns and self.has_column(name):
            own = column_iri(name)
            return own if own in self.columns else self._headers[name.casefold()]
        prefix, colon, rest = name.partition(":")
        if not colon:
            return column_iri(name)
        if prefix == "_":
            raise KgmlError(f"{name} is a blank node. {NEEDS_AN_IRI}")
        if rest.startswith("//") or self._is_in_source(name):
            return name
        if prefix in self.prefixes:
            return self.prefixes[prefix] + rest
        if (
            is_absolute_iri(name)
            or prefix in _SCHEMES
            or (self.iris is not None and self.iris.has_scheme_of(name))
        ):
            return name
        raise KgmlError(
            f"Unknown prefix '{prefix}:' in {name}.{did_you_mean(prefix, self.prefixes)}"
            " Give the full IRI, in <> if need be, or declare it with ",
            prefix_option(prefix),
            ".",
        )

    def iri_in(self, text: str) -> str | None:
        """The IRI that a label or a cell names, or None if it is only text."""
        prefix, colon, rest = text.partition(":")
        if not colon:
            return None
        if bracketed := _BRACKETED.fullmatch(text):
            return bracketed[1]
        if prefix in self.prefixes and re.fullmatch(r"\S+", rest):
            return self.expand(text)
        return text if is_absolute_iri(text) or self._is_in_source(text) else None

    def has_column(self, header: str) -> bool:
        return header.casefold() in self._headers

    def _is_in_source(self, iri: str) -> bool:
        return self.iris is not None and self.iris.has_iri(iri)

    def shorten(self, iri: str) -> str:
        """The shortest name that `expand` turns back into this IRI."""
        if iri.startswith(COLUMN) and "%3A" not in iri:
            return unquote(iri.removeprefix(COLUMN))
        for namespace, prefix in self._longest_first:
            if iri.startswith(namespace) and iri != namespace:
                return f"{prefix}:{iri.removeprefix(namespace)}"
        return iri

    def show(self, term: Term) -> str:
        """A term for reading."""
        if is_literal(term):
            text, datatype, _ = split_literal(term)
            return f'"{text}"' if datatype in (STRING, TAGGED) else text
        short = self.shorten(term)
        return f"{self.titles[term]} ({short})" if term in self.titles else short

    def suggestion(self, iri: str, known: Iterable[str]) -> str:
        """A sentence that offers the known IRIs nearest to one that matched nothing."""
        return offering(map(self.show, self.nearest(iri, known)))

    def nearest(self, iri: str, known: Iterable[str]) -> list[str]:
        """Up to three other IRIs: with its local name, or else spelled much as it is."""
        others, ending = sorted(set(known) - {iri}), local_name(iri).casefold()
        if same := [other for other in others if local_name(other).casefold() == ending]:
            return same[:3]
        if is_serial(iri) and not iri.startswith(COLUMN):  # Q5 has nothing to do with Q55
            return []
        by_name = {self.shorten(other): other for other in others}
        return [by_name[name] for name in nearest_names(self.shorten(iri), by_name)]

    def with_prefixes(self, prefixes: Mapping[str, str]) -> "Names":
        return replace(self, prefixes={**self.prefixes, **prefixes})

    def with_columns(self, predicates: Iterable[str]) -> "Names":
        """These names, and the headers among the predicates, in any letter case."""
        return replace(self, columns=frozenset(p for p in predicates if p.startswith(COLUMN)))

    def covering(self, iris: Iterable[str]) -> "Names":
        """These names, with a prefix coined for each namespace that has none."""
        prefixes = dict(self.prefixes)
        bare = {namespace_of(iri) for iri in iris if self.shorten(iri) == iri}
        for namespace in sorted(filter(is_absolute_iri, bare)):
            words = re.findall(r"[a-z][a-z0-9]+", namespace.lower())
            telling = [word for word in words if word not in _GENERIC_WORDS]
            prefix = stem = telling[-1] if telling else "ns"
            suffix = 1
            while prefix in prefixes:
                suffix += 1
                prefix = f"{stem}{suffix}"
            prefixes[prefix] = namespace
        return replace(self, prefixes=prefixes, iris=None)

    @cached_property
    def _headers(self) -> dict[str, str]:
        return {unquote(iri.removeprefix(COLUMN)).casefold(): iri for iri in sorted(self.columns)}

    @cached_property
    def _longest_first(self) -> list[tuple[str, str]]:
        pairs = ((namespace, prefix) for prefix, namespace in self.prefixes.items())
        return sorted(pairs, key=lambda pair: (-len(pair[0]), not pair[1], len(pair[1]), pair[1]))


_GENERIC_WORDS = {"com", "file", "http", "https", "net", "org", "owl", "rdf", "ttl", "urn", "www"}


def prefix_option(prefix: str) -> Typed:
    return Typed(f"`open_source(prefixes={{{prefix!r}: IRI}})`", f"--prefix {prefix}=IRI")
