"""The feature table of pairs of mentions: a flag for each cue and value."""

import numpy as np

from kgml.conditions import Is
from kgml.conditions.cues import Cue
from kgml.features.blocks import count_block
from kgml.features.frontier import Frontier, Paths
from kgml.features.table import Kind, Table
from kgml.rdf.paths import Step
from kgml.sources.text.graph import PairGraph

_CUES = list(Cue)
_ROOT = Paths.root()
_PATHS = Paths(
    _ROOT, np.zeros(len(_CUES), int), np.arange(len(_CUES)), tuple(Step(c.value) for c in _CUES)
)


def cue_table(graph: PairGraph) -> Table:
    links, matrix = graph
    path, each = np.array([_CUES.index(cue) for cue, _ in links], int), np.arange(len(links))
    frontier, values = Frontier(_PATHS, path, each, matrix[:0], matrix), [v for _, v in links]
    block = count_block(frontier, Kind.VALUE, (each, each), values, Is, min_support=1)
    return Table.of([block], matrix.shape[0])
