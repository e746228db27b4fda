"""What a path infers as an OWL property chain, and how much of that is true.

A chain infers more than a rule gives. It starts from every node, whether or not the predicate
applies to it, and it may come back through that node, or end there.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from kgml._util.arrays import NONE, Bools, Floats, Ints, distinct, ones_like, rows_of
from kgml._util.parallel import run_each
from kgml._util.progress import track
from kgml.models.applicability import OnNetwork
from kgml.models.learned import Learned
from kgml.models.rules import plain_path
from kgml.models.values import traits_of, values_of
from kgml.rdf.paths import Step
from kgml.sources.base import NotPulledError, having_of
from kgml.truth.candidates import Steps
from kgml.truth.network import Network
from kgml.values.lessons import Lessons
from kgml.values.trials import expected_precision, sample_of, trials

_MAX_STARTS = 500  # of the nodes that a chain starts from, those that are tried
_MAX_PAIRS_AT_ONCE = 3_000_000


class Starts(NamedTuple):
    """A sample of all the nodes that have a path's first step."""

    having: int  # how many of them have a value
    empty: list[str]  # the others


class _Chain(NamedTuple):
    path: Steps
    starts: Starts
    empty: Ints
    applies: Bools  # whether the predicate applies to each of those


def with_chains(parts: Sequence[Learned], lessons: Lessons, jobs: int) -> list[Learned]:
    """A rule that is a plain path gets its precision as a chain, if the budget allows."""
    finder = StartFinder(lessons)
    found = [finder.of(part, filter(None, map(plain_path, part.rules or ()))) for part in parts]
    lessons.renumber()
    on = OnNetwork(lessons.source, lessons.nodes, lessons.network)
    calls = (
        (on.network, values_of(part).step, lessons.entities, _chains(on, part, own))
        for part, own in zip(parts, found, strict=True)
    )
    measured = track(run_each(_precisions, calls, jobs, len(parts)), "Trying chains", len(parts))
    return [
        replace(
            part,
            rules=tuple(
                rule._replace(chain_precision=own.get(plain_path(rule) or ()))
                for rule in part.rules or ()
            ),
        )
        for part, own in zip(parts, measured, strict=True)
    ]


class StartFinder:
    def __init__(self, lessons: Lessons) -> None:
        self._lessons, self._source = lessons, lessons.source
        self._holders = cache(lambda step: self._source.select(None, having_of(step), _MAX_STARTS))

    def of(self, part: Learned, paths: Iterable[Steps]) -> dict[Steps, Starts]:
        """For those of the paths that can be read from their starts."""
        source, step, found = self._source, values_of(part).step, {}
        for path in paths:
            with suppress(NotPulledError):
                if source.is_vast:
                    break
                iris = self._holders(path[0]).entities
                ids = source.locate(iris)
                having = source.count_resources(ids, np.full(len(ids), source.step_id(step))).owner
                empty = np.delete(np.array(iris, object), having).tolist()
                if self._lessons.follows(step, path, empty, traits_of(part)):
                    found[path] = Starts(len(having), empty)
        return found


def _chains(on: OnNetwork, part: Learned, starts: dict[Steps, Starts]) -> list[_Chain]:
    empty = {path: on.nodes.find(own.empty) for path, own in starts.items()}
    every = distinct(np.concatenate([NONE, *empty.values()]))
    fitting = every[on.applies(part, every)]
    return [_Chain(path, starts[path], own, np.isin(own, fitting)) for path, own in empty.items()]


def inferred(network: Network, path: Steps, starts: Ints) -> Iterator[tuple[Ints, Ints]]:
    """The pairs of nodes that the path joins, in batches."""
    ways: Floats = np.ones(network.size)
    for step in reversed(path):
        ways = network.links(step) @ ways
    work = np.cumsum(1 + np.minimum(ways[starts], network.size))
    for batch in np.split(starts, np.flatnonzero(np.diff(work // _MAX_PAIRS_AT_ONCE)) + 1):
        reached = network.links(path[0])[batch]
        for step in path[1:]:
            reached = ones_like(reached @ network.links(step))
        yield batch[rows_of(reached)], reached.indices.astype(np.int64)


def _precisions(
    network: Network, step: Step, entities: Ints, chains: Sequence[_Chain]
) -> dict[Steps, float]:
    """It is measured on the entities that have values, and taken to hold for those to which the
    predicate applies. All that a chain infers of any other node is wrong."""
    if not chains:
        return {}
    sample = sample_of(network, step, entities, [chain.path for chain in chains])
    rounds, found = list(trials(network, step, sample)), {}
    for path, starts, empty, applies in chains:
        owners, mistakes = [NONE], 0
        for trial in rounds:
            for entity, value in inferred(trial.gaps.network, path, trial.asked):
                new = ~trial.gaps.network.has(step, entity, value)
                right, wrong = trial.verdicts(entity[new], value[new])
                owners.append(entity[new][right])
                mistakes += int(wrong.sum())
        owner = np.concatenate(owners)
        support = len(owner) + mistakes
        precision = expected_precision(len(owner), support, len(distinct(owner)), premises=1)
        fitting, stray = (
            float(sum(len(pairs[0]) for pairs in inferred(network, path, empty[own])))
            for own in (applies, ~applies)
        )
        tried = int(np.count_nonzero(network.degrees(path[0])[sample]))
        fitting += starts.having * support / max(tried, 1)
        found[path] = round(precision * fitting / (fitting + stray), 4) if fitting else 0.0
    return found
