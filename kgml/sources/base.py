"""What every source of triples can do."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from hashlib import md5
from heapq import nsmallest
from typing import TYPE_CHECKING, NamedTuple, Protocol, Self

import numpy as np

from kgml._util.arrays import (
    Bools,
    Ints,
    distinct,
    factorize,
    order_of,
    run_starts,
)
from kgml.conditions import Atom
from kgml.files import FilePath
from kgml.messages import KgmlError
from kgml.rdf.graph import Degrees, Graph
from kgml.rdf.names import Names
from kgml.rdf.paths import Hierarchy, Path, Step
from kgml.rdf.terms import Term
from kgml.rdf.vocabulary import EQUIVALENT_CLASS, SUBCLASS_OF, TYPE
from kgml.sources.tables.columns import ENTITY, ColumnType
from kgml.sources.tables.data_tables import DataTable

if TYPE_CHECKING:
    from rdflib.query import Result

HUB_LINKS = 10_000  # a node with more links than this by one step is a hub
MAX_LISTED = 30_000  # a node with more links than this in one direction is crowded in it
MAX_COUNTED = 1_000_000  # where a server's count stops; well past all that a measure tells apart
EVERY_STEP = -2  # in place of a step's id
FORWARDS, BACKWARDS = -4, -3  # likewise: every step in one direction, and odd as its steps are
ANY_LINK = "*"  # in place of a predicate to have: a link to or from any resource

Predicates = Callable[[str], bool]


def any_predicate(predicate: str) -> bool:
    return True


@dataclass(frozen=True)
class Profile:
    """How to read a source."""

    type_predicate: str = TYPE
    class_hierarchy: Hierarchy = (
        Step(SUBCLASS_OF),
        Step(EQUIVALENT_CLASS),
        Step(EQUIVALENT_CLASS, inverse=True),
    )
    ignored: tuple[str, ...] = ()  # predicates, `*` allowed, that are not worth pulling
    language: str | None = None
    sample: int = 1_000_000  # the most entities that a class gives, unless the user says
    redirect: str | None = None  # the predicate from an old name to the entity
    unknown: str | None = None  # how the IRIs start that stand for an unknown value


class Selection(NamedTuple):
    entities: list[str]  # sorted
    total: int  # before sampling
    blank: int = 0  # blank nodes that were left out; a server doesn't count them
    pool: int = 0  # if not all took part, so many did: the first that a server lists
    classes: int = 0  # if not all the subclasses took part, so many classes did: the nearest


class Needs(NamedTuple):
    """What a piece of work is about to read."""

    entities: Sequence[str] = ()
    conditions: Sequence[Atom] = ()  # to be tested
    hierarchies: Sequence[Step] = ()  # to be climbed
    depth: int = 0  # of the paths to be offered


class Server(Protocol):
    """An endpoint, which answers for the hubs whose links are too many to fetch."""

    @property
    def has_local_triples(self) -> bool:
        """Whether files stand beside it, so that no one engine holds the whole graph."""

    def are_local(self, triples: Ints) -> Bools:
        """For coded triples of its graph, whether each is from those files and not fetched."""

    @property
    def oldest_answer(self) -> str:
        """An xsd:dateTime, if answers are kept or were resumed."""

    def are_hubs(self, nodes: Ints, steps: Ints) -> Bools:
        """For each node, whether its step has more than HUB_LINKS links, or its way is crowded."""

    def count_triples(self, predicate: str, most: int) -> int:
        """How many the server has by the predicate, up to `most`."""

    def answer(self, select: str, watched: bool = False) -> Sequence[Sequence[Term | None]]:
        """The whole answer to one of kgml's own SELECTs, whatever files stand beside it.

        One that is `watched` is asked again when the run ends.
        """

    def decide(self, condition: Atom, entities: Sequence[str]) -> set[str]:
        """The entities of which the server finds the condition true."""


class NotPulledError(KgmlError):
    """A snapshot lacks what is asked of it."""


class Pulled(Protocol):
    """The paths of a snapshot."""

    @property
    def refused(self) -> frozenset[Path]:
        """Those that the budget turned down when it was pulled."""

    def left_out(self, depth: int) -> list[str]:
        """What its pull said of those that it left out, if that was to this depth."""

    def holds(self, path: Path) -> bool:
        """Whether it has every triple along the path."""

    def has_counts(self, nodes: Ints, steps: Ints) -> Bools:
        """For each node, whether `count_resources` by its step answers as the origin did."""

    def has_links(self, nodes: Ints, steps: Ints) -> Bools:
        """For each node, whether it has all the links to resources by its step."""

    def require_links(self, nodes: Ints, steps: Ints) -> None:
        """Refuse, unless it `has_links`."""

    def only_counts(self, predicate: str) -> bool:
        """Whether it knows of links by the predicate that it does not hold."""


class Source(ABC):
    """A graph, here or on a server.

    `graph` holds the triples that are here: all of a file, and of an endpoint those fetched so
    far. Readers count, then fetch, then follow links in `graph`, and so treat all sources alike.
    Nodes and steps are ids in `graph`, where -1 stands for one that has no links.
    """

    def __init__(self, name: str, graph: Graph, names: Names, profile: Profile) -> None:
        self.name = name  # for messages and provenance, so without credentials
        self.graph = graph
        self.names = names
        self.profile = profile
        self.files: tuple[FilePath, ...] = ()  # all that were read, which no output may replace
        self.has_rdf_files = False
        self.rows: tuple[str, ...] = ()  # the entities that are rows of tables, in order
        self.tables: tuple[DataTable, ...] = ()  # kept, so that a model can have them read its way

    @property
    def column_types(self) -> dict[str, ColumnType]:
        """By predicate, how the tables' columns that hold anything were read."""
        columns = (item for table in reversed(self.tables) for item in table.columns.items())
        chosen = {table.chosen: ColumnType(ENTITY) for table in self.tables if table.chosen}
        return chosen | {predicate: each.type for predicate, each in columns if any(each.terms)}

    @abstractmethod
    def query(self, text: str) -> "Result":
        """The whole answer to a SPARQL query, in which the source's prefixes are known."""

    @abstractmethod
    def select(self, of_class: str | None, having: str | None, sample: int) -> Selection:
        """The IRIs that are members of the class, through its hierarchy, and have the predicate.

        `having` may also be `^P`, to be its object, or `ANY_LINK`.
        Of more than `sample`, those are kept that `sampled` keeps.
        """

    def few_holders(self, step: Step, most: int, most_triples: int) -> list[str] | None:
        """The IRIs that have the step, sorted. None if they, or its predicate's triples, are more.

        The second bound is on a server's work, since a few hubs may hold millions of triples.
        """
        graph = self.graph
        if len(graph.pairs(step.predicate)[0]) > most_triples:
            return None
        nodes = holders_in(graph, having_of(step))
        nodes = nodes[~graph.is_blank[nodes]]
        return sorted(graph.terms_of(nodes)) if len(nodes) <= most else None

    @abstractmethod
    def has_predicate(self, predicate: str) -> bool:
        """Whether any triple has it."""

    @abstractmethod
    def known_predicates(self) -> list[str]:
        """Predicates to suggest in a message. A server may list only some."""

    @abstractmethod
    def known_classes(self) -> list[str]:
        """Classes to suggest in a message. A server may list only some."""

    def locate(self, terms: Sequence[Term]) -> Ints:
        return self.graph.find(terms)

    def step_id(self, step: Step) -> int:
        return self.graph.step_id(step)

    def is_unnamed(self, nodes: Ints) -> Bools:
        """Whether each is a blank node or an unknown value, and so never a label or an answer."""
        unnamed: Bools = self.graph.is_blank[nodes]
        if start := self.profile.unknown:
            asked, position = factorize(nodes)
            unknown = [term.startswith(start) for term in self.graph.terms_of(asked)]
            unnamed |= np.array(unknown, bool)[position]
        return unnamed

    def _without_unknown(self, chosen: Selection) -> Selection:
        """An unknown value is no entity. It goes after the sample, which a server draws alike."""
        if not (start := self.profile.unknown):
            return chosen
        kept = [iri for iri in chosen.entities if not iri.startswith(start)]
        return chosen._replace(entities=kept, total=chosen.total - len(chosen.entities) + len(kept))

    def present(self, entities: Sequence[str]) -> Bools:
        """Whether each entity is the subject or object of any triple."""
        owners = self.graph.degrees(self.locate(entities)).owner
        return np.bincount(owners, minlength=len(entities)) > 0

    def count(self, nodes: Ints, steps: Sequence[int] = (FORWARDS, BACKWARDS)) -> Degrees:
        """The links of distinct nodes by the steps, without fetching.

        A server's count may stop once it is past HUB_LINKS.
        """
        if FORWARDS in steps or BACKWARDS in steps:
            return by_steps(self.graph.degrees(nodes), steps)
        return self.graph.degrees(nodes, steps)

    def crowded(self, nodes: Ints) -> Bools:
        """Nodes by directions: whether the links are more than MAX_LISTED.

        A server can't list a node's predicates without going through all its links. So no source
        lists a crowded node's: it is asked about the steps that the nodes beside it have.
        """
        crowded = np.zeros((len(nodes), 2), bool)
        wide = self.graph.links_at(nodes) > MAX_LISTED
        crowded[wide] = are_crowded(self.graph.degrees(nodes[wide]), int(wide.sum()))
        return crowded

    def count_listed(self, nodes: Ints, wanted: Predicates = any_predicate) -> Degrees:
        """As `count`, by every step or, where `crowded`, by the wanted ones that others have."""
        return self._listed(self.graph.degrees(nodes), self.crowded(nodes), wanted)

    def _listed(self, degrees: Degrees, crowded: Bools, wanted: Predicates) -> Degrees:
        if not crowded.any():
            return degrees
        at_crowd = crowded[degrees.owner, degrees.step % 2]
        steps = self._wanted(degrees.step[~at_crowd], wanted)
        return degrees.only(~at_crowd | np.isin(degrees.step, steps))

    def _wanted(self, steps: Ints, wanted: Predicates) -> list[int]:
        return [s for s in distinct(steps).tolist() if wanted(self.graph.predicates[s // 2])]

    def count_resources(
        self, nodes: Ints, steps: Ints, wanted: Predicates = any_predicate
    ) -> Degrees:
        """The links to IRIs and blank nodes of each node by its step, which may be `EVERY_STEP`.

        That is every step as in `count_listed`. A server's count may stop at MAX_COUNTED.
        """
        return self._listed_resources(self._resources_here(nodes, steps), nodes, steps, wanted)

    def adjacencies(self, nodes: Ints, steps: Sequence[int]) -> tuple[Ints, Ints]:
        """Pairs of a position among the nodes and one of the steps: all that may have a link."""
        if self.is_whole and len(steps) > 1:
            return self.graph.degrees(nodes, steps)[:2]
        return np.arange(len(nodes)).repeat(len(steps)), np.tile(np.array(steps, int), len(nodes))

    def _listed_resources(
        self, degrees: Degrees, nodes: Ints, steps: Ints, wanted: Predicates
    ) -> Degrees:
        every = steps == EVERY_STEP
        if not every.any() or not (crowded := self.crowded(np.where(every, nodes, -1))).any():
            return degrees
        listed = self._listed(degrees.only(every[degrees.owner]), crowded, wanted)
        return merged(listed, degrees.only(~every[degrees.owner]))

    def _resources_here(self, nodes: Ints, steps: Ints) -> Degrees:
        every = np.flatnonzero(steps == EVERY_STEP)
        listed, sizes = self.graph.degrees(nodes[every]), self.graph.spans(nodes, steps)[1]
        named = np.flatnonzero(sizes)
        order = order_of(owner := np.append(every[listed.owner], named))
        owner, step = owner[order], np.append(listed.step, steps[named])[order]
        size = np.append(listed.size, sizes[named])[order]
        link, ends = self.graph.follow(nodes[owner], np.where(step % 2, -1, step))
        size -= np.bincount(link[self.graph.is_literal[ends]], minlength=len(size))
        return Degrees(owner[size > 0], step[size > 0], size[size > 0])

    @abstractmethod
    def count_members(self, classes: Ints, hierarchy: Hierarchy) -> Ints:
        """How many resources each class has, with those of the classes under it."""

    def has(self, nodes: Ints, having: str) -> Bools:
        """Whether each of distinct nodes has what `select` takes as `having`."""
        if having == ANY_LINK:
            owner = self.count_resources(nodes, np.full(len(nodes), EVERY_STEP)).owner
            owner = np.append(owner, np.flatnonzero(self.crowded(nodes).any(axis=1)))
        else:
            owner = self.count(nodes, [self.step_id(step_of(having))]).owner
        return np.bincount(owner, minlength=len(nodes)) > 0

    def fetch(self, nodes: Ints, steps: Ints, language: str | None = None) -> None:  # noqa: B027
        """Make `graph` hold every link of each node by its step. Pairs may repeat.

        Literals tagged with another language may be left out.
        """

    def explain_absence(self, entities: Sequence[str]) -> dict[str, str]:
        """For entities that only redirect, where they lead."""
        if not self.profile.redirect:
            return {}
        owner, goals = self.follow(self.locate(entities), Step(self.profile.redirect))
        ways = zip(owner.tolist(), self.graph.terms_of(goals), strict=True)
        return {entities[position]: goal for position, goal in sorted(ways)}

    def require(self, needs: Needs) -> None:  # noqa: B027
        """Refuse work for which the source is known to hold only some of the triples."""

    @property
    def pulled(self) -> Pulled | None:
        """For a snapshot, the paths that it has."""
        return None

    @property
    def server(self) -> Server | None:
        """The endpoint behind the source. Without one, `graph` holds every triple."""
        return None

    @property
    def origin(self) -> "Source":
        """The source itself, or the one that it passes its calls on to."""
        return self

    @property
    def is_whole(self) -> bool:
        """Whether `graph` holds every triple."""
        return not self.server and not self.pulled

    @property
    def is_flat_table(self) -> bool:
        """Whether it is only tables of literals, so that no path has more than one step."""
        return (
            bool(self.tables)
            and not self.has_rdf_files
            and self.is_whole
            and not self.graph.has_links
        )

    @property
    def is_vast(self) -> bool:
        """Whether it is too large to sample all its entities, and not only those of a class."""
        return False

    def follow(self, nodes: Ints, step: Step, language: str | None = None) -> tuple[Ints, Ints]:
        """Fetch and follow one step: each link's position in `nodes`, and the node it reaches."""
        step_id = self.step_id(step)
        self.fetch(nodes, np.full(len(nodes), step_id), language)
        return self.graph.follow(nodes, step_id)

    def __deepcopy__(self, memo: object) -> Self:
        return self  # scikit-learn's clone must share the graph

    def __repr__(self) -> str:
        return f"<kgml source {self.name}>"


def step_of(having: str) -> Step:
    """The step that `P` or `^P` stands for."""
    return Step(having.removeprefix("^"), having.startswith("^"))


def having_of(step: Step) -> str:
    return "^" * step.inverse + step.predicate


def holders_in(graph: Graph, having: str) -> Ints:
    """The nodes that have what `select` takes as `having`."""
    if having == ANY_LINK:
        ends = graph.coded()[:, ::2]
        return distinct(ends[~graph.is_literal[ends[:, 1]]].ravel())
    step = step_of(having)
    nodes = distinct(graph.pairs(step.predicate)[step.inverse])
    return nodes[~graph.is_literal[nodes]]


def sampled(entities: Iterable[str], size: int) -> list[str]:
    """At most `size` entities, sorted: those with the lowest MD5, which a server can pick too."""
    chosen = list(entities)
    if len(chosen) > size:
        chosen = nsmallest(size, chosen, lambda e: md5(e.encode(), usedforsecurity=False).digest())
    return sorted(chosen[:size])


def by_steps(degrees: Degrees, steps: Sequence[int]) -> Degrees:
    """Among which may be `FORWARDS` and `BACKWARDS`."""
    return degrees.only(np.isin(degrees.step, steps) | np.isin(FORWARDS + degrees.step % 2, steps))


def are_crowded(degrees: Degrees, nodes: int) -> Bools:
    links = np.bincount(2 * degrees.owner + degrees.step % 2, degrees.size, 2 * nodes)
    return links.reshape(-1, 2) > MAX_LISTED


def merged(*counts: Degrees) -> Degrees:
    """Counts of the same nodes as one, with the greatest size where they overlap."""
    owner, step, size = (np.concatenate(columns) for columns in zip(*counts, strict=True))
    order = np.lexsort((-size, step, owner))
    order = order[run_starts(owner[order]) | run_starts(step[order])]
    return Degrees(owner[order], step[order], size[order])


def as_degrees(rows: Iterable[tuple[int, int, int]]) -> Degrees:
    return Degrees(*np.array(list(rows), np.int64).reshape(-1, 3).T)
