"""The triples that are held out."""

from collections.abc import Mapping

import numpy as np

from kgml._util.arrays import NONE, Ints
from kgml._util.checks import require_integer
from kgml.messages import KgmlError, option
from kgml.rdf.paths import Step
from kgml.sources import SourceLike, open_source
from kgml.tasks.values import ValuesTask
from kgml.truth.network import Network, Nodes

Links = tuple[Ints, Ints]  # where each starts and ends


def share_of(
    network: Network, task: ValuesTask, entities: Ints, folds: int, seed: int
) -> dict[str, Links]:
    """One in `folds` of each predicate's triples."""
    require_integer("The number of folds", folds, least=2)
    random, held = np.random.default_rng(seed), dict[str, Links]()
    for step in task.steps:
        if step.predicate not in held:
            starts, ends = network.values(step)
            own = np.isin(starts, entities) | (step.reversed in task.steps) & np.isin(
                ends, entities
            )
            rows = random.permutation(np.flatnonzero(own))[folds - 1 :: folds]
            held[step.predicate] = (
                (ends[rows], starts[rows]) if step.inverse else (starts[rows], ends[rows])
            )
    if not any(len(subjects) for subjects, _ in held.values()):
        raise KgmlError(
            f"The triples are too few to hold one in {folds} out. Lower ", option("folds"), "."
        )
    return held


def links_in(given: SourceLike, nodes: Nodes) -> dict[str, Links]:
    """The triples between IRIs in another source, with -1 for an IRI that this one lacks."""
    other = Nodes(open_source(given))
    network, number = other.network(lambda predicate: True), nodes.find(other.iris)
    found = {}
    for predicate, (subjects, objects) in network.triples.items():
        named = np.maximum(subjects, objects) < network.named
        found[predicate] = number[subjects[named]], number[objects[named]]
    return found


def narrowed(network: Network, step: Step, starts: Ints, ends: Ints) -> Links:
    """The links, less those that the others imply."""
    absent = np.minimum(starts, ends) < 0
    own, values = network.implied(step, starts[~absent], ends[~absent])
    kept = network.narrowest(step, own, values, np.ones(len(own)))
    return np.append(own[kept], starts[absent]), np.append(values[kept], ends[absent])


def links_by(step: Step, triples: Mapping[str, Links]) -> Links:
    subjects, objects = triples.get(step.predicate, (NONE, NONE))
    return (objects, subjects) if step.inverse else (subjects, objects)


def asked_of(links: Links, members: Ints | None) -> Links:
    kept = slice(None) if members is None else np.isin(links[0], members)
    return links[0][kept], links[1][kept]
