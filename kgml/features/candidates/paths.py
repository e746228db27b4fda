"""Finding the paths that lead from entities to their hidden values."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
from scipy.sparse import csr_array

from kgml._util.arrays import NONE, Floats, Ints, factorize, rows_of
from kgml._util.compiled import compiled
from kgml.rdf.paths import Step
from kgml.sources.base import HUB_LINKS
from kgml.tasks.gaps import Gaps, Rounds
from kgml.truth.adjacency import adjacency_of
from kgml.truth.candidates import Steps
from kgml.truth.network import Network

MAX_PATHS = 40
_MIN_PATHS, _EXAMPLES_A_PATH = 10, 10  # few examples can't tell many paths apart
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
    rounds: Rounds, longest: int, fits: Callable[[Steps], bool] = lambda path: True
) -> list[Steps]:
    """Paths that between them lead to many hidden values with a good chance, the best first.

    Every path is worth less for the values that those before it lead to, so they differ. `fits` is
    asked about each in turn, the best first, and may turn it down.
    """
    steps, found = rounds.network.steps, _ways_in(rounds, longest)
    counts, code, chances = (np.concatenate(each) for each in zip((NONE,) * 3, *found, strict=True))
    if not len(code):
        return []
    codes, path = factorize(code)
    example = np.arange(len(counts)).repeat(counts)
    worth = csr_array((chances, (path, example)), (len(codes), len(counts)))
    common = np.flatnonzero(np.diff(worth.indptr) >= _MIN_EXAMPLES)
    codes, worth = codes[common], worth[common]
    base, row = len(steps) + 1, rows_of(worth)
    length = 1 + (codes >= base) + (codes >= base**2)
    worth.data = np.sqrt(np.round(worth.data, 12)) * _PER_STEP ** length[row]
    example = worth.indices.astype(np.int64)
    covered, chosen, tried = np.zeros(len(counts)), list[int](), list[int]()
    most = min(_MIN_PATHS + len(counts) // _EXAMPLES_A_PATH, MAX_PATHS)
    while len(chosen) < most and len(tried) < min(2 * MAX_PATHS, len(codes)):
        gain = np.add.reduceat(
            np.sqrt(covered[example] + worth.data) - np.sqrt(covered)[example], worth.indptr[:-1]
        )
        gain[tried] = -1
        tried.append(int(np.round(gain, 6).argmax()))
        if fits(_decoded(int(codes[tried[-1]]), steps)):
            chosen.append(tried[-1])
            own = slice(*worth.indptr[tried[-1] : tried[-1] + 2])
            covered[example[own]] += worth.data[own]
    return [_decoded(code, steps) for code in codes[chosen].tolist()]


def _decoded(code: int, steps: list[Step]) -> Steps:
    before, last = divmod(code, len(steps) + 1)
    return (*(_decoded(before, steps) if before else ()), steps[last - 1])


def _ways_in(rounds: Rounds, longest: int) -> Iterator[tuple[Ints, Ints, Floats]]:
    """For each round's examples: how many paths each has, and then their codes and chances."""
    links, steps = adjacency_of(rounds.network), rounds.network.steps
    links, own = links._replace(out=links.out.copy(), back=links.back.copy()), {}
    for step in (rounds.step, rounds.step.reversed):
        at = np.flatnonzero(links.step == steps.index(step))
        own[step] = at, links.first.searchsorted(at, "right") - 1, links.end[at].astype(np.int64)
    for rest, entities, values in examples_in(rounds):
        for step, (at, starts, ends) in own.items():
            hidden = ~rest.has(step, starts, ends) * (HUB_LINKS + 1)  # no way takes a hub's links
            links.out[at] = rest.degrees(step)[starts] + hidden
            links.back[at] = rest.degrees(step.reversed)[ends] + hidden
        yield _between(entities, values, longest, len(steps) + 1, HUB_LINKS, *links)


@compiled
def _between(
    entities: Ints,
    values: Ints,
    longest: int,
    base: int,
    hub: int,
    first: Ints,
    step: Ints,
    end: Ints,
    out: Ints,
    back: Ints,
) -> tuple[Ints, Ints, Floats]:
    """A path is coded as a number whose digits are its steps, from 1.

    All steps but the last are taken from the entity, and the last is taken back from the value.
    """
    counts, codes, chances = np.zeros(len(entities), np.int64), [0], [0.0]
    # The value's links are the last ones. Those that end at one node are chained from the latest.
    latest, earlier = np.full(len(first), -1), np.empty(len(step), np.int64)
    kind, steps = np.zeros(base, np.int64), np.zeros(base, np.int64)  # numbers the last steps
    for i in range(len(entities)):
        entity, value, before, kinds = entities[i], values[i], len(codes), 0
        for link in range(first[value], first[value + 1]):
            if back[link] <= hub:
                earlier[link], latest[end[link]] = latest[end[link]], link
                if not kinds or steps[kinds - 1] != step[link]:
                    kind[step[link]], steps[kinds] = kinds, step[link]
                    kinds += 1
                if end[link] == entity:
                    codes.append((step[link] ^ 1) + 1)
                    chances.append(1 / back[link])
        # The chances after one first step, by the middle step, which is 0 for none, and the last.
        sums, touched, size = np.zeros(base * kinds), np.empty(base * kinds + 1, np.int64), 0
        for one in range(first[entity], first[entity + 1] if longest > 1 else 0):
            near = end[one]
            if out[one] <= hub and near != entity and near != value:
                # The turn before `near`'s links is for paths of two steps.
                for two in range(first[near] - 1, first[near + (longest > 2)]):
                    far, middle, ways = near, 0, 1.0 * out[one]
                    if two >= first[near]:
                        far = end[two]
                        if latest[far] < 0 or out[two] > hub or far in (entity, value):
                            continue
                        middle, ways = step[two] + 1, ways * out[two]
                    last = latest[far]
                    while last >= 0:
                        touched[size] = at = middle * kinds + kind[step[last]]
                        size += sums[at] == 0
                        sums[at] += 1 / (ways * back[last])
                        last = earlier[last]
            if one + 1 == first[entity + 1] or step[one + 1] != step[one]:
                for at in touched[:size]:
                    start = (step[one] + 1) * (base if at >= kinds else 1) + at // kinds
                    codes.append(start * base + (steps[at % kinds] ^ 1) + 1)
                    chances.append(sums[at])
                    sums[at] = 0
                size = 0
        for link in range(first[value], first[value + 1]):
            latest[end[link]] = -1
        counts[i] = len(codes) - before
    # The first of each list is there to tell Numba its type.
    return counts, np.array(codes)[1:], np.array(chances)[1:]
