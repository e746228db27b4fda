"""Choosing entities on a server, and sampling them there as `sampled` does here.

Hashing is work, so of a very large class only a pool takes part: the first that the server lists.
"""

from collections.abc import Callable, Iterator, Mapping
from hashlib import md5
from typing import NamedTuple, TypeVar

from kgml.rdf.serializer import is_writable
from kgml.sources.base import ANY_LINK, Selection, sampled
from kgml.sources.endpoint import patterns
from kgml.sources.endpoint.answers import Answers, is_iri
from kgml.sources.endpoint.client import Row, TooHeavyError
from kgml.sources.endpoint.links import Links
from kgml.sources.endpoint.patterns import EdgeRequest
from kgml.sources.queries import filled

T = TypeVar("T")

CLASSES_AT_ONCE = 2000
MAX_HASHED = 250_000  # triples of a class or a predicate, for all of them to take part
POOL = 100_000  # that take part of more
_MIN_SLICE = 200
_HASHES = 16**8


class _Pool(NamedTuple):
    """A stretch of what a pattern binds ?i to, less what fails the test."""

    pattern: str
    test: str
    size: int  # 0 for no bound
    is_whole: bool = True
    start: int = 0
    counted: int = 0  # a whole class's members, once each though several graphs may list them

    def members(self, bound: str = "") -> str:
        where = self.pattern
        if self.size:
            offset = f"OFFSET {self.start}" if self.start else ""
            stretch = {
                "size": self.size,
                "offset": offset,
                "distinct": "DISTINCT" * bool(self.counted),
            }
            where = filled("slice", pattern=where, test=self.test, **stretch)
        return filled("members", pattern=where, bound=bound)

    def in_slices(self, ask: "Callable[[_Pool], T]") -> Iterator[T]:
        """One answer or, if that is too heavy, one for each of some slices."""
        try:
            yield ask(self)
        except TooHeavyError:
            length = min(self.counted or self.size, self.size)
            if (size := -(-length // 4)) < _MIN_SLICE:
                raise
            for start in range(0, length, size):
                part = self._replace(size=min(size, length - start), start=self.start + start)
                yield from part.in_slices(ask)


def most_hashed(sample: int) -> int:
    return max(MAX_HASHED, 2 * sample)


def select_members(
    links: Links,
    types: Mapping[EdgeRequest, int] | None,
    having: str | None,
    sample: int,
    known: set[str],
) -> Selection:
    """The IRIs that `types` lead to and that have the predicate, together with the `known` ones.

    `types` says how many each leads to. The total is exact if one query finds them all and none is
    `known`, or if there is no need to sample. Otherwise it is estimated from the share of hashes
    that the sample takes up.
    """
    answers, pools = links.answers, _pools(links, types, having, sample, max(POOL, 2 * sample))
    counts = _counts(answers, pools)
    if sum(counts) < sample and not all(pool.is_whole for pool in pools):
        pools = _pools(links, types, having, sample, most_hashed(sample), from_both=True)
        counts = _counts(answers, pools)

    # A filter on the hash needs no sorting, which Virtuoso refuses past 40,000 rows.
    share = (1.1 * sample + 100) / max(sum(counts), 1)
    # Virtuoso gets another hash for an object whose IRI is not ASCII, so all those are asked for.
    of_objects = having and having.startswith(("^", ANY_LINK))
    unhashed = ' || REGEX(STR(?i), "[^ -~]")' if of_objects else ""
    while True:
        bound = f"{int(share * _HASHES):08x}" if share < 1 else "g"
        test = f'FILTER(MD5(STR(?i)) < "{bound}"{unhashed})' if share < 1 else ""
        found = {iri for iri in known.union(_members(answers, pools, test)) if _hash(iri) < bound}
        if share >= 1 or len(found) > sample:
            break
        share *= 2
    exact = share < 1 and len(counts) == 1 and not known
    total = counts[0] if exact else round(len(found) / min(share, 1))
    pool = max((each.size for each in pools if not each.is_whole), default=0)
    return Selection(sampled(found, sample), total, pool=pool)


def _pools(
    links: Links,
    types: Mapping[EdgeRequest, int] | None,
    having: str | None,
    sample: int,
    first: int,
    from_both: bool = False,
) -> list[_Pool]:
    """Each starts from a class or from the predicate, whichever is small enough to be whole.

    If neither is, it has the `first` of the class and, `from_both`, those of the predicate too.
    """
    most = most_hashed(sample)
    has = patterns.having(having, links.makes_invalid_iris) if having else ""
    if having == ANY_LINK and types is None:
        return [_Pool(has, "", 0)]

    def holders() -> int:
        return links.answers.count(filled("some-triples", pattern=has, limit=most + 1))

    if types is None:
        return [_Pool(has, "", most) if holders() <= most else _Pool(has, "", first, False)]
    test = has and f"FILTER EXISTS {{ {has} }}"
    small = {request: size for request, size in types.items() if 0 < size <= most}
    pools = [
        _Pool(links.pattern(group), test, most, counted=sum(map(small.__getitem__, group)))
        for group in _groups(small, most)
    ]
    for request in (request for request, size in types.items() if size > most):
        (kind, *route), typed = request.route.iris, request.predicate
        can_test = has and not route and is_writable(kind) and is_writable(typed)
        from_holders = _Pool(has, f"FILTER EXISTS {{ ?i <{typed}> <{kind}> }}", most)
        if can_test and holders() <= most:
            pools.append(from_holders)
            continue
        pools.append(_Pool(links.pattern([request]), test, first, False))
        if can_test and from_both:
            pools.append(from_holders._replace(size=first, is_whole=False))
    return pools


def _groups(sizes: Mapping[EdgeRequest, int], most: int) -> Iterator[list[EdgeRequest]]:
    group, total = list[EdgeRequest](), 0
    for request, size in sizes.items():
        if len(group) == CLASSES_AT_ONCE or total + size > most:
            yield group
            group, total = [], 0
        group.append(request)
        total += size
    if group:
        yield group


def _counts(answers: Answers, pools: list[_Pool]) -> list[int]:
    def ask(pool: _Pool) -> int:
        return answers.count(pool.members(), divisible=pool.size > 0)

    return [sum(pool.in_slices(ask)) for pool in pools]


def _members(answers: Answers, pools: list[_Pool], test: str) -> Iterator[str]:
    def ask(pool: _Pool) -> list[Row]:
        # A server need not list a stretch in the same order twice.
        watched = pool.is_whole and pool.size >= MAX_HASHED
        return answers.rows(pool.members(test), is_member, watched=watched)

    return (row[0] or "" for pool in pools for rows in pool.in_slices(ask) for row in rows)


def is_member(row: Row) -> bool:
    return is_iri(row[0])


def _hash(iri: str) -> str:
    return md5(iri.encode(), usedforsecurity=False).hexdigest()
