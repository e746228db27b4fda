"""How often a model's suggestions are right, measured on known triples hidden as the gaps are."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from kgml._util.arrays import NONE, Bools, Floats, Ints
from kgml.models.applicability import Lacking
from kgml.models.ranking import Ranker
from kgml.tasks.gaps import ROUNDS, Hiding, gaps_in
from kgml.tasks.precision import Precision, Stratum, levels_of, steps
from kgml.truth.candidates import Candidates
from kgml.truth.network import Network
from kgml.values.effort import Effort
from kgml.values.emptiness import Sample, strata_of
from kgml.values.missing import Missing, missing_triples
from kgml.values.tally import Tally, from_top, least_share, most_expected

MAX_ASKED = 6000  # entities
_EFFORT = Effort(2000, MAX_ASKED, 20_000_000)
_MAX_UNRESTATED = 0.5  # the claim for a rule whose exceptions may as well be false as missing
_CHOSEN_DOUBT = 3.0  # standard errors, for bands that a learner chose for having few unknown pairs


class Measured(NamedTuple):
    """The fields of `Values` that have these names."""

    precisions: tuple[Precision, Precision]
    by_place: tuple[Precision, Precision]
    strata: tuple[Stratum, ...]


def measured(ranker: Ranker, network: Network, entities: Ints, lacking: Lacking) -> Measured:
    """By hiding values of the entities, and comparing them with those that really have none."""
    known = entities[network.degrees(ranker.step)[entities] > 0]
    missing = missing_triples(ranker, network, known, lacking)
    filled, missing = _when_filled(ranker, network, known, missing)
    (empty, first, later), strata = _when_empty(ranker, network, known, lacking, missing)
    return Measured((empty, filled), (first, later), strata)


def measured_apart(
    stand_in: Ranker, network: Network, unseen: Ints, lacking: Lacking, ranker: Ranker
) -> Measured:
    """For a ranker that may know its entities by heart, by a stand-in that never saw some of them.

    The ranker may be sure of unknown pairs that the stand-in is not, so both count those.
    """
    found = measured(stand_in, network, unseen, lacking)
    known = unseen[network.degrees(ranker.step)[unseen] > 0]
    own, _ = _when_filled(ranker, network, known, missing_triples(ranker, network, known, lacking))
    empty, filled = found.precisions
    starts = np.union1d(own.levels, filled.levels).astype(np.int64)
    least = np.minimum(own.at(starts), filled.at(starts))
    return found._replace(precisions=(empty, steps(starts, least)))


def _when_filled(
    ranker: Ranker, network: Network, known: Ints, missing: Missing
) -> tuple[Precision, Missing]:
    """If m triples are missing for each known one, then of U unknown pairs that are like K known
    ones, m K / U are true. Also gives m, which is at most U / K of the surest bands."""
    tally, rounds = Tally(), 0
    most = _questions(ranker, network, known)
    for gaps in gaps_in(network, ranker.step, known, Hiding.TRIPLES, most, 3, ask_all=True):
        rounds += 1
        for found, probabilities, kept in _scored(ranker, gaps.network, gaps.asked):
            true = gaps.are_hidden(found.entity, found.value)
            tally.add(found.entity[kept], levels_of(probabilities[kept]), true[kept])
    if not len(starts := tally.bands()):
        return Precision(), missing

    def counts() -> tuple[Floats, Floats]:
        hidden = tally.right(starts)
        return hidden * ROUNDS / rounds, (tally.tried(starts) - hidden) / rounds

    pairs, unknown = map(from_top, counts())
    limits = most_expected(unknown, _CHOSEN_DOUBT) / np.maximum(pairs, 1e-9)
    missing = missing._replace(odds=min(missing.odds, limits.min()))
    starts, sure = _joined(starts, *counts(), missing)
    pairs, unknown = counts()
    lost = missing.odds * pairs
    shares = np.where(sure, 1, lost / np.maximum(np.maximum(unknown, lost), 1e-9))
    trials = np.minimum(tally.right(starts), tally.entities(starts)) / np.maximum(shares, 1e-9)
    shares = np.maximum.accumulate(least_share(shares, trials))
    return steps(starts, np.minimum(shares, 1 if missing.restated else _MAX_UNRESTATED)), missing


def _when_empty(
    ranker: Ranker, network: Network, known: Ints, lacking: Lacking, missing: Missing
) -> tuple[list[Precision], tuple[Stratum, ...]]:
    """The share of hidden values among all of an entity's candidates, its best, and its others.
    The strata say how much of that holds for the entities that really have no value."""
    tallies, asked = (Tally(), Tally(), Tally()), NONE
    most = _questions(ranker, network, known)
    for gaps in gaps_in(network, ranker.step, known, Hiding.ENTITIES, most, seed=3):
        asked = np.append(asked, gaps.asked)
        for found, probabilities, kept in _scored(ranker, gaps.network, gaps.asked):
            standing = ranker.standing(found, probabilities)
            first = ranker.best(gaps.network, found, probabilities, standing, 1)
            level, true = levels_of(probabilities), gaps.are_hidden(found.entity, found.value)
            for tally, rows in zip(tallies, (kept, first, kept & ~first), strict=True):
                tally.add(found.entity[rows], level[rows], true[rows])
    precisions = [_hidden_shares(tally, missing) for tally in tallies]
    links = {step: network.having(step) for step in network.steps if step != ranker.step}
    hidden = Sample(asked, tallies[0], 1 / max(len(asked), 1))
    real = Sample(lacking.entities, _real(ranker, network, lacking.entities), lacking.weight)
    return precisions, strata_of(hidden, real, precisions[0], links, network.size)


def _questions(ranker: Ranker, network: Network, known: Ints) -> int:
    return _EFFORT.questions(network, ranker.step, known, ranker.paths, ranker.compared)


def _real(ranker: Ranker, network: Network, entities: Ints) -> Tally:
    tally = Tally()
    for found, probabilities, kept in _scored(ranker, network, entities):
        tally.add(found.entity[kept], levels_of(probabilities[kept]), np.zeros(kept.sum(), bool))
    return tally


def _hidden_shares(tally: Tally, missing: Missing) -> Precision:
    if not len(starts := tally.bands()):
        return Precision()
    right = tally.right(starts).astype(float)
    starts, sure = _joined(starts, right, tally.tried(starts) - right, missing)
    tried = tally.tried(starts)
    shares = np.where(sure, 1, tally.right(starts) / tried)
    trials = np.minimum(tried, tally.entities(starts))
    return steps(starts, np.maximum.accumulate(least_share(shares, trials)))


def _joined(starts: Ints, pairs: Floats, unknown: Floats, missing: Missing) -> tuple[Ints, Bools]:
    """The bands, with those at the top made one if missing triples explain all its unknown pairs.

    A learner takes missing triples for false ones, and sets them apart by chance likenesses.
    """
    most = most_expected(missing.odds * from_top(pairs)) if missing.odds else 0
    explained = from_top(unknown) <= most
    sure = np.flatnonzero(explained & (pairs > unknown) & missing.restated)
    if not len(sure):
        return starts, np.zeros(len(starts), bool)
    return starts[: sure[0] + 1], np.arange(sure[0] + 1) == sure[0]


def _scored(
    ranker: Ranker, network: Network, entities: Ints
) -> Iterator[tuple[Candidates, Floats, Bools]]:
    """Batches of candidates, their probabilities, and whether no likelier one implies each."""
    for found in ranker.candidates(network, entities):
        probabilities = ranker.probabilities(found)
        kept = network.narrowest(ranker.step, found.entity, found.value, probabilities)
        yield found, probabilities, kept
