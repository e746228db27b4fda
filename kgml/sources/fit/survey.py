"""Comparing a graph with what is required of it."""

from kgml.messages import Note, some_of
from kgml.rdf.literals import NUMBER
from kgml.rdf.paths import Step
from kgml.rdf.spelling import bare_name, listed, vocabulary_of
from kgml.rdf.terms import Term, is_blank
from kgml.sources.base import Source
from kgml.sources.fit.comparison import CORRECT, Comparison, Findings
from kgml.sources.fit.links import match_inverses, match_nodes, match_predicates
from kgml.sources.fit.requirements import Requirements, Seen, Use
from kgml.sources.fit.spans import span_of
from kgml.sources.fit.values import match_values

MAX_CODES = 20  # values of a predicate, up to which a model records them all


def survey(source: Source, needed: Requirements, is_training: bool = False) -> Findings:
    return _compared(Comparison(source, needed, is_training))


def record_of(source: Source, needed: Requirements) -> Seen:
    """What a model keeps of its training graph."""
    _compared(check := Comparison(source, needed, is_training=True))
    codes, spans = set[tuple[str, Term]](), set[tuple[str, float]]()
    for predicate, use in check.uses.items():
        if predicate in check.needed.targets:
            continue
        if NUMBER in use.scales:
            spans.update((predicate, end) for end in span_of(check.values(predicate)) or ())
        if use.terms and not (use.hierarchy or use.scales):
            values = check.values(predicate)
            few = len(values) <= min(MAX_CODES, values.total() / 2)
            if few and not any(map(is_blank, values)):
                codes.update((predicate, term) for term in values)
    return Seen(frozenset(check.met), frozenset(codes), frozenset(spans))


def _compared(check: Comparison) -> Findings:
    match_predicates(check)
    match_inverses(check)
    match_nodes(check)
    for predicate, use in check.uses.items():
        if use != Use():
            match_values(check, predicate, use)
    _name_lacking(check)
    # A respelled graph is surveyed again. What is here of an endpoint depends on the batch.
    if check.source.is_whole and not (check.is_training or check.respelling):
        _name_dead_ends(check)
    if check.doubts:
        fact = f"{check.source.name} has {some_of(check.doubts)}. The model keeps them apart."
        note = Note(fact, "If they mean the same, spell them alike.")
        check.found.notes = [note] if check.is_training else [*check.found.notes, note]
    return check.found


def _name_dead_ends(check: Comparison) -> None:
    found, reads, lacking = check.found, check.needed.reads, set(check.found.lacking)
    causes, alive = set[str](), []
    for read in reads:
        passed = [step.predicate if isinstance(step, Step) else "" for step in read.path]
        if not lacking.isdisjoint(passed):
            continue
        replaced = check.replaced.get((passed[-1], read.term or ""))
        if cause := check.dead_ends.cause(read) or replaced:
            causes.add(cause)
        else:
            alive.append(read)
    found.dead_ends = sorted(causes)
    found.is_dead = bool(reads) and not (alive or check.is_small or check.needed.may_lack)
    if alive and not check.is_small and all(map(check.dead_ends.lacks_value, alive)):
        named = listed({read.term for read in alive if read.term}, check.names)
        fact = f"No tested path in {check.source.name} leads to a tested value: {named}."
        found.notes.append(Note(f"{fact} So every entity gets the same answer."))


def _name_lacking(check: Comparison) -> None:
    found, tested, respelling = check.found, check.needed.tested, check.respelling
    supplied = {*respelling.predicates.values(), *(known for _, known in respelling.implied)}
    found.lacking = [p for p in sorted(tested - supplied) if not check.has(p)]
    here = {vocabulary_of(p) for p in (*check.graph.predicates, *supplied)}
    ours = set(map(vocabulary_of, check.uses))
    for known in found.lacking:
        moved = [p for p in check.others[bare_name(known)] if vocabulary_of(p) not in ours]
        if moved and vocabulary_of(known) not in here:
            found.refusals.append(
                f"The model tests {known}, and {check.source.name} has"
                f" {' and '.join(moved[:3])} in its place. {CORRECT}"
            )
    if tested and len(found.lacking) == len(tested):
        named = sorted(check.needed.nodes)
        is_akin = here & set(map(vocabulary_of, tested)) or check.are_linked(named)
        found.is_unrelated = not (is_akin and (check.is_small or check.needed.may_lack))
