"""Finding a few terms among many, without first making a dict of them all."""

from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_64_intdigest

from kgml._util.arrays import Ints, positions, run_starts
from kgml.rdf.terms import Term


class HashedIds(NamedTuple):
    hashes: Ints  # sorted. Unlike Python's own, they are the same in every process
    ids: Ints

    @classmethod
    def of(cls, terms: Sequence[Term]) -> "HashedIds":
        hashes = _hashes(terms)
        order = np.argsort(hashes)
        return cls(hashes[order], order.astype(np.int32))

    @property
    def are_distinct(self) -> bool:
        return bool(run_starts(self.hashes).all())

    def find(self, sought: Sequence[Term], terms: Sequence[Term]) -> Ints | None:
        """Positions in `terms`, or -1. None if two terms share a hash, and so it can't tell."""
        at = positions(self.hashes, _hashes(sought))
        ids = np.where(at < 0, -1, self.ids[at]).astype(np.int64)
        pairs = zip(ids.tolist(), sought, strict=True)
        return ids if all(i < 0 or terms[i] == term for i, term in pairs) else None


def _hashes(terms: Iterable[Term]) -> Ints:
    encoded = map(str.encode, terms, repeat("utf-8"), repeat("surrogatepass"))
    return np.fromiter(map(xxh3_64_intdigest, encoded), np.uint64)
