"""Columns from hierarchies: classes, broader concepts and neighbours' labels."""

import re
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from kgml._util.arrays import Ints, Matrix, distinct, factorize, positions, rows_of
from kgml.conditions import Is, Member, Test, Under
from kgml.features.blocks import count_block
from kgml.features.frontier import Frontier
from kgml.features.table import Block, Kind
from kgml.messages import Note, Topic, warn
from kgml.rdf.literals import is_nameable
from kgml.rdf.paths import Hierarchy
from kgml.rdf.terms import is_literal
from kgml.rdf.vocabulary import XSD
from kgml.sources.base import Source
from kgml.sources.hierarchy import ancestors
from kgml.sources.titles import in_message
from kgml.truth.tracing import without_selves

_PLAIN_INTEGER = re.compile(rf'"(0|-?[1-9][0-9]{{0,8}})"\^\^{XSD}integer')  # as labels often are
_USUAL_DEPTH = 6  # concepts above a node that are never too many


@dataclass(frozen=True, eq=False)
class Concepts:
    """Pairs of path node and a concept that it falls under. Narrow concepts come first."""

    frontier: Frontier
    path_node: Ints
    concept: Ints  # positions in `names`
    names: list[str]
    hierarchy: Hierarchy

    def block(self, via: str | None, min_support: int, kind: Kind = Kind.CLASS) -> Block:
        make_test = partial(_test, via, self.hierarchy, kind)
        facts = self.path_node, self.concept
        return count_block(self.frontier, kind, facts, self.names, make_test, min_support, int)

    def of_others(self, block: Block, selves: Ints) -> Block:
        """The block, less the columns that mostly tell the entity's own class, by a way back to it.

        A sibling's sibling is often oneself. "Has a sibling's sibling that is male" would then
        stand in for "is male and has a sibling", which is plainer.
        """
        frontier, reach = self.frontier, self.frontier.reach
        is_self = np.zeros(len(frontier.node), bool)
        is_self[reach.indices[frontier.node[reach.indices] == selves[rows_of(reach)]]] = True
        if not (own := is_self[self.path_node]).any():
            return block
        keys, key = factorize(
            frontier.path[self.path_node[own]] * len(self.names) + self.concept[own]
        )
        number = {name: index for index, name in enumerate(self.names)}
        concept = np.fromiter(map(number.__getitem__, block.argument), np.int64)
        of_selves = np.append(np.bincount(key), 0)[
            positions(keys, block.path * len(self.names) + concept)
        ]
        return block.keeping(2 * of_selves <= block.support)


def concepts_above(
    source: Source,
    frontier: Frontier,
    facts: tuple[Ints, Ints],
    hierarchy: Hierarchy,
    limit: int,
    own: bool = True,
) -> Concepts:
    """From pairs of path node and value, find the concepts above each value in a hierarchy.

    With `own`, a value counts as a concept itself.

    If entities would have more than `limit` concepts in all, only every so many is offered.
    """
    graph = source.graph
    path_node, node = facts
    nodes, position = factorize(node)
    closure = ancestors(source, nodes[~graph.is_literal[nodes]], hierarchy)
    weight = np.bincount(position, frontier.support[path_node], len(nodes))

    def nameable(candidates: Ints) -> Ints:
        kept = [
            n
            for n in candidates[~source.is_unnamed(candidates)].tolist()
            if _is_nameable(source, n)
        ]
        return np.array(sorted(kept, key=graph.terms.__getitem__), np.int64)

    broader = nameable(distinct(closure.upper))
    direct = nameable(np.setdiff1d(nodes, broader)) if own else broader[:0]
    stride = 1
    while True:
        concepts = np.append(direct, broader[::stride][: len(broader) // stride])
        try:
            below = closure.under(nodes, concepts, 10 * limit)
            excess = weight @ np.diff(below.indptr) / (limit / 2 + _USUAL_DEPTH * weight.sum())
        except OverflowError:
            excess = 4.0
        if excess <= 1 or stride > len(broader):
            break
        stride = int(stride * excess) + 1
    if stride > 1:
        name = in_message(source, hierarchy[0].predicate)
        warn(
            Note(
                f"The {name} hierarchy is very deep, so one concept in {stride} is offered.",
                topic=Topic.LEFT_OUT,
            )
        )

    order = _narrowest_first(below, concepts, broader, closure.lower, closure.upper)
    members: Matrix = below[:, order][position]
    names = graph.terms_of(concepts[order])
    return Concepts(frontier, path_node[rows_of(members)], members.indices, names, closure.steps)


def _narrowest_first(
    below: Matrix, concepts: Ints, broader: Ints, lower: Ints, upper: Ints
) -> Ints:
    """An order of the concepts, by how few nodes lie below each.

    Ties between columns go to the first. So where the data can't tell Dog from Animal, a rule says
    Dog, which is all that the data showed.
    """
    width = np.bincount(below.indices, minlength=len(concepts))
    span = int(max(concepts.max(initial=0), lower.max(initial=0), upper.max(initial=0))) + 1
    widths = np.zeros(span, int)
    widths[concepts] = width
    # Along a chain of equal width, each concept comes after the one below it.
    height, tied = np.zeros(span, int), widths[lower] == widths[upper]
    for _ in range(min(len(broader), 20)):
        np.maximum.at(height, upper[tied], height[lower[tied]] + 1)
    return np.lexsort((height[concepts], width))


def _is_nameable(source: Source, node: int) -> bool:
    """Whether a condition can name the node in a way that every engine reads alike."""
    term = source.graph.terms[node]
    return not is_literal(term) or is_nameable(term) or _PLAIN_INTEGER.fullmatch(term) is not None


def concept_test(hierarchy: Hierarchy, is_label: bool, name: str) -> Is | Under:
    plain = is_literal(name) or (is_label and not hierarchy)
    return Is(name) if plain else Under(name, hierarchy)


def _test(via: str | None, hierarchy: Hierarchy, kind: Kind, name: str) -> Test:
    test = concept_test(hierarchy, kind == Kind.LABEL, name)
    return test if via is None else Member(via, test)


def neighbour_labels(
    labels: Concepts, target: str, selves: Ints, hidden: Ints, min_support: int
) -> Block:
    """How many neighbours have each label, other than the entity itself and the hidden ones."""
    frontier = labels.frontier
    shown = ~np.isin(frontier.node[labels.path_node], hidden)
    others = replace(frontier, reach=without_selves(frontier.reach, frontier.node, selves))
    visible = replace(
        labels, frontier=others, path_node=labels.path_node[shown], concept=labels.concept[shown]
    )
    return visible.block(target, min_support, Kind.LABEL)
