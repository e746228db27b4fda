"""Which kinds of column each path gets. Simpler kinds come first, since ties go to them."""

from collections.abc import Iterator, Sequence

import numpy as np

from kgml._util.arrays import NONE, Bools, Ints, distinct, factorize
from kgml.conditions import Is
from kgml.conditions.wording import describe_path
from kgml.features.blocks import count_block, links_block, number_blocks, uncounted
from kgml.features.concepts import Concepts, concepts_above
from kgml.features.frontier import Frontier, Level
from kgml.features.leaks.guard import Guard
from kgml.features.leaks.twins import Twins
from kgml.features.literals import FrontierLiterals, WordGroups
from kgml.features.medians import Neighbours, path_medians
from kgml.features.pairs import Facts, pair_blocks
from kgml.features.settings import FEW_VALUES, required_support
from kgml.features.table import Block, Kind, Medians
from kgml.features.votes import Electorate, value_votes
from kgml.features.walk import Walk
from kgml.messages import KgmlError, Note, Topic, option, some_of
from kgml.rdf.amounts import values_on
from kgml.rdf.paths import Hierarchy, Path, Step
from kgml.rdf.spelling import unread_notes
from kgml.rdf.terms import Term
from kgml.rdf.vocabulary import COLUMN
from kgml.sources.base import Needs
from kgml.sources.hierarchy import concept_hierarchies
from kgml.sources.lookup import predicate_iri
from kgml.sources.titles import codes_titled

_MIN_MEAN_TAGS = 4


class ColumnMaker:
    def __init__(self, walk: Walk, guard: Guard, scale: str | None = None) -> None:
        """`scale` is that of a target that is a number, for which `medians` and `neighbours`
        are gathered too."""
        self._walk, self._guard, self._scale = walk, guard, scale
        self.medians: list[Medians] = []
        self.neighbours: list[Neighbours] = []
        self._source, self._settings = walk.source, guard.settings
        self._classes = self._allowed(self._source.profile.class_hierarchy)
        self.hierarchies = list(filter(None, map(self._allowed, self._upward())))
        self._identifiers: set[str] = set()
        self._unread: set[tuple[str, Term]] = set()
        self._crowded: dict[Path, None] = {}  # to nodes with more pairs of facts than the budget
        self._facts: Facts | None = None  # of the depth before
        self._types: dict[int, Concepts] = {}  # of the nodes at each depth
        self._twins = Twins(walk.nodes)
        # Asking for these again would spend the budget again.
        self._labels: dict[Frontier, tuple[Ints, Ints]] = {}
        self._siblings: Frontier | None = None
        self._lexicons: dict[int, list[WordGroups]] = {}  # by depth
        seen = guard.target and self._settings.depth > 1 and not guard.excluded(guard.target)
        self._target = guard.target if seen else None  # if the labels of others may be seen

    @property
    def notes(self) -> Iterator[Note]:
        steps = (step for path in self._crowded for step in path if isinstance(step, Step))
        shown = [*self._identifiers, *dict(self._unread), *(step.predicate for step in steps)]
        names = codes_titled(self._source, shown)
        if identifiers := sorted(map(names.show, self._identifiers)):
            fact = f"Left out as identifiers: {some_of(identifiers, 10)}."
            yield Note(fact, option("keep"), " keeps one.", topic=Topic.LEFT_OUT)
        yield from unread_notes(self._unread, names)
        if crowded := [describe_path(path, names) for path in self._crowded]:
            fact = f"Left out some pairs of facts, past the budget, about {some_of(crowded)}."
            yield Note(fact, "A greater ", option("budget"), " offers more.", topic=Topic.LEFT_OUT)

    @property
    def climbed(self) -> list[Hierarchy]:
        """The hierarchy of classes, and then those of concepts."""
        return [self._classes, *self.hierarchies]

    def again(self) -> "ColumnMaker":
        """For a part of the same walk. It groups words as this one did."""
        other = ColumnMaker(self._walk, self._guard)
        other._lexicons = self._lexicons
        return other

    def level(self, frontier: Frontier) -> Level:
        """The frontier, with the classes of its nodes."""
        self._twins.meet(frontier)
        typed = self._source.profile.type_predicate
        types = (NONE, NONE) if self._guard(typed) else self._walk.values_of(frontier, typed)
        return Level(frontier, types)

    def blocks(self, levels: Sequence[Level]) -> list[Block]:
        """Those of a whole walk. They take nothing from the budget."""
        befores = [levels[0].frontier, *(frontier for frontier, _ in levels[:-1])]
        return [
            block for each in zip(levels, befores, strict=True) for block in self._blocks(*each)
        ]

    def _blocks(self, level: Level, before: Frontier) -> Iterator[Block]:
        frontier, types = level
        graph, profile = self._source.graph, self._source.profile
        min_support = required_support(self._walk.budget.scale, frontier.paths.depth)
        is_resource = ~graph.is_literal[frontier.node]
        is_class = frontier.paths.ending_in(Step(profile.type_predicate))[frontier.path]
        by_any = frontier.paths.by_any_predicate
        literals = FrontierLiterals(graph, frontier, profile.language, self._guard.kept)

        def own_nodes(path_nodes: Bools | Ints) -> tuple[Ints, Ints]:
            return np.arange(len(frontier.node))[path_nodes], frontier.node[path_nodes]

        to_classes = self._to_classes(frontier)
        if is_class.any():
            own = self._above(frontier, own_nodes(is_class & is_resource), self._classes)
            yield uncounted(own.block(None, min_support), to_classes)

        named = is_resource & ~self._source.is_unnamed(frontier.node) & ~is_class
        named &= ~_to_peers(frontier, self._walk.nodes)[frontier.path]
        named[literals.values()] = True
        # A small nominal attribute keeps even its rarest value, so that each can have a branch.
        few = (np.bincount(frontier.path, minlength=len(frontier.paths)) <= FEW_VALUES) & ~by_any
        needed = np.where(few & (frontier.paths.depth == 1), 1, min_support)
        values = count_block(frontier, Kind.VALUE, own_nodes(named), graph.terms, Is, needed)
        yield values
        if frontier.paths.depth == 2:
            yield value_votes(
                before, frontier, values, graph.find(values.argument), profile.language
            )

        links = links_block(frontier, is_resource, profile.language, min_support)
        links = uncounted(links, to_classes)
        if self._source.is_flat_table:  # to have a cell says nothing where every row has one
            links = links.keeping(links.support < len(self._walk.nodes))
        # The size of everything two links away is no rule that a person could use.
        yield links.keeping(~by_any[links.path] | (frontier.paths.depth == 1))
        numbers = literals.numbers()
        yield from number_blocks(frontier, numbers, min_support)
        if self._scale:
            self.medians.append(path_medians(frontier, before, numbers))
        self._identifiers.update(literals.identifiers)
        self._unread.update(each for each in literals.unread if not each[0].startswith(COLUMN))

        if len(types[0]):
            classes, typed = self._above(frontier, types, self._classes), profile.type_predicate
            self._types[frontier.paths.depth] = classes
            members = classes.of_others(classes.block(typed, min_support), self._walk.nodes)
            yield uncounted(members, to_classes)
            if frontier.paths.depth == 1 and self._settings.depth > 1:
                voters = distinct(types[0][~by_any[frontier.path[types[0]]]])
                electorate = Electorate(frontier, classes, voters, typed, None)
                yield electorate.class_votes(min_support)
        nodes = own_nodes(is_resource & ~by_any[frontier.path])
        concepts = [self._above(frontier, nodes, each, own=False) for each in self.hierarchies]
        yield from (uncounted(each.block(None, min_support), to_classes) for each in concepts)
        lexicons = self._lexicons.setdefault(frontier.paths.depth, [])
        yield from literals.words(min_support, self._settings.hypernyms, lexicons)
        if frontier.paths.depth > 1:
            types_before = self._types.get(before.paths.depth)
            # A statement whose predicate is the target would have the label as its other fact.
            shown = named & ~np.isin(frontier.node, graph.find(sorted(self._guard.named)))
            codes = np.bincount(literals.codes(), minlength=len(shown)) > 0
            facts = Facts(
                self._walk.nodes, before, frontier, types_before, shown, codes, concepts, numbers
            )
            limit = self._settings.pair_budget(len(self._walk.nodes))
            pairs, crowded = pair_blocks(facts, self._facts, self._source, min_support, limit)
            self._crowded |= dict.fromkeys(crowded)
            self._facts = facts
            yield from pairs

    def _to_classes(self, frontier: Frontier) -> Bools:
        """The paths whose counts would tell of the modelling, and not of the entity.

        An entity's own classes are counted where it usually has many, since they are then its tags.
        """
        profile, paths = self._source.profile, frontier.paths
        to_types = paths.ending_in(Step(profile.type_predicate))
        if paths.depth == 1:
            to_types &= frontier.mean_reached < _MIN_MEAN_TAGS
        return np.asarray(to_types | paths.ending(profile.class_hierarchy.__contains__))

    def labels_at(self, frontier: Frontier) -> tuple[Ints, Ints]:
        """Pairs of path node and its value of the target."""
        if self._target and frontier not in self._labels:
            self._labels[frontier] = self._walk.values_of(frontier, self._target)
        return self._labels.get(frontier, (NONE, NONE))

    def electorates(self, first: Frontier, barred: Bools) -> list[Electorate]:
        """Those with the target among the neighbours, and among those that share a value.

        None is reached by the `barred` paths of `first`.
        """
        if not (target := self._target) or not self._source.has_predicate(target):
            return []
        neighbours = self._electorate(first, first, target, self.labels_at(first), barred)
        siblings = self._siblings = self._siblings or self._walk.siblings(first, target)
        labels, barred = self.labels_at(siblings), barred[siblings.paths.parent]
        return neighbours + self._electorate(first, siblings, target, labels, barred)

    def look_further(self, second: Frontier, barred: Bools) -> None:
        """For a number, also the values of those that other paths of two steps reach."""
        if self._scale and self._target:
            known = {path for each in self.neighbours for path in each.frontier.paths.indices}
            barred = barred | np.array([path in known for path in second.paths.indices], bool)
            self._electorate(second, second, self._target, self.labels_at(second), barred)

    def _electorate(
        self,
        first: Frontier,
        frontier: Frontier,
        target: str,
        values: tuple[Ints, Ints],
        barred: Bools,
    ) -> list[Electorate]:
        path_node, value = values
        paths = self._twins.avoided_by(first, frontier, path_node) & ~barred
        kept, profile = paths[frontier.path[path_node]], self._source.profile
        if not kept.any():
            return []
        if scale := self._scale:
            nodes, position = factorize(value[kept])
            numbers = values_on(self._source.graph.terms_of(nodes), scale)[position]
            self.neighbours.append(
                Neighbours(
                    first, frontier, path_node[kept], numbers, target, scale, profile.language
                )
            )
            return []
        hierarchy = self._classes if target == profile.type_predicate else ()
        labels = self._above(frontier, (path_node[kept], value[kept]), hierarchy)
        voters = distinct(
            path_node[kept & ~frontier.paths.by_any_predicate[frontier.path[path_node]]]
        )
        return [Electorate(first, labels, voters, target, profile.language)]

    def _above(
        self, frontier: Frontier, facts: tuple[Ints, Ints], hierarchy: Hierarchy, own: bool = True
    ) -> Concepts:
        limit = self._settings.pair_budget(len(self._walk.nodes))
        return concepts_above(self._source, frontier, facts, hierarchy, limit, own)

    def _allowed(self, steps: Hierarchy) -> Hierarchy:
        return tuple(step for step in steps if not self._guard(step.predicate))

    def _upward(self) -> list[Hierarchy]:
        source = self._source
        steps = []
        for name in self._settings.hierarchies:
            step = Step(predicate_iri(source, name.removeprefix("^")), name.startswith("^"))
            if not source.has_predicate(step.predicate):
                raise KgmlError(f"No triple has {name}, which was given as a hierarchy.")
            steps.append(step)
        source.require(Needs(hierarchies=steps))
        known = concept_hierarchies(source)
        return known + [(s,) for s in dict.fromkeys(steps) if not any(s in each for each in known)]


def _to_peers(frontier: Frontier, selves: Ints) -> Bools:
    """The paths that go out to a value and back to things like the entities.

    To name one of those, as in "director/^director is Superman II", is to name the value obscurely.
    """
    paths = frontier.paths
    if paths.before is None or not paths.before.depth:
        return np.zeros(len(paths), bool)
    out = paths.before.ending(lambda step: not step.inverse)[paths.parent]
    back = out & paths.ending(lambda step: step.inverse) & ~paths.by_any_predicate
    ends = np.flatnonzero(back[frontier.path])
    to_entities = frontier.path[ends[np.isin(frontier.node[ends], selves)]]
    return np.asarray(
        back & (paths.turning_back | (np.bincount(to_entities, None, len(paths)) > 0))
    )
