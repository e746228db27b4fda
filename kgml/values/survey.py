"""Reading the ways to values within the budget, by counts that every source gives alike.

The neighbourhood of some entities and their hidden values is read first, and shows which paths are
worth having. Each of those is then read whole, for all the entities, or else refused.
"""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from kgml._util.arrays import NONE, Ints, distinct, factorize, order_of
from kgml.features.budget import LinkBudget
from kgml.rdf.paths import Step
from kgml.sources.base import EVERY_STEP, NotPulledError, sampled
from kgml.truth.candidates import Steps
from kgml.truth.reading import Reading


class Survey:
    """A look around. It may read some of a path's links, since no condition is made from it."""

    def __init__(
        self, reading: Reading, budget: LinkBudget, readable: Callable[[str], bool]
    ) -> None:
        self._reading, self._budget, self._readable = reading, budget, readable
        self._graph, self._pulled = reading.source.graph, reading.source.pulled

    def between(self, entities: Ints, values: Ints, targets: Sequence[Step], longest: int) -> None:
        """All steps but the last are taken from the entities, and the last back from the values."""
        reading, levels, arrivals = self._reading, [entities], (NONE, NONE)
        for _ in range(longest - 1):
            arrivals = self._around(levels[-1])
            levels.append(np.setdiff1d(arrivals[0], np.concatenate(levels)))
        last, far = self._around(values), levels[-1]
        back = self._count(*reading.adjacencies((values, step.reversed) for step in targets))
        if not reading.is_read(*back[:2]).all():
            # A popular value has too many holders to read, so the nodes met are asked for theirs.
            for nodes in map(self._some, levels[1:]):
                self._read_some(*reading.adjacencies((nodes, step) for step in targets))
        ends, steps = (np.concatenate(column) for column in zip(arrivals, last, strict=True))
        meeting = np.isin(ends, self._some(np.intersect1d(far, last[0])))
        reading.measure(*self._countable(ends[meeting], steps[meeting] ^ 1))

    def count_all(self, nodes: Ints) -> None:
        """Have the degrees of these nodes by every step."""
        reading, typed = self._reading, Step(self._reading.source.profile.type_predicate)
        self._count(nodes, np.full(len(nodes), EVERY_STEP))
        reading.measure(*self._countable(*reading.adjacencies([(nodes, typed)])))

    def _around(self, nodes: Ints) -> tuple[Ints, Ints]:
        nodes = self._some(nodes)
        return self._read_some(nodes, np.full(len(nodes), EVERY_STEP))

    def _read_some(self, nodes: Ints, steps: Ints) -> tuple[Ints, Ints]:
        """Where the links that the budget allows lead, and by which steps."""
        reading = self._reading
        nodes, steps, size = self._count(nodes, steps)
        ids, position = factorize(steps)
        named = [self._graph.step(each) for each in ids.tolist()]
        readable = np.array([self._readable(step.predicate) for step in named], bool)[position]
        order = sorted(range(len(ids)), key=lambda i: (named[i].predicate, named[i].inverse))
        kept = readable & reading.is_read(nodes, steps)
        new = np.flatnonzero(readable & ~kept)
        new = new[self._budget.some_of(np.argsort(order)[position[new]], size[new])]
        if self._pulled:
            new = new[self._pulled.has_links(nodes[new], steps[new])]
        reading.read(nodes[new], steps[new])
        kept[new] = True
        return reading.reached(nodes[kept], steps[kept])

    def _count(self, nodes: Ints, steps: Ints) -> tuple[Ints, Ints, Ints]:
        return self._reading.count(*self._countable(nodes, steps))

    def _countable(self, nodes: Ints, steps: Ints) -> tuple[Ints, Ints]:
        kept = self._pulled.has_counts(nodes, steps) if self._pulled else slice(None)
        return nodes[kept], steps[kept]

    def _some(self, nodes: Ints) -> Ints:
        """Of too many to count, a sample. Blank nodes have no lasting names to be picked by."""
        if len(nodes) <= self._budget.max_nodes:
            return nodes
        iris = self._graph.terms_of(nodes[~self._graph.is_blank[nodes]])
        return np.sort(self._graph.find(sampled(iris, self._budget.max_nodes)))


class Routes:
    """The paths from some entities that are read whole, and the candidates that they lead to."""

    def __init__(
        self, reading: Reading, budget: LinkBudget, step: Step, entities: Ints, values: Ints
    ) -> None:
        self._reading, self._budget, self._step = reading, budget, step
        self._ends: dict[Steps, Ints] = {(): entities}
        self._candidates = values

    def fits(self, path: Steps) -> bool:
        """Read the path and count the ways back along it, if the budget allows."""
        reading = self._reading
        try:
            if not self.reads(path):
                self._budget.refused.append(path)
                return False
            back = [(self._ends[path[: i + 1]], step.reversed) for i, step in enumerate(path)]
            reading.measure(*reading.adjacencies([*back, (self._ends[path], self._step.reversed)]))
        except NotPulledError:
            self._budget.refused.append(path)
            return False
        self._candidates = distinct(np.append(self._candidates, self._ends[path]))
        return True

    def reads(self, path: Steps) -> bool:
        return all(self._read(path[:end], len(path)) for end in range(1, len(path) + 1))

    def comparable(self, steps: Steps) -> Steps:
        """Those of the steps by which the budget allows comparing the entities with others."""
        kept = self._comparable(steps)
        self._budget.refused += [(s, s.reversed, self._step) for s in steps if s not in kept]
        return kept

    def _comparable(self, steps: Steps) -> Steps:
        reading, entities, most = self._reading, self._ends[()], self._budget.max_nodes
        try:
            own = reading.count(*reading.by_each(entities, steps))
            steps = self._read_fitting(steps, *own, 2)
            by_step = Counter(reading.ends_by(entities, steps)[1].tolist())
            sizes = np.cumsum([by_step[reading.source.step_id(step)] for step in steps])
            # Or else the nodes would be too many to count.
            if len(distinct(reading.reached(*own[:2])[0])) > most:
                steps = steps[: np.count_nonzero(sizes <= most)]
            back = tuple(step.reversed for step in steps)
            back = self._read_fitting(back, *reading.shared(entities, steps), 1)
            steps = tuple(step.reversed for step in back)
            links = reading.shared(entities, steps)[:2]
            others = reading.sharing(entities, self._step, steps, links)
            if len(others) > most:
                return ()
            values = reading.count(*reading.adjacencies([(others, self._step)]))
            if not self._read_fitting((self._step,), *values, 0):
                return ()
            ends = reading.similar(entities, self._step, steps)
            reading.measure(*reading.adjacencies([(ends, self._step.reversed)]))
        except NotPulledError:
            return ()
        self._candidates = distinct(np.append(self._candidates, ends))
        return steps

    def _read_fitting(self, steps: Steps, nodes: Ints, by: Ints, size: Ints, after: int) -> Steps:
        """Read the adjacencies of each step that fits whole, with room for so many `after`."""
        reading, ids = self._reading, self._reading.source.step_id
        new = np.flatnonzero(~reading.is_read(nodes, by))
        new = new[order_of(by[new])]
        spans = by[new].searchsorted([(ids(step), ids(step) + 1) for step in steps]).tolist()
        steps = tuple(
            step
            for step, (start, end) in zip(steps, spans, strict=True)
            if self._budget.all_of(size[new[start:end]], after)
        )
        kept = np.isin(by, list(map(ids, steps)))
        reading.read(nodes[kept], by[kept])
        return steps

    def counts(self, step: Step) -> bool:
        """Count every candidate's links by the step. Only a snapshot may be unable to."""
        try:
            self._reading.measure(*self._reading.adjacencies([(self._candidates, step)]))
        except NotPulledError:
            return False
        return True

    def _read(self, start: Steps, length: int) -> bool:
        reading, before = self._reading, self._ends[start[:-1]]
        if start not in self._ends:
            if len(start) > 1 and len(before) > self._budget.max_nodes:
                return False
            nodes, steps, size = reading.count(*reading.adjacencies([(before, start[-1])]))
            if not self._budget.all_of(size[~reading.is_read(nodes, steps)], length - len(start)):
                return False
            reading.read(nodes, steps)
            self._ends[start] = distinct(reading.reached(nodes, steps)[0])
        return True
