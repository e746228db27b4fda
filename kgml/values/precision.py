"""How often a model's suggestions are right, measured on known triples hidden as the gaps are."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from kgml._util.arrays import Bools, Floats, Ints
from kgml.models.ranking import Ranker
from kgml.models.values import Lacking
from kgml.tasks.gaps import ROUNDS, Hiding, gaps_in
from kgml.tasks.precision import Precision, Usual, levels_of
from kgml.truth.candidates import Candidates
from kgml.truth.network import Network
from kgml.values.emptiness import gap_shares, usual_link
from kgml.values.missing import Missing, missing_triples
from kgml.values.tally import Tally, from_top, least_share, most_expected, steps

MAX_ASKED = 6000  # entities
_MAX_UNRESTATED = 0.5  # the claim for a rule whose exceptions may as well be false as missing
_OPTIONAL = 1.5  # entities with no value for each that has some, for an optional predicate
_LIKELY = 0.3  # a precision that someone might ask for
_CHOSEN_DOUBT = 3.0  # standard errors, for bands that a learner chose for having few unknown pairs


class Measured(NamedTuple):
    """The fields of `Values` that have these names."""

    precisions: tuple[Precision, Precision]
    by_place: tuple[Precision, Precision]
    usual: Usual | None


def measured(ranker: Ranker, network: Network, entities: Ints, lacking: Lacking) -> Measured:
    """By hiding values of the entities, and comparing them with those that really have none."""
    known = entities[network.degrees(ranker.step)[entities] > 0]
    missing = missing_triples(ranker, network, known, lacking)
    filled, missing = _when_filled(ranker, network, known, missing)
    (empty, first, later), usual = _when_empty(ranker, network, known, lacking, missing)
    return Measured((empty, filled), (first, later), usual)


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
    for gaps in gaps_in(network, ranker.step, known, Hiding.TRIPLES, MAX_ASKED, 3, ask_all=True):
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
) -> tuple[list[Precision], Usual | None]:
    """The share of hidden values, times the chance that such an entity has values to find.

    It is for all of an entity's candidates, for its best, and for its others.
    """
    from scipy.optimize import isotonic_regression

    tallies, asked = (Tally(), Tally(), Tally()), 0
    for gaps in gaps_in(network, ranker.step, known, Hiding.ENTITIES, MAX_ASKED, seed=3):
        asked += len(gaps.asked)
        for found, probabilities, kept in _scored(ranker, gaps.network, gaps.asked):
            first = ranker.best(gaps.network, found, probabilities, 1)
            level, true = levels_of(probabilities), gaps.are_hidden(found.entity, found.value)
            for tally, rows in zip(tallies, (kept, first, kept & ~first), strict=True):
                tally.add(found.entity[rows], level[rows], true[rows])
    hidden = [_hidden_shares(tally, missing) for tally in tallies]
    if not len(bands := hidden[0][0]):
        return [Precision()] * len(tallies), None
    links = {step: network.degrees(step) > 0 for step in network.steps if step != ranker.step}
    real, likely = _real(ranker, network, lacking.entities), bands[hidden[0][1] >= _LIKELY][:1]
    if usual := usual_link(tallies[0], real, likely, links) if len(likely) else None:
        real = _real(ranker, network, lacking.entities[links[usual.step][lacking.entities]])
    scale = lacking.weight * asked
    optional = len(lacking.entities) * lacking.weight > _OPTIONAL and not missing.has_twin
    of_gaps = gap_shares(tallies[0], real, bands, scale, links.values(), optional, missing.has_twin)
    precisions = []
    for starts, shares in hidden:
        both = np.union1d(starts, bands)
        product = _at(both, starts, shares) * _at(both, bands, of_gaps)
        precisions.append(steps(both, isotonic_regression(product, weights=real.tried(both) + 1).x))
    return precisions, usual


def _real(ranker: Ranker, network: Network, entities: Ints) -> Tally:
    tally = Tally()
    for found, probabilities, kept in _scored(ranker, network, entities):
        tally.add(found.entity[kept], levels_of(probabilities[kept]), np.zeros(kept.sum(), bool))
    return tally


def _hidden_shares(tally: Tally, missing: Missing) -> tuple[Ints, Floats]:
    """The starts of bands, and the share of the candidates in each that are true."""
    if not len(starts := tally.bands()):
        return starts, np.zeros(0)
    right = tally.right(starts).astype(float)
    starts, sure = _joined(starts, right, tally.tried(starts) - right, missing)
    tried = tally.tried(starts)
    shares = np.where(sure, 1, tally.right(starts) / tried)
    trials = np.minimum(tried, tally.entities(starts))
    return starts, np.maximum.accumulate(least_share(shares, trials))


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


def _at(levels: Ints, starts: Ints, shares: Floats) -> Floats:
    return np.asarray(np.append(0, shares)[np.searchsorted(starts, levels, "right")])


def _scored(
    ranker: Ranker, network: Network, entities: Ints
) -> Iterator[tuple[Candidates, Floats, Bools]]:
    """Batches of candidates, their probabilities, and whether no likelier one implies each."""
    for found in ranker.candidates(network, entities):
        probabilities = ranker.probabilities(found)
        kept = network.narrowest(ranker.step, found.entity, found.value, probabilities)
        yield found, probabilities, kept
