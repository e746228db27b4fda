"""Snapshots: N-Triples under one line of comment that says what the triples can't."""

import json
import pathlib
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from itertools import compress
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from kgml._util.arrays import Bools, Ints, positions
from kgml.conditions.reads import languages_of, reads_of
from kgml.conditions.wording import describe_path
from kgml.files import reading
from kgml.messages import KgmlError, Note, Part, Topic, command, option, some_of, warn
from kgml.rdf.graph import Degrees, Graph
from kgml.rdf.names import Names
from kgml.rdf.paths import AnyStep, Path, Step
from kgml.rdf.terms import Term
from kgml.rdf.text import in_language
from kgml.sources.base import (
    Needs,
    NotPulledError,
    Predicates,
    Profile,
    Selection,
    any_predicate,
    merged,
    sampled,
)
from kgml.sources.memory import MemorySource
from kgml.sources.rdf_files.loading import load_rdf

if TYPE_CHECKING:
    from rdflib.query import Result

FORMAT = 2
_MARK = b"# kgml snapshot "
_LATEST_MARK = 4096  # bytes, since an editor may put a mark, blank lines or a comment first
_MARKED = re.compile(rb"(\xef\xbb\xbf)?(\s|#[^\r\n]*+)*?#\W*?kgml\W+?snapshot\W+?(?=\{)")
_FOR_CLASSES = (
    "The snapshot was pulled for classes, so give ",
    option("kind", "classes"),
    ". It lacks what values need.",
)


@dataclass(frozen=True)
class Counts:
    """What the origin counted of links to resources. A step is `P`, `^P`, or `*` for every one."""

    nodes: list[str]
    counted: dict[str, list[int]]  # by step, positions in `nodes`
    unread: dict[str, tuple[list[int], list[int]]]  # likewise, and how many links are not here
    members: dict[str, int]  # by class, with those of its subclasses
    absent: list[str]  # predicates that the origin lacks


def pull_again(*fact: Part) -> NotPulledError:
    return NotPulledError(
        *fact,
        " Use the original source, or run ",
        command("pull"),
        " on it with this ",
        option("target"),
        ", ",
        option("of_class"),
        " and ",
        option("sample"),
        ", and the options that choose paths.",
    )


@dataclass(frozen=True)
class Header:
    origin: str
    profile: Profile
    prefixes: dict[str, str]
    depth: int
    entities: list[str]  # those whose paths were pulled
    refused: frozenset[Path]
    offered: frozenset[Path]  # those that are here whole
    hierarchies: list[Step]  # of concepts, likewise
    present: list[str]  # entities that the origin has, though none of their triples is here
    predicates: list[str]  # likewise
    unpulled: list[tuple[str, Step]]  # a node for each step that was counted and not followed
    # How the task's entities were chosen. The triples here would give other answers.
    selections: list[tuple[str | None, str | None, int, Selection]]
    queries: dict[str, tuple[list[str], list[list[Term | None]]]]
    format: int = FORMAT
    counts: Counts | None = None  # if it was pulled for values
    crowded: Sequence[tuple[str, int]] = ()  # nodes of the origin, each with 1 if that is backwards
    triples: int | None = None  # how many follow; format 1 does not say
    holders: dict[str, list[str] | None] = field(default_factory=dict)  # as `few_holders` gave
    left_out: str = ""  # the note on the paths at hubs and past the budget

    def holds(self, path: Path) -> bool:
        """Whether the snapshot has every triple along the path."""
        # A first step that was neither offered nor left out is one that no entity has.
        first = path[:1]
        left_out = first in self.refused or any(step == path[0] for _, step in self.unpulled)
        met = first in self.offered or isinstance(path[0], AnyStep) or left_out
        return path in self.offered or not met

    def line(self) -> bytes:
        fields = self.__dict__ | {
            "profile": asdict(self.profile),
            "refused": _plain(self.refused),
            "offered": _plain(self.offered),
            "hierarchies": list(map(asdict, self.hierarchies)),
            "unpulled": [(node, asdict(step)) for node, step in self.unpulled],
        }
        if counts := fields.pop("counts"):
            fields["counts"] = counts.__dict__
        return _MARK + json.dumps({"format": FORMAT} | fields).encode() + b"\n"


def _plain(paths: Iterable[Path]) -> list[list[dict[str, Any]]]:
    plain = cache(asdict)  # many paths have few steps
    return sorted(([plain(step) for step in path] for path in paths), key=str)


def read_header(path: pathlib.Path) -> Header | None:
    """The header of a file that is a snapshot."""
    if not path.is_file():
        return None
    with reading(path) as file:
        if not (mark := _MARKED.match(start := file.read(_LATEST_MARK))):
            return None
        line = start[mark.end() :]
        line = line if b"\n" in line or b"\r" in line else line + file.readline()
    line = b"".join(line.splitlines()[:1])
    try:
        fields = json.loads(line)
        if (version := fields["format"]) in range(1, FORMAT + 1):
            return _parsed(Header(**fields), fields)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise KgmlError(f"The first line of the snapshot {path} is damaged. Pull again.") from error
    raise KgmlError(
        f"{path} is a snapshot in format {version}, and this kgml reads formats up to {FORMAT}."
        " Upgrade kgml, or pull again."
    )


def load_snapshot(path: pathlib.Path, header: Header, into: Graph) -> dict[str, str]:
    """As `load_rdf`. N-Triples that are cut at a line's end still parse, so they are counted."""
    own = Graph() if into.terms else into
    prefixes = load_rdf(path, own)
    lack = ""
    if header.triples is None:
        if lost := sorted(set(_lost_entities(header, own))):
            lack = f"it lacks the triples of {some_of(lost)}"
    elif len(own) < header.triples:
        lack = f"it has {len(own):,} of its {header.triples:,} triples"
    if lack:
        raise KgmlError(f"The snapshot {path} is cut short: {lack}. Copy or pull it again.")
    if own is not into:
        load_rdf(path, into)
    return prefixes | header.prefixes


def _lost_entities(header: Header, graph: Graph) -> Iterator[str]:
    """The chosen entities that lack a triple by which they were chosen, or have none at all."""
    for of_class, having, _, (entities, *_) in header.selections:
        nodes, kept = graph.find(entities), np.ones(len(entities), bool)
        # A label in another language was not pulled.
        for predicate in (
            of_class and header.profile.type_predicate,
            not header.profile.language and having,
        ):
            if predicate:
                holders = graph.follow(nodes, graph.step_id(Step(predicate)))[0]
                kept &= np.bincount(holders, minlength=len(nodes)) > 0
        yield from compress(entities, ~kept)
        yield from set(compress(entities, nodes < 0)).difference(header.present)


def _parsed(header: Header, fields: dict[str, Any]) -> Header:
    def step(plain: dict[str, Any]) -> Step | AnyStep:
        if "excluded" in plain:
            return AnyStep(tuple(plain["excluded"]), plain["inverse"])
        return Step(**plain)

    profile = fields["profile"]
    hierarchy = tuple(Step(**plain) for plain in profile["class_hierarchy"])
    tuples = {"class_hierarchy": hierarchy, "ignored": tuple(profile["ignored"])}
    return replace(
        header,
        profile=Profile(**profile | tuples),
        refused=frozenset(tuple(map(step, path)) for path in fields["refused"]),
        offered=frozenset(tuple(map(step, path)) for path in fields["offered"]),
        hierarchies=[Step(**plain) for plain in fields["hierarchies"]],
        unpulled=[(node, Step(**plain)) for node, plain in fields["unpulled"]],
        selections=[(a, b, c, Selection(*found)) for a, b, c, found in fields["selections"]],
        triples=None if header.format == 1 else int(fields["triples"]),
        crowded=[(node, int(inverse)) for node, inverse in header.crowded],
        counts=Counts(**fields["counts"]) if "counts" in fields else None,
    )


class SnapshotSource(MemorySource):
    """Answers as the origin did, and refuses entities that it holds only as neighbours."""

    def __init__(
        self,
        name: str,
        graph: Graph,
        names: Names,
        profile: Profile,
        headers: Sequence[Header],
        mentioned: Iterable[Term],
        alone: bool,
    ) -> None:
        super().__init__(name, graph, names, profile)
        self._headers, self._alone = headers, alone
        self._present = {entity for header in headers for entity in header.present}
        self._predicates = {predicate for header in headers for predicate in header.predicates}
        unpulled = [pair for header in headers for pair in header.unpulled]
        self._partial = {*mentioned, *self._present, *(node for node, _ in unpulled)}
        self._partial.difference_update(*(header.entities for header in headers))
        # Other triples beside the snapshot may add entities, so the task is then chosen afresh.
        self._selections = {s[:3]: s[3] for s in headers[0].selections} if alone else {}
        self._queries = headers[0].queries if alone else {}
        graph.intern_predicates([step.predicate for _, step in unpulled])
        self._unpulled_nodes = graph.intern([node for node, _ in unpulled])
        self._unpulled_steps = np.array([graph.step_id(step) for _, step in unpulled], np.int64)

    def query(self, text: str) -> "Result":
        from kgml.sparql.results import select_result

        return select_result(*self._queries[text]) if text in self._queries else super().query(text)

    def select(self, of_class: str | None, having: str | None, sample: int) -> Selection:
        if (of_class, having, sample) in self._selections:
            return self._selections[of_class, having, sample]
        found = super().select(of_class, having, len(self.graph.terms)).entities
        whole = [entity for entity in found if entity not in self._partial]
        return Selection(sampled(whole, sample), len(whole))

    def has_predicate(self, predicate: str) -> bool:
        return predicate in self._predicates or super().has_predicate(predicate)

    def present(self, entities: Sequence[str]) -> Bools:
        found = super().present(entities)
        found[[entity in self._present for entity in entities]] = True
        return found

    def crowded(self, nodes: Ints) -> Bools:
        crowded = super().crowded(nodes)
        for name, inverse in (pair for header in self._headers for pair in header.crowded):
            crowded[:, inverse] |= (nodes == self.graph.find([name])[0]) & (nodes >= 0)
        return crowded

    def count_listed(self, nodes: Ints, wanted: Predicates = any_predicate) -> Degrees:
        # An any-predicate step names the hidden predicates that were met, so they must be met here.
        order = np.argsort(nodes)
        found = positions(nodes[order], self._unpulled_nodes)
        met = np.flatnonzero(found >= 0)
        unpulled = Degrees(order[found[met]], self._unpulled_steps[met], np.ones_like(met))
        degrees = merged(self.graph.degrees(nodes), unpulled)
        return self._listed(degrees, self.crowded(nodes), wanted)

    def count_resources(
        self, nodes: Ints, steps: Ints, wanted: Predicates = any_predicate
    ) -> Degrees:
        raise pull_again(*_FOR_CLASSES)

    def has_counts(self, nodes: Ints, steps: Ints) -> Bools:
        return np.zeros(len(nodes), bool)

    def has_links(self, nodes: Ints, steps: Ints) -> Bools:
        return np.zeros(len(nodes), bool)

    def require_links(self, nodes: Ints, steps: Ints) -> None:
        raise pull_again(*_FOR_CLASSES)

    def only_counts(self, predicate: str) -> bool:
        return False

    def holds(self, path: Path) -> bool:
        # Other files beside a snapshot may add paths of their own.
        return not self._alone or all(header.holds(path) for header in self._headers)

    @property
    def pulled(self) -> Self:
        return self

    @property
    def refused(self) -> frozenset[Path]:
        return frozenset().union(*(header.refused for header in self._headers))

    def left_out(self, depth: int) -> list[str]:
        return [each.left_out for each in self._headers if each.left_out and each.depth == depth]

    def require(self, needs: Needs) -> None:
        if any(header.counts for header in self._headers):
            raise pull_again("The snapshot was pulled for values, and lacks what classes need.")
        if needs.depth > (depth := min(header.depth for header in self._headers)):
            raise KgmlError(
                f"The snapshot holds paths of up to {depth} steps. Give ",
                option("depth", depth),
                ", or pull it again with ",
                option("depth", needs.depth),
                ".",
            )
        if needs.depth > 1 and any(header.format == 1 for header in self._headers):
            fact = (
                "The snapshot is from kgml 0.1.0, and lacks the triples for some newer conditions."
            )
            warn(Note(fact, "Pull it again to have them offered.", topic=Topic.LEFT_OUT))
        if partial := [entity for entity in needs.entities if entity in self._partial]:
            raise KgmlError(
                f"The snapshot holds only some links of {len(partial):,} of these entities:"
                f" {some_of(partial)}. Use the task that it was pulled for, pull again with"
                " these entities, or use the original source."
            )
        for header in self._headers:
            if lacking := next(self._lacking(header, needs), None):
                raise KgmlError(
                    f"The snapshot was not pulled with {lacking}. Pull it again with the options"
                    " of this task or model, or use the original source."
                )

    def _lacking(self, header: Header, needs: Needs) -> Iterator[str]:
        climbed = set(needs.hierarchies)
        for read in reads_of(*needs.conditions):
            climbed.update(read.hierarchy)
            if not header.holds(read.path):
                yield f"the path {describe_path(read.path, self.names)}"
        pulled, wanted = header.profile.language, languages_of(*needs.conditions)
        if pulled and not all(
            tag and in_language(tag, pulled) for tag in {self.profile.language, *wanted}
        ):
            yield f"text in any language but {pulled}"
        # Other files beside a snapshot may hold a hierarchy.
        for step in climbed.difference(header.hierarchies, header.profile.class_hierarchy):
            yield from [f"the hierarchy {self.names.shorten(step.predicate)}"] * self._alone
