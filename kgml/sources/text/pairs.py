"""The pairs of mentions that may state a fact, and their cues."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple, cast

from kgml.conditions.cues import Cue
from kgml.rdf.terms import Term, literal
from kgml.rdf.text import FUNCTION_WORDS, words_in
from kgml.sources.text.claims import doubted, subject_of
from kgml.sources.text.mentions import DATE, NAME, NUMBER, Sentence, Unit, Value
from kgml.sources.text.quantities import Quantity

MAX_APART = 12  # mentions, within a sentence
TOPICS = 5  # a document's first names, which any later sentence may be about
_CLOSE, _SHORT, _NEAR, _WIDE, _FAR = 3, 4, 5, 15, 30  # units
_PRONOUNS = frozenset(["he", "she", "it", "they", "his", "her", "its", "their"])
_ORDINALS = ("first", "second", "third")
_NOUNS = {NAME: "name", DATE: "date", NUMBER: "number"}
_AROUND = {
    "subject": (
        Cue.BEFORE_SUBJECT, Cue.AFTER_SUBJECT, Cue.LEADS_TO_SUBJECT, Cue.NEAR_SUBJECT,
        Cue.IN_SUBJECT, Cue.INTRODUCES_SUBJECT,
    ),
    "object": (
        Cue.BEFORE_OBJECT, Cue.AFTER_OBJECT, Cue.LEADS_TO_OBJECT, Cue.NEAR_OBJECT, Cue.IN_OBJECT,
        Cue.INTRODUCES_OBJECT,
    ),
}  # fmt: skip
_OBJECT_SETTING = frozenset(_AROUND["object"][:4])
_term = lru_cache(2**16)(literal)

Link = tuple[Cue, Term]


@dataclass(frozen=True, eq=False)
class Mention:
    sentence: Sentence
    number: int  # of the sentence in its document
    at: int  # among the sentence's units
    unit: Unit
    roles: Sequence[str]  # such as "is the document's first name"
    introduction: Sequence[str]  # the words at the name's first mention in the document

    @cached_property
    def stems(self) -> list[Link]:
        """Of the words that lead up to it, and of a few after."""
        words = _full(self.sentence.units[max(self.at - _WIDE, 0) : self.at + _SHORT])
        return [(Cue.AROUND, _stem(word)) for word in words]

    @cached_property
    def as_subject(self) -> list[Link]:
        return list(self._links("subject"))

    @cached_property
    def as_object(self) -> list[Link]:
        return list(self._links("object"))

    def _links(self, end: str) -> Iterator[Link]:
        before, after, leads, near, inside, introduces = _AROUND[end]
        units, at = self.sentence.units, self.at
        left = [unit.word for unit in units[max(at - _FAR, 0) : at]]
        right = [unit.word for unit in units[at + 1 : at + 1 + _NEAR]]
        said = {
            before: [" ".join(left[-size:]) for size in (1, 2) if left],
            after: [" ".join(right[:size]) for size in (1, 2) if right],
            leads: list(filter(_is_full, left))[-1:],
            near: list(filter(_is_full, left[-_NEAR:] + right)),
            inside: words_in(self.unit.text),
            introduces: self.introduction,
            Cue.LAYOUT: [f"the {end} {role}" for role in self.roles],
        }
        return ((cue, _term(text)) for cue, texts in said.items() for text in texts)


class Pair(NamedTuple):
    document: int
    first: Mention
    last: Mention  # in whose sentence the fact is complete
    forwards: bool  # whether the subject is the first

    @property
    def ends(self) -> tuple[Mention, Mention]:
        """The subject and the object."""
        return (self.first, self.last) if self.forwards else (self.last, self.first)

    @property
    def values(self) -> tuple[Value, Value]:
        subject, value = self.ends
        return cast(Value, subject.unit.value), cast(Value, value.unit.value)


class _Named(NamedTuple):
    rank: int  # among the document's names
    introduction: list[str]


def pairs_in(document: int, sentences: Sequence[Sentence]) -> Iterator[Pair]:
    """Each mention with those near it, and with the earlier names that its sentence may be about:
    the document's first, and the last to have opened a sentence."""
    topics, lead, named = list[Mention](), list[Mention](), dict[object, _Named]()
    for number, sentence in enumerate(sentences):
        mentions = _mentions(sentence, number, named)
        unclaimed, about = doubted(sentence.units), subject_of(sentence.units)
        known = [each for each in mentions if each.unit.value and each.at not in unclaimed]
        here = {each.unit.value for each in mentions}
        earlier = {each.unit.value: each for each in (*lead, *topics)}
        absent = [each for value, each in earlier.items() if value and value not in here]
        for index, last in enumerate(known):
            for first in (*absent, *known[max(index - MAX_APART, 0) : index]):
                # A name in this sentence is passed over only as in "Ann's son was born in York".
                is_passed = first.number < number or not (first.at or about.name)
                is_passed = is_passed and about.excludes(first.unit, last.at)
                for forwards, subject in [(True, first), (False, last)][is_passed:]:
                    if subject.unit.word == NAME and first.unit.value != last.unit.value:
                        yield Pair(document, first, last, forwards)
        names = [each for each in mentions if each.unit.word == NAME]
        topics = topics or names[:TOPICS]
        if names and _PRONOUNS.isdisjoint(unit.word for unit in sentence.units[: names[0].at]):
            lead = names[:1]


def _mentions(sentence: Sentence, number: int, named: dict[object, _Named]) -> list[Mention]:
    """`named` has the document's names so far, and gains the new ones."""
    found, seen = [], set[str]()
    for at, unit in enumerate(sentence.units):
        if not (noun := _NOUNS.get(unit.word)):
            continue
        introduction: list[str] = []
        roles = [f"is the first {noun} in its sentence"] * (noun not in seen)
        roles += ["is in the document's first sentence"] * (not number)
        seen.add(noun)
        if not isinstance(unit.value, Quantity):
            if (key := unit.value or unit.text) in named:
                roles.append("was named before")
            else:
                # A document that opens with a name goes on to say what that is.
                end = at + (_WIDE if not number and at < _SHORT else _CLOSE)
                named[key] = _Named(len(named), _full(sentence.units[max(at - _CLOSE, 0) : end]))
            rank, introduction = named[key]
            roles += [f"is the document's {each} name" for each in _ORDINALS[rank : rank + 1]]
        elif len(unit.value.date) == 3:
            roles.append("is a date with a day")
        found.append(Mention(sentence, number, at, unit, roles, introduction))
    return found


def cues_of(pair: Pair) -> list[Link]:
    """Those that the text gives. One may repeat."""
    _, first, last, forwards = pair
    (subject, value), together = pair.ends, first.number == last.number
    earlier, later = ("subject", "object") if forwards else ("object", "subject")
    # For a name in an earlier sentence, the start of this one stands in.
    between = [unit.word for unit in last.sentence.units[together * (first.at + 1) : last.at]]
    layout = [f"no {noun} between them" for word, noun in _NOUNS.items() if word not in between]
    links = subject.as_subject + value.as_object + last.stems
    if together:
        before = _full(first.sentence.units[max(first.at - _SHORT, 0) : first.at])
        links += [(Cue.AROUND, _stem(word)) for word in before]
        layout.append(f"the {earlier} comes before the {later} in one sentence")
        layout += [f"at most {most} words between them" for most in (3, 8) if len(between) <= most]
        if not between:
            layout.append(f"the {later} comes straight after the {earlier}")
        elif len(between) <= _SHORT:
            cue = Cue.ALL_BETWEEN if forwards else Cue.ALL_BETWEEN_REVERSED
            links.append((cue, _term(" ".join(between))))
    else:
        if not forwards:  # "born in York" was said of that sentence's subject, and not of this one
            links = [link for link in links if link[0] not in _OBJECT_SETTING]
        layout.append(f"the {earlier} is in an earlier sentence")
        layout += [f"a pronoun may stand for the {earlier}"] * (not _PRONOUNS.isdisjoint(between))
        layout += ["they are in neighbouring sentences"] * (last.number == first.number + 1)
    cue = Cue.BETWEEN if forwards else Cue.BETWEEN_REVERSED
    links += [(cue, _term(word)) for word in between[-_FAR:] if word not in _NOUNS]
    return links + [(Cue.LAYOUT, _term(each)) for each in layout]


@lru_cache(2**16)
def _stem(word: str) -> Term:
    from nltk.stem import PorterStemmer

    return literal(PorterStemmer().stem(word))


def _full(units: Sequence[Unit]) -> list[str]:
    return [unit.word for unit in units if _is_full(unit.word)]


def _is_full(word: str) -> bool:
    return len(word) > 1 and word != "'s" and word not in FUNCTION_WORDS and word not in _NOUNS
