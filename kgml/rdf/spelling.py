"""Terms that are spelled in two ways, or in a way that can't be read."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from kgml._util.text import counted, visible
from kgml.messages import Note, Topic, some_of
from kgml.rdf.names import Names
from kgml.rdf.terms import STRING, Term, is_literal, split_literal

_LONGEST_SHOWN = 40  # characters


def in_full(term: Term, names: Names) -> str:
    """A term for a message about its spelling, and so with its datatype or language."""
    if not is_literal(term):
        return visible(names.shorten(term))
    text, datatype, language = split_literal(term)
    text = text if len(text) <= _LONGEST_SHOWN else text[:_LONGEST_SHOWN] + "..."
    tail = f"@{language}" if language else f"^^{names.shorten(datatype)}" * (datatype != STRING)
    return visible(f'"{text}"{tail}').replace("\xa0", "\\xa0")


def listed(terms: Iterable[Term], names: Names) -> str:
    return some_of(in_full(term, names) for term in sorted(terms))


def unread_notes(unread: Collection[tuple[str, Term]], names: Names) -> list[Note]:
    """Of values that are no numbers or dates and should be, each with its predicate."""
    values = defaultdict(list)
    for predicate, term in unread:
        values[predicate].append(term)
    most = sorted(values, key=lambda predicate: (-len(values[predicate]), predicate))
    each = (f"{len(values[p]):,} of {names.shorten(p)} ({listed(values[p], names)})" for p in most)
    fact = (
        f"{counted(len(unread), 'value')} can't be read as a number or a date, and no threshold"
        f" holds of them: {some_of(each, 5)}."
    )
    return [Note(fact, topic=Topic.LEFT_OUT)] if unread else []
