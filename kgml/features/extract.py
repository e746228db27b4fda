"""From a source and entities to a feature table."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from kgml.arrays import NONE, Ints, rows_of
from kgml.conditions import Hierarchy, Is, Path, Step
from kgml.errors import KgmlError, some_of
from kgml.features.allowance import Allowance
from kgml.features.blocks import count_block, links_block
from kgml.features.concepts import Concepts, concepts_above, neighbour_labels
from kgml.features.leaks import Guard, Patterns
from kgml.features.literals import LiteralEnds
from kgml.features.paths import Level
from kgml.features.settings import MAX_COLUMNS, MAX_ENTITIES, FeatureSettings, least_support
from kgml.features.table import Block, Kind, Table
from kgml.features.walk import Walk
from kgml.progress import log, stage
from kgml.sources.base import Source
from kgml.vocabulary import CONCEPT_HIERARCHIES
from kgml.wording import describe_path


@dataclass(frozen=True, eq=False)
class Features:
    """The columns' values for some entities, computed once however many folds use them."""

    source: Source
    nodes: Ints
    blocks: list[Block]
    target: str | None
    labels_nearby: Concepts | None
    allowance: Allowance
    notes: tuple[str, ...]

    @property
    def refused(self) -> frozenset[Path]:
        return self.allowance.refused()

    def table(self, held_out: Collection[str] = ()) -> Table:
        """The table, in which no one sees the labels of the `held_out` entities."""
        blocks = list(self.blocks)
        if self.target and self.labels_nearby:
            hidden = self.source.locate(list(held_out))
            least = least_support(len(self.nodes), 2)
            labels = neighbour_labels(self.labels_nearby, self.target, self.nodes, hidden, least)
            blocks.insert(sum(block.paths.depth == 1 for block in blocks), labels)
        return Table.of(blocks, len(self.nodes))


def extract_features(
    source: Source,
    entities: Sequence[str],
    labels: Sequence[str | None] | None = None,
    target: str | None = None,
    settings: FeatureSettings | None = None,
) -> Features:
    """Walk out from the entities. Labels, where known, serve the leak guard alone."""
    settings = settings or FeatureSettings()
    if len(entities) > MAX_ENTITIES:
        raise KgmlError(
            f"{len(entities):,} entities are more than the limit of {MAX_ENTITIES:,}."
            " Take fewer with --sample."
        )
    if source.depth is not None and settings.depth > source.depth:
        raise KgmlError(
            f"The snapshot holds paths of up to {source.depth} steps. Give --depth {source.depth},"
            f" or pull it again with --depth {settings.depth}."
        )
    source.require_whole(entities)
    nodes = source.locate(entities)
    guard = Guard(source, settings, target)
    with stage("Following paths", settings.depth) as advance:
        allowance = Allowance(settings, len(nodes), source.refused)
        walk = Walk(source, nodes, allowance, guard, guard.named)
        level = walk.extend(walk.start())
        if labels is None and target:
            labels = guard.labels_in_graph(nodes)
        if labels is not None:
            known = len(guard.dropped)
            guard.drop_repeats(level, labels)
            if len(guard.dropped) > known:
                first_try = allowance.too_costly
                allowance = Allowance(settings, len(nodes), allowance.refused())
                allowance.too_costly += first_try
                walk = Walk(source, nodes, allowance, guard, guard.named)
                level = walk.extend(walk.start())
        nearby = _labels_nearby(walk, level, guard, settings)
        hierarchies = _concept_hierarchies(source, settings, guard)
        blocks: list[Block] = []
        while True:
            blocks += _blocks(walk, level, guard, hierarchies, settings)
            advance(1)
            if level.paths.depth == settings.depth:
                break
            level = walk.extend(level)
    blocks, crowded = _thinned(blocks, len(entities))
    notes = (*guard.notes, *_unmatched(source, settings), *_refusals(source, allowance), *crowded)
    for note in notes:
        log.warning(note)
    return Features(source, nodes, blocks, target, nearby, allowance, notes)


def _blocks(
    walk: Walk, level: Level, guard: Guard, hierarchies: list[Hierarchy], settings: FeatureSettings
) -> Iterator[Block]:
    source, graph, profile = walk.source, walk.source.graph, walk.source.profile
    entities = len(walk.nodes)
    least = least_support(entities, level.paths.depth)
    limit = settings.pair_budget(entities)
    is_resource = ~graph.is_literal[level.node]
    is_class = level.paths.ending_in(Step(profile.type_predicate))[level.path]
    by_any = level.paths.by_any_predicate[level.path]
    literals = LiteralEnds(graph, level, profile.language)
    classes = _allowed(profile.class_hierarchy, guard)

    ends = np.flatnonzero(is_class & is_resource)
    if len(ends):
        yield concepts_above(source, level, (ends, level.node[ends]), classes, limit).block(
            None, least
        )
    ends = np.flatnonzero(is_resource & ~graph.is_blank[level.node] & ~is_class)
    ends = np.append(ends, literals.values())
    facts = ends, level.node[ends]
    yield count_block(level, Kind.VALUE, facts, graph.terms, Is, _least_for_values(level, least))
    links = links_block(level, is_resource, profile.language, least)
    # The size of everything two links away is no rule that a person could use.
    yield links.keeping(~level.paths.by_any_predicate[links.path] | (level.paths.depth == 1))
    yield from literals.numbers(least)
    if not guard(profile.type_predicate):
        facts = walk.values_of(level, profile.type_predicate)
        if len(facts[0]):
            typed = concepts_above(source, level, facts, classes, limit)
            yield typed.block(profile.type_predicate, least)
    for hierarchy in hierarchies:
        ends = np.flatnonzero(is_resource & ~by_any)
        facts = ends, level.node[ends]
        yield concepts_above(source, level, facts, hierarchy, limit, own=False).block(None, least)
    yield from literals.words(least, settings.hypernyms)


def _least_for_values(level: Level, least: int) -> Ints | int:
    """A small nominal attribute keeps even its rarest value, so that each can have a branch."""
    if level.paths.depth > 1:
        return least
    values = np.bincount(level.path, minlength=len(level.paths))
    return np.where((values <= 20) & ~level.paths.by_any_predicate, 1, least)


def _labels_nearby(
    walk: Walk, first: Level, guard: Guard, settings: FeatureSettings
) -> Concepts | None:
    target, profile = guard.target, walk.source.profile
    if not target or settings.depth < 2 or guard.excluded(target):
        return None
    facts = walk.values_of(first, target)
    if not len(facts[0]):
        return None
    typed = target == profile.type_predicate
    hierarchy = _allowed(profile.class_hierarchy, guard) if typed else ()
    limit = settings.pair_budget(len(walk.nodes))
    return concepts_above(walk.source, first, facts, hierarchy, limit)


def _allowed(hierarchy: Hierarchy, guard: Guard) -> Hierarchy:
    return tuple(step for step in hierarchy if not guard(step.predicate))


def _concept_hierarchies(
    source: Source, settings: FeatureSettings, guard: Guard
) -> list[Hierarchy]:
    steps = [Step(iri) for iri in CONCEPT_HIERARCHIES if source.has_predicate(iri)]
    for name in settings.hierarchies:
        step = Step(source.names.expand(name.removeprefix("^")), name.startswith("^"))
        if not source.has_predicate(step.predicate):
            raise KgmlError(f"No triple has {name}, which was given as a hierarchy.")
        steps.append(step)
    return [(step,) for step in _allowed(tuple(dict.fromkeys(steps)), guard)]


def _thinned(blocks: list[Block], entities: int) -> tuple[list[Block], list[str]]:
    """Drop the columns that repeat a simpler one and, if there are still too many, the rarest."""
    noise = np.random.default_rng(0).integers(2**63, size=entities)
    prints, optional = [NONE], [NONE > 0]
    for block in blocks:
        by_cell = np.zeros(len(block.cell_value), np.int64)
        np.add.at(by_cell, block.cells.indices, noise[rows_of(block.cells)])
        bits = block.cell_value.view(np.int64)
        by_column = np.zeros(len(block.path), np.int64)
        np.add.at(by_column, block.cell_column, by_cell * ((bits ^ (bits >> 31)) | 1))
        prints.append(by_column)
        # A first step's values stay whole, since together they are one attribute.
        derived = block.paths.by_any_predicate[block.path] | (block.paths.depth > 1)
        optional.append(derived & (block.kind < Kind.GREATEST))
    is_optional = np.concatenate(optional)
    order = np.argsort(is_optional, stable=True)
    kept = ~is_optional
    kept[order[np.unique(np.concatenate(prints)[order], return_index=True)[1]]] = True

    notes = []
    if kept.sum() > MAX_COLUMNS:
        paired = [b.support + entities * (b.kind >= Kind.GREATEST) for b in blocks]
        support = np.concatenate(paired) * kept
        notes.append(f"Of {kept.sum():,} features, the {MAX_COLUMNS:,} most common are offered.")
        kept[np.argsort(-support, stable=True)[MAX_COLUMNS:]] = False
    parts = np.split(kept, np.cumsum([len(block.path) for block in blocks])[:-1])
    return [b.keeping(part) for b, part in zip(blocks, parts, strict=True) if part.any()], notes


def _unmatched(source: Source, settings: FeatureSettings) -> Iterator[str]:
    for flag, patterns in (("--exclude", settings.exclude), ("--keep", settings.keep)):
        for pattern in patterns:
            if not any(map(Patterns([pattern], source.names), source.graph.predicates)):
                yield f"{flag} {pattern} matches no predicate that the entities lead to."


def _refusals(source: Source, allowance: Allowance) -> Iterator[str]:
    if count := sum(map(len, allowance.too_costly)):
        first = [paths[i] for paths in allowance.too_costly for i in range(min(len(paths), 4))]
        names = source.names.covering(s.predicate for p in first for s in p if isinstance(s, Step))
        shown = some_of(dict.fromkeys(describe_path(path, names) for path in first))
        yield (
            f"Left out {count:,} paths that run through a hub or past the budget of triples"
            f" (--budget): {shown}."
        )
