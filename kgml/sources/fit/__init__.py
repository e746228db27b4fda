"""Whether a source fits what some conditions read, and the source as they can read it.

A condition is false of data that is spelled in another way, so a model would answer with
confidence and be wrong. What plainly means the same is respelled, and what doesn't is refused.
"""

from copy import copy
from weakref import WeakKeyDictionary

from kgml.messages import KgmlError, Note, some_of, warn
from kgml.rdf.graph import Graph
from kgml.rdf.names import Names
from kgml.rdf.terms import is_literal
from kgml.rdf.vocabulary import COLUMN
from kgml.sources.base import Source
from kgml.sources.fit.comparison import Findings
from kgml.sources.fit.requirements import Requirements, Seen
from kgml.sources.fit.respelling import Respelling
from kgml.sources.fit.survey import record_of, survey
from kgml.sources.titles import with_codes

# A file's graph does not change, and a program may predict from it one entity at a time.
_FOUND: WeakKeyDictionary[Graph, dict[tuple[Requirements, str], Findings]] = WeakKeyDictionary()


def findings_on(source: Source, needed: Requirements) -> Findings:
    """Of an endpoint, they are about the triples that have been fetched."""
    if not source.is_whole:
        return survey(source, needed)
    found, key = _FOUND.setdefault(source.graph, {}), (needed, source.name)
    if key not in found:
        found[key] = survey(source, needed)
    return found[key]


def seen_in(source: Source, needed: Requirements) -> Seen | None:
    """What to record of a training source, if all of it is here."""
    return record_of(source, needed) if source.is_whole else None


def look_alike_notes(source: Source, needed: Requirements) -> list[Note]:
    """Of a training source, on the tested values that it spells in two ways."""
    apart = needed.seen.apart if needed.seen else ()
    if not any(is_literal(term) and not about.startswith(COLUMN) for about, term in apart):
        return []
    return survey(source, needed._replace(seen=None), is_training=True).notes


def respelled(source: Source, findings: Findings) -> Source:
    """The source itself, or a copy that is spelled as required."""
    if findings.refusals:
        raise KgmlError(findings.refusals[0])
    if not findings.respelling:
        return source
    if not source.is_whole:
        raise cannot_respell(source, findings.respelling)
    warn(findings.respelling.note(source))
    changed = copy(source)
    changed.graph = findings.respelling.applied_to(source.graph)
    changed.names = source.names.with_columns(changed.graph.predicates)
    return changed


def cannot_respell(source: Source, respelling: Respelling) -> KgmlError:
    return KgmlError(
        f"{source.name} is not spelled as the model's training data was: it has"
        f" {respelling.examples(source.names)}. Correct it, or learn the model from it."
        + " kgml can respell only files, and no snapshots."
        * (not source.is_whole)
    )


def dead_end_notes(source: Source, findings: Findings, names: Names) -> list[Note]:
    """Says why some conditions can't be true, and refuses a source in which none can."""
    causes = findings.dead_ends
    if findings.is_dead:
        lacking = [f"no triple has {names.show(each)}" for each in findings.lacking]
        raise KgmlError(
            f"Every entity would get the same answer, since in {source.name}"
            f" {'; '.join([*lacking, *causes][:3])}. Add the source that has what is missing, or"
            " spell the data as in training."
        )
    fact = f"Some conditions can't be true, since in {source.name} {'; '.join(causes[:3])}."
    return [Note(fact)] if causes else []


def lacking_notes(source: Source, findings: Findings, names: Names) -> list[Note]:
    """Names the tested predicates that a source lacks, and refuses one that is unrelated."""
    lacking = findings.lacking
    if not lacking:
        return []
    listed = some_of(map(with_codes(names, source, lacking).show, lacking), 10)
    hint = names.suggestion(lacking[0], set(source.graph.predicates) - findings.known)
    if findings.is_unrelated:
        first = sorted(source.graph.predicates)[:6]
        held = some_of(map(with_codes(names, source, first).show, first), 5)
        raise KgmlError(
            f"{source.name} has none of the predicates that the model tests: {listed}."
            f"{hint or (held and f' It has {held}.')} Give a graph like the one that the model was"
            " learned from."
        )
    fact = f"The model tests {listed}, which {source.name} lacks, so no condition on"
    return [Note(f"{fact} {'them' if len(lacking) > 1 else 'it'} is true.{hint}")]
