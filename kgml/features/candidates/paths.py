"""Finding the paths that lead from entities to their hidden values."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
from scipy.sparse import csr_array

from kgml._util.arrays import NONE, Floats, Ints, expand_ranges, factorize, rows_of
from kgml.rdf.paths import Step
from kgml.sources.base import HUB_LINKS
from kgml.tasks.gaps import Gaps
from kgml.truth.candidates import Steps
from kgml.truth.network import Network

MAX_PATHS = 40
_EXAMPLES = 300  # hidden triples from which the paths are found
_MIN_EXAMPLES = 2  # that a path must lead to
_PER_STEP = 0.8  # what a path is worth beside one that is a step shorter


def examples_in(rounds: Iterable[Gaps]) -> Iterator[tuple[Network, Ints, Ints]]:
    """For each round that is needed: its network, and some entities with a hidden value each."""
    random, wanted = np.random.default_rng(0), _EXAMPLES
    for gaps in rounds:
        # One value of each entity, or an entity with thousands would choose the paths alone.
        order = random.permutation(len(gaps.entity))
        first = order[np.unique(gaps.entity[order], return_index=True)[1]]
        rows = random.permutation(first)[:wanted]
        yield gaps.network, gaps.entity[rows], gaps.value[rows]
        if not (wanted := wanted - len(rows)):
            break


def find_paths(
    rounds: Iterable[Gaps], longest: int, fits: Callable[[Steps], bool] = lambda path: True
) -> list[Steps]:
    """Paths that between them lead to many hidden values with a good chance, the best first.

    Every path is worth less for the values that those before it lead to, so they differ. `fits` is
    asked about each in turn, the best first, and may turn it down.
    """
    found, steps = list[tuple[Ints, Floats]](), list[Step]()
    for network, entities, values in examples_in(rounds):
        links, steps = _Links(network), network.steps
        found += (links.between(e, v, longest) for e, v in zip(entities, values, strict=True))
    if not found:
        return []
    codes, path = factorize(np.concatenate([code for code, _ in found]))
    example = np.repeat(np.arange(len(found)), [len(code) for code, _ in found])
    chances = np.concatenate([chance for _, chance in found])
    worth = csr_array((chances, (path, example)), (len(codes), len(found)))
    common = np.flatnonzero(np.diff(worth.indptr) >= _MIN_EXAMPLES)
    codes, worth = codes[common], worth[common]
    base, row = len(steps) + 1, rows_of(worth)
    length = 1 + (codes >= base) + (codes >= base**2)
    worth.data = np.sqrt(np.round(worth.data, 12)) * _PER_STEP ** length[row]
    covered, chosen, tried = np.zeros(len(found)), list[int](), list[int]()
    while len(chosen) < MAX_PATHS and len(tried) < min(2 * MAX_PATHS, len(codes)):
        before = covered[worth.indices]
        gain = np.bincount(row, np.sqrt(before + worth.data) - np.sqrt(before), len(codes))
        gain[tried] = -1
        tried.append(int(np.round(gain, 6).argmax()))
        if fits(_decoded(int(codes[tried[-1]]), steps)):
            chosen.append(tried[-1])
            covered += worth[chosen[-1:]].toarray()[0]
    return [_decoded(code, steps) for code in codes[chosen].tolist()]


def _decoded(code: int, steps: list[Step]) -> Steps:
    before, last = divmod(code, len(steps) + 1)
    return (*(_decoded(before, steps) if before else ()), steps[last - 1])


class _Links:
    """All links by where they start. A path is coded as a number whose digits are its steps."""

    def __init__(self, network: Network) -> None:
        self.steps = network.steps
        pairs = [network.pairs(step) for step in self.steps]
        start, end = (np.concatenate([NONE, *(pair[i] for pair in pairs)]) for i in (0, 1))
        step = np.repeat(np.arange(len(pairs)), [len(pair[0]) for pair in pairs])
        degrees = [
            network.degrees(each)[own] for each, (own, _) in zip(self.steps, pairs, strict=True)
        ]
        out, back = (
            np.concatenate([NONE, *(degrees[i ^ turn] for i in range(len(pairs)))])
            for turn in (0, 1)
        )
        order = np.argsort(start, stable=True)
        self._first = np.searchsorted(start[order], np.arange(network.size + 1))
        self._step, self._end = step[order], end[order]
        self._out, self._back = out[order], back[order]  # links that each shares its step with

    def between(self, entity: int, value: int, longest: int) -> tuple[Ints, Floats]:
        """The paths from one node to another, with their chances. A path may come in parts.

        All steps but the last are taken from the entity, and the last is taken back from the value.
        """
        base = len(self.steps) + 1
        last = np.arange(self._first[value], self._first[value + 1])
        last = last[self._back[last] <= HUB_LINKS]
        last = last[np.argsort(self._end[last], stable=True)]
        before_last = self._end[last]
        node, code, chance = np.array([entity]), np.zeros(1, np.int64), np.ones(1)
        codes, chances = [], []
        for length in range(1, longest + 1):
            low, high = (before_last.searchsorted(node, side) for side in ("left", "right"))
            way, link = expand_ranges(low, high - low)
            codes.append(code[way] * base + (self._step[last[link]] ^ 1) + 1)
            chances.append(chance[way] / self._back[last[link]])
            if length < longest:
                way, link = expand_ranges(
                    self._first[node], np.diff(self._first[[node, node + 1]], axis=0)[0]
                )
                kept = (
                    (self._out[link] <= HUB_LINKS)
                    & (self._end[link] != entity)
                    & (self._end[link] != value)
                )
                way, link = way[kept], link[kept]
                node, code = self._end[link], code[way] * base + self._step[link] + 1
                chance = chance[way] / self._out[link]
        found, path = factorize(np.concatenate(codes))
        return found, np.bincount(path, np.concatenate(chances), len(found)) * 1.0
