"""How like the other rows' entities each candidate is, as odds of at most 1."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

import numpy as np

from kgml._util.arrays import BATCH, Bools, Floats, Ints, distinct, factorize, incidence, positions
from kgml.linking.candidates import Candidates, members, noun_of, types_of
from kgml.rdf.graph import Degrees
from kgml.sources.base import Source
from kgml.sources.name_search import name_predicates

IMAGINED = 0.2  # rows that speak otherwise, so that three real ones say much, and one little

_OVERLAP = 0.6  # of the smaller of two entities' sets of predicates, for them to be alike
_RARE = 0.1  # a share of the rows
_WELL_DESCRIBED = 3  # predicates
_MAX_VALUES = 50  # by one step
_MAX_USUAL = 30  # traits


class Likeness(NamedTuple):
    kind: Floats  # by classes, predicates and qualifiers. It may rule out a name's only candidate
    facts: Floats  # by values, such as a country. It only compares namesakes


def telling_links(source: Source, nodes: Ints) -> Degrees:
    """The counts of distinct nodes' links, without a vocabulary's bookkeeping."""
    links, predicates = source.count_listed(nodes), source.graph.predicates
    idle = [
        step
        for step in distinct(links.step).tolist()
        if any(fnmatchcase(predicates[step // 2], each) for each in source.profile.ignored)
    ]
    return links.only(~np.isin(links.step, idle))


class Comparison:
    """Candidates, to be compared with those of them that are taken as examples."""

    def __init__(self, source: Source, found: Candidates) -> None:
        self._source, self._name = source, found.name
        self._nodes, self._node = factorize(found.node)
        links = telling_links(source, self._nodes)
        common = {*name_predicates(source), source.profile.type_predicate}
        is_common = np.array([each in common for each in source.graph.predicates], bool)
        self._links = links.only(~is_common[links.step // 2])
        nouns = {"": 0}
        numbers = (nouns.setdefault(noun_of(text), len(nouns)) for text in found.text)
        self._noun = np.fromiter(numbers, np.int64)

    def likeness(self, examples: Ints) -> Likeness:
        """A name has at most one example, which says nothing of that name's candidates."""
        examples = np.sort(examples)
        own = positions(self._name[examples], self._name)
        by_class, is_of_class = self._by_class(examples, own)
        shape = self._shared_by_stubs(self._by_predicates(examples, own))
        has_noun = self._noun[:, None] == _usual(self._noun[examples[self._noun[examples] > 0]])
        noun = _odds(has_noun, (self._noun > 0)[:, None], examples, own)
        # One that has the column's classes may be poorly described, and still be meant.
        # So may one of another class that is described just as the examples are.
        odds = np.minimum(by_class, np.minimum(shape, noun))
        may_be = is_of_class | (self._is_familiar(examples) & (shape >= 1))
        by_values = self._by_values(examples, own)
        return Likeness(np.where(may_be, 1, odds), np.where(may_be, odds, 1) * by_values)

    def _shared_by_stubs(self, shape: Floats) -> Floats:
        """Namesakes that are all called novels, say, are not told apart by a stray link each."""
        size = np.bincount(self._links.owner, minlength=len(self._nodes))[self._node]
        stubs = np.flatnonzero((size < _WELL_DESCRIBED) & (self._noun > 0))
        groups, group = factorize(self._name[stubs] * len(shape) + self._noun[stubs] - 1)
        best, shared = np.zeros(len(groups)), shape.copy()
        np.maximum.at(best, group, shape[stubs])
        shared[stubs] = best[group]
        return shared

    def _is_familiar(self, examples: Ints) -> Bools:
        """Whether it has several predicates, and none that only it has."""
        owner, step, _ = self._links
        is_example = np.isin(owner, self._node[examples])
        times = np.bincount(step[is_example], minlength=step.max(initial=0) + 1)
        size = np.bincount(owner, minlength=len(self._nodes))
        strange = np.bincount(owner[times[step] <= is_example], minlength=len(self._nodes))
        is_familiar: Bools = (size >= _WELL_DESCRIBED) & (strange == 0)
        return is_familiar[self._node]

    def _by_class(self, examples: Ints, own: Ints) -> tuple[Floats, Bools]:
        """Low where it lacks a usual class and has a rare one; and whether it lacks none."""
        owner, types = types_of(self._source, self._nodes)
        shown = types[np.isin(owner, self._node[examples])]
        if not len(shown):
            return np.ones(len(own)), np.zeros(len(own), bool)
        kinds, times = np.unique(shown, return_counts=True)
        typed = np.bincount(owner, minlength=len(self._nodes)) > 0
        size = len(distinct(self._node[examples[typed[self._node[examples]]]]))
        usual = _commonest(kinds, times, size, self._source.graph.terms_of(kinds))
        has = (members(self._source, self._nodes, usual) > 0).toarray()[self._node]
        is_rare = ~np.isin(types, kinds[times > max(1, _RARE * size)])
        is_odd = np.bincount(owner[is_rare], minlength=len(self._nodes))[self._node] > 0
        odds = _odds(has, typed[self._node, None], examples, own)
        return np.where(is_odd, odds, 1), has.sum(axis=1) == max(len(usual), 1)

    def _by_predicates(self, examples: Ints, own: Ints) -> Floats:
        """By the share of the examples that have much the same ones."""
        steps, step = factorize(self._links.step)
        shapes = incidence(self._links.owner, step, (len(self._nodes), len(steps)))[self._node]
        size = np.diff(shapes.indptr)
        shown = shapes[examples].T.toarray().astype(np.float32)
        alike, batch = np.zeros(len(own)), BATCH // max(len(examples), 1)
        described = size[examples] > 0
        if not described.any():
            return alike + 1
        for start in range(0, len(own), batch):
            rows = slice(start, start + batch)
            least = np.minimum(size[rows, None], size[examples]).clip(1).astype(np.float32)
            is_like = shapes[rows].astype(np.float32) @ shown >= _OVERLAP * least
            itself = is_like[np.arange(len(is_like)), own[rows]] & (own[rows] >= 0)
            alike[rows] = np.count_nonzero(is_like, axis=1) - itself
        usual = np.median(alike[examples[described]]) + (own < 0)  # examples didn't count their own
        odds: Floats = np.minimum(1, (alike + IMAGINED) / (usual + IMAGINED))
        return np.where(size > 0, odds, 0.5)

    def _by_values(self, examples: Ints, own: Ints) -> Floats:
        """Low where it has other values by a step than the usual one."""
        source, graph, links = self._source, self._source.graph, self._links
        links = links.only((links.step % 2 == 0) & (links.size <= _MAX_VALUES))

        def facts(wanted: Bools) -> tuple[Ints, Ints, Ints]:
            owner, step, _ = links.only(wanted)
            source.fetch(self._nodes[owner], step, source.profile.language)
            link, values = graph.follow(self._nodes[owner], step)
            return owner[link], step[link], step[link] << 32 | values

        namesakes = self._node[np.bincount(self._name)[self._name] > 1]
        if not len(namesakes):
            return np.ones(len(own))
        shown = distinct(self._node[examples])
        traits, times = np.unique(facts(np.isin(links.owner, shown))[2], return_counts=True)
        spelled = [(graph.predicates[t >> 33], graph.terms[t % 2**32]) for t in traits.tolist()]
        usual = _commonest(traits, times, len(shown), spelled)
        asked = np.isin(links.owner, np.append(namesakes, shown))
        owner, step, trait = facts(asked & np.isin(links.step, usual >> 32))
        has, known = np.zeros((2, len(self._nodes), len(usual)), bool)
        for i, each in enumerate(usual.tolist()):
            has[owner[trait == each], i] = known[owner[step == each >> 32], i] = True
        odds = _odds(has[self._node], known[self._node], examples, own, 2 * IMAGINED)
        # The chance of another value than the usual is shared by the namesakes that have one.
        others = np.bincount(self._name, odds < 1)[self._name]
        return np.where(odds < 1, odds / others.clip(1), 1)


def _commonest(traits: Ints, times: Ints, size: int, spelled: Sequence[Any]) -> Ints:
    """Of those that most examples have. Ties go by spelling, since ids depend on the source."""
    most = sorted(np.flatnonzero(2 * times > size).tolist(), key=lambda i: (-times[i], spelled[i]))
    return traits[most[:_MAX_USUAL]]


def _usual(values: Ints) -> Ints:
    kinds, times = np.unique(values, return_counts=True)
    return kinds[2 * times > len(values)]


def _odds(has: Bools, known: Bools, examples: Ints, own: Ints, more: float = IMAGINED) -> Floats:
    """Of each candidate, by the rarest lack. `has` is candidates by traits, where it is `known`."""
    odds, lacks = np.ones(len(has)), known & ~has
    for having, lacking in zip(has.T, lacks.T, strict=True):
        # The last entry is for the names that have no example.
        yes, no = (np.append(each[examples], False) for each in (having, lacking))
        ratio = (no.sum() - no[own] + more) / (yes.sum() - yes[own] + more)
        odds = np.where(lacking, np.minimum(odds, ratio), odds)
    return odds
