"""The nodes that no feature may rest on: statements of hidden triples, classes that the target
defines, and excluded values."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from kgml._util.arrays import NONE, Ints, distinct
from kgml._util.text import counted
from kgml.features.frontier import Level
from kgml.features.leaks.guard import Guard, Patterns
from kgml.features.leaks.restatements import STATEMENT_LINKS, classes_defined_by, statements_among
from kgml.messages import KgmlError, Note, Topic, option, some_of
from kgml.rdf.paths import Hierarchy, Step
from kgml.sources.base import Source
from kgml.sources.hierarchy import ancestors
from kgml.sources.titles import in_message


class Unwanted(NamedTuple):
    nodes: Ints
    notes: list[Note]


def unwanted_nodes(
    guard: Guard, levels: Sequence[Level], hierarchies: Sequence[Hierarchy]
) -> Unwanted:
    """`hierarchies` are those that the walk climbs: first of classes, and then of concepts."""
    source, values, notes = guard.source, NONE, []
    for name, pattern in _not_predicates(guard, levels):
        found = _values(guard, pattern, levels, hierarchies)
        values = np.append(values, found if name == "exclude" else NONE)
        if not len(found) and not _names_predicate(pattern, source):
            fact = f"{pattern} matches no predicate, class or value that the entities lead to."
            notes.append(Note(fact, "Check ", option(name), "."))
    if len(statements := _statements(guard, levels, values)):
        fact = f"Leak guard: hid {counted(len(statements), 'statement')} of hidden triples."
        notes.append(Note(fact, topic=Topic.LEAK))
    defined = _defined_classes(guard, levels)
    if named := sorted(source.graph.terms_of(defined[~source.graph.is_blank[defined]])):
        shown = some_of(in_message(source, each) for each in named)
        fact = f"Leak guard: hid {shown}, which the ontology defines by the target."
        advice = option("keep", source.names.shorten(named[0])), " keeps one."
        notes.append(Note(fact, *advice, topic=Topic.LEAK))
    return Unwanted(distinct(np.concatenate([statements, values, defined])), notes)


def require_predicates(source: Source, patterns: Iterable[str]) -> list[Note]:
    """For a target of values, whose paths can leave out only whole predicates.

    It refuses a class or a value, and notes a pattern that matches nothing. Unless it is a whole
    IRI, a pattern is matched with what has been read.
    """
    graph, notes = source.graph, []
    for pattern in patterns:
        matches = Patterns([pattern], source)
        exact = sorted(matches.exact)
        if source.has_predicate(exact[0]) if exact else _names_predicate(pattern, source):
            continue
        nodes = graph.find(exact or list(filter(matches.has_value, graph.terms)))
        if graph.links_at(nodes).any() or (source.server and source.present(exact).any()):
            raise KgmlError(
                f"{pattern} is a class or a value, and for a target of values ",
                option("exclude"),
                " takes only predicates. Exclude the predicate that leads to it, or learn with ",
                option("kind", "classes"),
                ".",
            )
        fact = f"{pattern} matches no predicate that the entities lead to."
        notes.append(Note(fact, "Check ", option("exclude"), "."))
    return notes


def _names_predicate(pattern: str, source: Source) -> bool:
    return any(map(Patterns([pattern], source), source.graph.predicates))


def _defined_classes(guard: Guard, levels: Sequence[Level]) -> Ints:
    """Those that the walk met, less those that are kept."""
    if not guard.target:
        return NONE
    met = np.concatenate([NONE, *(np.append(each.node, types[1]) for each, types in levels)])
    classes = classes_defined_by(guard.source, [guard.target, *guard.dropped], met)
    return classes.compress([not guard.kept(term) for term in guard.source.graph.terms_of(classes)])


def _statements(guard: Guard, levels: Sequence[Level], values: Ints) -> Ints:
    source, graph = guard.source, guard.source.graph
    if not any(
        link in graph.predicates and source.has_predicate(link) for link in sorted(STATEMENT_LINKS)
    ):
        return NONE
    asked = [NONE]
    for frontier, _ in levels:
        # Where paths end, nodes are asked only if the last step leads to statements.
        to_statements = frontier.paths.ending(
            lambda step: isinstance(step, Step) and step.predicate in STATEMENT_LINKS
        )
        goes_on = frontier.paths.depth < max(len(levels), 2)
        asked.append(frontier.node[to_statements[frontier.path] | goes_on])
    nodes = distinct(np.concatenate(asked))
    return statements_among(source, nodes[~graph.is_literal[nodes]], guard, values)


def _not_predicates(guard: Guard, levels: Sequence[Level]) -> Iterator[tuple[str, str]]:
    """Each option and pattern that names no predicate which the walk met.

    One that does means only those, or *name* would hide Vietnamese too.
    """
    steps = (step for frontier, _ in levels for step in frontier.paths.steps)
    met, settings = {step.predicate for step in steps if isinstance(step, Step)}, guard.settings
    for name, patterns in (("exclude", settings.exclude), ("keep", settings.keep)):
        for pattern in patterns:
            if pattern != guard.target and not any(map(Patterns([pattern], guard.source), met)):
                yield name, pattern


def _values(
    guard: Guard, pattern: str, levels: Sequence[Level], hierarchies: Sequence[Hierarchy]
) -> Ints:
    """The nodes that match, and the classes and concepts under those."""
    source, graph = guard.source, guard.source.graph
    patterns, typed = Patterns([pattern], source), Step(source.profile.type_predicate)

    def matching(nodes: Ints) -> Ints:
        return nodes.compress(np.array(list(map(patterns.has_value, graph.terms_of(nodes))), bool))

    def reached(parts: Iterator[Ints]) -> Ints:
        return distinct(np.concatenate([NONE, *parts]))

    classes = reached(
        np.append(f.node[f.paths.ending_in(typed)[f.path]], types[1]) for f, types in levels
    )
    values = reached(f.node[~f.paths.by_any_predicate[f.path]] for f, _ in levels)
    found = [matching(reached(iter([classes, *(f.node for f, _ in levels)])))]
    for index, hierarchy in enumerate(hierarchies):
        nodes = values if index else classes
        closure = ancestors(source, nodes := nodes[~graph.is_literal[nodes]], hierarchy)
        if len(tops := matching(distinct(closure.upper))):
            found.append(nodes[np.diff(closure.under(nodes, tops).indptr) > 0])
    return np.concatenate(found)
