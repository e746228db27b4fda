"""What a sentence does not claim, whatever its cues say. Examples are too few to teach this."""

from collections.abc import Sequence
from typing import NamedTuple

from kgml.rdf.text import FUNCTION_WORDS
from kgml.sources.text.mentions import DATE, NAME, NUMBER, Unit

_DOUBTS = frozenset([
    "not", "never", "neither", "nor", "cannot", "' t", "no evidence", "no proof", "no record",
    "may have", "might", "could have", "would have", "if", "whether", "perhaps", "possibly",
    "allegedly", "supposedly", "wrongly", "falsely", "mistakenly", "erroneously", "denied that",
    "denies that",
])  # fmt: skip
_HARMLESS = ("only", "just", "least", "until", "long")  # after "not"
_CLAUSE_ENDS = frozenset([
    ",", ";", ":", "(", ")", "but", "until", "although", "though", "because", "when", "while",
    "after", "before", "since", "who", "which",
])  # fmt: skip
_QUESTIONS = frozenset([
    "is", "are", "was", "were", "do", "does", "did", "has", "have", "had", "can", "could", "will",
    "would", "who", "what", "when", "where", "why", "how", "which",
])  # fmt: skip
_RELATIVES = frozenset([
    "wife", "husband", "father", "mother", "parents", "son", "daughter", "brother", "sister",
    "uncle", "aunt", "cousin", "nephew", "niece", "grandfather", "grandmother", "grandson",
    "granddaughter", "widow", "friend", "teacher", "pupil",
])  # fmt: skip
_PREPOSITIONS = ("in", "on", "at", "from", "to")
_MENTIONS = (NAME, DATE, NUMBER)


def doubted(units: Sequence[Unit]) -> set[int]:
    """The places in a question, or after a word that denies or supposes, to its clause's end."""
    words = [unit.word for unit in units]
    if "?" in words[-2:] and next(filter(str.isalnum, words), "") in _QUESTIONS:
        return set(range(len(words)))
    places, reaches, met, aside = set[int](), False, False, False
    for at, (before, word, after) in enumerate(
        zip(["", *words], words, [*words[1:], ""], strict=False)
    ):
        if not _DOUBTS.isdisjoint([word, f"{before} {word}"]) and after not in _HARMLESS:
            reaches, met, aside = True, False, after == ","
        elif aside:  # "was not, as some say, born in"
            aside = word != "," or before in _DOUBTS or before == "t"
        elif word in _MENTIONS:
            places.update([at] * reaches)
            met = True
        elif word == "," and before in _MENTIONS and after in _MENTIONS:  # "Portland, Oregon"
            reaches &= words[at + 2 : at + 3] in ([], ["."], [","])
        elif word in _CLAUSE_ENDS or (word == "and" and met and after not in _MENTIONS):
            reaches = False
    return places


class Subject(NamedTuple):
    """Who a sentence is about, if it opens with a name or with someone's relative."""

    name: Unit | None  # or else a relative
    places: range  # that tell of them alone

    def excludes(self, name: Unit, at: int) -> bool:
        """Whether a place says nothing of an earlier name. "Ann" may be "Ann Lee"."""
        is_same = self.name and {*self.name.text.split()} <= {*name.text.split()}
        return at in self.places and not is_same


def subject_of(units: Sequence[Unit]) -> Subject:
    words = [unit.word for unit in units] or [""]
    start = next((at for at, word in enumerate(words) if word.isalnum()), 0)
    if words[start + 1 : start + 3] == [DATE, ","] and words[start + 3 :]:  # "In 1850, Ann"
        start += 3
    owner = start + (words[start + 1 : start + 2] == ["'s"])
    if words[owner] in ("his", "her", "their", "'s"):
        if _RELATIVES.isdisjoint(words[owner + 1 : owner + 3]):
            return Subject(None, range(0))
        # "His wife was Ann" is still about him, and "His wife was born in York" is not.
        name = None
        start = next((at for at, word in enumerate(words) if word in _PREPOSITIONS), len(words))
    elif words[start] == NAME:
        name = units[start]
    else:
        return Subject(None, range(0))
    end = next((at for at in range(start + 1, len(words)) if _refers(words, at)), len(words))
    return Subject(name, range(start + 1, end))


def _refers(words: Sequence[str], at: int) -> bool:
    """Whether this may point back to an earlier name: "married him", or "directed the film"."""
    if words[at] in ("the", "this"):
        return words[at - 1] not in FUNCTION_WORDS
    return words[at] in ("he", "she", "they", "him", "her", "it", "its", "them")
