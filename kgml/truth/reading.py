"""The part of a source that some paths need: its links counted, fetched and followed."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial
from itertools import compress

import numpy as np

from kgml._util.arrays import NONE, Bools, Ints, distinct, order_of, positions, run_starts
from kgml.messages import KgmlError, option, some_of
from kgml.rdf.graph import Degrees, adjacency_keys, split_keys
from kgml.rdf.paths import Hierarchy, Step
from kgml.rdf.vocabulary import SAME_THING
from kgml.sources.base import EVERY_STEP, HUB_LINKS, Predicates, Source
from kgml.sources.hierarchy import ancestors
from kgml.sources.hubs import MAX_FETCHED, HubError, too_many_links
from kgml.sources.titles import codes_titled
from kgml.truth.candidates import Steps
from kgml.truth.network import Network
from kgml.truth.nodes import MAX_HOLDERS, MAX_RARE_TRIPLES, Nodes, Part
from kgml.truth.taxonomy import SCHEMA_NAMESPACES, following
from kgml.truth.traits import HOLDERS

Wanted = Iterable[tuple[Ints, Step]]  # nodes, and a step to take from each


class Reading:
    """Notes what was read, so that its `network` is the same whatever else the graph holds.

    Nodes and steps are ids in the source's graph. Under a `hierarchy`, an entity has the types that
    its own imply, as in a `Taxonomy`.
    """

    def __init__(
        self, source: Source, hierarchy: Hierarchy = (), wanted: Predicates | None = None
    ) -> None:
        """Crowded nodes are asked about `wanted` predicates: by default, those not ignored."""
        self._wanted = wanted or partial(_is_none_of, source.profile.ignored)
        self.source, self._hierarchy = source, hierarchy
        self._typed = Step(source.profile.type_predicate)
        self._read, self._met = NONE, NONE  # adjacencies as sorted keys; nodes that are present
        self._counted: list[tuple[Ints, Ints, Ints]] = []  # nodes, steps and sizes
        self.held_out = 0  # the most links that a node will lose by one step
        self._not_twins = NONE  # the hubs of links such as owl:sameAs
        self._holders: dict[Step, Ints | None] = {}  # None if the step is not rare
        self._members: dict[int, int] = {}  # by class, with its subclasses'

    def meet(self, iris: Sequence[str], present: bool = False, by: Step | None = None) -> Ints:
        """The nodes of those that the source has. It is asked, unless they are surely `present`.

        Counting `by` a step that most have is quicker, since a hub has many other links.
        """
        nodes = self.source.locate(iris)
        if by:
            self.count(*self.adjacencies([(nodes, by)]))
        known = np.full(len(nodes), present)
        if not present:
            known = np.isin(nodes, np.concatenate([self._met, *(own[0] for own in self._counted)]))
        if len(new := np.flatnonzero(~known)):
            known[new] = self.source.present([iris[i] for i in new.tolist()])
        self._met = distinct(np.append(self._met, nodes[known]))
        return distinct(nodes[known])

    def adjacencies(self, wanted: Wanted) -> tuple[Ints, Ints]:
        """The distinct pairs of node and step."""
        ids = ((nodes, self.source.step_id(step)) for nodes, step in wanted)
        keys = [adjacency_keys(nodes[nodes >= 0], step) for nodes, step in ids if step >= 0]
        return split_keys(distinct(np.concatenate([NONE, *keys])))

    def by_each(self, nodes: Ints, steps: Sequence[Step]) -> tuple[Ints, Ints]:
        """As `adjacencies`, from the same nodes by many steps. Some with no link are left out."""
        implied = [step for step in steps if self._hierarchy and step == self._typed.reversed]
        ids = [i for step in steps if step not in implied and (i := self.source.step_id(step)) >= 0]
        owner, by = self.source.adjacencies(own := distinct(nodes[nodes >= 0]), ids)
        more = self.adjacencies((nodes, step) for step in implied)
        return split_keys(np.sort(np.append(adjacency_keys(own[owner], by), adjacency_keys(*more))))

    def count(self, nodes: Ints, steps: Ints) -> tuple[Ints, Ints, Ints]:
        """The nodes, steps and sizes of those adjacencies that have a link to a resource."""
        owner, by, size = self.source.count_resources(nodes, steps, self._wanted)
        found = nodes[owner], by, size
        if self._hierarchy:
            back = self.source.step_id(self._typed.reversed)
            classes = self._classes(nodes[(steps == back) | (steps == EVERY_STEP)])
            members = self._members_of(classes)
            implied = classes, np.full(len(classes), back), members
            owner, by, size = (
                np.append(stated[by != back], own[members > 0])
                for stated, own in zip(found, implied, strict=True)
            )
            found = owner, by, size
        self._counted.append(found)
        return found

    def measure(self, nodes: Ints, steps: Ints) -> None:
        """Make the network's degrees right for these adjacencies."""
        self.count(nodes, steps)
        if self._hierarchy:  # only the types themselves tell how many they imply
            typed = steps == self.source.step_id(self._typed)
            self.read(nodes[typed], steps[typed])

    def is_read(self, nodes: Ints, steps: Ints) -> Bools:
        return positions(self._read, adjacency_keys(nodes, steps)) >= 0

    def read(self, nodes: Ints, steps: Ints) -> None:
        self._fetch(nodes, steps)
        if self._hierarchy:
            typed = self.source.step_id(self._typed)
            self.closure(self._stated(nodes[steps == typed], self._typed), self._hierarchy)
            back = self.source.step_id(self._typed.reversed)
            classes = self._classes(nodes[steps == back])
            server = self.source.origin.server
            if server and len(wide := classes[self._members_of(classes) > MAX_FETCHED]):
                raise too_many_links(self.source, int(wide[0]), back)
            self._fetch(*self.adjacencies([(self._below(classes), self._typed.reversed)]))

    def reached(self, nodes: Ints, steps: Ints) -> tuple[Ints, Ints]:
        """The resources that adjacencies which were read lead to, each with its step."""
        graph, found = self.source.graph, []
        if self._hierarchy:
            typed = self.source.step_id(self._typed)
            above = self.closure(self._stated(nodes[steps == typed], self._typed), self._hierarchy)
            members = self._stated(self._below(nodes[steps == typed + 1]), self._typed.reversed)
            for ends, step in (self._classes(above), typed), (members, typed + 1):
                found.append((ends, np.full(len(ends), step)))
            nodes = np.where(steps // 2 == typed // 2, -1, nodes)
        owner, ends = graph.follow(nodes, steps)
        found.append((ends[~graph.is_literal[ends]], steps[owner[~graph.is_literal[ends]]]))
        ends, steps = (np.concatenate(column) for column in zip(*found, strict=True))
        return split_keys(distinct(adjacency_keys(ends, steps)))

    def ends(self, nodes: Ints, step: Step) -> Ints:
        return self.ends_by(nodes, [step])[0]

    def ends_by(self, nodes: Ints, steps: Sequence[Step]) -> tuple[Ints, Ints]:
        """Where the links that were read lead, each with its step."""
        nodes, by = self.by_each(nodes, steps)
        read = self.is_read(nodes, by)
        return self.reached(nodes[read], by[read])

    def closure(self, nodes: Ints, steps: Sequence[Step]) -> Ints:
        """Read all that lies any number of these steps away."""
        reached = ancestors(self.source, nodes, steps).nodes
        self._fetch(*self.adjacencies((reached, step) for step in steps))
        return reached

    def targets(self, wanted: Wanted) -> None:
        """Read links that may be hidden, and the copies on twins that would be hidden too."""
        wanted, source = list(wanted), self.source
        self.take(wanted)
        ignored = source.profile.ignored
        alike = [p for p in sorted(SAME_THING) if p not in ignored and source.has_predicate(p)]
        if same := [Step(predicate, inverse) for predicate in alike for inverse in (False, True)]:
            own = [NONE, *(np.append(nodes, self.ends(nodes, step)) for nodes, step in wanted)]
            self._twins(np.concatenate(own), same)
            self.take([(self._twins(nodes, same), step) for nodes, step in wanted])

    def _twins(self, nodes: Ints, same: Sequence[Step]) -> Ints:
        """The nodes and their twins, whose links by these steps are read. A hub has no twins."""
        found = new = distinct(nodes[nodes >= 0])
        while len(new):
            starts, steps, size = self.count(*self.adjacencies((new, step) for step in same))
            self._not_twins = np.union1d(self._not_twins, starts[size > HUB_LINKS])
            kept = ~np.isin(starts, self._not_twins)
            self._fetch(starts[kept], steps[kept])
            new = np.setdiff1d(self.reached(starts[kept], steps[kept])[0], found)
            found = np.append(found, new)
        return np.setdiff1d(found, self._not_twins)

    def take(self, wanted: Wanted) -> None:
        """Count and then read, so that a server is asked for batches of a known size."""
        self._take(*self.adjacencies(wanted))

    def _take(self, nodes: Ints, steps: Ints) -> None:
        new = ~self.is_read(nodes, steps)
        self.read(*self.count(nodes[new], steps[new])[:2])

    def returns(self, wanted: Sequence[tuple[Ints, Step]], hub: int) -> None:
        """Read the links to the nodes by their steps. Of a `hub`'s, only those from its values."""
        nodes, steps = self.adjacencies((own, step.reversed) for own, step in wanted)
        new = ~self.is_read(nodes, steps)
        nodes, steps, size = self.count(nodes[new], steps[new])
        self.read(nodes[size <= hub], steps[size <= hub])
        if (wide := size > hub).any():
            ids = self.source.step_id
            hubs = ((nodes[wide & (steps == ids(step.reversed))], step) for _, step in wanted)
            self.take([(self.ends(own, step), step) for own, step in hubs])

    def ways(
        self,
        entities: Ints,
        target: Step,
        paths: Sequence[Steps],
        counted: Sequence[Step],
        values: Ints,
        hub: float = np.inf,
    ) -> None:
        """Read the paths from the entities, a depth at a time, and count what measures need.

        That is the way back from every node, and the `counted` steps at the candidates, of
        which `values` are some. Links past a `hub`'s are left for a snapshot to refuse.
        """
        ends: dict[Steps, Ints] = {(): entities}
        starts = dict.fromkeys(path[:end] for path in paths for end in range(1, len(path) + 1))
        for depth in sorted(set(map(len, starts))):
            own = [path for path in starts if len(path) == depth]
            nodes, steps, size = self.count(*self.adjacencies((ends[p[:-1]], p[-1]) for p in own))
            try:
                self.read(nodes[size <= hub], steps[size <= hub])
            except HubError as error:
                raise self._through(error, own, ends) from None
            ends |= {path: self.ends(ends[path[:-1]], path[-1]) for path in own}
        candidates = distinct(np.concatenate([values, *(ends[path] for path in paths)]))
        wanted = [(ends[path], path[-1].reversed) for path in starts]
        wanted += [(candidates, step) for step in (target.reversed, *counted)]
        self.measure(*self.adjacencies(wanted))

    def _through(self, hub: HubError, paths: list[Steps], ends: dict[Steps, Ints]) -> KgmlError:
        """Names the entities that meet the hub, by walking back from it along the stated links."""
        source, met = self.source, [NONE]
        for path in (path for path in paths if source.step_id(path[-1]) == hub.step):
            nodes = np.intersect1d([hub.node], ends[path[:-1]])
            for end in reversed(range(len(path) - 1)):
                nodes = np.intersect1d(self._stated(nodes, path[end].reversed), ends[path[:end]])
            met.append(nodes)
        iris = sorted(source.graph.terms_of(distinct(np.concatenate(met))))
        named = some_of(map(codes_titled(source, iris[:4]).show, iris)) or "some entities"
        return KgmlError(
            f"The way from {named} runs through a hub. {hub.args[0]} Leave those entities out, read"
            " a file, or learn again with that predicate in ",
            option("exclude"),
            ".",
        )

    def similar(self, entities: Ints, target: Step, steps: Steps) -> Ints:
        """Read the entities' links by the steps, who shares those, and their values, which are
        returned."""
        if not steps:
            return NONE
        self._take(*self.by_each(entities, steps))
        self.read(*(links := self.shared(entities, steps)[:2]))
        others = self.sharing(entities, target, steps, links)
        self.take([(others, target)])
        # Listing all the steps of each takes fewer requests than naming those that are compared.
        crowded = self.source.crowded(others).any(axis=1)
        self.count(others[~crowded], np.full(np.count_nonzero(~crowded), EVERY_STEP))
        self.count(*self.by_each(others[crowded], steps))
        if self._hierarchy and self._typed in steps:
            self.measure(*self.adjacencies([(others, self._typed)]))
        return self.ends(others, target)

    def sharing(self, entities: Ints, target: Step, steps: Steps, links: tuple[Ints, Ints]) -> Ints:
        """Those that the `shared` links lead to, and those with a rare step that an entity has."""
        others, had = [self.reached(*links)[0]], set(self.ends_by(entities, steps)[1].tolist())
        for step in steps:
            if step.predicate != target.predicate and self.source.step_id(step) in had:
                if step not in self._holders:
                    iris = self.source.few_holders(step, MAX_HOLDERS, MAX_RARE_TRIPLES)
                    self._holders[step] = None if iris is None else self.meet(iris, present=True)
                others.append(NONE if (own := self._holders[step]) is None else own)
        return distinct(np.concatenate(others))

    def shared(self, entities: Ints, steps: Steps) -> tuple[Ints, Ints, Ints]:
        """As `count`, for the ways back from the entities' links that few enough others share."""
        ends, by = self.ends_by(entities, steps)
        nodes, by, size = self.count(ends, by ^ 1)
        kept = (size > 1) & (size <= HOLDERS[0] + self.held_out)
        return nodes[kept], by[kept], size[kept]

    def network(self, wanted: Callable[[str], bool]) -> tuple[Nodes, Network]:
        """With the links of the wanted predicates that were read, and the degrees counted."""
        graph = self.source.graph
        node, step, size = (
            np.concatenate([NONE, *(c[i] for c in self._counted)]) for i in range(3)
        )
        keys, first = np.unique(adjacency_keys(node, step), return_index=True)
        counts = Degrees(*split_keys(keys), size[first])
        starts, steps = split_keys(self._read)
        owner, ends = graph.follow(starts, steps)
        kept = ~graph.is_literal[ends]
        starts, steps, ends = starts[owner[kept]], steps[owner[kept]], ends[kept]
        back = steps % 2 == 1
        triples = np.where(back, ends, starts), steps // 2, np.where(back, starts, ends)
        rare = frozenset(step for step, own in self._holders.items() if own is not None)
        part = Part(np.append(self._met, counts.owner), *triples, rare, self._not_twins)
        nodes = Nodes(self.source, part)
        network = following(self._hierarchy, self._typed.predicate, nodes.network(wanted), nodes)
        return nodes, self._with_counts(network, nodes, counts, wanted)

    def _with_counts(
        self, network: Network, nodes: Nodes, counts: Degrees, wanted: Callable[[str], bool]
    ) -> Network:
        unread, triples = dict[Step, tuple[Ints, Ints]](), dict(network.triples)
        order = order_of(counts.step)
        for own in np.split(order, np.flatnonzero(run_starts(counts.step[order])))[1:]:
            step_id = int(counts.step[own[0]])
            step = self.source.graph.step(step_id)
            if wanted(step.predicate) and not (self._hierarchy and step == self._typed):
                numbers = nodes.numbers(counts.owner[own])
                more = counts.size[own] - network.degrees_at(step, numbers)
                unread[step] = numbers[more > 0], more[more > 0]
                triples.setdefault(step.predicate, (NONE, NONE))
        return replace(network, triples=dict(sorted(triples.items())), unread=unread)

    def _members_of(self, classes: Ints) -> Ints:
        if new := [node for node in classes.tolist() if node not in self._members]:
            sizes = self.source.count_members(np.array(new), self._hierarchy)
            self._members |= zip(new, sizes.tolist(), strict=True)
        return np.array([self._members[node] for node in classes.tolist()], np.int64)

    def _fetch(self, nodes: Ints, steps: Ints) -> None:
        source, new = self.source, ~self.is_read(nodes, steps)
        if len(nodes := nodes[new]):
            if source.pulled:
                source.pulled.require_links(nodes, steps[new])
            source.fetch(nodes, steps[new], source.profile.language)
            self._read = distinct(np.append(self._read, adjacency_keys(nodes, steps[new])))

    def _stated(self, nodes: Ints, step: Step) -> Ints:
        graph = self.source.graph
        ends = distinct(graph.follow(nodes, self.source.step_id(step))[1])
        return ends[~graph.is_literal[ends]]

    def _below(self, classes: Ints) -> Ints:
        return self.closure(self._classes(classes), [step.reversed for step in self._hierarchy])

    def _classes(self, nodes: Ints) -> Ints:
        """Those that may be types."""
        graph = self.source.graph
        nodes = nodes[~self.source.is_unnamed(nodes) & ~graph.is_literal[nodes]]
        own = (not iri.startswith(SCHEMA_NAMESPACES) for iri in graph.terms_of(nodes))
        return distinct(np.fromiter(compress(nodes.tolist(), own), np.int64))


def _is_none_of(patterns: Sequence[str], predicate: str) -> bool:
    return not any(fnmatchcase(predicate, pattern) for pattern in patterns)
