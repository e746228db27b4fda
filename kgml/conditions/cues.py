"""Cues: the predicates that describe a pair of mentions in a text, and how each one reads.

A condition on a pair is an ordinary one: that it has a cue with some value.
"""

from enum import StrEnum

from kgml.conditions import AtLeast, Condition, Is
from kgml.rdf.paths import Step
from kgml.rdf.terms import Term

_CUES = "urn:kgml:text#"


class Cue(StrEnum):
    """The plainer come first."""

    BETWEEN = _CUES + "between"
    BETWEEN_REVERSED = _CUES + "betweenReversed"
    BEFORE_OBJECT = _CUES + "beforeObject"
    AFTER_OBJECT = _CUES + "afterObject"
    BEFORE_SUBJECT = _CUES + "beforeSubject"
    AFTER_SUBJECT = _CUES + "afterSubject"
    ALL_BETWEEN = _CUES + "allBetween"
    ALL_BETWEEN_REVERSED = _CUES + "allBetweenReversed"
    LEADS_TO_OBJECT = _CUES + "leadsToObject"
    LEADS_TO_SUBJECT = _CUES + "leadsToSubject"
    NEAR_OBJECT = _CUES + "nearObject"
    NEAR_SUBJECT = _CUES + "nearSubject"
    AROUND = _CUES + "around"
    INTRODUCES_OBJECT = _CUES + "introducesObject"
    INTRODUCES_SUBJECT = _CUES + "introducesSubject"
    IN_OBJECT = _CUES + "inObject"
    IN_SUBJECT = _CUES + "inSubject"
    OBJECT_CLASS = _CUES + "objectClass"
    SUBJECT_CLASS = _CUES + "subjectClass"
    LAYOUT = _CUES + "layout"


# The value takes the place of the braces.
WORDING: dict[str, str] = {
    Cue.BETWEEN: "{} between them",
    Cue.BETWEEN_REVERSED: "{} between them, the object being first",
    Cue.BEFORE_OBJECT: "{} just before the object",
    Cue.AFTER_OBJECT: "{} just after the object",
    Cue.BEFORE_SUBJECT: "{} just before the subject",
    Cue.AFTER_SUBJECT: "{} just after the subject",
    Cue.ALL_BETWEEN: "only {} between them",
    Cue.ALL_BETWEEN_REVERSED: "only {} between them, the object being first",
    Cue.LEADS_TO_OBJECT: "{} is the last full word before the object",
    Cue.LEADS_TO_SUBJECT: "{} is the last full word before the subject",
    Cue.NEAR_OBJECT: "{} near the object",
    Cue.NEAR_SUBJECT: "{} near the subject",
    Cue.AROUND: "a word with the stem {} around them",
    Cue.INTRODUCES_OBJECT: "{} where the object is first named",
    Cue.INTRODUCES_SUBJECT: "{} where the subject is first named",
    Cue.IN_OBJECT: "{} in the object's name",
    Cue.IN_SUBJECT: "{} in the subject's name",
    Cue.OBJECT_CLASS: "the object is a {}",
    Cue.SUBJECT_CLASS: "the subject is a {}",
    Cue.LAYOUT: "{}",
}


def cue_of(condition: Condition) -> tuple[Cue, Term] | None:
    """The cue and the value that it asks for, if it is a condition on a pair."""
    match condition:
        case AtLeast(1, (Step(predicate, False),), Is(value)) if predicate in WORDING:
            return Cue(predicate), value
        case _:
            return None
