"""Where a model meets a source, which it checks before it answers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, is_dataclass, replace
from itertools import compress
from typing import Any, TypeVar

from kgml._util.arrays import Matrix
from kgml.conditions import Anything, AtLeast, Atom
from kgml.conditions.reads import steps_of
from kgml.messages import KgmlError, Note, some_of, warn
from kgml.models.learned import Learned
from kgml.rdf.names import Names, is_code
from kgml.rdf.paths import Step
from kgml.rdf.spelling import bare_name
from kgml.rdf.terms import local_name
from kgml.rdf.vocabulary import PREFIXES
from kgml.sources import SourceLike, open_source
from kgml.sources.base import Needs, Source, sampled
from kgml.sources.fit import (
    cannot_respell,
    dead_end_notes,
    findings_on,
    lacking_notes,
    respelled,
    seen_in,
)
from kgml.sources.fit.comparison import Findings
from kgml.sources.fit.requirements import Requirements, requirements_of, shown_names
from kgml.sources.fit.respelling import Respelling
from kgml.sources.matching import align
from kgml.sources.presence import check_present
from kgml.truth import truth_of

_SAMPLE = 200  # training entities, from which to tell what they lack
_USUAL = 0.05  # of them

T = TypeVar("T")
M = TypeVar("M", bound=Learned)


def requirements(model: Learned) -> Requirements:
    predicate = model.target.predicate
    titles = tuple(pair for pair in model.names.titles.items() if is_code(pair[0]))
    return requirements_of(
        model.predictor.conditions,
        [model.scope] if model.scope else [],
        [predicate] if predicate else [],
        model.target.iris,
        model.seen,
    )._replace(titles=titles)


def with_seen(model: M, source: Source, entities: Sequence[str]) -> M:
    """The model, with its record of the source and the entities that it was learned from."""
    if not (seen := seen_in(source, needed := requirements(model))):
        return model
    paths = sorted(dict.fromkeys(read.path for read in needed.reads), key=len)
    sample = sampled(list(entities), _SAMPLE)
    usual = _USUAL * len(sample)

    def lacking(conditions: Sequence[Atom], among: list[str]) -> list[str]:
        return list(compress(among, truth_of(conditions, source, among).sum(axis=1) == 0))

    # A model may test thousands of paths, of which the first few mostly settle it.
    pathless, start = sample if paths else [], 0
    while start < len(paths) and len(pathless) >= usual:
        some, start = paths[start : 2 * start + 16], 2 * start + 16
        pathless = lacking([AtLeast(1, path, Anything()) for path in some], pathless)
    conditions = model.predictor.conditions
    may_lack = len(pathless) >= usual and (
        not conditions or 2 * len(pathless) >= len(lacking(conditions, sample))
    )
    return replace(model, seen=seen._replace(may_lack=may_lack))


def tested_columns(model: Learned) -> list[str]:
    """For `open_source`: all that a prediction needs of a table, or none if it may need any."""
    steps = steps_of(*model.predictor.conditions)
    named = [step.predicate for step in steps if isinstance(step, Step)]
    return sorted(named) if len(named) == len(steps) else []


def open_for(model: Learned, source: SourceLike, columns: Sequence[str] = ()) -> Source:
    """The source, with the model's prefixes, and read as the training data was.

    A source that needs no change, as one that this has returned, is returned as it is.
    """
    opened = open_source(source, column_types=model.column_types, columns=columns)
    opened = with_prefixes_of(model, opened)
    return fitted(opened, model.predictor.conditions, requirements(model))


def fitted(source: Source, conditions: Sequence[Atom], needed: Requirements) -> Source:
    """As `open_for`, for conditions that are no model's."""
    if source.tables:
        source = align(source, conditions, needed.seen.codes if needed.seen else ())
    if not source.server:  # which has nothing to look at yet
        source = respelled(source, findings_on(source, needed))
    return source if source.tables else align(source, conditions)


def checked_truth(
    conditions: Sequence[Atom],
    needed: Requirements,
    source: Source,
    entities: Sequence[str],
) -> Matrix:
    """`truth_of` on a `fitted` source, which is refused if the answers would not be true of it."""
    source.require(Needs(entities, conditions))
    warn(*check_present(source, entities))
    truth = truth_of(conditions, source, entities)
    warn(*notes_on(source, needed))
    return truth


def notes_on(source: Source, needed: Requirements) -> list[Note]:
    """What a `fitted` source lacks, or has and can't be read. Too much of either is refused."""
    findings = findings_on(source, needed)
    respelled(source, findings)  # refuses an endpoint, by the triples that have been fetched
    if source.tables and not source.has_rdf_files and not source.server:
        headers = {predicate for table in source.tables for predicate in table.columns}
        empty = {bare_name(header) for header in headers}
        lacking = [p for p in findings.lacking if p in needed.first and bare_name(p) not in empty]
        if lacking and headers >= set(source.graph.predicates) - dict(needed.uses).keys():
            raise KgmlError(
                f"{source.name} lacks columns for predicates that the model tests:"
                f" {some_of(map(local_name, lacking), 10)}. Add them, even if empty, or correct"
                " the header."
            )
    lacks = lacking_notes(source, findings, names := shown_names(source, needed))
    return [*lacks, *dead_end_notes(source, findings, names), *findings.notes]


def in_words_of(source: Source, model: T, needs: Callable[[T], Requirements]) -> tuple[Source, T]:
    """A model that gives triples, with the IRIs that the source has in place of its own.

    Where the source has both spellings, or a link's declared inverse, it is respelled instead.
    """

    def findings_of(model: T) -> Findings:
        needed = needs(model)
        return findings_on(source, needed if source.is_whole else needed._replace(seen=None))

    def lacked(spellings: dict[str, str]) -> dict[str, str]:
        here = set(filter(source.graph.has_iri, spellings.values() if source.is_whole else ()))
        return {given: own for given, own in spellings.items() if own not in here}

    findings = findings_of(model)
    if findings.refusals:
        raise KgmlError(findings.refusals[0])
    taken = Respelling(lacked(findings.respelling.predicates), lacked(findings.respelling.nodes))
    ours = {own: given for given, own in (taken.predicates | taken.nodes).items()}
    if len(ours) < len(taken.predicates | taken.nodes):
        raise cannot_respell(source, taken)
    if ours:
        warn(taken.note(source))
        findings = findings_of(model := _renamed(model, ours))
    warn(*findings.notes)
    return respelled(source, findings), model


def _renamed(value: Any, iris: Mapping[str, str]) -> Any:
    if type(value) is str:
        return iris.get(value, value)
    if isinstance(value, tuple):
        parts = [_renamed(part, iris) for part in value]
        return value._make(parts) if hasattr(value, "_make") else tuple(parts)
    if is_dataclass(value) and not isinstance(value, type):
        own = (each.name for each in fields(value) if each.init)
        return replace(value, **{name: _renamed(getattr(value, name), iris) for name in own})
    return value


def with_prefixes_of(model: Learned, source: SourceLike) -> Source:
    """The source, knowing those of the model's prefixes that it does not declare itself."""
    opened = open_source(source)
    known = opened.names.prefixes
    lacking = {
        prefix: iri
        for prefix, iri in model.names.prefixes.items()
        if known.get(prefix) == PREFIXES.get(prefix) and known.get(prefix) != iri
    }
    return open_source(opened, prefixes=lacking)


def names_to_read(model: Learned) -> Names:
    """The names by which entities may be given where there is no source."""
    return Names().with_prefixes(model.names.prefixes)
