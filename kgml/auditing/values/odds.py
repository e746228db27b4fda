"""The odds that a triple is true: known triples are told from ones that were made wrong.

A model's probability is that of one candidate among thousands, so it is low for most true triples,
and lower for some predicates than others. Here it is one witness in a logistic regression.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit

from kgml._util.arrays import Bools, Floats, Ints, distinct
from kgml.auditing.values.likeness import Likeness, Peers
from kgml.auditing.values.rounds import Rounds
from kgml.auditing.values.support import Support
from kgml.models.ranking import Ranker

_EXAMPLES = 1000  # known triples
_MIN_DRAWS = 1000  # of each kind of error, however few the known triples are
_SHRINKAGE = 5.0  # towards the believed witnesses, which are all there is to go by in a tiny graph
_UNSEEN = 0.1  # the probability of the values that are no candidates
_TINY = 1e-9
_RISING = 8
_BELIEVED = [0, 6]  # the model's share, and the oddest trait of an entity with no other value


class Verdicts(NamedTuple):
    """By triple."""

    log_odds: Floats
    support: Support
    of_entity: Likeness
    of_value: Likeness


class _Examples(NamedTuple):
    entity: Ints
    value: Ints
    number: Ints  # of the round
    weight: Floats  # the true come first, with 0; an error has its kind's share of all errors


def judged(ranker: Ranker, rounds: Rounds, peers: Peers, entity: Ints, value: Ints) -> Verdicts:
    """The examples depend on the graph alone, and so a triple's odds do."""
    step, told, examples = ranker.step, len(entity), examples_of(rounds, peers.nodes)
    number = np.append(rounds.of(entity, value), examples.number)
    entity, value = np.append(entity, examples.entity), np.append(value, examples.value)
    support = Support(ranker, rounds, entity, value, number, told)
    of_entity = peers.likeness(step, rounds.entity, entity)
    of_value = peers.likeness(step.reversed, rounds.value, value)
    witnesses = _witnesses(support, of_entity, of_value, rounds)
    true = examples.weight == 0
    usable = support.judged[told:] & (true | (rounds.of(examples.entity, examples.value) < 0))
    weights = _fitted(witnesses[told:][usable], true[usable], examples.weight[usable])
    return Verdicts((witnesses[:told] * weights).sum(axis=1), support, of_entity, of_value)


def examples_of(rounds: Rounds, peers: Ints) -> _Examples:
    """Known triples of the first rounds, and each with a wrong value or a wrong entity."""
    random = np.random.default_rng(0)
    known = np.lexsort((random.random(len(rounds.number)), rounds.number))[:_EXAMPLES]
    draws = np.resize(known, _MIN_DRAWS if len(known) else 0)
    entity, value, size = rounds.entity[draws], rounds.value[draws], len(draws)
    few = min(size, max(len(known) // 4, 50))  # since each new entity is a walk of its own
    kinds = [
        (rounds.entity[known], rounds.value[known], known, 0.0),
        (entity, random.choice(distinct(rounds.value), size), draws, 0.35),
        (entity, random.choice(rounds.value, size), draws, 0.2),  # so mostly a common value
        (entity, random.choice(peers, size), draws, 0.35),
        (random.choice(peers, few), value[:few], draws[:few], 0.1),
    ]
    parts = [
        (starts, ends, rounds.number[rows], np.full(len(rows), share / max(len(rows), 1)))
        for starts, ends, rows, share in kinds
    ]
    return _Examples(*map(np.concatenate, zip(*parts, strict=True)))


def _witnesses(support: Support, of_entity: Likeness, of_value: Likeness, rounds: Rounds) -> Floats:
    """Triples by what is known of them. The first is the log of the model's share for the value,
    over an even share. The first `_RISING` can only speak for a triple."""
    values, chance, holders = rounds.choices, support.chance, np.log1p(support.holders)
    # A model is calibrated on its candidates, and may say anything of another value.
    unseen = _UNSEEN * (support.holders + 0.5) / (len(rounds.value) + values / 2)
    probability = np.clip(support.probability, _TINY, np.where(support.offered, 1, unseen))
    share = probability / (probability + support.rivals_probability + _UNSEEN)
    new_value, new_entity, reached = support.holders == 0, support.others == 0, chance > 0
    return np.column_stack(
        [
            np.log(share * values),
            np.log1p(chance / (chance + support.rivals_chance + _TINY) * values),
            holders,
            of_value.least,
            # Likeness tells most where the predicate itself says nothing of the node.
            *(new_value * each for each in (of_value.least, of_value.mean)),
            *(new_entity * each for each in (of_entity.least, of_entity.mean)),
            new_value,
            new_entity,
            reached,
            reached * holders,  # paths lead to a common value by chance
            np.ones(len(share)),
        ]
    )


def _fitted(witnesses: Floats, true: Bools, shares: Floats) -> Floats:
    """The weights of a logistic regression, in which the errors weigh as much as the true."""
    from scipy.optimize import minimize

    start: Floats = np.zeros(witnesses.shape[1])
    start[_BELIEVED] = 1
    if true.all() or not true.any():
        return start
    sizes = np.where(true, 1, shares * true.sum() / shares.sum())
    signed = witnesses * np.where(true, 1, -1)[:, None]

    def loss(weights: Floats) -> tuple[float, Floats]:
        margin, moved = signed @ weights, weights - start
        value = _SHRINKAGE * moved @ moved / 2 - sizes @ log_expit(margin)
        return float(value), _SHRINKAGE * moved - (sizes * expit(-margin)) @ signed

    bounds = [(0 if column < _RISING else -np.inf, np.inf) for column in range(len(start))]
    weights: Floats = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x.round(4)
    return weights
