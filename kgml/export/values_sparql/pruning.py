"""The part of a tree that decides whether a candidate is suggested.

An engine lists every way along every path in a query, so each path that is left out saves much.
"""

from collections.abc import Callable

from kgml._util.arrays import Ints
from kgml.conditions import Atom, members_of
from kgml.conditions.candidates import OfCandidate
from kgml.models.trees import Branch, Node, Tree


def deciding_part(tree: Tree, verdicts: Ints, can_hold: Callable[[Atom], bool]) -> Tree | None:
    """A tree that sends the same candidates to leaves of each verdict, by its own paths alone.

    A verdict of 0 keeps none. There is no such tree if a candidate may be kept although no path of
    that tree leads to it.
    """
    branches = [
        [b for b in node.branches if not b.condition or any(map(can_hold, members_of(b.condition)))]
        for node in tree.nodes
    ]
    # For each node, one leaf below it of each verdict that there is.
    leaves: list[dict[int, int]] = [{} for _ in tree.nodes]
    for index in reversed(range(len(tree.nodes))):
        below = (pair for _, child in branches[index] for pair in leaves[child].items())
        leaves[index] = dict(below) or {int(verdicts[index]): index}
    nodes, pending = list[tuple[Node, int]](), [0]
    while len(nodes) < len(pending):
        index = pending[len(nodes)]
        while len(branches[index]) == 1:
            index = branches[index][0].child
        if len(leaves[index]) == 1:
            (index,), own = leaves[index].values(), []
        else:
            own = [Branch(c, len(pending) + i) for i, (c, _) in enumerate(branches[index])]
            pending += (child for _, child in branches[index])
        nodes.append((Node(tree.nodes[index].counts, tuple(own)), int(verdicts[index])))
    part = Tree(tuple(node for node, _ in nodes), tree.smoothing, tree.label_weights)
    led_to = (
        any(holds and all(map(_joins, members_of(condition))) for condition, holds in premises)
        for leaf, premises in part.rules()
        if nodes[leaf][1]
    )
    return part if all(led_to) else None


def _joins(condition: Atom) -> bool:
    return isinstance(condition, OfCandidate) and not condition.measure.counts_links
