"""Whether given conditions are true of given entities. This reads only the paths that they test."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from fractions import Fraction
from typing import assert_never

import numpy as np

from kgml._util.arrays import (
    NONE,
    Bools,
    Matrix,
    incidence,
    rows_of,
)
from kgml.conditions import (
    AtLeast,
    Atom,
    OfEntity,
    Vote,
    counted_tests,
    of_entity,
)
from kgml.conditions.reads import languages_of, reads_of
from kgml.messages import KgmlError
from kgml.rdf.paths import Hierarchy
from kgml.rdf.text import in_language
from kgml.sources.base import Source
from kgml.sources.titles import in_message
from kgml.truth.deferring import true_on_server
from kgml.truth.node_tests import Pairs, passing
from kgml.truth.tracing import Trace, Tracer


def truth_of(
    conditions: Sequence[Atom],
    source: Source,
    entities: Sequence[str],
    held_out: Collection[str] = (),
) -> Matrix:
    """Entities by conditions, with 1 where the condition is true.

    The `held_out` entities' labels are hidden from conditions on neighbours' labels.
    """
    _require_hierarchies(conditions, source)
    groups = defaultdict(list)
    for index, condition in enumerate(map(of_entity, conditions)):
        groups[condition.path, condition.others].append(index)
    language = language_of(conditions, source)
    tracer = Tracer(source, entities, language)
    local = Tracer(source, entities, language, defer_hubs=False) if len(held_out) else tracer
    tracer.trace_all(path for path, others in groups if not (others and len(held_out)))
    hidden = source.locate(list(held_out))
    rows, columns = [NONE], [NONE]
    for (path, others), indices in groups.items():
        group = [of_entity(conditions[index]) for index in indices]
        # A server would see the held-out labels, so it is not asked about neighbours' labels.
        trace = (local if others and len(held_out) else tracer).trace(path)
        visible = ~np.isin(trace.nodes, hidden) if others else np.ones(len(trace.nodes), bool)
        row, column = _true_on_path(group, source, trace, visible)
        here = ~trace.at_hub[row]
        rows.append(row[here])
        columns.append(np.array(indices)[column[here]])
        if trace.at_hub.any():
            for index, condition in zip(indices, group, strict=True):
                rows.append(true_on_server(condition, source, tracer, entities))
                columns.append(np.full(len(rows[-1]), index))
    shape = (len(entities), len(conditions))
    return incidence(np.concatenate(rows), np.concatenate(columns), shape)


def _true_on_path(group: list[OfEntity], source: Source, trace: Trace, visible: Bools) -> Pairs:
    """Pairs of entity and condition, for conditions that agree in their path and in `others`."""
    tests = list(dict.fromkeys(test for condition in group for test in counted_tests(condition)))
    passes, others = passing(source, trace.nodes, tests, visible), group[0].others
    needed, shares = zip(*map(_threshold, group), strict=True)
    counts = (
        trace.reaches(passes) if set(needed) == {1} and not others else trace.counts(passes, others)
    )
    index = {test: i for i, test in enumerate(tests)}
    counted, voters = np.array(
        [[index[counted_tests(each)[i]] for i in (0, -1)] for each in group]
    ).T
    passed = counts[:, counted]
    row, column = rows_of(passed), passed.indices
    true = passed.data >= np.array(needed)[column]
    if len(votes := np.flatnonzero(np.array(needed)[column] == 0)):
        part, whole = np.array([share.as_integer_ratio() for share in shares])[column[votes]].T
        counts.sort_indices()
        true[votes] = passed.data[votes] * whole >= counts[row[votes], voters[column[votes]]] * part
    return row[true], column[true]


def _threshold(condition: OfEntity) -> tuple[int, Fraction]:
    """How many nodes must pass or, where that is 0, what share of the voters."""
    match condition:
        case AtLeast(count):
            return count, Fraction(0)
        case Vote():
            return 0, condition.share
        case _:
            assert_never(condition)


def _require_hierarchies(conditions: Sequence[Atom], source: Source) -> None:
    for hierarchy in {read.hierarchy for read in reads_of(*conditions)}:
        require_hierarchy(hierarchy, source)


def require_hierarchy(hierarchy: Hierarchy, source: Source) -> None:
    if hierarchy and not any(source.has_predicate(step.predicate) for step in hierarchy):
        raise KgmlError(
            f"The model follows {in_message(source, hierarchy[0].predicate)}, and"
            f" {source.name} has no such triple. Add the ontology as another source."
        )


def language_of(conditions: Sequence[Atom], source: Source) -> str | None:
    """A language such that literals in the others can't change any answer."""
    languages = languages_of(*conditions) or {source.profile.language}
    widest = min(languages, key=lambda language: len(language or ""))
    return widest if all(in_language(other, widest) for other in languages) else None
