"""Terms that are spelled in two ways, or in a way that can't be read."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from unicodedata import normalize
from urllib.parse import quote, unquote

from kgml._util.text import counted, visible
from kgml.messages import Note, Topic, some_of
from kgml.rdf.literals import DATE, REAL, measure
from kgml.rdf.names import Names
from kgml.rdf.terms import (
    STRING,
    TAGGED,
    Term,
    is_absolute_iri,
    is_literal,
    literal,
    local_name,
    namespace_of,
    split_literal,
    text_of,
)
from kgml.rdf.vocabulary import RDF, XSD

_LONGEST_SHOWN = 40  # characters
_EXACT_DIGITS = 16
_REAL, _YEAR = re.compile(REAL), re.compile("[0-9]{4}")
_YEAR_FIRST = re.compile("([0-9]{4})[-/.]([0-9]{1,2})[-/.]([0-9]{1,2})")
# The datatypes of XSD and RDF, also where they are misspelt, and those of schema.org.
_NO_UNIT = re.compile(
    r"xsd?:|https?://(www\.)?(w3\.org/(2001/XMLSchema|1999/)|schema\.org/(Number|Integer|Float|Text)$)"
)
_SCHEME = re.compile(r"^https?://(www\.)?")
_BEFORE_NAME, _BETWEEN_WORDS = re.compile("^.*[:/#](?=.)"), re.compile("[ _>-]")
_TRUTH = {"true": "1.0", "yes": "1.0", "false": "0.0", "no": "0.0"}


def in_full(term: Term, names: Names) -> str:
    """A term for a message about its spelling, and so with its datatype or language."""
    if not is_literal(term):
        return visible(names.shorten(term))
    text, datatype, language = split_literal(term)
    text = text if len(text) <= _LONGEST_SHOWN else text[:_LONGEST_SHOWN] + "..."
    tail = f"@{language}" if language else f"^^{names.shorten(datatype)}" * (datatype != STRING)
    return visible(f'"{text}"{tail}').replace("\xa0", "<no-break space>")


def listed(terms: Iterable[Term], names: Names) -> str:
    return some_of(in_full(term, names) for term in sorted(terms))


def unread_notes(unread: Collection[tuple[str, Term]], names: Names) -> list[Note]:
    """Of values that are no numbers or dates and should be, each with its predicate."""
    values = defaultdict(list)
    for predicate, term in unread:
        values[predicate].append(term)
    most = sorted(values, key=lambda predicate: (-len(values[predicate]), predicate))
    each = (f"{len(values[p]):,} of {names.show(p)} ({listed(values[p], names)})" for p in most)
    fact = (
        f"{counted(len(unread), 'value')} can't be read as a number or a date, and no threshold"
        f" holds of them: {some_of(each, 5)}."
    )
    return [Note(fact, topic=Topic.LEFT_OUT)] if unread else []


def twins(iri: str) -> list[str]:
    """Other spellings of an IRI: by http or https, www, # or /, a last /, and percent-encoding."""
    scheme, _, rest = iri.partition("://")
    if scheme not in ("http", "https"):
        return []
    rests = {rest, rest.removeprefix("www."), "www." + rest.removeprefix("www.")}
    for own in list(rests):
        stem, name = namespace_of(own)[:-1], own.removeprefix(namespace_of(own))
        names = {name, unquote(name), quote(unquote(name), safe=":,()'!&*+;=@")}
        rests.update(stem + mark + each for mark in ("/", "#", "/#") for each in names if stem)
    rests.add(rest[:-1] if rest.endswith("/") else rest + "/")
    return sorted({f"{s}://{each}" for s in ("http", "https") for each in rests} - {iri})


def vocabulary_of(iri: str) -> str:
    """Its namespace, the same for all its `twins`."""
    return _SCHEME.sub("", namespace_of(iri)).rstrip("/#").casefold()


def bare_name(iri: str) -> str:
    """The same for birthPlace, birth_place and the headers "Birth place" and "dbo:birthPlace"."""
    name = _BEFORE_NAME.sub("", local_name(iri))
    return _BETWEEN_WORDS.sub("", folded(name)) or iri


def folded(text: str) -> str:
    """The same whatever the letter case, the spaces and the encoding of accents."""
    return " ".join((text if text.isascii() else normalize("NFKC", text)).casefold().split())


def gist(term: Term) -> str:
    """What is the same in all the ways to write a value, as text, as a number or as an IRI."""
    text = text_of(term).strip()
    if not is_literal(term) or is_absolute_iri(text):
        text = local_name(text) or text
    if _REAL.fullmatch(text):
        return repr(float(text)) if len(text) < _EXACT_DIGITS else text
    text = folded(text.replace("_", " "))
    return _TRUTH.get(text, text)


def means(given: Term, known: Term) -> bool:
    """Whether a value plainly stands for a known one that has the same `gist`."""
    if not is_literal(given) or not is_literal(known):
        one, other = text_of(given).strip(), text_of(known)
        if is_absolute_iri(one) and is_absolute_iri(other):
            return vocabulary_of(one) == vocabulary_of(other)
        return True
    ours, theirs = split_literal(known), split_literal(given)
    if ours.language and theirs.language:  # "chat" is another word in French
        if ours.language.partition("-")[0] != theirs.language.partition("-")[0]:
            return False
    elif not all(each.datatype.startswith((XSD, RDF)) for each in (ours, theirs)):
        return ours.datatype == theirs.datatype  # a unit
    if folded(ours.text).replace("_", " ") == folded(theirs.text).replace("_", " "):
        return True
    # As text, the version 1.10 is not 1.1, and yes need not be true.
    return not {ours.datatype, theirs.datatype} <= {STRING, TAGGED}


def begins_alike(one: Term, other: Term) -> bool:
    """Whether one word cuts the other short, as "O" does "own", and "own" does "owned"."""
    short, long = sorted(map(gist, (one, other)), key=len)
    are_words = is_literal(one) and is_literal(other) and short.isalpha() and long.isalpha()
    return are_words and short != long and long.startswith(short)


def on_scale(term: Term, scale: str) -> Term | None:
    """A literal that is not on the scale, respelled to be so, if it plainly means a value there."""
    text, datatype, _ = split_literal(term)
    if not _NO_UNIT.match(datatype):
        return None
    text = text.strip().replace("\N{MINUS SIGN}", "-")
    if scale == DATE and (day := _YEAR_FIRST.fullmatch(text)):
        text = "{}-{:0>2}-{:0>2}".format(*day.groups())
    plain = literal(text, XSD + "gYear" if scale == DATE and _YEAR.fullmatch(text) else None)
    return plain if (measure(plain) or [""])[0] == scale else None
