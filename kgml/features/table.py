"""The feature table: all that a learner sees.

Every column holds a number for some of the entities, and every condition is a `Cut`: the column's
number is there and is at least a threshold. A flag holds 1, and "has a value below t" is a cut on
the negated smallest value. The table is stored one-hot over *cells*, the distinct values of each
column, so that label counts for every possible cut are one histogram and one running sum.
"""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from fractions import Fraction
from functools import cached_property
from itertools import accumulate, compress
from math import isnan
from typing import NamedTuple, assert_never

import numpy as np
from scipy.sparse import csr_array, hstack

from kgml._util.arrays import (
    NONE,
    Bools,
    Floats,
    Ints,
    Matrix,
    expand_ranges,
    incidence,
    run_starts,
    tally,
)
from kgml.conditions import (
    ANY_NUMBER,
    Anything,
    AtLeast,
    Atom,
    Having,
    Is,
    Member,
    Range,
    Resource,
    Test,
    Under,
    Vote,
    Words,
)
from kgml.conditions.candidates import Measure, OfCandidate
from kgml.conditions.medians import Median, median_reached_by
from kgml.conditions.qualifiers import Qualifier, qualified, unqualified
from kgml.conditions.reads import reads_of
from kgml.features.frontier import Paths
from kgml.features.rungs import RUNGS
from kgml.features.thresholds import date_between, number_between
from kgml.rdf.literals import DATE
from kgml.rdf.paths import Path, Step
from kgml.rdf.terms import is_literal

WHOLE_VOTE = 30  # a share is held as a whole number of thirtieths


class Kind(IntEnum):
    """What a column holds. The columns of one kind on one path are an attribute."""

    LINKS = 0  # how many nodes the path reaches
    VALUE = 1  # 1 if it reaches one given node
    CLASS = 2  # how many nodes it reaches in one class, or under one concept
    LABEL = 3  # how many neighbours have one label
    WORD = 4  # 1 if its text has one word
    VOTE = 5  # the share of its neighbours that have one value or class
    LABEL_VOTE = 6  # the share of its neighbours or siblings that have one label
    CANDIDATE = 7  # of an entity and a candidate value, how many rungs a measure reaches
    MEDIAN_ABOVE = 8  # a threshold that the target reaches for half of its neighbours
    MEDIAN_BELOW = 9  # one that it is below for half of them, negated
    GREATEST = 10  # its greatest number or date
    LEAST = 11  # its least, negated


class Cut(NamedTuple):
    column: int
    threshold: float


@dataclass(frozen=True, eq=False)
class Block:
    """Columns of one kind on paths of one length. Their conditions are built only on demand."""

    kind: Kind
    paths: Paths
    path: Ints  # by column, sorted
    argument: list[str]  # by column: the value, class, word or scale
    make_test: Callable[[str], Test]
    cell_column: Ints  # sorted, and within a column by falling value
    cell_value: Floats
    cells: Matrix  # entities by cells
    min_support: Ints  # by path: how many training entities must have a column
    language: str | None = None  # of the text that makes a node a voter
    qualifiers: Sequence[Qualifier] = ()  # by path, in a block of pairs of facts
    compared: tuple[Step, ...] = ()  # in a block of similar entities, whose own path is empty

    def keeping(self, kept: Bools) -> "Block":
        if kept.all():
            return self
        cells = np.flatnonzero(kept[self.cell_column])
        return replace(
            self,
            path=self.path[kept],
            argument=list(compress(self.argument, kept.tolist())),
            cell_column=(np.cumsum(kept) - 1)[self.cell_column[cells]],
            cell_value=self.cell_value[cells],
            cells=self.cells[:, cells],
        )

    def qualifier(self, path: int) -> Qualifier | None:
        return self.qualifiers[path] if self.qualifiers else None

    def column_of(self, path: Path, qualifier: Qualifier | None, argument: str) -> int | None:
        if bool(self.qualifiers) != bool(qualifier):
            return None
        if len(path) != self.paths.depth:
            return None
        index = (
            self._pairs.get((path, qualifier), -1)
            if qualifier
            else self.paths.indices.get(path, -1)
        )
        if index not in self._columns:
            start, stop = self.path.searchsorted([index, index + 1]).tolist()
            self._columns[index] = dict(
                zip(self.argument[start:stop], range(start, stop), strict=True)
            )
        return self._columns[index].get(argument)

    @cached_property
    def _without_rows(self) -> "Block":
        """One for all the tables of this block, which so share its indexes."""
        return replace(self, cells=self.cells[:0])

    @cached_property
    def _pairs(self) -> dict[tuple[Path, Qualifier], int]:
        return {(self.paths[i], qualifier): i for i, qualifier in enumerate(self.qualifiers)}

    @cached_property
    def _columns(self) -> dict[int, dict[str, int]]:
        """By path and argument. A path is indexed when it is first asked for."""
        return {}

    @property
    def is_derived(self) -> Bools:
        """By column, whether it may go if it repeats another. A first step's values stay whole,
        since together they are one attribute, and so do a number's least and greatest."""
        derived = self.paths.by_any_predicate[self.path] | (self.paths.depth > 1)
        return derived & (self.kind < Kind.MEDIAN_ABOVE)

    @property
    def steps(self) -> int:
        """The steps that its conditions read: the path's, and those to a class, label or fact."""
        if self.qualifiers:
            return self.paths.depth + len(self.qualifiers[0].fact.path)
        of_node = self.kind in (Kind.CLASS, Kind.LABEL) and len(self.path)
        return self.paths.depth + bool(
            of_node and isinstance(self.make_test(self.argument[0]), Member)
        )

    @cached_property
    def names_individual(self) -> Bools:
        """By column, whether it tests for one given IRI."""
        named = np.zeros(len(self.path), bool)
        if self.kind == Kind.VALUE:
            named = ~np.fromiter(map(is_literal, self.argument), bool)
        if not self.qualifiers:
            return named
        tests = (qualifier.fact.test for qualifier in self.qualifiers)
        by_path = np.array([isinstance(test, Is) and not is_literal(test.value) for test in tests])
        return np.asarray(named | by_path[self.path])

    def supported(self) -> "Block":
        return self.keeping(self.support >= self.min_support[self.path])

    @cached_property
    def support(self) -> Floats:
        return (
            np.bincount(
                self.cell_column, tally(self.cells.indices, len(self.cell_column)), len(self.path)
            )
            * 1.0
        )


class Columns:
    """What the columns and cells of a table are. Simpler columns come first."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        def by_column(values: Callable[[Block], Ints | Bools | int]) -> Ints:
            joined = np.empty(self._starts[-1], np.int64)
            for block, start in zip(blocks, self._starts, strict=False):
                joined[start : start + len(block.path)] = values(block)
            return joined

        self._blocks = [block._without_rows for block in blocks]
        self._starts = [0, *accumulate(len(block.path) for block in blocks)]
        self.kind = by_column(lambda block: int(block.kind))
        self.depth = by_column(lambda block: block.paths.depth)
        self.steps = by_column(lambda block: block.steps)
        self.is_derived = by_column(lambda block: block.is_derived) > 0
        self.names_individual = by_column(lambda block: block.names_individual) > 0
        self.min_support = by_column(lambda block: block.min_support[block.path])
        self.by_any_predicate = by_column(lambda b: b.paths.by_any_predicate[b.path]) > 0
        self.attribute: Ints = np.cumsum(by_column(lambda block: run_starts(block.path))) - 1
        self.is_number: Bools = self.kind >= Kind.GREATEST
        self.is_named_value: Bools = (self.kind == Kind.VALUE) & ~self.by_any_predicate
        # A candidate's measure is a vote of the ways to it, and is cut and binned like one.
        self.is_vote: Bools = (self.kind >= Kind.VOTE) & ~self.is_number
        self.is_pair: Bools = by_column(lambda block: bool(block.qualifiers)) > 0
        shifted = (b.cell_column + start for b, start in zip(blocks, self._starts, strict=False))
        self.cell_column: Ints = np.concatenate([NONE, *shifted])
        self.cell_value: Floats = np.concatenate([NONE * 1.0, *(b.cell_value for b in blocks)])
        self.first_cell = np.searchsorted(self.cell_column, np.arange(len(self) + 1))

    def __len__(self) -> int:
        return len(self.kind)

    def cut(self, column: int, passing: float, failing: float | None = None) -> Cut:
        """A cut that reads well between two values; `failing` may be None but for numbers."""
        if self.is_vote[column]:
            return Cut(column, passing)
        if not self.is_number[column]:
            return Cut(column, (passing + failing + 1) // 2 if failing else 1.0)
        assert failing is not None
        block, index = self._locate(column)
        between = date_between if block.argument[index] == DATE else number_between
        if block.kind == Kind.GREATEST:
            return Cut(column, between(failing, passing))
        return Cut(column, float(np.nextafter(-between(-passing, -failing), np.inf)))

    def cut_at(self, column: int, passing: float, failing: float) -> Cut:
        """At one of `Table.bin_edges`."""
        return self.cut(column, passing, None if isnan(failing) else failing)

    def condition(self, cut: Cut) -> Atom:
        block, index = self._locate(cut.column)
        path, argument = block.paths[block.path[index]], block.argument[index]
        qualifier = block.qualifier(block.path[index])
        match block.kind:
            case Kind.GREATEST:
                return qualified(AtLeast(1, path, Range(argument, float(cut.threshold))), qualifier)
            case Kind.LEAST:
                bound = 0.0 - float(np.nextafter(cut.threshold, -np.inf))
                return qualified(AtLeast(1, path, Range(argument, bound, below=True)), qualifier)
            case Kind.VOTE | Kind.LABEL_VOTE:
                of, via, share = (
                    block.make_test(argument),
                    path[-1],
                    Fraction(int(cut.threshold), WHOLE_VOTE),
                )
                assert isinstance(of, Is | Under) and isinstance(via, Step)
                return Vote(
                    path[:-1],
                    via.predicate,
                    of,
                    share,
                    block.kind == Kind.LABEL_VOTE,
                    block.language,
                )
            case Kind.MEDIAN_ABOVE | Kind.MEDIAN_BELOW:
                median, below = Median(path, argument, True), block.kind == Kind.MEDIAN_BELOW
                if cut.threshold == ANY_NUMBER:
                    return median.reached
                number = Range(argument, 0.0 + cut.threshold * (-1 if below else 1), below)
                target, half = median.last.predicate, Fraction(1, 2)
                return Vote(path[:-1], target, number, half, True, block.language)
            case Kind.CANDIDATE:
                measure, steps = Measure(argument), tuple(s for s in path if isinstance(s, Step))
                return OfCandidate(
                    measure, steps or block.compared, RUNGS[measure][int(cut.threshold) - 1]
                )
            case Kind.LINKS if cut.threshold > 1:
                return AtLeast(int(cut.threshold), path, Resource())
            case Kind.VALUE:
                return qualified(AtLeast(1, path, block.make_test(argument)), qualifier)
            case Kind.LINKS | Kind.CLASS | Kind.LABEL | Kind.WORD:
                return AtLeast(
                    int(cut.threshold), path, block.make_test(argument), block.kind == Kind.LABEL
                )
            case _:
                assert_never(block.kind)

    def cut_of(self, condition: Atom) -> Cut:
        """The reverse of `condition`."""
        plain, qualifier = (
            unqualified(condition) if isinstance(condition, AtLeast) else (condition, None)
        )
        kinds, path, argument, threshold = _address(plain)
        for block, start in zip(self._blocks, self._starts, strict=False):
            if (
                block.kind in kinds
                and (index := block.column_of(path, qualifier, argument)) is not None
            ):
                cut = Cut(start + index, threshold)
                # A node and its class may have one name, and so may concepts of two hierarchies.
                if len(kinds) == 1 or self.condition(cut) == condition:
                    return cut
        raise KeyError(condition)

    def below(self, cut: Cut) -> Cut:
        """For a cut on a greatest number, the cut for having a number below its threshold."""
        block, _ = self._locate(cut.column)  # the least numbers are the next block
        return Cut(cut.column + len(block.path), float(np.nextafter(-cut.threshold, np.inf)))

    def selector(self, cuts: Sequence[Cut]) -> Matrix:
        """Cells by cuts, with 1 where the cell passes."""
        column = np.array([cut.column for cut in cuts], np.int64)
        return self.selector_of(column, np.array([cut.threshold for cut in cuts]))

    def selector_of(self, column: Ints, threshold: Floats) -> Matrix:
        """The same, from the cuts' columns and thresholds."""
        first = self.first_cell[column]
        owner, cell = expand_ranges(first, self.first_cell[column + 1] - first)
        passes = self.cell_value[cell] >= threshold[owner]
        return incidence(cell[passes], owner[passes], (len(self.cell_value), len(column)))

    def _locate(self, column: int) -> tuple[Block, int]:
        block = bisect_right(self._starts, column) - 1
        return self._blocks[block], int(column - self._starts[block])


@dataclass(frozen=True, eq=False)
class Medians:
    """The numbers that paths reach, for a target that is a number. Simpler paths come first."""

    medians: Sequence[Median]
    entries: Matrix  # entities by medians, holding the numbers, of which some are 0

    @classmethod
    def of(
        cls, medians: Sequence[Median], row: Ints, column: Ints, value: Floats, entities: int
    ) -> "Medians":
        return cls(medians, csr_array((value, (row, column)), (entities, len(medians))))

    @classmethod
    def joined(cls, parts: Sequence["Medians"], entities: int) -> "Medians":
        medians = [median for part in parts for median in part.medians]
        entries = [csr_array((entities, 0)), *(part.entries for part in parts)]
        return cls(medians, csr_array(hstack(entries, format="csr")))

    @property
    def values(self) -> Floats:
        return np.asarray(self.entries.data)

    def take(self, rows: Ints) -> "Medians":
        return Medians(self.medians, self.entries[rows])

    def keeping(self, kept: Sequence[bool]) -> "Medians":
        return Medians(list(compress(self.medians, kept)), self.entries[:, np.flatnonzero(kept)])

    def column(self, index: int) -> Floats:
        """With NaN for none."""
        start, end = self._by_median.indptr[index : index + 2]
        numbers = np.full(self.entries.shape[0], np.nan)
        numbers[self._by_median.indices[start:end]] = self._by_median.data[start:end]
        return numbers

    def numbers(self, medians: Sequence[Median]) -> Floats:
        """Entities by some of the medians."""
        index = {median: i for i, median in enumerate(self.medians)}
        columns = [self.column(index[median]) for median in medians]
        return np.array(columns, float).reshape(len(medians), self.entries.shape[0]).T

    @cached_property
    def _by_median(self) -> Matrix:
        return csr_array(self.entries.T)


@dataclass(frozen=True, eq=False)
class Table:
    columns: Columns = field(repr=False)
    cells: Matrix  # entities by cells; an entity has at most one cell in a column
    weights: Floats | None = None  # of a sample, how many rows each stands for
    medians: Medians | None = None  # for a target that is a number

    @classmethod
    def of(cls, blocks: Sequence[Block], entities: int) -> "Table":
        empty = csr_array((entities, 0), dtype=np.int32)
        cells = hstack([empty, *(block.cells for block in blocks)], format="csr")
        return cls(Columns(blocks), csr_array(cells))

    def __len__(self) -> int:
        return int(self.cells.shape[0])

    def take(self, rows: Ints) -> "Table":
        """The same columns for some of the entities. Rows may repeat."""
        weights = None if self.weights is None else self.weights[rows]
        medians = self.medians and self.medians.take(rows)
        return Table(self.columns, self.cells[rows], weights, medians)

    def numbers(self, medians: Sequence[Median]) -> Floats:
        """Entities by medians, with NaN for none."""
        return (self.medians or Medians.joined([], len(self))).numbers(medians)

    def offered_medians(self) -> Medians:
        """Those for which a condition here can ask whether an entity has them."""
        medians = self.medians or Medians.joined([], len(self))
        held = np.bincount(
            self.columns.cell_column[self.cells.indices], minlength=len(self.columns)
        )

        def is_offered(median: Median) -> bool:
            try:
                return bool(held[self.columns.cut_of(median.reached).column])
            except KeyError:
                return False

        return medians.keeping(list(map(is_offered, medians.medians)))

    def passing(self, cuts: Sequence[Cut]) -> Matrix:
        """Entities by cuts, with 1 where the entity passes."""
        passes: Matrix = self.cells @ self.columns.selector(cuts)
        return passes

    def truth(self, conditions: Sequence[Atom]) -> Matrix:
        """Entities by conditions, for conditions that are cuts of these columns."""
        return self.passing([self.columns.cut_of(condition) for condition in conditions])

    def holds(self, condition: Atom) -> Bools:
        """One column of `truth`, at a cost that follows the rows that pass."""
        column, threshold = self.columns.cut_of(condition)
        first, end = self.columns.first_cell[column : column + 2]
        end = first + np.count_nonzero(self.columns.cell_value[first:end] >= threshold)
        by_cell, passes = self._by_cell, np.zeros(len(self), bool)
        passes[by_cell.indices[by_cell.indptr[first] : by_cell.indptr[end]]] = True
        return passes

    @cached_property
    def _by_cell(self) -> Matrix:
        return csr_array(self.cells.T)

    def binned(self, bins: int = 8, min_support: int = 2) -> list[Cut]:
        """Yes-or-no features: each flag, and cuts that part counts and numbers into bins.

        Each cut is true of at least `min_support` of these entities and false of at least one.
        """
        edges = zip(*(each.tolist() for each in self.bin_edges(bins, min_support)), strict=True)
        return [self.columns.cut_at(*edge) for edge in edges]

    def bin_edges(self, bins: int, min_support: int) -> tuple[Ints, Floats, Floats]:
        """The same as arrays: the column, the least value that passes, and the next or NaN."""
        columns = self.columns
        held = np.bincount(self.cells.indices, minlength=self.cells.shape[1])
        cell = np.flatnonzero(held)
        column, value = columns.cell_column[cell], columns.cell_value[cell]
        total = np.bincount(column, held[cell], len(columns))
        passing = np.cumsum(held[cell]) - (np.cumsum(total) - total)[column]
        last = passing == total[column]
        closes_bin = (
            passing * bins // total[column] > (passing - held[cell]) * bins // total[column]
        )
        few = np.bincount(column, minlength=len(columns))[column] <= bins
        chosen = np.where(last, ~columns.is_number[column], closes_bin | few)
        chosen &= (
            (passing >= min_support)
            & (passing < len(self))
            & (total >= columns.min_support)[column]
        )
        failing = np.where(last, np.nan, np.append(value[1:], 0))
        return column[chosen], value[chosen], failing[chosen]


def _address(condition: Atom) -> tuple[list[Kind], Path, str, float]:
    """The kinds of block that may hold a condition, its column's path and argument, and its cut."""
    if isinstance(condition, OfCandidate):
        rung = RUNGS[condition.measure].index(condition.least) + 1.0
        own = () if condition.measure.compares else condition.path
        return [Kind.CANDIDATE], own, condition.measure.value, rung
    read = next(reads_of(condition))
    if (median := median_reached_by(condition)) and median.others:
        return [Kind.MEDIAN_ABOVE], median.path, median.scale, ANY_NUMBER
    if isinstance(condition, Vote) and isinstance(of := condition.of, Range):
        kind = Kind.MEDIAN_BELOW if of.below else Kind.MEDIAN_ABOVE
        return [kind], read.path, of.scale, -of.threshold if of.below else of.threshold
    if isinstance(condition, Vote):
        kind = Kind.LABEL_VOTE if condition.others else Kind.VOTE
        return [kind], read.path, read.term or "", float(condition.share * WHOLE_VOTE)
    path, count = condition.path, float(condition.count)
    match test := condition.test:
        case Anything() | Resource():
            return [Kind.LINKS], path, "", count
        case Is() | Under() | Member():
            kinds = [Kind.LABEL] if condition.others else [Kind.VALUE, Kind.CLASS]
            return kinds, path, read.term or "", count
        case Words(name):
            return [Kind.WORD], path, name, count
        case Range(scale, threshold, below):
            if below:
                return [Kind.LEAST], path, scale, float(np.nextafter(-threshold, np.inf))
            return [Kind.GREATEST], path, scale, threshold
        case Having():
            raise KeyError(condition)
        case _:
            assert_never(test)
