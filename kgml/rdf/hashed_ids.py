"""Finding a few terms among many, without first making a dict of them all."""

from collections.abc import Iterable, Sequence
from itertools import compress, repeat
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_64_intdigest

from kgml._util.arrays import Ints, positions, run_starts
from kgml.rdf.terms import Term

_BATCH = 100_000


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
        found = np.full(len(sought), -1)
        for start in range(0, len(sought), _BATCH):
            batch = sought[start : start + _BATCH]
            at = positions(self.hashes, _hashes(batch))
            ids = self.ids[at[is_hit := at >= 0]]
            if list(map(terms.__getitem__, ids.tolist())) != list(compress(batch, is_hit.tolist())):
                return None
            found[start : start + _BATCH][is_hit] = ids
        return found


def _hashes(terms: Iterable[Term]) -> Ints:
    encoded = map(str.encode, terms, repeat("utf-8"), repeat("surrogatepass"))
    return np.fromiter(map(xxh3_64_intdigest, encoded), np.uint64)
