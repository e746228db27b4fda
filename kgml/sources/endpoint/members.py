"""Choosing entities on a server, and sampling them there as `sampled` does here."""

from collections.abc import Sequence
from hashlib import md5

from kgml.sources.base import ANY_LINK, Selection, sampled
from kgml.sources.endpoint import patterns
from kgml.sources.endpoint.links import Links
from kgml.sources.endpoint.patterns import EdgeRequest
from kgml.sources.queries import filled

CLASSES_AT_ONCE = 2000
_HASHES = 16**8


def select_members(
    links: Links,
    types: Sequence[EdgeRequest] | None,
    having: str | None,
    sample: int,
    known: set[str],
) -> Selection:
    """The IRIs that `types` lead to and that have the predicate, together with the `known` ones.

    The total is exact for up to 2,000 classes and none `known`, or if there is no need to sample.
    Otherwise it is estimated from the share of hashes that the sample takes up.
    """
    has = patterns.having(having, links.makes_invalid_iris) if having else ""
    wheres = [has]
    if types is not None:
        starts = range(0, len(types), CLASSES_AT_ONCE)
        wheres = [f"{links.pattern(types[i : i + CLASSES_AT_ONCE])} {has}" for i in starts]
    most = sum(links.total(filled("members", pattern=where, bound="")) for where in wheres)

    # A filter on the hash needs no sorting, which Virtuoso refuses past 40,000 rows.
    share = (1.1 * sample + 100) / max(most, 1)
    # Virtuoso gets another hash for an object whose IRI is not ASCII, so all those are asked for.
    of_objects = having and having.startswith(("^", ANY_LINK))
    unhashed = ' || REGEX(STR(?i), "[^ -~]")' if of_objects else ""
    while True:
        bound = f"{int(share * _HASHES):08x}" if share < 1 else "g"
        test = f'FILTER(MD5(STR(?i)) < "{bound}"{unhashed})' if share < 1 else ""
        found = set(known)
        for where in wheres if most else ():
            rows = links.answers.rows(filled("members", pattern=where, bound=test))
            found.update(row[0] or "" for row in rows)
        found = {iri for iri in found if _hash(iri) < bound}
        if share >= 1 or len(found) > sample:
            break
        share *= 2
    exact = share < 1 and len(wheres) == 1 and not known
    return Selection(sampled(found, sample), most if exact else round(len(found) / min(share, 1)))


def _hash(iri: str) -> str:
    return md5(iri.encode(), usedforsecurity=False).hexdigest()
