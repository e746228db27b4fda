"""From a source and entities to a feature table."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import NamedTuple, Self

import numpy as np

from kgml._util.arrays import NONE, Ints
from kgml._util.progress import stage
from kgml.features.budget import PathBudget, refusal_note
from kgml.features.columns import ColumnMaker
from kgml.features.concepts import neighbour_labels
from kgml.features.duplicates import fingerprints, first_of_each
from kgml.features.frontier import Frontier, Level
from kgml.features.leaks.guard import Guard
from kgml.features.leaks.hidden import Hidden, changed_paths, unchanged_columns
from kgml.features.leaks.one_class import hiding_one_class
from kgml.features.leaks.search import LeakSearch, Verdict
from kgml.features.leaks.unwanted import Unwanted, unwanted_nodes
from kgml.features.medians import FOR_NEIGHBOURS, Neighbours, own_amounts
from kgml.features.settings import (
    MAX_COLUMNS,
    MAX_ENTITIES,
    FeatureSettings,
    required_support,
    settings_or_default,
    support_scale,
)
from kgml.features.table import Block, Kind, Medians, Table
from kgml.features.votes import Electorate
from kgml.features.walk import Walk
from kgml.messages import KgmlError, Note, Topic, option, warn
from kgml.rdf.paths import Hierarchy, Path
from kgml.sources.base import Needs, Source
from kgml.tasks.numbers import NumberTask
from kgml.tasks.task import Task


@dataclass(frozen=True, eq=False)
class Features:
    """The columns' values for some entities, computed once however many folds use them."""

    source: Source
    nodes: Ints
    blocks: list[Block]
    target: str | None
    labels: Sequence[str | None]  # by row; None but for the training entities
    labels_nearby: list[Electorate]  # the neighbours that have the target, and the siblings
    budget: PathBudget
    hierarchies: list[Hierarchy]  # of concepts, that were climbed
    notes: tuple[Note, ...]
    # For a target that is a number:
    medians: Sequence[Medians] = ()
    numbers_nearby: Sequence[Neighbours] = ()

    @property
    def sees_targets(self) -> bool:
        """Whether the table depends on whose labels or values are hidden."""
        return bool(self.labels_nearby or self.numbers_nearby)

    @property
    def refused(self) -> frozenset[Path]:
        return self.budget.refused()

    @property
    def left_out(self) -> str:
        """What the notes say of paths at hubs and past the budget."""
        return " ".join(note.fact for note in _refusals(self.source, self.budget))

    def table(self, held_out: Collection[str] = ()) -> Table:
        """The table, in which no one sees the labels of the `held_out` entities."""
        blocks = list(self.blocks)
        if self.target and self.labels_nearby:
            hidden = self.source.locate(list(held_out))
            min_support = required_support(self.budget.scale, 2)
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
        medians = list(self.medians)
        for each in self.numbers_nearby:
            own, hidden = own_amounts(self.labels, len(self.nodes)), self.source.locate([*held_out])
            min_support = required_support(self.budget.scale, 2)
            votes, found = each.columns(own, self.nodes, hidden, min_support)
            blocks += votes
            medians.insert(each.frontier.paths.depth, found)
        table = Table.of(blocks, len(self.nodes))
        return replace(table, medians=Medians.joined(medians, len(table))) if medians else table


def features_of(
    source: Source,
    task: Task | NumberTask,
    settings: FeatureSettings | None,
    unlabelled: tuple[str, ...] = (),
) -> Features:
    """The features of a task's entities, and then of the unlabelled ones that are given."""
    return Extraction.of(source, task, settings, unlabelled).features()


def extract_features(
    source: Source,
    entities: Sequence[str],
    labels: Sequence[str | None] | None = None,
    target: str | None = None,
    settings: FeatureSettings | None = None,
) -> Features:
    """Labels, where known, serve the leak guard, and say how rare a useful condition may be."""
    return Extraction(source, entities, labels or (), target, settings).features()


class _Walked(NamedTuple):
    """What folds have in common, though they differ in the triples that they hide."""

    walk: Walk
    maker: ColumnMaker
    levels: list[Level]
    unwanted: Unwanted
    blocks: list[Block]


class Extraction:
    """Walks out from some entities: once, unless their folds differ in what may be offered."""

    def __init__(
        self,
        source: Source,
        entities: Sequence[str],
        labels: Sequence[str | None],
        target: str | None,
        settings: FeatureSettings | None,
        scale: str | None = None,
    ) -> None:
        """`scale` is that of a target that is a number, whose labels are amounts as text."""
        self._scale = scale
        self._settings = settings = settings_or_default(settings)
        if len(entities) > MAX_ENTITIES:
            raise KgmlError(
                f"{len(entities):,} entities are more than the limit of {MAX_ENTITIES:,}."
                " Take fewer with ",
                option("sample"),
                ".",
            )
        source.require(Needs(entities, depth=settings.depth))
        self.source, self._nodes, self._labels = source, source.locate(entities), labels
        self._declared = Guard(source, settings, target)
        with stage("Following paths"):
            walk, first = self._first_step(self._declared, frozenset())
            self._search = LeakSearch(self._declared, first, self._nodes, labels)
        self._unused, self._searched = [(walk, first)], list(walk.budget.offered)
        self._refused, self._over_budget = walk.budget.refused(), list(walk.budget.over_budget)
        self._at_hubs = walk.budget.at_hubs
        self._found: dict[object, Features] = {}
        self._last_walk: dict[object, _Walked] = {}

    @classmethod
    def of(
        cls,
        source: Source,
        task: Task | NumberTask,
        settings: FeatureSettings | None,
        unlabelled: tuple[str, ...],
    ) -> Self:
        if isinstance(task, Task):
            task, settings = hiding_one_class(source, task, settings)
        labels = [*task.original_labels, *[None] * len(unlabelled)]
        scale = task.target.scale if isinstance(task, NumberTask) else None
        return cls(source, task.entities + unlabelled, labels, task.predicate, settings, scale)

    @property
    def notes(self) -> list[Note]:
        return list(dict.fromkeys(note for found in self._found.values() for note in found.notes))

    def features(self, held_out: Ints = NONE) -> Features:
        """The features of all the entities, as chosen without the labels of some rows."""
        rows = np.ones(len(self._nodes), bool)
        rows[held_out] = False
        labels = [label for label in compress(self._labels, rows) if label is not None]
        scale = support_scale(int(rows.sum()), labels)
        supports = required_support(scale, 1), required_support(scale, 2)
        verdict = self._search.verdict(rows)
        if (key := (verdict.key, supports)) not in self._found:
            told, guard = self.notes, verdict.guard
            with stage("Following paths", self._settings.depth) as advance:
                if (way := (frozenset(guard.dropped), supports)) not in self._last_walk:
                    self._last_walk.clear()
                    self._last_walk[way] = self._walked(guard, scale, advance)
                    verdict = self._search.verdict(rows)  # the first walk may show more leaks
                key = verdict.key, supports
                self._found[key] = self._offered(self._last_walk[way], guard, verdict)
                advance(1)
            warn(*self.notes[len(told) :])
        shown = [label if row else None for label, row in zip(self._labels, rows, strict=False)]
        return replace(self._found[key], labels=shown)

    def _first_step(self, guard: Guard, refused: frozenset[Path]) -> tuple[Walk, Frontier]:
        budget = PathBudget(self._settings, len(self._nodes), refused, self.source.pulled)
        walk = Walk(self.source, self._nodes, budget, guard, guard.named)
        return walk, walk.extend(walk.start())

    def _walked(self, guard: Guard, scale: int, advance: Callable[[int], object]) -> _Walked:
        if self._unused and guard.dropped == self._declared.dropped:
            walk, first = self._unused.pop()
        else:
            walk, first = self._first_step(guard, self._refused)
            walk.budget.over_budget[:0] = self._over_budget
            walk.budget.at_hubs += self._at_hubs
            walk.budget.offered[:0] = self._searched  # a snapshot must show the copies too
        walk.budget.scale = scale
        maker = ColumnMaker(walk, guard, self._scale)
        maker.labels_at(first)  # before longer paths spend the budget
        levels = [maker.level(first)]
        with walk.budget.holding_back(FOR_NEIGHBOURS if self._scale else 0):
            while len(levels) < self._settings.depth:
                advance(1)
                levels.append(maker.level(walk.extend(levels[-1].frontier)))
        unwanted = unwanted_nodes(guard, levels, maker.climbed)
        self._search.look_further(levels, Hidden(unwanted.nodes))
        return _Walked(walk, maker, levels, unwanted, maker.blocks(levels))

    def _offered(self, walked: _Walked, guard: Guard, verdict: Verdict) -> Features:
        """The columns that rest on nothing hidden."""
        source, settings = self.source, self._settings
        walk, maker, levels, unwanted, blocks = walked
        hidden = Hidden(unwanted.nodes).with_copies(verdict.copies)
        shown = hidden.taken_from(levels, self._nodes, source.profile.type_predicate)
        if hidden:
            blocks = unchanged_columns(blocks, levels, shown, maker.again().blocks)
        first, maker.neighbours = levels[0].frontier, []
        nearby = maker.electorates(first, changed_paths(first, shown[0].frontier))
        for (second, _), (left, _) in zip(levels[1:2], shown[1:2], strict=True):
            maker.look_further(second, changed_paths(second, left))
        blocks = sorted(blocks, key=lambda b: b.paths.depth)  # votes on classes go a step further
        blocks, crowded = _thinned(blocks, len(self._nodes))
        notes = (
            *guard.notes,
            *unwanted.notes,
            *self._search.notes(verdict),
            *maker.notes,
            *_with_pulled(list(_refusals(source, walk.budget)), source, settings.depth),
            *crowded,
        )
        return Features(
            source,
            self._nodes,
            blocks,
            guard.target,
            (),
            nearby,
            walk.budget,
            maker.hierarchies,
            notes,
            maker.medians,
            maker.neighbours,
        )


def _thinned(blocks: list[Block], entities: int) -> tuple[list[Block], list[Note]]:
    """Drop the columns that repeat a simpler one and, if there are still too many, the rarest."""
    prints = (
        fingerprints(b.cells.indptr, b.cells.indices, b.cell_column, b.cell_value, len(b.path))
        for b in blocks
    )
    derived = np.concatenate([NONE > 0, *(block.is_derived for block in blocks)])
    kept = first_of_each(np.concatenate([NONE, *prints]), derived) if derived.any() else ~derived
    notes = []
    if kept.sum() > MAX_COLUMNS:
        favoured = [b.support + entities * (b.kind >= Kind.GREATEST) for b in blocks]
        support = np.concatenate(favoured) * kept
        fact = f"Of {kept.sum():,} features, the {MAX_COLUMNS:,} most common are offered."
        notes.append(Note(fact, topic=Topic.LEFT_OUT))
        kept[np.argsort(-support, stable=True)[MAX_COLUMNS:]] = False
    parts = np.split(kept, np.cumsum([len(block.path) for block in blocks])[:-1])
    return [b.keeping(part) for b, part in zip(blocks, parts, strict=True) if part.any()], notes


def _with_pulled(own: list[Note], source: Source, depth: int) -> list[Note]:
    """A snapshot has no hub to meet, so it repeats the note of its pull."""
    facts = source.pulled.left_out(depth) if source.pulled else []
    advice = "A new pull with a larger ", option("budget"), " may read more."
    new = (fact for fact in facts if all(fact != note.fact for note in own))
    return [*(Note(fact, *advice, topic=Topic.LEFT_OUT) for fact in new), *own]


def _refusals(source: Source, budget: PathBudget) -> Iterator[Note]:
    if count := sum(map(len, budget.over_budget)):
        first = [paths[i] for paths in budget.over_budget for i in range(min(len(paths), 4))]
        yield refusal_note(source, count, first, budget.at_hubs)
