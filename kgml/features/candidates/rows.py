"""The feature table whose rows are an entity and a candidate value."""

from collections.abc import Iterable, Sequence
from itertools import groupby

import numpy as np
from scipy.sparse import csr_array

from kgml._util.arrays import Bools, Floats, Ints, distinct, ranks_within
from kgml.conditions import Is
from kgml.conditions.candidates import WHOLE_WALK, Measure, OfCandidate
from kgml.features.blocks import counts_as_cells
from kgml.features.frontier import Paths
from kgml.features.rungs import RUNGS
from kgml.features.table import Block, Kind, Table
from kgml.rdf.paths import Step
from kgml.tasks.gaps import Gaps
from kgml.truth.candidates import Candidates, PathMeasure, Steps, candidates_of

# Rows for one entity: its hidden values, the false ones that look most like them, and any others.
_MAX_TRUE, _MAX_CLOSE, _MAX_OTHERS = 20, 25, 15


def candidate_table(
    rounds: Iterable[Gaps], step: Step, paths: Sequence[Steps], common: Ints, steps: Sequence[Step]
) -> tuple[Table, Ints]:
    """Some candidates of the entities that are asked about, and 1 for those that were hidden.

    The links by `steps` are counted at the candidate.
    """
    columns: list[PathMeasure] = [
        (m, path) for m in (Measure.WAYS, Measure.CHANCE) for path in paths
    ]
    columns += [(Measure.VALUE_LINKS, (each,)) for each in steps]
    columns += [(Measure.ENTITY_LINKS, (step,))]
    columns.sort(key=lambda column: (len(column[1]), list(Measure).index(column[0])))
    thresholds = {
        (measure, path): [OfCandidate(measure, path, least).threshold for least in RUNGS[measure]]
        for measure, path in columns
    }
    random = np.random.default_rng(0)
    parts, labels = [np.zeros((len(columns), 0), np.int8)], [np.zeros(0, bool)]
    for gaps in rounds:
        # Not a share of all holders, since an endpoint's are counted only at the candidates.
        holders = gaps.network.degrees(step.reversed)
        shares = holders / max(holders[distinct(gaps.value)].sum(), 1)
        for found in candidates_of(gaps.network, step, gaps.asked, paths, common):
            true = gaps.are_hidden(found.entity, found.value)
            rows = _sampled(found, true, paths, shares, random)
            part = np.zeros((len(columns), len(rows)), np.int8)
            for i, (row, numbers) in enumerate(found.measured_all(columns, rows)):
                part[i, row] = np.searchsorted(thresholds[columns[i]], numbers, "right")
            parts.append(part)
            labels.append(true[rows])
    return _table(columns, np.hstack(parts)), np.concatenate(labels).astype(np.int64)


def _sampled(
    found: Candidates,
    true: Bools,
    paths: Sequence[Steps],
    shares: Floats,
    random: np.random.Generator,
) -> Ints:
    promise = np.sqrt(shares[found.value])
    for path in paths:
        rows, chances = found.measured(Measure.CHANCE, path)
        promise[rows] += np.sqrt(chances / WHOLE_WALK ** len(path))
    sizes, hidden = np.bincount(found.owner), np.bincount(found.owner, true)
    draw = random.random(len(found))
    close = ranks_within(found.owner, -promise) < _MAX_CLOSE
    other = draw * sizes[found.owner] < _MAX_OTHERS
    return np.flatnonzero(close | other | (true & (draw * hidden[found.owner] < _MAX_TRUE)))


def _table(columns: list[PathMeasure], rungs: Ints) -> Table:
    blocks = []
    for (measure, _), group in groupby(
        range(len(columns)), lambda i: (columns[i][0], len(columns[i][1]))
    ):
        own = list(group)
        paths, each = _as_paths([columns[i][1] for i in own]), np.arange(len(own))
        cells = counts_as_cells(csr_array(rungs[own].T).astype(np.int64))
        block = Block(
            Kind.CANDIDATE, paths, each, [measure.value] * len(own), Is, *cells, each * 0 + 1
        )
        blocks.append(block.supported())
    return Table.of(blocks, rungs.shape[1])


def _as_paths(listed: list[Steps]) -> Paths:
    paths, each = Paths(None, np.zeros(1, int), np.zeros(1, int), ()), np.arange(len(listed))
    for steps in zip(*listed, strict=True):
        paths = Paths(paths, each * bool(paths.depth), each, steps)
    return paths
