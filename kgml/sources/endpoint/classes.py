"""The members of classes whose subclasses may be too many to fetch."""

from collections import defaultdict

import numpy as np
from scipy.sparse import csr_array

from kgml._util.arrays import Bools, Ints, distinct, rows_of
from kgml.messages import KgmlError, option
from kgml.rdf.paths import Hierarchy, Step
from kgml.sources.base import MAX_COUNTED, Selection, Source, sampled
from kgml.sources.endpoint.links import Links
from kgml.sources.endpoint.members import CLASSES_AT_ONCE
from kgml.sources.hierarchy import Closure, ancestors, descendants
from kgml.sources.hubs import MAX_FETCHED
from kgml.sources.queries import filled
from kgml.sources.titles import in_message

MAX_SUBCLASSES = 50_000  # links of the hierarchy that are followed downwards


def nearest_subclasses(source: Source, classes: Ints, hierarchy: Hierarchy) -> Closure:
    return descendants(source, classes, hierarchy, MAX_SUBCLASSES)


def members_among_holders(source: Source, of_class: str, having: str, sample: int) -> Selection:
    """`Source.select`, by climbing from the types of those that have the predicate."""
    profile, kind, size = source.profile, source.locate([of_class]), 2 * sample
    while True:
        holders = source.select(None, having, size)
        owner, types = source.follow(source.locate(holders.entities), Step(profile.type_predicate))
        under = ancestors(source, types, profile.class_hierarchy).under(types, kind)
        members = [holders.entities[i] for i in distinct(owner[rows_of(under)]).tolist()]
        if len(members) > sample or len(holders.entities) >= holders.total:
            total = round(len(members) * holders.total / max(len(holders.entities), 1))
            return Selection(sampled(members, sample), total)
        size *= 4


class MemberCounts:
    """`Source.count_members`, up to MAX_COUNTED.

    All above a class that has so many have them too, so the widest classes are never descended.
    """

    def __init__(self, source: Source, links: Links) -> None:
        self._source, self._links = source, links
        self._full = defaultdict[Hierarchy, set[int]](set)

    def of(self, classes: Ints, hierarchy: Hierarchy) -> Ints:
        full = self._full[hierarchy]
        owner, size = self._own(classes)
        self._fill(classes[owner[size >= MAX_COUNTED]], hierarchy)
        asked = np.array([node for node in classes.tolist() if node not in full], np.int64)
        under, is_cut = self._under(asked, hierarchy)
        whole = zip(asked.tolist(), under, is_cut, strict=True)
        found = {node: self._count(node, *own) for node, own, cut in whole if not cut}
        self._fill(np.array([n for n in found if found[n] >= MAX_COUNTED], np.int64), hierarchy)
        # Together these have too many subclasses. Each gets the whole bound, the lowest first.
        wide = asked[is_cut]
        above = np.diff(ancestors(self._source, wide, hierarchy).under(wide, wide).indptr)
        for node in wide[np.argsort(-above, stable=True)].tolist():
            if node not in full:
                [own], [cut] = self._under(np.array([node]), hierarchy)
                found[node] = self._count(node, *own, is_cut=cut)
                if found[node] >= MAX_COUNTED:
                    self._fill(np.array([node]), hierarchy)
        return np.array([found.get(node, MAX_COUNTED) for node in classes.tolist()], np.int64)

    @property
    def _typed(self) -> Step:
        return Step(self._source.profile.type_predicate)

    def _fill(self, classes: Ints, hierarchy: Hierarchy) -> None:
        self._full[hierarchy].update(ancestors(self._source, classes, hierarchy).nodes.tolist())

    def _own(self, classes: Ints) -> tuple[Ints, Ints]:
        """The positions of those that have members of their own, and how many."""
        back = np.full(len(classes), self._source.step_id(self._typed.reversed))
        owner, _, size = self._source.count_resources(classes, back)
        return owner, size

    def _under(self, classes: Ints, hierarchy: Hierarchy) -> tuple[list[tuple[Ints, Ints]], Bools]:
        """For each, the classes under it that have members, with how many; and if it has more."""
        below = nearest_subclasses(self._source, classes, hierarchy)
        under = below.turned.under(below.nodes, classes)
        is_cut = np.bincount(under[below.nodes.searchsorted(below.cut)].indices, None, len(classes))
        owner, size = self._own(below.nodes)
        under = csr_array(under[owner].T)
        rows = np.split(under.indices, under.indptr[1:])[:-1]
        return [(below.nodes[owner[own]], size[own]) for own in rows], is_cut > 0

    def _count(self, node: int, kinds: Ints, size: Ints, is_cut: bool = False) -> int:
        """A member may be in several subclasses, so one query names the largest.

        The members of the others are fetched, and count unless they are in one of those too.
        """
        source, members = self._source, int(size.max(initial=0))
        if members >= MAX_COUNTED or (len(kinds) < 2 and not is_cut):
            return members
        order = np.lexsort((np.array(source.graph.terms_of(kinds), object), -size))
        large, small = np.split(order, [CLASSES_AT_ONCE])
        is_beyond = is_cut or size[small].sum() > MAX_FETCHED
        if not is_beyond or size[large].sum() >= MAX_COUNTED:
            members = self._in_any(kinds[large])
        if members >= MAX_COUNTED:
            return members
        if is_beyond:
            raise KgmlError(
                f"{in_message(source, source.graph.terms[node])} has too many subclasses for"
                f" {source.name} to count its members. Learn types with ",
                option("kind", "classes"),
                ", or from a file.",
            )
        others = distinct(source.follow(kinds[small], self._typed.reversed)[1])
        owner, types = source.follow(others, self._typed)
        return members + len(others) - len(distinct(owner[np.isin(types, kinds[large])]))

    def _in_any(self, kinds: Ints) -> int:
        links, back = self._links, self._source.step_id(self._typed.reversed)
        pattern = links.pattern(list(links.requests((kind, back) for kind in kinds.tolist())))
        return links.answers.count(filled("holders", pattern=pattern, limit=MAX_COUNTED))
