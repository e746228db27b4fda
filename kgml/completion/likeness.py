"""Whom a number applies to: the entities that are like its holders, those that have one.

A trait is a class, a link in either direction, or a late start, such as a recent birth.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import compress

import numpy as np
from scipy.sparse import csr_array, hstack

from kgml._util.arrays import Bools, Ints, Matrix, factorize
from kgml._util.text import counted
from kgml.conditions.medians import Median
from kgml.messages import KgmlError, Note, Topic, option, some_of, warn
from kgml.rdf.literals import DATE
from kgml.rdf.paths import Step
from kgml.sources.base import Source, having_of
from kgml.sources.titles import in_message
from kgml.tasks.entities import at_most
from kgml.truth.medians import medians_of
from kgml.truth.taxonomy import SCHEMA_NAMESPACES

SURVEYED = 500  # entities, from which a share is told
_MAX_TRAITS = 20
_COMMON = 0.05  # of the holders, for a trait to count
_SIGN = 1 / 4  # of the best trait's share of entities that are holders
_BAR, _MIN_EXPECTED = 1 / 25, 5  # of the holders that chance would give a trait; how many those are
_FOREIGN = 1 / 8  # of the usual share of holders, among all the entities that have a link
_MIN_CHANCE = 1 / 3  # of the usual holder's chance to be one
_COMPANION = 0.95  # of a trait's entities that are holders
_FOLDS = 5
_LATE = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 1.0)  # shares of the holders that start no later


def like_holders(source: Source, predicate: str, medians: Sequence[Median]) -> list[str]:
    """The entities of the classes in which the predicate is usual or, with no classes, those with
    the links that usually go with it; but not those whose other traits speak against it.

    `medians` are the numbers that the model reads.
    """
    holders = source.locate(source.select(None, predicate, SURVEYED).entities)
    traits = _traits(source, holders, predicate)
    groups = [source.select(*trait, source.profile.sample).entities for trait in traits]
    rates = [_share_of_holders(source, group, predicate) for group in groups]
    if not any(rates):
        raise KgmlError(
            f"Nothing in {source.name} tells whom {in_message(source, predicate)} applies to."
            " Give ",
            option("of_class"),
            " or ",
            option("entities"),
            ".",
        )
    alike = sorted(set().union(*compress(groups, np.array(rates) >= _SIGN * max(rates))))
    nodes = source.locate(alike)
    has, held = source.has(nodes, predicate), _held(source, nodes, predicate)
    held = csr_array(hstack([held, _late(source, alike, predicate, medians)], format="csr"))
    unlike = ~has & (_barred(held, has) | _unlikely(held, has))
    if not any(of_class for of_class, _ in traits):
        gaps = ~has & ~unlike
        unlike[gaps] = _foreign(source, nodes[gaps], holders, predicate, _FOREIGN * has.mean())
    if left := list(compress(alike, unlike)):
        warn(
            Note(
                f"Left out {counted(len(left), 'entity', 'entities')} unlike those that have"
                f" {in_message(source, predicate)}: {some_of(map(source.names.show, left))}.",
                "Give ",
                option("of_class"),
                " or ",
                option("entities"),
                " to choose whom to complete.",
                topic=Topic.LEFT_OUT,
            )
        )
    return list(compress(alike, ~unlike))


def _share_of_holders(source: Source, entities: list[str], predicate: str) -> float:
    nodes = source.locate(at_most(entities, SURVEYED))
    return float(source.has(nodes, predicate).mean()) if len(nodes) else 0


def _foreign(source: Source, gaps: Ints, holders: Ints, predicate: str, least: float) -> Bools:
    """Those with as many links of another kind of thing, such as a film's, as of the holders'.

    The whole source must tell: the few films that have a person's link may all be its errors.
    """
    owner, step, _ = source.count_listed(gaps)
    held = np.bincount(source.count_listed(holders).step, minlength=step.max(initial=0) + 1)
    is_common = held[step] >= _COMMON * len(holders)
    rare = step[~is_common].tolist()
    links = {each: having_of(source.graph.step(each)) for each in set(rare)}
    foreign = np.zeros(len(gaps), np.int64)
    for each, _ in Counter(sorted(rare, key=links.__getitem__)).most_common(_MAX_TRAITS):
        group = source.select(None, links[each], SURVEYED).entities
        is_telling = least * len(group) >= _MIN_EXPECTED
        if is_telling and _share_of_holders(source, group, predicate) < least:
            foreign[owner[step == each]] += 1
    return np.asarray(foreign >= np.bincount(owner[is_common], minlength=len(gaps)).clip(1))


def _held(source: Source, nodes: Ints, predicate: str) -> Matrix:
    """Nodes by traits, less the predicate itself."""
    owner, step, _ = source.count_listed(nodes)
    other = step != source.step_id(Step(predicate))
    member, kind = source.follow(nodes, Step(source.profile.type_predicate))
    traits, trait = factorize(np.append(2 * step[other], 2 * kind + 1))
    places = np.array([np.append(owner[other], member), trait], np.int32)
    return csr_array((np.ones(len(trait)), tuple(places)), shape=(len(nodes), len(traits)))


def _late(source: Source, entities: list[str], predicate: str, medians: Sequence[Median]) -> Matrix:
    """Entities by how late an own date is that comes before the predicate's.

    For one that starts late the date may be yet to come, as death is for someone born lately.
    """
    dates, flags = [m for m in medians if m.scale == DATE and len(m.path) == 1], list[Bools]()
    if dates:
        end, *starts = medians_of([Median((Step(predicate),), DATE), *dates], source, entities).T
        for start in starts:
            if (start < end).sum() > (start > end).sum():
                flags += (start > cut for cut in np.quantile(start[start < end], _LATE))
    return csr_array(np.array(flags, float).reshape(len(flags), len(entities)).T)


def _barred(held: Matrix, has: Bools) -> Bools:
    """Those with a trait that several entities have, and all but no holder."""
    expected = held.sum(axis=0) * has.mean()
    bars = (expected >= _MIN_EXPECTED) & (held.T @ has < _BAR * expected)
    return np.asarray(held @ bars > 0)


def _unlikely(held: Matrix, has: Bools) -> Bools:
    """Those whose traits, taken together, are seldom a holder's. Each is judged by the others."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import StratifiedKFold, cross_val_predict

    # A longitude is missing wherever the latitude is, which says nothing against having one.
    holders = held.T @ has
    companions = (holders >= _COMPANION * held.sum(axis=0)) & (2 * holders >= has.sum())
    if companions.all() or min(has.sum(), (~has).sum()) < _FOLDS:
        return np.zeros(len(has), bool)
    chance = cross_val_predict(
        LogisticRegression(solver="liblinear"),
        held[:, np.flatnonzero(~companions)],
        has,
        cv=StratifiedKFold(_FOLDS, shuffle=True, random_state=0),
        method="predict_proba",
    )[:, 1]
    return np.asarray(chance < _MIN_CHANCE * np.median(chance[has]))


def _traits(source: Source, holders: Ints, predicate: str) -> list[tuple[str | None, str | None]]:
    """The commonest, each a class or else a link to have."""
    graph, typed = source.graph, source.profile.type_predicate
    owner, classes = source.follow(holders, Step(typed))
    named = zip(owner.tolist(), graph.terms_of(classes), strict=True)
    own = [(i, kind) for i, kind in named if not kind.startswith((*SCHEMA_NAMESPACES, "_:", '"'))]
    traits: list[tuple[str | None, str | None]] = [(kind, None) for _, kind in own]
    if 2 * len({i for i, _ in own}) <= len(holders):
        steps = map(graph.step, source.count_listed(holders).step.tolist())
        traits = [(None, having_of(s)) for s in steps if s.predicate not in (predicate, typed)]
    commonest = Counter(sorted(traits, key=str)).most_common(_MAX_TRAITS)
    return [trait for trait, count in commonest if count >= _COMMON * len(holders)]
