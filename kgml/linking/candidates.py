"""The entities that each name may mean, and how closely it names them."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from kgml._util.arrays import Bools, Floats, Ints, Matrix, factorize, incidence, run_starts
from kgml.rdf.paths import Step
from kgml.rdf.spelling import folded
from kgml.rdf.terms import local_name
from kgml.rdf.vocabulary import PREFIXES
from kgml.sources.base import Source
from kgml.sources.hierarchy import ancestors
from kgml.sources.naming import Kind, NameIndex, name_key, name_keys, split_qualifier

# The odds against a plain label, of an entity that a name fits only:
_BY_ALIAS = 0.15
_RESPELLED = 0.03  # with other accents or punctuation
_AS_CATEGORY = 0.03  # DBpedia labels a category as it does its subject
_USUALLY_QUALIFIED = 0.1  # the share of names that shows that a column leaves qualifiers out
_GUESSED_NOUNS = 2
_TOO_BROAD = ("thing", "work", "creativework", "agent")  # classes that are no qualifiers
_SIGNS = re.compile(r"(?<=\w)[+#]+|\d\.\d")  # C++ is not C, and 1.5 is not 15


class Candidates(NamedTuple):
    """One entry for each name and entity, sorted by name."""

    name: Ints  # its position among the names
    node: Ints
    text: list[str]  # the entity's own name that fits, with its qualifier if it has one
    odds: Floats  # by the name alone
    # Whether something must bear it out, as where "Portland, Oregon" is to fit "Portland".
    partial: Bools

    def qualifier(self, position: int) -> str:
        text = self.text[position]
        return text.partition(", ")[2] * bool(self.partial[position]) or split_qualifier(text)[1]

    def only(self, kept: Bools) -> "Candidates":
        texts = list(compress(self.text, kept.tolist()))
        return Candidates(
            self.name[kept], self.node[kept], texts, self.odds[kept], self.partial[kept]
        )


def find_candidates(
    source: Source, names: Sequence[str], of_class: str | None, years: Mapping[str, Collection[str]]
) -> tuple[Candidates, Candidates]:
    """Those in the class, and the others. `years` are those that stand beside each name."""
    forms = [form for name in names for form in (*_forms(name), *_parts(name))]
    found = _matched(source, NameIndex(source, forms, commas=True), names)
    if source.server:
        nouns = _nouns(source, found, of_class)
        guesses = [
            f"{form} ({qualifier})"
            for name in names
            for form in _forms(name)
            if form[-1:] != ")"
            for qualifier in _qualifiers(nouns, years.get(name, ()))
        ]
        listed = found.node
        found = _matched(source, NameIndex(source, forms, guesses, commas=True), names)
        # "Heat (1995 film)" shows that there is another Heat, which no guess may have found.
        for i in np.flatnonzero(~np.isin(found.node, listed)).tolist():
            found.partial[i] |= found.qualifier(i)[:4].isdigit()
    inside = np.ones(len(found.node), bool)
    if of_class:
        inside = members(source, found.node, source.locate([of_class])).toarray()[:, 0] > 0
    return found.only(inside), found.only(~inside)


def types_of(source: Source, nodes: Ints) -> tuple[Ints, Ints]:
    return source.follow(nodes, Step(source.profile.type_predicate))


def members(source: Source, nodes: Ints, classes: Ints) -> Matrix:
    """Nodes by classes: not 0 where it is a member, through the hierarchy."""
    owner, types = types_of(source, nodes)
    kinds, kind = factorize(types)
    under = ancestors(source, kinds, source.profile.class_hierarchy).under(kinds, classes)
    return incidence(owner, kind, (len(nodes), len(kinds))) @ under


def noun_of(name: str) -> str:
    """What its qualifier says that it is: film, for "Heat (1995 film)"."""
    word = split_qualifier(name)[1].rpartition(" ")[2]
    return word.casefold() if word.isalpha() else ""


def _forms(name: str) -> list[str]:
    """To try in turn: as it is, without each qualifier, and "Matrix, The" turned round."""
    forms = [name]
    while forms[-1][-1:] == ")" and len(forms) < 4 and (parts := split_qualifier(forms[-1]))[1]:
        forms.append(parts[0])
    last, comma, first = forms[-1].rpartition(", ")
    return [*forms, f"{first} {last}"] if comma else forms


def _parts(name: str) -> list[str]:
    """To try last, since they may name another thing: up to a comma, or with "The" or without."""
    bare = split_qualifier(name)[0]
    if ", " in bare:
        return [bare.partition(", ")[0]]
    return [bare[4:] if bare[:4].lower() == "the " else f"The {bare}"] if bare else []


def _matched(source: Source, index: NameIndex, names: Sequence[str]) -> Candidates:
    tried = [(i, form) for i, name in enumerate(names) for form in _forms(name)]
    exact = len(tried)
    tried += [(i, form) for i, name in enumerate(names) for form in _parts(name)]
    owners, forms = np.array([i for i, _ in tried], np.int64), [form for _, form in tried]
    form, node, texts, kind, whole = index.find(name_keys(forms))
    partial = np.zeros(len(form), bool)
    for i in np.flatnonzero(~whole).tolist():
        partial[i] = ", " in texts[i] and _is_cut(texts[i], forms[form[i]])
    fitting = (t.partition(", ")[0] if cut else t for t, cut in zip(texts, partial, strict=True))
    odds = np.fromiter(map(_closeness, (forms[i] for i in form.tolist()), fitting), float)
    partial |= form >= exact
    first = np.full(len(names), len(forms))
    np.minimum.at(first, owners[form[odds > 0]], form[odds > 0])
    name = owners[form]
    odds[form != first[name]] = 0
    fits = odds > 0
    odds[kind == Kind.ALIAS] *= _BY_ALIAS
    odds[~whole & ~partial] *= _odds_of_dropping(
        name[whole & ~partial & fits], name[~partial & fits], forms, first
    )

    # Of an entity's names, the closest gives the odds, and one with a qualifier the text.
    kept = np.array(sorted(np.flatnonzero(fits).tolist(), key=texts.__getitem__), np.int64)
    kept = kept[np.lexsort((-odds[kept], whole[kept], node[kept], name[kept]))]
    starts = np.flatnonzero(run_starts(name[kept]) | run_starts(node[kept]))
    odds = np.maximum.reduceat(odds[kept], starts)
    partial, kept = np.logical_and.reduceat(partial[kept], starts), kept[starts]
    found = Candidates(name[kept], node[kept], [texts[i] for i in kept.tolist()], odds, partial)
    found = _with_iris(source, found, names)
    iris = source.graph.terms_of(found.node)
    found.odds[[iri.startswith(PREFIXES["dbc"]) for iri in iris]] *= _AS_CATEGORY
    return found


def _is_cut(name: str, asked: str) -> bool:
    return name_key(split_qualifier(name)[0]) != name_key(asked)


def _closeness(asked: str, name: str) -> float:
    if asked == name or folded(asked) in (folded(name), folded(split_qualifier(name)[0])):
        return 1
    signs = (_SIGNS.findall(split_qualifier(each)[0]) for each in (asked, name))
    return _RESPELLED if next(signs) == next(signs) else 0


def _odds_of_dropping(wholly: Ints, at_all: Ints, forms: Sequence[str], first: Ints) -> float:
    """Whether "Heat" may as well mean "Heat (film)" as "Heat" depends on the column's habit."""
    matched = set(at_all.tolist())
    dropped = len(matched - set(wholly.tolist())) + 0.5
    kept = sum(forms[each][-1] == ")" for each in first[first < len(forms)].tolist())
    return min(1, dropped / (len(matched) + 1) / _USUALLY_QUALIFIED) * dropped / (dropped + kept)


def _with_iris(source: Source, found: Candidates, names: Sequence[str]) -> Candidates:
    """A name that is an IRI of the graph means that entity alone."""
    iris = {i: iri for i, name in enumerate(names) if (iri := source.names.iri_in(name))}
    own = list(compress(iris, source.present(list(iris.values()))))
    if not own:
        return found
    found = found.only(~np.isin(found.name, own))
    name, texts = np.append(found.name, own), found.text + [names[i] for i in own]
    node = np.append(found.node, source.locate([iris[i] for i in own]))
    odds, order = np.append(found.odds, np.ones(len(own))), np.argsort(name, stable=True)
    partial, texts = np.append(found.partial, [False] * len(own)), [texts[i] for i in order]
    return Candidates(name[order], node[order], texts, odds[order], partial[order])


def _nouns(source: Source, found: Candidates, of_class: str | None) -> list[str]:
    """Those that qualifiers on a server may well have: the class, and what is found already."""
    types = source.graph.terms_of(types_of(source, found.node)[1])
    nouns = [local_name(of_class or "").lower()]
    for words in map(noun_of, found.text), (local_name(each).lower() for each in types):
        seen = Counter(word for word in words if word.isalpha() and word not in _TOO_BROAD)
        nouns += sorted(seen, key=lambda word: (-seen[word], word))[:_GUESSED_NOUNS]
    return list(filter(str.isalpha, dict.fromkeys(nouns)))[: _GUESSED_NOUNS + 1]


def _qualifiers(nouns: Sequence[str], years: Iterable[str]) -> list[str]:
    return [*nouns, *(f"{year} {noun}".strip() for year in years for noun in ("", *nouns))]
