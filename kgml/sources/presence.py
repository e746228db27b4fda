"""Entities that a source doesn't describe, and the likely reason."""

from collections.abc import Sequence
from itertools import compress
from urllib.parse import quote, unquote

from kgml.messages import KgmlError, Note, some_of
from kgml.rdf.terms import is_literal, local_name
from kgml.sources.base import Source


def check_present(source: Source, entities: Sequence[str]) -> list[Note]:
    """Notes on the entities that the graph doesn't describe. Refuses if they are the majority."""
    notes = []
    if redirects := source.explain_absence(entities):
        ways = (f"{entity} to {goal}" for entity, goal in sorted(redirects.items()))
        notes.append(Note(f"{len(redirects):,} entities only redirect: {some_of(ways, 10)}."))
    absent = list(compress(entities, ~source.present(entities)))
    if absent and source.rows:  # a row may be empty in the columns that were read
        rows = set(source.rows)
        absent = [entity for entity in absent if entity not in rows]
    if absent:
        told = f"{len(absent):,} of {len(entities):,} entities are not in the graph"
        if 2 * len(absent) > len(entities):
            raise KgmlError(f"{told}: {some_of(absent)}. {_likely_cause(source, absent)}")
        notes.append(Note(f"{told}, so no condition is true of them: {some_of(absent)}."))
    return notes


def _likely_cause(source: Source, absent: Sequence[str]) -> str:
    swaps = [("https://", "http://"), ("http://", "https://"), ("/page/", "/resource/")]
    for entity in absent[:3]:
        guesses = [entity.replace(*swap, 1) for swap in swaps]
        guesses += [unquote(entity), quote(entity, safe=":/#%"), entity.replace(" ", "_")]
        alike = list(compress(guesses, source.present(guesses)))
        if not alike:
            ending = local_name(entity).casefold()
            known = (term for term in source.graph.terms if not is_literal(term))
            named = sorted(t for t in known if t != entity and local_name(t).casefold() == ending)
            # An endpoint's terms include every IRI that it was asked about.
            alike = list(compress(named, source.present(named)))
        if alike:
            return (
                f"The graph has {alike[0]} where you have {entity}. IRIs must match exactly,"
                " http against https and percent-encoding included."
            )
    return "Check that this is the right source, and that the IRIs match it (http against https)."
