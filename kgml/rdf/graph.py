"""A graph as sorted integer arrays, read for many nodes at once."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, count, islice, repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kgml._util.arrays import (
    BATCH,
    NONE,
    Bools,
    Ints,
    compact,
    expand_ranges,
    factorize,
    positions,
    run_starts,
    tally,
)
from kgml.messages import KgmlError
from kgml.rdf.hashed_ids import HashedIds
from kgml.rdf.paths import Step
from kgml.rdf.terms import Term

Triple = tuple[Term, Term, Term]
_MAX_STEPS = 2**26
_MARKS = (0, 1, 0xD800)  # no text that was read from a file holds the last
_PACKED_TERMS = 20_000  # in one array
_FEW_PREDICATES = 20  # for which going through all links costs less than keeping their order
_SEARCH = 50  # a search by hashes costs as much as putting so many terms in a dict


class Degrees(NamedTuple):
    """How many links each node has by each step. `owner` indexes the nodes asked for, in order."""

    owner: Ints
    step: Ints
    size: Ints

    def only(self, kept: Bools) -> "Degrees":
        return Degrees(self.owner[kept], self.step[kept], self.size[kept])


def adjacency_keys(nodes: Ints, steps: Ints | int) -> Ints:
    """One number for each node and step, which sorts by both, however the graph grows."""
    return nodes.astype(np.int64) * _MAX_STEPS + steps


def split_keys(keys: Ints) -> tuple[Ints, Ints]:
    return np.divmod(keys, _MAX_STEPS)


class Graph:
    """A set of triples that can grow, and whose ids never change.

    A node's id is its position in `terms`. A step's id is twice its predicate's position in
    `predicates`, plus one if it goes backwards. No link starts at a literal. Ids depend on the
    order of loading, so nothing that a user sees may depend on them.
    """

    def __init__(self, triples: Iterable[Triple] = ()) -> None:
        self.terms: list[Term] = []
        self.predicates: list[str] = []
        self.is_literal: Bools = np.zeros(0, bool)
        self.is_blank: Bools = np.zeros(0, bool)
        self.aliases: dict[Term, Term] = {}  # other spellings by which `find` knows a node
        self._node_ids: defaultdict[Term, int] = defaultdict()
        self._hashed: HashedIds | None = None  # serves until `_node_ids` is worth making
        self._searched = 0  # what `_hashed` has cost
        self._predicate_ids: defaultdict[str, int] = defaultdict()
        self._unindexed: list[Ints] = []
        self._watchers: list[list[Ints]] = []
        self._schemes: set[str] = set()  # those that were asked for and found
        self._index = _Index.build([], self.is_literal, 0)
        self._by_predicate: tuple[_Index, Ints, Ints] | None = None  # made when first needed
        self.add(triples)

    def add(self, triples: Iterable[Triple]) -> None:
        terms = list(chain.from_iterable(triples))
        self.add_coded(terms, np.arange(len(terms)).reshape(-1, 3))

    def add_coded(self, terms: Sequence[Term], triples: Ints, distinct: bool = False) -> None:
        """Add triples given as rows of three positions in `terms`. `distinct` is as in `intern`."""
        if not len(triples):
            return
        used, predicate = factorize(triples[:, 1])
        coded = self.intern(terms, distinct).astype(np.int32)[triples]
        coded[:, 1] = self.intern_predicates([terms[i] for i in used.tolist()])[predicate]
        self._add_ids(coded)

    def add_links(self, subjects: Ints, predicate: str, objects: Ints) -> None:
        """Add triples between nodes that have their ids."""
        own = np.repeat(self.intern_predicates([predicate]), len(subjects))
        self._add_ids(np.stack([subjects, own, objects], axis=1, dtype=np.int32))

    def add_graph(self, other: "Graph", renamed: Sequence[Term] | None = None) -> None:
        """Add its triples, perhaps with other terms for its nodes. It must not be used again."""
        if self.terms or self.predicates or self._watchers or renamed:
            nodes = self.intern(renamed or other.terms).astype(np.int32)
            predicates = self.intern_predicates(other.predicates).astype(np.int32)
            for part in other._parts():
                columns = nodes[part[:, 0]], predicates[part[:, 1]], nodes[part[:, 2]]
                self._add_ids(np.column_stack(columns))
        else:
            vars(self).update(vars(other))

    def _add_ids(self, coded: Ints) -> None:
        self._unindexed.append(coded)
        for added in self._watchers:
            added.append(coded)

    @contextmanager
    def watched(self) -> Iterator[list[Ints]]:
        """A list that gains the triples that are added meanwhile, as `coded` gives them."""
        self._watchers.append([NONE.reshape(0, 3)])
        try:
            yield self._watchers[-1]
        finally:
            self._watchers.pop()

    def intern(self, terms: Sequence[Term], distinct: bool = False) -> Ints:
        """The ids of terms, made for those that are new.

        Say if they are likely to be `distinct`: a graph that begins with such terms needs no dict.
        """
        known = len(self.terms)
        if distinct and not known and terms and (hashed := HashedIds.of(terms)).are_distinct:
            self.terms += terms
            self._hashed = hashed
            ids: Ints = np.arange(len(terms))
        else:
            ids = _intern(terms, self.terms, self._all_ids())
        initials = np.array(self.terms[known:], "U2").view(np.uint32).reshape(-1, 2)
        blank = (initials[:, 0] == ord("_")) & (initials[:, 1] == ord(":"))
        self.is_literal = np.append(self.is_literal, initials[:, 0] == ord('"'))
        self.is_blank = np.append(self.is_blank, blank)
        return ids

    def intern_predicates(self, predicates: Sequence[str]) -> Ints:
        return _intern(predicates, self.predicates, self._predicate_ids)

    def find(self, terms: Sequence[Term]) -> Ints:
        """The ids of terms, and -1 for those that the graph has never seen."""
        if self.aliases:
            terms = [self.aliases.get(term, term) for term in terms]
        return self._find(terms)

    def _find(self, terms: Sequence[Term]) -> Ints:
        if self._hashed:
            self._searched += _SEARCH
            is_cheaper = self._searched < len(self.terms)
            if is_cheaper and (found := self._hashed.find(terms, self.terms)) is not None:
                return found
        return np.fromiter(map(self._all_ids().get, terms, repeat(-1)), np.int64, len(terms))

    def _all_ids(self) -> defaultdict[Term, int]:
        if self._hashed:
            self._node_ids, self._hashed = defaultdict(None, zip(self.terms, count())), None
        return self._node_ids

    def has_iri(self, iri: str) -> bool:
        is_term = bool(self._find([iri])[0] >= 0) if self._hashed else iri in self._node_ids
        return (is_term and not iri.startswith(('"', "_:"))) or iri in self._predicate_ids

    def has_scheme_of(self, iri: str) -> bool:
        scheme = iri[: iri.index(":") + 1]
        if scheme not in self._schemes and scheme != "_:":
            self._schemes.update(islice((scheme for t in self.terms if t.startswith(scheme)), 1))
        return scheme in self._schemes

    def terms_of(self, nodes: Ints) -> list[Term]:
        return list(map(self.terms.__getitem__, nodes.tolist()))

    def step_id(self, step: Step) -> int:
        """The id of a step, or -1 if the graph has never seen its predicate."""
        predicate = self._predicate_ids.get(step.predicate)
        return -1 if predicate is None else 2 * predicate + step.inverse

    def step(self, step_id: int) -> Step:
        return Step(self.predicates[step_id // 2], bool(step_id % 2))

    def degrees(self, nodes: Ints, steps: Sequence[int] | None = None) -> Degrees:
        """By every step, or by the given ones."""
        if steps is not None:
            parts, batch = [], BATCH // 20  # a node has many steps
            for start in range(0, max(len(nodes), 1), batch):
                owner, step, links = self.degrees(nodes[start : start + batch])
                wanted = np.isin(step, steps)
                parts.append((owner[wanted] + start, step[wanted], links[wanted]))
            return Degrees(*map(np.concatenate, zip(*parts, strict=True)))
        index = self._indexed()
        nodes = np.where(nodes < 0, index.nodes, np.minimum(nodes, index.nodes))
        first = index.first_adjacency[nodes]
        owner, adjacency = expand_ranges(first, index.first_adjacency[nodes + 1] - first)
        size = index.first_link[1:][adjacency] - index.first_link[adjacency]
        step = index.adjacencies[adjacency] % index.steps
        del adjacency
        return Degrees(owner, step.astype(np.int64, copy=False), size.astype(np.int64, copy=False))

    def links_at(self, nodes: Ints) -> Ints:
        """How many each has, by all steps together."""
        index = self._indexed()
        nodes = np.where(nodes < 0, index.nodes, np.minimum(nodes, index.nodes))
        first, last = index.first_adjacency[nodes], index.first_adjacency[nodes + 1]
        return index.first_link[last] - index.first_link[first]

    def follow(self, nodes: Ints, steps: Ints | int) -> tuple[Ints, Ints]:
        """Every link from each node by its step: the node's position, and the node reached."""
        if len(nodes) > BATCH:
            steps, owners, ends = np.broadcast_to(steps, len(nodes)), [], []
            for start in range(0, len(nodes), BATCH):
                owner, end = self.follow(nodes[start:][:BATCH], steps[start:][:BATCH])
                owners.append((owner + start).astype(np.int32))
                ends.append(end.astype(np.int32))
            owner = np.concatenate(owners, dtype=np.int64)
            del owners
            return owner, np.concatenate(ends, dtype=np.int64)
        index, (first, size) = self._indexed(), self.spans(nodes, steps)
        owner, link = expand_ranges(first, size)
        return owner, index.targets[link].astype(np.int64)

    def spans(self, nodes: Ints, steps: Ints | int) -> tuple[Ints, Ints]:
        """Where each node's links by its step start in the index, and how many they are."""
        index = self._indexed()
        known = (nodes >= 0) & (nodes < index.nodes)
        known &= (np.asarray(steps) >= 0) & (np.asarray(steps) < index.steps)
        keys = np.where(known, nodes.astype(np.int64) * index.steps + steps, -1)
        adjacency = positions(index.adjacencies, keys.astype(index.adjacencies.dtype, copy=False))
        first = index.first_link[adjacency]
        return first, np.where(adjacency < 0, 0, index.first_link[adjacency + 1] - first)

    def pairs(self, predicate: str) -> tuple[Ints, Ints]:
        """The subjects and objects of all triples with the predicate."""
        index, step = self._indexed(), self.step_id(Step(predicate))
        if not 0 <= step < index.steps:
            return NONE, NONE
        if len(self.predicates) <= _FEW_PREDICATES:
            own: Ints = np.flatnonzero(index.adjacencies % index.steps == step)
        else:
            if not self._by_predicate or self._by_predicate[0] is not index:
                self._by_predicate = index, *index.by_predicate()
            _, starts, order = self._by_predicate
            own = order[starts[step // 2] : starts[step // 2 + 1]]
        first = index.first_link[own]
        owner, link = expand_ranges(first, index.first_link[own + 1] - first)
        subjects = (index.adjacencies[own] // index.steps).astype(np.int64)
        return subjects[owner], index.targets[link].astype(np.int64)

    @property
    def has_links(self) -> bool:
        """Whether any triple leads to an IRI or a blank node."""
        return not self.is_literal[self._indexed().targets].all()

    def coded(self) -> Ints:
        """All triples, as rows of subject id, predicate position and object id."""
        return self._indexed().triples()

    def __iter__(self) -> Iterator[Triple]:
        terms, predicates = self.terms, self.predicates
        return (
            (terms[s], predicates[p], terms[o])
            for s, p, o in zip(*self.coded().T.tolist(), strict=True)
        )

    def __len__(self) -> int:
        index = self._indexed()
        return int(np.diff(index.first_link)[index.adjacencies % 2 == 0].sum())

    def packed(self) -> Iterator[NDArray[Any]]:
        """The graph as plain arrays, from which `unpacked` makes it again at once."""
        nodes, steps, *links = self._indexed()
        yield np.array([nodes, steps])
        yield from links
        yield from (self.is_literal, self.is_blank, *(self._hashed or HashedIds.of(self.terms)))
        yield _joined(self.predicates)
        for start in range(0, len(self.terms), _PACKED_TERMS):
            yield _joined(self.terms[start : start + _PACKED_TERMS])

    @classmethod
    def unpacked(cls, arrays: Iterator[NDArray[Any]]) -> "Graph":
        graph = cls()
        graph._index = _Index._make([*next(arrays).tolist(), *islice(arrays, 4)])
        graph.is_literal, graph.is_blank = islice(arrays, 2)
        graph._hashed = HashedIds(*islice(arrays, 2))
        graph.intern_predicates(_split(next(arrays)))
        for array in arrays:
            graph.terms += _split(array)
        return graph

    def _parts(self) -> list[Ints]:
        return [self._index.triples(), *self._unindexed]

    def _indexed(self) -> "_Index":
        if self._unindexed:
            self._index = _Index.build(self._parts(), self.is_literal, len(self.predicates))
            self._unindexed = []
        return self._index


class _Index(NamedTuple):
    """Links sorted by node, step and target. An adjacency is one node's links by one step."""

    nodes: int
    steps: int
    adjacencies: Ints  # node * steps + step
    first_adjacency: Ints  # by node, with an empty range after the last for unknown nodes
    first_link: Ints  # by adjacency
    targets: Ints

    @classmethod
    def build(cls, parts: Sequence[Ints], is_literal: Bools, predicates: int) -> "_Index":
        nodes, steps = max(len(is_literal), 1), 2 * max(predicates, 1)
        if nodes * nodes * steps >= 2**63:
            raise KgmlError(
                f"A graph of {nodes:,} terms and {predicates:,} predicates is too large to hold in"
                " memory. Load it into a SPARQL store, and give the endpoint as the source."
            )

        # In place and in 32 bits where they serve, since this sets a large graph's peak of memory.
        links = _link_keys(parts, is_literal, nodes, steps)
        links.sort()
        if not (first := run_starts(links)).all():
            links = links[first]
        small = np.int32 if max((nodes + 1) * steps, len(links)) < 2**31 else np.int64
        adjacency, targets = np.empty(len(links), small), np.empty(len(links), np.int32)
        np.divmod(links, nodes, out=(adjacency, targets), casting="unsafe")
        del links
        starts = np.append(run_starts(adjacency), True)
        adjacencies = adjacency[starts[:-1]]
        del adjacency
        first_adjacency = adjacencies.searchsorted(
            np.arange(nodes + 2, dtype=small).clip(0, nodes) * steps
        )
        return cls(
            nodes,
            steps,
            adjacencies,
            first_adjacency.astype(small),
            np.arange(len(starts), dtype=small)[starts],
            targets,
        )

    def by_predicate(self) -> tuple[Ints, Ints]:
        """Where each predicate's run starts, and the forward adjacencies sorted by predicate."""
        forward = compact(np.flatnonzero(self.adjacencies & 1 == 0))
        predicate = self.adjacencies[forward] % self.steps // 2
        predicate = predicate.astype(np.min_scalar_type(self.steps))  # which sorts in one pass
        starts = np.append(0, tally(predicate, self.steps // 2).cumsum())
        return starts, forward[predicate.argsort(stable=True)]

    def triples(self) -> Ints:
        forward = np.flatnonzero(self.adjacencies % 2 == 0)
        owner, link = expand_ranges(self.first_link[forward], np.diff(self.first_link)[forward])
        subject, step = np.divmod(self.adjacencies[forward].astype(np.int64), self.steps)
        return np.column_stack([subject[owner], step[owner] // 2, self.targets[link]])


def _link_keys(parts: Sequence[Ints], is_literal: Bools, nodes: int, steps: int) -> Ints:
    """A number for each triple's link, and for its way back, that sorts by node, step and end."""
    batches = [part[i : i + BATCH] for part in parts for i in range(0, len(part), BATCH)]
    keys, size = np.empty(2 * sum(map(len, parts)), np.int64), 0  # pages not written cost nothing
    for subject, predicate, value in (batch.T for batch in batches):
        back = ~is_literal[value]
        backwards = value[back], 2 * predicate[back] + 1, subject[back]
        for start, step, end in (subject, 2 * predicate, value), backwards:
            keys[size : size + len(start)] = (start.astype(np.int64) * steps + step) * nodes + end
            size += len(start)
    return keys[:size]


def _joined(texts: Sequence[str]) -> NDArray[np.uint8]:
    """Each after a mark that none of them holds."""
    whole = "".join(texts)
    mark = next(each for each in map(chr, _MARKS) if each not in whole)
    return np.frombuffer(mark.join(["", *texts]).encode(errors="surrogatepass"), np.uint8)


def _split(joined: NDArray[np.uint8]) -> list[str]:
    text = str(joined.data, errors="surrogatepass")
    return text.split(text[0])[1:] if text else []


def _intern(terms: Sequence[str], listed: list[str], ids: defaultdict[str, int]) -> Ints:
    ids.default_factory = ids.__len__  # numbers new terms in the one pass, without leaving C
    found = np.fromiter(map(ids.__getitem__, terms), np.int64, len(terms))
    ids.default_factory = None
    listed += reversed(list(islice(reversed(ids), len(ids) - len(listed))))
    return found
