"""What a source holds, for a user who has yet to choose a class and a target."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kgml._util.arrays import Ints, distinct, factorize
from kgml._util.progress import stage
from kgml.features.leaks.guard import Patterns
from kgml.messages import Note, warn
from kgml.overview.description import Description, Usage
from kgml.rdf.names import NEEDS_AN_IRI, Names
from kgml.rdf.paths import Step
from kgml.rdf.serializer import escaped
from kgml.rdf.terms import Term, is_absolute_iri, is_blank
from kgml.rdf.vocabulary import OWL, RDF, RDFS
from kgml.sources import SourceLike, open_source
from kgml.sources.base import Source, sampled
from kgml.sources.hierarchy import descendants
from kgml.sources.lookup import class_iri
from kgml.sources.queries import filled
from kgml.sources.runs import one_run
from kgml.sources.titles import titles_of
from kgml.tasks.entities import blank_notes, entities_having
from kgml.truth.node_tests import readable

TOP_VALUES = 5
MAX_TITLES = 5000  # that are looked up
_SAMPLE_HERE = 100_000  # entities
_SAMPLE_REMOTE = 500
_LINKS_REMOTE = 100_000  # the most that are fetched for their values
_TYPES_REMOTE = 1_000_000  # the most type triples that a server is asked to count
_CLASSES_REMOTE = 5000


def describe(
    source: SourceLike, of_class: str | None = None, listed: int | None = 30
) -> Description:
    """A source's classes or, for one class or a source that has none, the predicates in use.

    Args:
        source: What `open_source` takes or returns.
        of_class: The class whose members' predicates to list.
        listed: How many of the largest to display; None is all. `to_frame` always has all.

    Raises:
        KgmlError: If the class has no members.

    Example:
        >>> import kgml
        >>> zoo = kgml.example("zoo")
        >>> kgml.describe(zoo)
        2 classes in zoo.ttl
        <BLANKLINE>
        members  class
             24  zoo:Resident
              2  zoo:Visitor
    """
    return replace(describe_source(source, of_class), listed=listed)


@one_run(is_last=False)
def describe_source(source: SourceLike, of_class: str | None = None) -> Description:
    """The counts behind `describe`."""
    source = open_source(source)
    here = source.server is None
    size = _SAMPLE_HERE if here else _SAMPLE_REMOTE
    classes: list[tuple[str, int]] = []
    entities: list[str] = []
    total, partial = 0, False
    with stage("Looking at the source"):
        if of_class:
            of_class = class_iri(source, of_class)
            entities, total, blank, *bounds = source.select(of_class, None, size)
            partial = any(bounds)
            if blank > total and source.is_whole:
                entities, total = entities + _blank_members(source, of_class)[:size], total + blank
                _note_blanks(blank)
            else:
                warn(*blank_notes(blank))
            if not entities:
                entities = entities_having(source, of_class, None, size)[0]  # which says why not
        else:
            if here:
                classes = _classes_here(source)
            elif not source.rows:
                classes, partial = _classes_remote(source)
            if source.rows or not classes:
                subjects = source.rows or (_subjects_here if here else _subjects_remote)(source)
                entities, total = sampled(subjects, size), len(subjects)
                _note_blanks(sum(map(is_blank, subjects)))
                partial |= not here and not source.rows and total == _SAMPLE_REMOTE
        predicates = _usages(source, entities, None if here else _LINKS_REMOTE) if entities else []
        shown = [of_class or "", *(iri for iri, _ in classes[:MAX_TITLES])]
        shown += [usage.step.predicate for usage in predicates]
        shown += [term for usage in predicates for term, _ in usage.top]
        iris = list(dict.fromkeys(filter(is_absolute_iri, shown)))[:MAX_TITLES]
        # No prefix is coined, since the user will type these names back.
        names = Names(source.names.prefixes, titles_of(source, iris))
    return Description(
        source.name, classes, of_class, total, len(entities), predicates, names, partial
    )


def _classes_here(source: Source) -> list[tuple[str, int]]:
    graph = source.graph
    members, classes = graph.pairs(source.profile.type_predicate)
    named = ~graph.is_blank[classes] & ~graph.is_literal[classes]
    blank = named & graph.is_blank[members]
    # OWL's restrictions and lists are blank by design, and are no one's entities.
    kinds = distinct(classes[blank])
    schema = [kind.startswith((OWL, RDF, RDFS)) for kind in graph.terms_of(kinds)]
    sizes = np.bincount(classes[named], 2 * blank[named] - 1, len(graph.terms))
    of_blanks = kinds[(sizes[kinds] > 0) & ~np.array(schema, bool)]
    counted = blank & np.isin(classes, of_blanks)
    _note_blanks(len(distinct(members[counted])))
    return _most_common(source, classes[named & ~blank | counted])


def _blank_members(source: Source, of_class: str) -> list[Term]:
    profile = source.profile
    classes = descendants(source, source.locate([of_class]), profile.class_hierarchy).nodes
    members = distinct(source.follow(classes, Step(profile.type_predicate, inverse=True))[1])
    return source.graph.terms_of(members[source.graph.is_blank[members]])


def _note_blanks(count: int) -> None:
    if count:
        warn(Note(f"{count:,} of these are blank nodes, which can't be instances.", NEEDS_AN_IRI))


def _subjects_here(source: Source) -> list[str]:
    graph = source.graph
    subjects = distinct(graph.coded()[:, 0])
    # A blank node that something links to is a part of that.
    parts = graph.is_blank[subjects] & np.isin(subjects, graph.coded()[:, 2])
    return graph.terms_of(subjects if parts.all() else subjects[~parts])


def _classes_remote(source: Source) -> tuple[list[tuple[str, int]], bool]:
    bounds = {"type": escaped(source.profile.type_predicate), "triples": _TYPES_REMOTE}
    sizes = _rows(source, filled("class-sizes", classes=_CLASSES_REMOTE, **bounds))
    [[counted]] = _rows(source, filled("type-count", **bounds))
    classes = sorted(((iri, int(size)) for iri, size in sizes), key=lambda c: (-c[1], c[0]))
    return classes, int(counted) >= _TYPES_REMOTE or len(classes) == _CLASSES_REMOTE


def _subjects_remote(source: Source) -> list[str]:
    return [subject for [subject] in _rows(source, filled("subjects", most=_SAMPLE_REMOTE))]


def _rows(source: Source, query: str) -> list[list[str]]:
    result = source.query(query)
    return [[str(row[name]) for name in result.vars or ()] for row in result.bindings if row]


def _usages(source: Source, entities: Sequence[str], budget: int | None) -> list[Usage]:
    graph, language = source.graph, source.profile.language
    nodes = source.locate(entities)
    owner, steps, sizes = (source.count_listed if source.server else source.count)(nodes)
    ids, position = factorize(steps)
    having, links = np.bincount(position), np.bincount(position, sizes).astype(int)
    usages = {
        i: Usage(graph.step(int(step)), int(having[i]), int(links[i]), 0, [])
        for i, step in enumerate(ids)
    }
    order = sorted(usages, key=lambda i: (ids[i] % 2, -having[i], usages[i].step.predicate))

    ignored, wanted = Patterns(source.profile.ignored, source), []
    left = links.sum() if budget is None else budget
    for i in order:
        if (
            not usages[i].step.inverse
            and not ignored(usages[i].step.predicate)
            and links[i] <= left
        ):
            wanted.append(i)
            left -= links[i]
    asked = np.flatnonzero(np.isin(position, wanted))
    asked = asked[np.argsort(position[asked], stable=True)]
    source.fetch(nodes[owner[asked]], steps[asked], language)
    pair, values = graph.follow(nodes[owner[asked]], steps[asked])
    kept = readable(graph, values, language)
    values, bounds = values[kept], position[asked][pair[kept]].searchsorted(np.arange(len(ids) + 1))
    for i in wanted:
        own = values[bounds[i] : bounds[i + 1]]
        top = _most_common(source, own[~source.is_unnamed(own)], TOP_VALUES)
        usages[i] = usages[i]._replace(distinct=len(distinct(own)), top=top)
    return [usages[i] for i in order]


def _most_common(source: Source, nodes: Ints, most: int | None = None) -> list[tuple[Term, int]]:
    values, counts = np.unique(nodes, return_counts=True)
    if most and len(counts) > most:
        likely = counts >= np.sort(counts)[-most]
        values, counts = values[likely], counts[likely]
    ranked = sorted(zip((-counts).tolist(), source.graph.terms_of(values), strict=True))
    return [(term, -count) for count, term in ranked[:most]]
