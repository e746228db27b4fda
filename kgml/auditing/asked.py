"""Which triples or labels are to be judged."""

import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from os import PathLike
from typing import TypeAlias, cast

from kgml._util.text import counted
from kgml.auditing.labels import GIVEN_LABEL, Labelled
from kgml.export.model import Model
from kgml.export.triples import WeighedTriples
from kgml.files import FilePath
from kgml.messages import KgmlError, Note, Topic, option, some_of, warn
from kgml.rdf.graph import Triple
from kgml.rdf.labels import KnownLabels, Label, label_of_term
from kgml.rdf.names import Names
from kgml.rdf.paths import Step
from kgml.rdf.terms import from_rdflib, is_blank, is_literal
from kgml.sources import SourceLike, open_source
from kgml.sources.base import Source
from kgml.sources.lookup import class_iri
from kgml.sources.tables.data_tables import is_table
from kgml.sources.tables.lists import read_triples
from kgml.tasks.entities import entities_having
from kgml.tasks.making import Labels, given_labels
from kgml.tasks.target import Target
from kgml.tasks.task import Task
from kgml.truth.node_tests import readable

Triples: TypeAlias = "SourceLike | Iterable[tuple[object, ...]]"


def given_triples(given: Triples, names: Names) -> list[Triple]:
    """Each once and in order, from RDF, from a table of them, or from tuples."""
    if isinstance(given, list | tuple | set | frozenset | Iterator | WeighedTriples):
        given = list(given)
        if not given or any(isinstance(each, tuple | list) for each in given):
            return sorted({_triple(each, names) for each in given})
    given = cast(SourceLike, given)
    is_file = isinstance(given, str | PathLike) and is_table(given)
    if is_file and (listed := read_triples(cast(FilePath, given), names)):
        return sorted(set(listed))
    opened = open_source(given, prefixes=names.prefixes if is_file else None)
    if is_file and opened.tables:
        raise KgmlError(f"{given} needs the columns `subject`, `predicate` and `object`.")
    if opened.server:
        raise KgmlError(option("triples"), " is a file of triples, not an endpoint.")
    return sorted(opened.graph)


def _triple(given: object, names: Names) -> Triple:
    """What follows the first three terms is ignored, so a row of `complete` is a triple too."""
    from rdflib.term import Node

    terms = given[:3] if isinstance(given, tuple | list) else ()
    if len(terms) < 3 or not all(isinstance(term, str) for term in terms):
        raise KgmlError(
            "Each of ",
            option("triples"),
            f" is a subject, a predicate and an object, as names or rdflib terms, not {given!r}.",
        )
    subject, predicate, value = (
        from_rdflib(term) if isinstance(term, Node) else names.expand(term) for term in terms
    )
    return subject, predicate, value


def triples_by(
    listed: Sequence[Triple], predicates: Collection[str], names: Names, literals: bool = False
) -> list[Triple]:
    """Those that have no blank node and, unless it is allowed, no literal."""
    own = [triple for triple in listed if triple[1] in predicates]
    if not own:
        wanted = some_of(map(names.show, sorted(predicates)))
        raise KgmlError("No triple of ", option("triples"), f" has the predicate {wanted}.")
    kept = [
        (subject, predicate, value)
        for subject, predicate, value in own
        if not (is_blank(subject) or is_blank(value)) and (literals or not is_literal(value))
    ]
    _left_out(len(listed) - len(own), "by other predicates")
    _left_out(len(own) - len(kept), "with a blank node" + " or a literal" * (not literals))
    return kept


def labels_in(listed: Sequence[Triple], target: Target, names: Names) -> Labelled:
    """The labels that some triples give, spelled as the target spells them."""
    known = KnownLabels(target.labels, names)
    triples = triples_by(listed, [target.predicate or GIVEN_LABEL], names, literals=True)
    labelled = ((subject, label_of_term(value)) for subject, _, value in triples)
    return _some(list(dict.fromkeys((e, known.find(label) or label) for e, label in labelled)))


def labels_for(
    model: Model, source: Source, of_class: str | None, labels: "Labels | None"
) -> Labelled:
    """Those that are given, or else those in the source. Only the model's own labels are kept."""
    predicate, names = model.target.predicate, source.names
    if labels is not None:
        stated = list(given_labels(labels, source).items())
        if of_class:
            members = set(
                entities_having(source, class_iri(source, of_class), None, sys.maxsize)[0]
            )
            stated = [(entity, label) for entity, label in stated if entity in members]
    elif predicate:
        own = None if source.rows else model.of_class
        scope = class_iri(source, of_class) if of_class else own
        entities, notes = entities_having(source, scope, predicate, None)
        warn(*notes)
        stated = _stated(source, entities, predicate)
    else:
        raise KgmlError(
            "The model's labels came from no predicate. Give those to judge with ",
            option("labels"),
            ".",
        )
    known = KnownLabels(model.labels, names)
    found = [(entity, known.find(label)) for entity, label in stated]
    kept = [(entity, label) for entity, label in found if label is not None]
    _left_out(len(found) - len(kept), "whose labels the model does not know")
    return _some(list(dict.fromkeys(kept)))


def labels_of_task(task: Task, source: Source, in_graph: bool) -> Labelled:
    """Its own, and those of the entities that it left out for having several: one may be wrong."""
    labelled = list(zip(task.entities, task.labels, strict=True))
    if not (in_graph and task.predicate) or task.predicate == source.profile.type_predicate:
        return labelled
    others = {*entities_having(source, task.of_class, task.predicate, None)[0]} - {*task.entities}
    return labelled + _stated(source, sorted(others), task.predicate)


def _stated(source: Source, entities: list[str], predicate: str) -> list[tuple[str, Label]]:
    graph, language = source.graph, source.profile.language
    owner, values = source.follow(source.locate(entities), Step(predicate), language)
    kept = ~source.is_unnamed(values) & readable(graph, values, language)
    pairs = zip(owner[kept].tolist(), graph.terms_of(values[kept]), strict=True)
    return sorted({(entities[position], label_of_term(term)) for position, term in pairs})


def _some(labelled: Labelled) -> Labelled:
    if not labelled:
        raise KgmlError("No entity has a label that can be judged.")
    return labelled


def _left_out(count: int, which: str) -> None:
    if count:
        warn(Note(f"Left out {counted(count, 'triple')} {which}.", topic=Topic.LEFT_OUT))
