"""The triples that are held out."""

from collections.abc import Mapping
from itertools import compress

import numpy as np

from kgml._util.arrays import NONE, Ints
from kgml._util.checks import require_integer
from kgml.messages import KgmlError, Note, option, some_of, warn
from kgml.rdf.paths import Step
from kgml.sources import SourceLike, open_source
from kgml.sources.base import Source
from kgml.sources.fit.held_out import own_spellings
from kgml.tasks.entities import class_scope
from kgml.tasks.values import ValuesTask
from kgml.truth import truth_of
from kgml.truth.network import Network
from kgml.truth.nodes import Nodes
from kgml.values.lessons import Triples

Links = tuple[Ints, Ints]  # where each starts and ends


def share_of(
    nodes: Nodes, network: Network, task: ValuesTask, entities: Ints, folds: int, seed: int
) -> Triples:
    """One in `folds` of each predicate's triples.

    One predicate's gaps are often whole entities, so up to half are all the values of theirs.
    """
    require_integer("The number of folds", folds, least=2)
    random, held = np.random.default_rng(seed), dict[str, Links]()
    for step in task.steps:
        if step.predicate not in held:
            starts, ends = network.values(step)
            own = np.isin(starts, entities) | (step.reversed in task.steps) & np.isin(
                ends, entities
            )
            rows, size = random.permutation(np.flatnonzero(own)), own.sum() // folds
            if len(task.steps) == 1:
                whole = np.isin(starts[rows], _owners(starts[own], size // 2, random))
                rows = np.append(rows[whole], rows[~whole])
            rows = rows[:size]
            held[step.predicate] = (
                (ends[rows], starts[rows]) if step.inverse else (starts[rows], ends[rows])
            )
    if not any(len(subjects) for subjects, _ in held.values()):
        raise KgmlError(
            f"The triples are too few to hold one in {folds} out. Lower ", option("folds"), "."
        )
    return {p: (nodes.iris_of(s), nodes.iris_of(o)) for p, (s, o) in held.items()}


def _owners(starts: Ints, most: int, random: np.random.Generator) -> Ints:
    """Some entities that have at `most` so many links in all. None has over a quarter of those,
    unless it has only one, or a single hub would decide the score."""
    entities, sizes = np.unique(starts, return_counts=True)
    order = random.permutation(np.flatnonzero(sizes <= max(most // 4, 1)))
    return np.asarray(entities[order[np.cumsum(sizes[order]) <= most]])


def triples_in(given: SourceLike, graph: Source) -> Triples:
    """Those between IRIs in another source, as `graph` spells them."""
    if (source := open_source(given)).tables and not any(t.has_links for t in source.tables):
        raise KgmlError(
            f"{source.name} holds no triples between entities. If its columns are those of"
            " triples, give it the header `subject`, `predicate`, `object`."
        )
    nodes, respelled = Nodes(source), dict[str, str]()
    found: dict[str, tuple[list[str], list[str]]] = {}
    network = nodes.network(lambda predicate: True)
    for predicate, (subjects, objects) in network.triples.items():
        named = np.maximum(subjects, objects) < network.named
        starts, ends = nodes.iris_of(subjects[named]), nodes.iris_of(objects[named])
        own = own_spellings(graph, [predicate, *starts, *ends])
        respelled |= own
        before = found.get(predicate := own.get(predicate, predicate), ([], []))
        found[predicate] = (
            [*before[0], *map(own.get, starts, starts)],
            [*before[1], *map(own.get, ends, ends)],
        )
    if respelled:
        ways = some_of(f"{other} as {own}" for other, own in sorted(respelled.items()))
        warn(Note(f"Read {len(respelled):,} IRIs of these triples as the graph has them: {ways}."))
    return found


def narrowed(network: Network, step: Step, starts: Ints, ends: Ints) -> Links:
    """The links, less those that the others imply."""
    absent = np.minimum(starts, ends) < 0
    own, values = network.implied(step, starts[~absent], ends[~absent])
    kept = network.narrowest(step, own, values, np.ones(len(own)))
    return np.append(own[kept], starts[absent]), np.append(values[kept], ends[absent])


def links_of(triples: Triples, nodes: Nodes) -> dict[str, Links]:
    """With -1 for an IRI that the source lacks."""
    return {p: (nodes.find(s), nodes.find(o)) for p, (s, o) in triples.items()}


def entities_asked(source: Source, task: ValuesTask, held_out: Triples) -> dict[Step, list[str]]:
    """For each step, those with a held-out value, that are in the task's class if it has one."""
    asked = {s: sorted({*held_out.get(s.predicate, ((), ()))[s.inverse]}) for s in task.steps}
    if not task.of_class:
        return asked
    iris = sorted(set().union(*asked.values()))
    inside = truth_of([class_scope(source, task.of_class)], source, iris).sum(axis=1) > 0
    members = set(compress(iris, inside))
    return {step: [iri for iri in own if iri in members] for step, own in asked.items()}


def links_by(step: Step, triples: Mapping[str, Links]) -> Links:
    subjects, objects = triples.get(step.predicate, (NONE, NONE))
    return (objects, subjects) if step.inverse else (subjects, objects)


def asked_of(links: Links, members: Ints | None) -> Links:
    kept = slice(None) if members is None else np.isin(links[0], members)
    return links[0][kept], links[1][kept]
