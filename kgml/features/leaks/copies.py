"""Finding copies of the label: links that lead entities to their own label, or to its name."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kgml._util.arrays import (
    NONE,
    Bools,
    Floats,
    Ints,
    Matrix,
    distinct,
    factorize,
    incidence,
    ones_like,
    only_rows,
    positions,
    rows_of,
)
from kgml.features.leaks.naming import Pairs, is_generic, mentioned_by, named_by
from kgml.features.leaks.own_links import Finding, OwnLinks
from kgml.features.settings import LONGEST_VALUE
from kgml.rdf.paths import Step
from kgml.rdf.terms import text_of
from kgml.sources.base import Source
from kgml.sources.hierarchy import ancestors


class _Bar(NamedTuple):
    agreeing: float  # of the entities that are led to some label, those led to their own
    beyond_chance: float  # of the agreement that chance leaves open


_COPY = _Bar(0.95, 0.9)
_GENERIC_COPY = _Bar(0.99, 0.95)  # any yes-or-no or numeric attribute has such values
_NAMESAKE = _Bar(0.9, 0.5)
_STRONG = _Bar(0.7, 0.5)
_FLUKE = 0.01
_FEWEST = 5  # entities that agree
_COVERING = 0.25  # of the entities that have the path, to judge it whole
_COVERING_LABELS = 0.1  # of the entities that have the labels, to judge some values
_EXCLUSIVE = 0.8  # of the links of entities that are led to labels, those that lead there
_MIN_SHARE = 0.05  # of all entities, for one label to be judged alone
_MIN_OVERLAP = 0.85  # of those with a code or a label, those that have both
MAX_MENTIONED = 200  # labels; more are not sought among words


class _Agreement(NamedTuple):
    """By group of links."""

    led: Floats  # entities that are led to some label
    hits: Floats  # to their own
    expected: Floats  # by chance

    def passes(self, bar: _Bar) -> Bools:
        rate, chance = (each / np.maximum(self.led, 1) for each in (self.hits, self.expected))
        fluke = np.where(rate == 1, chance**self.led, np.exp(-2 * self.led * (rate - chance) ** 2))
        beyond = rate - chance >= bar.beyond_chance * (1 - chance)
        return np.asarray(
            (rate >= bar.agreeing) & beyond & (fluke < _FLUKE) & (self.hits >= _FEWEST)
        )


class _Reading(NamedTuple):
    """Some path nodes, read as labels, and each time that a path leads an entity to a label."""

    end: Ints
    end_label: Ints
    row: Ints
    path: Ints
    label: Ints


class CopyFinder:
    """Where links lead entities to labels. Entity `rows[i]` has `labels[i]`.

    `aliases` are other names of the labels, and `target` is the predicate that holds them.
    """

    def __init__(
        self,
        source: Source,
        links: OwnLinks,
        rows: Ints,
        labels: Sequence[str],
        aliases: dict[str, str],
        target: str | None,
    ) -> None:
        self._source, self._links, self._target = source, links, target
        self._frontier, self._known = links.frontier, sorted(set(labels))
        number = {label: i for i, label in enumerate(self._known)}
        own = np.fromiter(map(number.__getitem__, labels), np.int64)
        self._own = incidence(rows, own, (self._frontier.reach.shape[0], len(number)))
        self._own_keys = rows_of(self._own) * len(number) + self._own.indices
        self._generic = np.array(list(map(is_generic, self._known)), bool)
        self._named = self._read(*self._names(aliases, number))
        self._mentioned = self._read(*self._mentions())

    def among(self, rows: Bools) -> Iterator[Finding]:
        """Each path that agrees with the labels of these entities."""
        own = only_rows(self._own, rows)
        yield from self._judged(self._named, own, _COVERING_LABELS)
        if len(self._mentioned.end) > len(self._named.end):
            yield from self._judged(self._mentioned, own, _COVERING)
        if len(self._coded_ends):
            yield from self._judged(self._read(*self._codes(own)), own, _COVERING_LABELS)
        yield from self._flags(own)

    def _flags(self, own: Matrix) -> Iterator[Finding]:
        """Predicates that are named for a label and say who has it, as one-hot columns do."""
        frontier, labelled = self._frontier, np.diff(own.indptr) > 0
        for path, label in zip(*self._flag_paths, strict=True):
            having = only_rows(frontier.reach[:, np.flatnonzero(frontier.path == path)], labelled)
            members = own[:, [label]].toarray().ravel()
            both = members @ having
            share = both / np.maximum(having.sum(axis=0) + members.sum() - both, 1)
            best = int(share.argmax())
            if share[best] >= _COPY.agreeing and _FEWEST <= both[best] <= labelled.sum() - _FEWEST:
                yield Finding(self._links, int(path), int(both[best]), share[best], is_copy=True)

    @cached_property
    def _flag_paths(self) -> Pairs:
        """Pairs of a path whose values are yes or no, and a label that its predicate names."""
        frontier = self._frontier
        values = np.bincount(frontier.path[self._links.ends], minlength=len(frontier.paths))
        paths = np.flatnonzero(np.isin(values, [1, 2]))
        if len(self._known) > MAX_MENTIONED:
            return NONE, NONE
        path, label = mentioned_by(self._predicates(paths), self._known)
        ends = (frontier.node[frontier.path == each] for each in paths[path])
        flags = [all(map(is_generic, self._source.graph.terms_of(each))) for each in ends]
        return paths[path].compress(flags), label.compress(flags)

    def _predicates(self, paths: Ints) -> list[str]:
        return [self._links.step(path).predicate for path in paths.tolist()]

    def _judged(self, reading: _Reading, own: Matrix, covering: float) -> Iterator[Finding]:
        frontier, known = self._frontier, len(self._known)
        labelled, sizes = np.diff(own.indptr) > 0, np.bincount(own.indices, minlength=known)
        met = labelled[reading.row] & (sizes[reading.label] > 0)
        if not met.any():
            return
        row, path, label = reading.row[met], reading.path[met], reading.label[met]
        is_own = positions(self._own_keys, row * known + label) >= 0
        chance = sizes[label] / labelled.sum()
        by_path = _agreement(row, path, is_own, chance)
        generic = self._generic[sizes > 0].all()
        is_copy, is_strong = (
            by_path.passes(b) for b in (_GENERIC_COPY if generic else _COPY, _STRONG)
        )
        pairs, pair = factorize(path * known + label)
        by_label = _agreement(row, pair, is_own, chance)
        alone = by_label.passes(_COPY) & ~self._generic[pairs % known]
        alone &= by_label.hits >= np.maximum(
            _MIN_OVERLAP * sizes[pairs % known], _MIN_SHARE * labelled.sum()
        )

        for index in distinct(np.append(np.flatnonzero(is_strong), pairs[alone] // known)).tolist():
            reached, hits = distinct(label[path == index]), int(by_path.hits[index])
            if generic and len(reached) < 2:
                continue
            found = Finding(self._links, index, hits, hits / by_path.led[index], is_copy=True)
            on_path = frontier.path[reading.end] == index
            ends = distinct(reading.end[on_path])
            holders = self._links.holders(index) & labelled
            covers = hits >= _COVERING * holders.sum()
            exclusive = self._is_exclusive(index, ends, holders)
            namesake = (
                self._links.has_name_of(index, self._target) and by_path.passes(_NAMESAKE)[index]
            )
            if covers and (namesake or (is_copy[index] and exclusive)):
                yield found
            elif is_copy[index] and hits >= covering * sizes[reached].sum():
                yield found._replace(ends=ends)
            elif not exclusive and (each := alone & (pairs // known == index)).any():
                ends = reading.end[on_path & np.isin(reading.end_label, pairs[each] % known)]
                yield found._replace(agreeing=int(by_label.hits[each].sum()), ends=distinct(ends))
            elif covers:
                yield found._replace(is_copy=False)

    def _is_exclusive(self, path: int, ends: Ints, holders: Bools) -> bool:
        """Whether labels take the place of other values, which then tell them by elimination."""
        frontier = self._frontier
        to_labels = frontier.reach[:, ends].sum(axis=1) * holders
        telling = (frontier.path == path) & (holders @ frontier.reach < holders.sum())
        links = (frontier.reach @ telling.astype(np.int32))[to_labels > 0]
        return bool(to_labels.sum() >= _EXCLUSIVE * links.sum())

    def _read(self, end: Ints, end_label: Ints) -> _Reading:
        frontier, known = self._frontier, max(len(self._known), 1)
        end, end_label = np.divmod(distinct(end * known + end_label), known)
        keys, key = factorize(frontier.path[end] * known + end_label)
        met = ones_like(frontier.reach @ incidence(end, key, (len(frontier.node), len(keys))))
        return _Reading(end, end_label, rows_of(met), *np.divmod(keys[met.indices], known))

    def _names(self, aliases: dict[str, str], number: dict[str, int]) -> Pairs:
        """The path nodes that are a label, or a class under one."""
        source, frontier = self._source, self._frontier
        names = [*aliases, *self._known]
        meant = np.array([number[aliases.get(name, name)] for name in names], np.int64)
        end, name = self._matching(self._links.ends, names, named_by)
        # Beside the labels themselves, an IRI that only has the name of one is another thing.
        is_label = np.isin(frontier.node[end], source.graph.find(names))
        other = ~is_label & ~source.graph.is_literal[frontier.node[end]]
        other &= np.isin(frontier.path[end], frontier.path[end[is_label]])
        end, name = end[~other], name[~other]
        typed = frontier.paths.ending_in(Step(source.profile.type_predicate))[frontier.path]
        closure = ancestors(source, frontier.node[typed], source.profile.class_hierarchy)
        concept, its_name = named_by(source.graph.terms_of(closure.nodes), names)
        if len(concept):
            above = closure.under(frontier.node[typed], closure.nodes[concept])
            end = np.append(end, np.flatnonzero(typed)[rows_of(above)])
            name = np.append(name, its_name[above.indices])
        return end, meant[name]

    def _mentions(self) -> Pairs:
        """Those too that hold a label's words, on the paths whose values are shared like tags."""
        frontier, graph = self._frontier, self._source.graph
        if len(self._known) > MAX_MENTIONED or self._generic.all():
            return NONE, NONE
        shared = np.bincount(
            frontier.path, frontier.support * (frontier.support > 1), len(frontier.paths)
        )
        tags = 2 * shared > np.bincount(frontier.path, frontier.support, len(frontier.paths))
        tags &= ~frontier.paths.by_any_predicate
        asked = np.flatnonzero(tags[frontier.path] & ~graph.is_blank[frontier.node])
        end, label = self._matching(asked, self._known, mentioned_by)
        short = np.array(
            [
                not t.startswith('"') or len(text_of(t)) <= LONGEST_VALUE
                for t in graph.terms_of(frontier.node[end])
            ],
            bool,
        )
        return np.append(end[short], self._named.end), np.append(
            label[short], self._named.end_label
        )

    def _codes(self, own: Matrix) -> Pairs:
        """Values that go one for one with labels, as another vocabulary's names do."""
        frontier = self._frontier
        having = only_rows(frontier.reach[:, self._coded_ends], np.diff(own.indptr) > 0)
        path = frontier.path[self._coded_ends]
        to_path = incidence(np.arange(len(path)), path, (len(path), len(frontier.paths)))
        sizes = (ones_like(having @ to_path).T @ own).toarray()
        both = (having.T @ own).tocoo()
        end, label = both.coords
        either = having.sum(axis=0)[end] + sizes[path[end], label] - both.data
        paired = (both.data >= _MIN_OVERLAP * either) & (both.data > 2)
        # One value that marks one label is a trait. A code has a value for most labels.
        covered = np.bincount(path[end[paired]], both.data[paired], len(frontier.paths))
        several = np.bincount(path[end[paired]], minlength=len(frontier.paths)) > 1
        paired &= (several & (covered >= _MIN_OVERLAP * sizes.sum(axis=1)))[path[end]]
        return self._coded_ends[end[paired]], label[paired].astype(np.int64)

    @cached_property
    def _coded_ends(self) -> Ints:
        """Those of a twin, or of a predicate such as genreId or genreLabel for the target genre.

        Any other predicate that goes one for one with the labels may be the true answer.
        """
        frontier = self._frontier
        paths = distinct(frontier.path[self._links.ends])
        named = paths[mentioned_by(self._predicates(paths), [self._target or ""])[0]]
        common, is_named = frontier.support > 2, np.isin(frontier.path, named)
        ends = np.flatnonzero(self._links.past_twins[frontier.path] & common & ~is_named)
        terms = self._source.graph.terms_of(frontier.node[ends])
        answers = np.array([is_generic(t) and not text_of(t).isdigit() for t in terms], bool)
        return np.append(ends[~answers], np.flatnonzero(is_named & common))

    def _matching(
        self,
        ends: Ints,
        names: Sequence[str],
        match: Callable[[Sequence[str], Sequence[str]], Pairs],
    ) -> Pairs:
        """Pairs of path node and name. Each distinct node is read once."""
        nodes, position = factorize(self._frontier.node[ends])
        found = match(self._source.graph.terms_of(nodes), names)
        by_end = incidence(*found, (len(nodes), len(names)))[position]
        return ends[rows_of(by_end)], by_end.indices


def _agreement(row: Ints, group: Ints, is_own: Bools, chance: Floats) -> _Agreement:
    """From an entry for each time that a group of links leads an entity to a label."""
    groups = int(group.max()) + 1
    cases, case = factorize(row * groups + group)
    by_case = (
        np.ones(len(cases)),
        np.bincount(case, is_own) > 0,
        np.minimum(np.bincount(case, chance), 1),
    )
    return _Agreement(*(np.bincount(cases % groups, each, groups) * 1.0 for each in by_case))
