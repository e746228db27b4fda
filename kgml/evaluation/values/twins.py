"""The twins of a target: steps that say what it says, such as a copy or an inverse."""

from collections.abc import Mapping, Sequence

import numpy as np

from kgml._util.arrays import factorize, incidence, ones_like
from kgml.evaluation.values.held_out import Links, links_by
from kgml.rdf.paths import Step
from kgml.rdf.terms import local_name
from kgml.rdf.vocabulary import OWL, RDFS, TYPE
from kgml.sources.base import Source
from kgml.truth.network import Network

_AGREEING = 0.8  # of a twin's links from entities that have the target, those that are its too
_MIN_SHARED = 5  # links, below which agreement may be chance
_DECLARED = (
    (OWL + "equivalentProperty", False),
    (RDFS + "subPropertyOf", False),
    (OWL + "inverseOf", True),
)


def twins_of(
    source: Source, network: Network, held: Mapping[str, Links], targets: Sequence[Step]
) -> dict[Step, list[Step]]:
    """For each target, the steps that share links with it, and that are declared its like, have
    its name, or nearly always agree with it. Held-out links count: nothing is learned here."""
    steps, size = network.steps, network.size
    links = [np.hstack([network.pairs(step), links_by(step, held)]) for step in steps]
    links = [own[:, (own.min(axis=0) >= 0) & (own[0] != own[1])] for own in links]
    starts, ends = np.hstack(links)
    keys, pair = factorize(starts * size + ends)
    column = np.repeat(np.arange(len(steps)), [own.shape[1] for own in links])
    linked = incidence(pair, column, (len(keys), len(steps)))
    degrees = incidence(keys // size, np.arange(len(keys)), (size, len(keys))) @ linked
    predicates = sorted({target.predicate for target in targets})
    asked = np.array([steps.index(Step(predicate)) for predicate in predicates])
    shared = (linked[:, asked].T @ linked).toarray()
    possible = (ones_like(degrees[:, asked]).T @ degrees).toarray()
    evident = (shared >= _MIN_SHARED) & (shared >= _AGREEING * possible)
    found = {}
    for row, target in enumerate(map(Step, predicates)):
        declared, name = _declared(source, target.predicate), local_name(target.predicate)
        found[target] = [
            step
            for i in np.flatnonzero(shared[row]).tolist()
            if (step := steps[i]) != target
            and (
                evident[row, i]
                or step in declared
                or (not step.inverse and local_name(step.predicate) == name)
            )
        ]
        found[target.reversed] = [step.reversed for step in found[target]]
    return found


def _declared(source: Source, target: str) -> set[Step]:
    own = source.locate([target])

    def linked(step: Step) -> list[str]:
        return source.graph.terms_of(source.follow(own, step)[1])

    found = {
        Step(other, turns)
        for predicate, turns in _DECLARED
        for inverse in (False, True)
        for other in linked(Step(predicate, inverse))
    }
    return found | (
        {Step(target, True)} if OWL + "SymmetricProperty" in linked(Step(TYPE)) else set()
    )
