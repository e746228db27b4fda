"""Prefixed names, both ways: what users type, and what they read."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from urllib.parse import quote, unquote

from kgml.errors import KgmlError, did_you_mean
from kgml.terms import (
    STRING,
    TAGGED,
    Term,
    is_absolute_iri,
    is_literal,
    local_name,
    namespace_of,
    split_literal,
)
from kgml.vocabulary import COLUMN, PREFIXES


def column_iri(header: str) -> str:
    """The predicate of a data table's column."""
    return COLUMN + quote(header, safe="")


@dataclass(frozen=True)
class Names:
    """Prefixes, and the rdfs:label of terms that read better by it."""

    prefixes: Mapping[str, str] = field(default_factory=lambda: dict(PREFIXES))
    labels: Mapping[str, str] = field(default_factory=dict)
    columns: frozenset[str] = frozenset()  # the predicates of a source's tables

    def expand(self, name: str) -> str:
        """The IRI meant by a full IRI, an <IRI>, a prefixed name or a table's header."""
        name = name.strip()
        if name.startswith("<") and name.endswith(">"):
            return name[1:-1]
        prefix, colon, rest = name.partition(":")
        if (
            self.columns
            and name.casefold() in self._headers
            and column_iri(name) not in self.columns
        ):
            return self._headers[name.casefold()]
        if not colon or (self.columns and column_iri(name) in self.columns):
            return column_iri(name)
        if rest.startswith("//") or (prefix not in self.prefixes and is_absolute_iri(name)):
            return name
        if prefix not in self.prefixes:
            raise KgmlError(
                f"Unknown prefix '{prefix}:' in {name}.{did_you_mean(prefix, self.prefixes)}"
                f" Give the full IRI, in <> if need be, or declare it with --prefix {prefix}=IRI."
            )
        return self.prefixes[prefix] + rest

    def expand_label(self, label: str) -> str:
        """A label as it is kept: a full IRI if it names one, else its own text."""
        prefix, colon, rest = label.partition(":")
        bracketed = label[:1] + label[-1:] == "<>" and is_absolute_iri(label[1:-1])
        prefixed = colon and prefix in self.prefixes and re.fullmatch(r"\S+", rest)
        return self.expand(label) if bracketed or prefixed else label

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
        return f"{self.labels[term]} ({short})" if term in self.labels else short

    def suggestion(self, iri: str, known: Iterable[str]) -> str:
        """A sentence that offers the known IRIs nearest to one that matched nothing."""
        names = {other: self.shorten(other) for other in sorted(known) if other != iri}
        ending = local_name(iri).casefold()
        if same := [
            name for other, name in names.items() if local_name(other).casefold() == ending
        ]:
            return f" Did you mean {' or '.join(same[:3])}?"
        return did_you_mean(self.shorten(iri), names.values())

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
        return replace(self, prefixes=prefixes)

    @cached_property
    def _headers(self) -> dict[str, str]:
        return {unquote(iri.removeprefix(COLUMN)).casefold(): iri for iri in sorted(self.columns)}

    @cached_property
    def _longest_first(self) -> list[tuple[str, str]]:
        pairs = ((namespace, prefix) for prefix, namespace in self.prefixes.items())
        return sorted(pairs, key=lambda pair: (-len(pair[0]), not pair[1], len(pair[1]), pair[1]))


_GENERIC_WORDS = {"com", "file", "http", "https", "net", "org", "owl", "rdf", "ttl", "urn", "www"}
