"""From a source and entities to a feature table."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from kgml._util.arrays import NONE, Ints, rows_of
from kgml._util.progress import stage
from kgml.conditions.wording import describe_path
from kgml.features.budget import PathBudget
from kgml.features.columns import ColumnMaker
from kgml.features.concepts import neighbour_labels
from kgml.features.leaks.guard import Guard, Patterns
from kgml.features.settings import MAX_COLUMNS, MAX_ENTITIES, FeatureSettings, required_support
from kgml.features.table import Block, Kind, Table
from kgml.features.votes import Electorate
from kgml.features.walk import Walk
from kgml.messages import KgmlError, Note, Topic, option, some_of, warn
from kgml.rdf.paths import Hierarchy, Path, Step
from kgml.sources.base import Needs, Source
from kgml.tasks.task import Task


@dataclass(frozen=True, eq=False)
class Features:
    """The columns' values for some entities, computed once however many folds use them."""

    source: Source
    nodes: Ints
    blocks: list[Block]
    target: str | None
    labels: Sequence[str]  # of those entities that have one
    labels_nearby: list[Electorate]  # the neighbours that have the target, and the siblings
    budget: PathBudget
    hierarchies: list[Hierarchy]  # of concepts, that were climbed
    notes: tuple[Note, ...]

    @property
    def refused(self) -> frozenset[Path]:
        return self.budget.refused()

    def table(self, held_out: Collection[str] = ()) -> Table:
        """The table, in which no one sees the labels of the `held_out` entities."""
        blocks = list(self.blocks)
        if self.target and self.labels_nearby:
            hidden = self.source.locate(list(held_out))
            min_support = required_support(len(self.nodes), 2)
            nearby = [
                neighbour_labels(each.concepts, self.target, self.nodes, hidden, min_support)
                for each in self.labels_nearby
                if each.concepts.frontier is each.first
            ]
            nearby += [
                each.label_votes(self.labels, self.nodes, hidden, min_support)
                for each in self.labels_nearby
            ]
            at = sum(block.paths.depth == 1 for block in blocks)
            blocks[at:at] = nearby
        return Table.of(blocks, len(self.nodes))


def features_of(
    source: Source, task: Task, settings: FeatureSettings | None, unlabelled: tuple[str, ...] = ()
) -> Features:
    """The features of a task's entities, and then of the unlabelled ones that are given."""
    labels = [*task.original_labels, *[None] * len(unlabelled)]
    return extract_features(source, task.entities + unlabelled, labels, task.predicate, settings)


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
            " Take fewer with ",
            option("sample"),
            ".",
        )
    source.require(Needs(entities, depth=settings.depth))
    nodes = source.locate(entities)
    guard = Guard(source, settings, target)
    with stage("Following paths", settings.depth) as advance:
        budget = PathBudget(settings, len(nodes), source.partial_paths)
        walk = Walk(source, nodes, budget, guard, guard.named)
        frontier = walk.extend(walk.start())
        known = len(guard.dropped)
        guard.drop_copies(frontier, nodes, labels)
        if len(guard.dropped) > known:
            first_try = budget.over_budget
            budget = PathBudget(settings, len(nodes), budget.refused())
            budget.over_budget += first_try
            walk = Walk(source, nodes, budget, guard, guard.named)
            frontier = walk.extend(walk.start())
        maker = ColumnMaker(walk, guard)
        first = before = frontier
        nearby = maker.neighbours(first)
        blocks: list[Block] = []
        while True:
            blocks += maker.blocks(frontier, before)
            advance(1)
            if frontier.paths.depth == settings.depth:
                break
            before, frontier = frontier, walk.extend(frontier)
        nearby += maker.siblings(first)
    blocks.sort(key=lambda block: block.paths.depth)  # votes on classes go one step further
    blocks, crowded = _thinned(blocks, len(entities))
    notes = (
        *guard.notes,
        *maker.notes,
        *_unmatched(source, settings),
        *_refusals(source, budget),
        *crowded,
    )
    warn(*notes)
    given = [label for label in labels or () if label is not None]
    return Features(source, nodes, blocks, target, given, nearby, budget, maker.hierarchies, notes)


def _thinned(blocks: list[Block], entities: int) -> tuple[list[Block], list[Note]]:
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
        fact = f"Of {kept.sum():,} features, the {MAX_COLUMNS:,} most common are offered."
        notes.append(Note(fact, topic=Topic.LEFT_OUT))
        kept[np.argsort(-support, stable=True)[MAX_COLUMNS:]] = False
    parts = np.split(kept, np.cumsum([len(block.path) for block in blocks])[:-1])
    return [b.keeping(part) for b, part in zip(blocks, parts, strict=True) if part.any()], notes


def _unmatched(source: Source, settings: FeatureSettings) -> Iterator[Note]:
    for name, patterns in (("exclude", settings.exclude), ("keep", settings.keep)):
        for pattern in patterns:
            if not any(map(Patterns([pattern], source.names), source.graph.predicates)):
                yield Note(
                    f"{pattern} matches no predicate that the entities lead to.",
                    "Check ",
                    option(name),
                    ".",
                )


def _refusals(source: Source, budget: PathBudget) -> Iterator[Note]:
    if count := sum(map(len, budget.over_budget)):
        first = [paths[i] for paths in budget.over_budget for i in range(min(len(paths), 4))]
        names = source.names.covering(s.predicate for p in first for s in p if isinstance(s, Step))
        shown = some_of(dict.fromkeys(describe_path(path, names) for path in first))
        fact = f"Left out {count:,} paths that run through a hub or past the budget: {shown}."
        yield Note(fact, option("budget"), " sets how many triples are read.", topic=Topic.LEFT_OUT)
