"""A tree as yes-or-no questions, which is how the rule languages take it."""

from typing import NamedTuple

from kgml.conditions import Condition
from kgml.export.identity import node_name
from kgml.models.trees import Tree


class Fork(NamedTuple):
    """An entity at the place `at` goes on to `yes` if the condition is true, and else to `no`.

    A place is a node's name or, between the branches of a many-way split, such as node3-else1.
    """

    at: str
    condition: Condition
    yes: str
    no: str


def forks_of(tree: Tree) -> list[Fork]:
    """Each fork comes before those that it leads to."""
    forks = []
    for index, node in enumerate(tree.nodes):
        at = name = node_name(tree, index)
        for position, (condition, child) in enumerate(node.branches[:-1], 1):
            last = position == len(node.branches) - 1
            no = _place(tree, node.branches[-1].child) if last else f"{name}-else{position}"
            assert condition is not None
            forks.append(Fork(at, condition, _place(tree, child), no))
            at = no
    return forks


def root_of(tree: Tree) -> str:
    return _place(tree, 0)


def leaves_of(tree: Tree) -> dict[str, int]:
    """Each leaf's name and index."""
    return {node_name(tree, i): i for i, node in enumerate(tree.nodes) if not node.branches}


def _place(tree: Tree, index: int) -> str:
    while len(branches := tree.nodes[index].branches) == 1:  # only "otherwise" asks nothing
        index = branches[0].child
    return node_name(tree, index)
