"""Short rules that stand alone, made from the paths that a model of values tests.

A set of rows is a Python integer with a bit for each, so that a count is two operations.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from kgml._util.arrays import NONE, Bools, Ints, distinct
from kgml._util.parallel import run_each
from kgml._util.progress import track
from kgml.conditions.candidates import Measure, OfCandidate
from kgml.models.learned import Learned
from kgml.models.ranking import Ranker
from kgml.models.rules import StandaloneRule
from kgml.models.trees import Premise
from kgml.tasks.target import TRUTH_LABELS
from kgml.truth.candidates import candidates_of
from kgml.truth.network import Network
from kgml.values.trials import expected_precision, sample_of, trials

MIN_RULE_PRECISION = 0.1
# A rule is to be read, so it uses only these measures and thresholds.
_THRESHOLDS: dict[Measure, Sequence[int | Fraction]] = {
    Measure.WAYS: (1, 2, 3, 6),
    Measure.CHANCE: tuple(Fraction(percent, 100) for percent in (2, 5, 10, 25, 50, 100)),
    Measure.VALUE_LINKS: (1, 10, 100, 1000),
}
_MAX_SINGLES, _MAX_OTHERS = 5, 2  # rules of each sort
_OFFERED_PATHS = 5  # the best are tried though untested, since a vote may have taken their place
_MAX_STARTS = 20  # premises to which a second may be added
_MIN_ENTITIES, _MIN_SHARE = 3, 0.01  # for which a rule must be the first to find a value
_MIN_RISE = 0.15  # as a share of the precision, for which a narrower rule is preferred


class _Rule(NamedTuple):
    premises: tuple[OfCandidate, ...]
    found: Bools  # by true row
    support: int
    precision: float


def with_rules(
    parts: Sequence[Learned], rankers: Sequence[Ranker], network: Network, entities: Ints, jobs: int
) -> list[Learned]:
    calls = ((ranker, network, entities) for ranker in rankers)
    found = track(run_each(_rules_of, calls, jobs, len(parts)), "Making rules", len(parts))
    return [replace(part, rules=rules) for rules, part in zip(found, parts, strict=True)]


def _rules_of(ranker: Ranker, network: Network, entities: Ints) -> tuple[StandaloneRule, ...]:
    """The most precise first. Each has one or two premises, none of them negated."""
    data = _Trials(ranker, network, entities)
    singles = [data.rule((premise,)) for premise in data.premises if premise.measure.joins]
    singles = [rule for rule in singles if data.is_wide(rule.found)]
    # Rules that start from an entity's own values must not crowd out those for a new entity.
    for_new = [rule for rule in singles if rule.premises[0].path[0] != ranker.step]
    chosen = data.useful((rule for rule in singles if rule.premises[0].is_plain), _MAX_SINGLES)
    chosen += (first := data.useful(for_new, _MAX_SINGLES))
    chosen += data.useful(singles, _MAX_OTHERS, first)
    chosen += data.useful(data.pairs(singles), _MAX_OTHERS)
    rules = [
        StandaloneRule(
            TRUTH_LABELS[1],
            tuple(Premise(premise, True) for premise in rule.premises),
            rule.support,
            int(rule.found.sum()),
            round(rule.precision, 4),
            ranker.step,
        )
        for rule in {rule.premises: rule for rule in chosen}.values()
    ]
    return tuple(sorted(rules, key=lambda rule: -rule.precision))


class _Trials:
    """Which premises are true of the hidden values, and of the false candidates."""

    def __init__(self, ranker: Ranker, network: Network, entities: Ints) -> None:
        paths = list(dict.fromkeys([*ranker.paths, *ranker.offered[:_OFFERED_PATHS]]))
        sample = sample_of(network, ranker.step, entities, paths)
        columns = [(m, path) for m in _THRESHOLDS if m.joins for path in paths]
        tested = dict.fromkeys((each.measure, each.path) for each in ranker.conditions)
        columns += (column for column in tested if column[0] == Measure.VALUE_LINKS)
        rungs = [[OfCandidate(m, p, Fraction(x)) for x in _THRESHOLDS[m]] for m, p in columns]
        self.premises = [premise for own in rungs for premise in own]
        true = {premise: [np.zeros(0, bool)] for premise in self.premises}
        false, owners = {premise: bytearray() for premise in self.premises}, [NONE]
        for trial in trials(network, ranker.step, sample):
            for found in candidates_of(trial.gaps.network, ranker.step, trial.asked, paths, NONE):
                right, wrong = map(np.flatnonzero, trial.verdicts(found.entity, found.value))
                owners.append(found.entity[right])
                measured = found.measured_all(columns, np.append(right, wrong))
                for own, (rows, numbers) in zip(rungs, measured, strict=True):
                    for premise in own:
                        holds = np.zeros(len(right) + len(wrong), bool)
                        holds[rows[numbers >= premise.threshold]] = True
                        true[premise].append(holds[: len(right)].copy())
                        false[premise] += np.packbits(holds[len(right) :]).tobytes()
        self._owner, self._least = (
            np.concatenate(owners),
            max(_MIN_ENTITIES, _MIN_SHARE * len(sample)),
        )
        self._true = {premise: np.concatenate(parts) for premise, parts in true.items()}
        self._false = {premise: int.from_bytes(bits, "little") for premise, bits in false.items()}

    def rule(self, premises: tuple[OfCandidate, ...]) -> _Rule:
        first, last = premises[0], premises[-1]
        found = self._true[first] & self._true[last]
        correct = int(found.sum())
        support = correct + (self._false[first] & self._false[last]).bit_count()
        precision = expected_precision(correct, support, self._entities(found), len(premises))
        return _Rule(premises, found, support, precision)

    def pairs(self, singles: Sequence[_Rule]) -> Iterator[_Rule]:
        """Those that are clearly more precise than any one premise that finds as much."""
        sizes, alone = np.array([(r.found.sum(), r.precision) for r in singles]).reshape(-1, 2).T
        starts = sorted(singles, key=lambda rule: -(rule.precision**2) * rule.found.sum())
        for start in starts[:_MAX_STARTS]:
            first = start.premises[0]
            for second in self.premises:
                if second.path == first.path and second.measure.joins:
                    continue
                if self.is_wide(start.found & self._true[second]):
                    rule = self.rule((first, second))
                    if _near(rule.precision) > alone[sizes >= rule.found.sum()].max():
                        yield rule

    def useful(
        self, rules: Iterable[_Rule], most: int, before: Sequence[_Rule] = ()
    ) -> list[_Rule]:
        """Again and again, the widest of the rules that are nearly the most precise, while any
        finds enough values that those before it miss."""
        chosen, pool = list(before), [r for r in rules if r.precision >= MIN_RULE_PRECISION]
        while len(chosen) < len(before) + most:
            missed = ~np.any([np.zeros(len(self._owner), bool), *(r.found for r in chosen)], axis=0)
            if not (pool := [rule for rule in pool if self._adds(rule, missed)]):
                break
            least = _near(max(rule.precision for rule in pool))
            near = [rule for rule in pool if rule.precision >= least]
            chosen.append(near[int(np.argmax([(rule.found & missed).sum() for rule in near]))])
        return chosen[len(before) :]

    def is_wide(self, found: Bools) -> bool:
        return self._entities(found) >= self._least

    def _adds(self, rule: _Rule, missed: Bools) -> bool:
        """A rule that mostly finds what others have found owes its precision to them."""
        new = rule.found & missed
        return self.is_wide(new) and bool(4 * new.sum() >= rule.found.sum())

    def _entities(self, found: Bools) -> int:
        return len(distinct(self._owner[found]))


def _near(precision: float) -> float:
    """The least that is not clearly worse: by a fair share, or by twice the mistakes."""
    return precision - min(_MIN_RISE * precision, 1 - precision)
