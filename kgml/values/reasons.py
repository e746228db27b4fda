"""Why a value is suggested: the conditions that are true of it, and that the model asked about."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache, partial
from itertools import pairwise
from typing import NamedTuple, assert_never

import numpy as np

from kgml._util.arrays import Ints
from kgml.conditions import Atom, members_of
from kgml.conditions.candidates import Measure, OfCandidate
from kgml.conditions.wording import describe_reason, describe_trait, is_faint
from kgml.export.identity import node_name
from kgml.models.applicability import OnNetwork
from kgml.models.evidence import by_gain
from kgml.models.explanations import NO_REASON
from kgml.models.learned import Learned
from kgml.models.predictors import Opaque
from kgml.models.ranking import Ranker
from kgml.models.trees import Forest, Tree
from kgml.models.weighted_sum import WeightedSum
from kgml.rdf.names import Names
from kgml.sources.titles import with_codes
from kgml.truth.best_traits import Telling
from kgml.truth.candidates import Candidates, PathMeasure, Steps
from kgml.truth.nodes import Nodes
from kgml.truth.traits import SOME

_MOST = 4  # conditions in a reason


class Grounds(NamedTuple):
    conditions: tuple[OfCandidate, ...]  # the weightiest first
    rule: str  # the name of a tree's leaf
    telling: Telling | None = None  # the trait by which a condition that compares entities is told

    def words(self, names: Names, nodes: Nodes) -> str:
        def said(condition: OfCandidate) -> str:
            if not (condition.measure.compares and self.telling):
                return describe_reason(condition, names)
            (step, node), having, others = self.telling
            term = None if node == SOME else nodes.terms_of(np.array([node]))[0]
            return describe_trait(condition, step, term, (having, others), names)

        return " and ".join(map(said, self.conditions))


def reasons(
    part: Learned, ranker: Ranker, found: Candidates, rows: Ints, on: OnNetwork
) -> list[tuple[str, str]]:
    """For each of the rows, its reason in words and, of a tree, the name of its leaf."""
    own = grounds(ranker, found, rows)
    names = with_traits_titled(part.names, own, on)
    words = cache(partial(Grounds.words, names=names, nodes=on.nodes))
    return [(words(each) or NO_REASON, each.rule) for each in own]


def with_traits_titled(names: Names, said: Iterable[Grounds], on: OnNetwork) -> Names:
    """With a prefix for what a trait links to, and a title if it is a code, such as wd:Q5. No model
    holds those."""
    linked = {each.telling.trait.node for each in said if each.telling} - {SOME}
    names = names.with_prefixes({**on.source.names.prefixes, **names.prefixes})
    return with_codes(names, on.source, on.nodes.terms_of(np.array(list(linked), np.int64)))


def grounds(ranker: Ranker, found: Candidates, rows: Ints) -> list[Grounds]:
    conditions, predictor = ranker.conditions, ranker.predictor
    truth = found.truth(conditions, rows)
    true = [truth.indices[start:end].tolist() for start, end in pairwise(truth.indptr.tolist())]
    column: dict[Atom, int] = {condition: i for i, condition in enumerate(conditions)}
    names = [""] * len(rows)
    match predictor:
        case Tree():
            asked = {
                leaf: [column[m] for test, holds in premises if holds for m in members_of(test)]
                for leaf, premises in predictor.rules()
            }
            leaves = predictor.leaf_of(truth).tolist()
            weighed = [
                [(i, 1.0) for i in asked[leaf] if i in own]
                for leaf, own in zip(leaves, true, strict=True)
            ]
            names = [node_name(predictor, leaf) for leaf in leaves]
        case Forest():
            gains = by_gain(predictor, truth, np.ones(len(rows), np.int64), _MOST * _MOST)
            weighed = [
                [(column[m], gain or 0) for c, holds, gain in own if holds for m in members_of(c)]
                for own in gains
            ]
        case WeightedSum():
            weights = np.diff(predictor.weights)[:, 0].tolist()
            weighed = [[(i, weights[i]) for i in own] for own in true]
        case Opaque():
            weighed = [[] for _ in true]
        case _:
            assert_never(predictor)
    strongest = (tuple(conditions[i] for i in _strongest(conditions, each)) for each in weighed)
    plain = cache(_worth_saying)
    said = []
    for own, name, telling in zip(strongest, names, found.traits(rows), strict=True):
        if telling and any(each.measure.compares for each in own):
            step = telling.trait.step
            said.append(Grounds(plain(own, (step, step.reversed, ranker.step)), name, telling))
        else:
            said.append(Grounds(plain(own, None), name))
    return said


def _worth_saying(
    conditions: tuple[OfCandidate, ...], by_trait: Steps | None
) -> tuple[OfCandidate, ...]:
    """Each piece of evidence once, and a faint one only for want of a better.

    `by_trait` leads to the values of those with the trait that the reason names, if it names one.
    """
    if by_trait:  # which is the plainest of reasons, and so comes first
        comparing = {each.measure: each for each in conditions if each.measure.compares}
        told = comparing.get(Measure.TRAIT) or comparing[Measure.SIMILAR]
        rest = (each for each in conditions if not each.measure.compares)
        conditions = (told, *(c for c in rest if c.path != by_trait and not is_faint(c)))
    elif any(not (is_faint(each) or each.measure.counts_links) for each in conditions):
        conditions = tuple(each for each in conditions if not is_faint(each))
    first: dict[object, OfCandidate] = {}
    for each in conditions:
        first.setdefault(each.path if each.measure.joins else each, each)
    return tuple(first.values())[:_MOST]


def _strongest(conditions: list[OfCandidate], weighed: list[tuple[int, float]]) -> list[int]:
    """The highest threshold of each measure, for the measures that add most."""
    highest, total = dict[PathMeasure, int](), defaultdict[PathMeasure, float](float)
    for index, weight in sorted(weighed, key=lambda pair: conditions[pair[0]].least):
        column = conditions[index].measure, conditions[index].path
        highest[column] = index
        total[column] += weight
    order = sorted(
        total, key=lambda column: (column[0].counts_links, -total[column], highest[column])
    )
    return [highest[column] for column in order if total[column] > 0]
