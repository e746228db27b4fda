"""Columns of votes: the share of an entity's neighbours that have a value, a class or a label.

A share is rounded down to one of a few that can be said in words, and held in thirtieths.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import rel_entr

from kgml._util.arrays import (
    NONE,
    Ints,
    Matrix,
    distinct,
    factorize,
    incidence,
    ones_like,
    positions,
    rows_of,
)
from kgml.conditions import Is, Test
from kgml.features.blocks import counts_as_cells
from kgml.features.concepts import Concepts, concept_test
from kgml.features.frontier import Frontier, Paths
from kgml.features.table import WHOLE_VOTE, Block, Kind
from kgml.rdf.labels import label_of_term
from kgml.rdf.paths import Step
from kgml.truth.tracing import Trace

_SHARES = np.array([0, 3, 6, 10, 15, 20, 24, 30])  # 1/10, 1/5, 1/3, 1/2, 2/3, 4/5 and all
_COMMON = 0.05  # of the entities, who must reach a value for it to be voted on
_MIN_MEAN_VOTERS = 1.5  # with one voter each, a vote says only that the path reaches the value
_MAX_LABELS = 100
_MIN_BITS = 8.0  # so many, as the members of a group repeat one another's evidence
_LARGE_GROUP, _MAX_ON_EDGE = 20, 4  # see `_off_the_edge`


class _Tallies(NamedTuple):
    """An entry for each entity, path and value that has a vote."""

    entity: Ints
    path: Ints
    value: Ints  # positions among some names
    in_favour: Ints
    voters: Ints


@dataclass(frozen=True, eq=False)
class Electorate:
    """The nodes that vote with their values of one predicate, and how entities reach them."""

    first: Frontier
    concepts: Concepts  # of the voters, whose frontier is `first` or its siblings
    voters: Ints  # path nodes of that frontier
    via: str
    language: str | None

    def class_votes(self, min_support: int) -> Block:
        concepts, frontier = self.concepts, self.concepts.frontier
        reached = np.bincount(
            concepts.concept, frontier.support[concepts.path_node], len(concepts.names)
        )
        common = np.flatnonzero(reached >= _COMMON * frontier.reach.shape[0])
        tallies = _of_several_voters(self._tallies(common, None, NONE))
        return self._block(Kind.VOTE, tallies, _rounded(tallies), min_support)

    def label_votes(
        self, labels: Sequence[str | None], selves: Ints, hidden: Ints, min_support: int
    ) -> Block:
        """Votes on the labels, in which neither the entity itself nor the hidden ones take part."""
        rows = np.flatnonzero([label is not None for label in labels])
        rows = rows[~np.isin(selves[rows], hidden)]
        known = [str(labels[row]) for row in rows.tolist()]
        commonest = Counter(sorted(known)).most_common(_MAX_LABELS)
        number = {label: i for i, (label, _) in enumerate(commonest)}
        voted = np.array([number.get(label or "", -1) for label in self._labels_voted], int)
        tallies = self._tallies(np.flatnonzero(voted >= 0), selves, hidden)
        own = np.full(len(selves), -1)
        own[rows] = [number.get(label, len(number)) for label in known]
        shares = _borne_out(tallies, _off_the_edge(tallies), own, voted[tallies.value])
        return self._block(Kind.LABEL_VOTE, tallies, shares, min_support)

    @cached_property
    def _labels_voted(self) -> list[str | None]:
        return list(map(label_of_term, self.concepts.names))

    @cached_property
    def _rows(self) -> tuple[Ints, Ints, tuple[Matrix, ...]]:
        """Each entity is a row for each of its paths, so that one count serves them all. For the
        rows, their entities, their paths and their links to the voters."""
        first, frontier = self.first, self.concepts.frontier
        onward = np.full(len(first.paths), -1)
        paths = distinct(frontier.path[self.voters])
        onward[paths if frontier is first else frontier.paths.parent[paths]] = paths
        path = onward[first.path[first.reach.indices]]
        ways = path >= 0
        keys, row = factorize(rows_of(first.reach)[ways] * len(frontier.paths) + path[ways])
        entity, path = np.divmod(keys, max(len(frontier.paths), 1))
        links = incidence(row, first.reach.indices[ways], (len(keys), len(first.node)))
        return entity, path, (links,) if frontier is first else (links, frontier.reach)

    def _tallies(self, values: Ints, selves: Ints | None, hidden: Ints) -> _Tallies:
        concepts, frontier = self.concepts, self.concepts.frontier
        shown = ~np.isin(frontier.node, hidden)
        value = positions(values, concepts.concept)
        said, voters = shown[concepts.path_node] & (value >= 0), self.voters[shown[self.voters]]
        # A path node's row has its values and, in the last column, that it votes.
        passes = incidence(
            np.append(concepts.path_node[said], voters),
            np.append(value[said], np.full(len(voters), len(values))),
            (len(frontier.node), len(values) + 1),
        )
        entity, path, links = self._rows
        own = np.full(len(path), -1) if selves is None else frontier.find(path, selves[entity])
        trace = Trace(links, np.arange(len(frontier.node)), np.zeros(len(path), bool), own)
        counts = trace.counts(passes, others=selves is not None)
        counts.eliminate_zeros()
        row, is_vote = rows_of(counts), counts.indices < len(values)
        size = np.bincount(row, counts.data * ~is_vote, len(path)).astype(np.int64)
        row = row[is_vote]
        return _Tallies(
            entity[row], path[row], values[counts.indices[is_vote]], counts.data[is_vote], size[row]
        )

    def _block(self, kind: Kind, tallies: _Tallies, shares: Ints, min_support: int) -> Block:
        concepts = self.concepts
        make_test = partial(concept_test, concepts.hierarchy, kind == Kind.LABEL_VOTE)
        paths, entities = concepts.frontier.paths.then(Step(self.via)), self.first.reach.shape[0]
        block = _block(
            kind, paths, tallies, shares, concepts.names, make_test, entities, min_support
        )
        return replace(block, language=self.language)


def value_votes(
    first: Frontier, second: Frontier, values: Block, nodes: Ints, language: str | None
) -> Block:
    """Votes on the common values of paths of two steps. `nodes` are those of `values`' columns."""
    entities = first.reach.shape[0]
    forwards = second.paths.ending(lambda step: isinstance(step, Step) and not step.inverse)
    plural = first.mean_reached >= _MIN_MEAN_VOTERS
    chosen = np.flatnonzero(
        (forwards & plural[second.paths.parent])[values.path]
        & (values.support >= _COMMON * entities)
    )
    path = values.path[chosen]
    in_favour = first.reach @ second.incoming[:, second.find(path, nodes[chosen])]
    voting = np.flatnonzero(np.isin(second.path, path))
    to_path = incidence(voting, second.path[voting], (len(second.node), len(second.paths)))
    voters = first.reach @ ones_like(second.incoming @ to_path)
    voters.sort_indices()
    entity, column = rows_of(in_favour), in_favour.indices
    size = voters[entity, path[column]] if len(entity) else NONE
    tallies = _of_several_voters(
        _Tallies(entity, path[column], chosen[column], in_favour.data, size)
    )
    min_support = int(values.min_support.max(initial=0))
    block = _block(
        Kind.VOTE,
        second.paths,
        tallies,
        _rounded(tallies),
        values.argument,
        Is,
        entities,
        min_support,
    )
    return replace(block, language=language)


def _block(
    kind: Kind,
    paths: Paths,
    tallies: _Tallies,
    shares: Ints,
    names: Sequence[str],
    make_test: Callable[[str], Test],
    entities: int,
    min_support: int,
) -> Block:
    entity, path, value = (each[shares > 0] for each in tallies[:3])
    keys, column = factorize(path * len(names) + value)
    path, value = np.divmod(keys, max(len(names), 1))
    cells = counts_as_cells(
        csr_array((shares[shares > 0], (entity, column)), (entities, len(keys)))
    )
    arguments, needed = [names[i] for i in value.tolist()], np.full(len(paths), min_support)
    return Block(kind, paths, path, arguments, make_test, *cells, needed).supported()


def _rounded(tallies: _Tallies, more: int = 0) -> Ints:
    thirtieths = WHOLE_VOTE * (tallies.in_favour + more) // tallies.voters
    return _SHARES[_SHARES.searchsorted(thirtieths, side="right") - 1]


def _of_several_voters(tallies: _Tallies) -> _Tallies:
    mean = np.bincount(tallies.path, tallies.voters) / np.maximum(np.bincount(tallies.path), 1)
    return _Tallies(*(each[mean[tallies.path] >= _MIN_MEAN_VOTERS] for each in tallies))


def _off_the_edge(tallies: _Tallies) -> Ints:
    """The shares, but rounded further down where a threshold would give the label away.

    In a group that is half red, each red member sees just under half of the others red, and each
    other member just over half. "At least half" would then tell an entity's own label.
    """
    shares, large = _rounded(tallies), tallies.voters >= _LARGE_GROUP
    column = _columns(tallies)
    below, above = _rounded(tallies, -1), _rounded(tallies, 1)
    for lower, share in reversed(list(pairwise(_SHARES.tolist()))):
        just_in, just_out = (shares == share) & (below < share), (shares < share) & (above >= share)
        sides = [np.bincount(column, side & large) for side in (just_in, just_out)]
        shares[(shares == share) & (np.minimum(*sides) > _MAX_ON_EDGE)[column]] = lower
    return shares


def _borne_out(tallies: _Tallies, shares: Ints, own: Ints, voted: Ints) -> Ints:
    """The shares, but rounded further down unless reaching one clearly speaks for the label.

    Votes are made of the labels, so chance fits them better than it fits other columns, and mostly
    the wrong way round. `own` has each entity's label or -1, and `voted` each entry's.
    """
    column, known, has = _columns(tallies), own[tallies.entity] >= 0, own[tallies.entity] == voted
    usual = np.zeros(column.max(initial=-1) + 1)
    usual[column] = np.bincount(own[own >= 0])[voted] / (own >= 0).sum()
    # The learner can't charge for the choice among votes that it never sees, so that is done here.
    needed = _MIN_BITS + np.log2(len(_SHARES) * max(len(usual), 1))
    for lower, share in reversed(list(pairwise(_SHARES.tolist()))):
        passing = known & (shares >= share)
        size = np.bincount(column, passing)
        rate = np.bincount(column, passing & has) / np.maximum(size, 1)
        bits = size * (rel_entr(rate, usual) + rel_entr(1 - rate, 1 - usual)) / np.log(2)
        shares[(shares == share) & ((rate <= usual) | (bits < needed))[column]] = lower
    return shares


def _columns(tallies: _Tallies) -> Ints:
    return factorize(tallies.path * (tallies.value.max(initial=0) + 1) + tallies.value)[1]
