"""A tree as one class expression for each label."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import NamedTuple

from kgml.conditions import Condition
from kgml.export.forks import forks_of, leaves_of, root_of
from kgml.export.owl.expressions import NOTHING, THING, Expression, Named
from kgml.export.owl.logic import all_of, any_of, choice
from kgml.export.owl.signature import Annotations
from kgml.models.trees import Tree

# After so many questions, the way to a node gets a class of its own. Without that, a long chain
# nests too deeply for parsers, and repeats itself for every label.
_MAX_QUESTIONS = 24


class Definition(NamedTuple):
    iri: str
    meaning: Expression
    annotations: Annotations


def label_meanings(
    tree: Tree, test_of: Callable[[Condition], Expression], namespace: str
) -> tuple[dict[int, Expression], dict[str, Expression]]:
    """The meaning of each label that a leaf gives, and of each node's class that those name."""
    forks, leaves, root = {fork.at: fork for fork in forks_of(tree)}, leaves_of(tree), root_of(tree)
    tests = {c: test_of(c) for c in dict.fromkeys(fork.condition for fork in forks.values())}

    def below(place: str, depth: int) -> Mapping[int | str, Expression]:
        """For each label or named node below the place, who gets there from the place."""
        if place in leaves:
            return {tree.label_at(leaves[place]): THING}
        if depth == _MAX_QUESTIONS:
            return {place: THING}
        fork = forks[place]
        yes, no, test = below(fork.yes, depth + 1), below(fork.no, depth + 1), tests[fork.condition]
        return {
            end: choice(test, yes.get(end, NOTHING), no.get(end, NOTHING)) for end in {**yes, **no}
        }

    ways: dict[int, list[Expression]] = defaultdict(list)
    nodes: dict[str, Expression] = {}
    pending = [root]
    for start in pending:
        for end, way in below(start, 0).items():
            whole = way if start == root else all_of([Named(namespace + start), way])
            if isinstance(end, int):
                ways[end].append(whole)
            else:
                nodes[namespace + end] = whole
                pending.append(end)
    return {label: any_of(each) for label, each in ways.items()}, nodes
