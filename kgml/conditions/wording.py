"""Conditions in plain words. A phrase keeps its terms apart, so that a page can link them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import chain, islice
from typing import NamedTuple, assert_never

from kgml.conditions import (
    Anything,
    AtLeast,
    Atom,
    Condition,
    Having,
    Is,
    Member,
    Range,
    Resource,
    Test,
    Under,
    Vote,
    Words,
    members_of,
)
from kgml.conditions.candidates import Measure, OfCandidate
from kgml.conditions.cues import WORDING, Cue, cue_of
from kgml.conditions.medians import Median
from kgml.rdf.literals import DATE, NUMBER
from kgml.rdf.names import Names, is_code
from kgml.rdf.paths import AnyStep, Path, Step
from kgml.rdf.terms import Term, is_blank, is_literal, text_of
from kgml.rdf.vocabulary import PREFIXES, TYPE
from kgml.rdf.wikibase import INSTANCE_OF, base_of

_TYPE_PREDICATES = (TYPE, PREFIXES["wdt"] + "P31")
_FAINT = Fraction(1, 100)
_SOME_SIMILAR = "some similar entity has it"


class Span(NamedTuple):
    text: str
    iri: str | None = None  # the term that the text stands for


Phrase = tuple[Span, ...]


class _Sentence(NamedTuple):
    frame: Phrase
    value: Phrase = ()  # its last words, where several values can share one frame


def describe(condition: Condition, names: Names) -> str:
    """For example: `dbo:birthPlace/dbo:country is dbr:Sweden or has at least 2 dbo:award`."""
    sentences = (_sentence(member, names) for member in members_of(condition))
    return " or ".join(
        spelled(_phrase(frame, " " * bool(value), value)) for frame, value in sentences
    )


def describe_premise(condition: Condition, holds: bool, names: Names) -> str:
    return describe(condition, names) if holds else f"not ({describe(condition, names)})"


def describe_count(condition: AtLeast, names: Names) -> str:
    """The number that a count compares, such as `number of ex:atom of class ex:Chlorine`."""
    return spelled(_at_least(replace(condition, count=2), names, "number of").frame)


def describe_share(vote: Vote, names: Names) -> str:
    """The number that a vote compares, whatever its own share."""
    return spelled(_vote(vote, names, "this share"))


def is_faint(condition: OfCandidate) -> bool:
    """Whether it asks for a share so small that it means only "any at all"."""
    return condition.measure.is_share and condition.least < _FAINT


def describe_reason(condition: OfCandidate, names: Names) -> str:
    """A condition that is true of a candidate, less a figure that would say nothing."""
    if is_faint(condition) and condition.measure.joins:
        return describe(OfCandidate(Measure.WAYS, condition.path, Fraction(1)), names)
    if is_faint(condition) and condition.measure == Measure.SIMILAR:
        return _SOME_SIMILAR
    return describe(condition, names)


def describe_trait(
    condition: OfCandidate, step: Step, node: Term | None, counts: tuple[int, int], names: Names
) -> str:
    """A condition that compares entities, by its best trait: a link to a node, or else some link.

    `counts` are how many others with the trait have the value, and how many there are.
    """
    by = describe_path((step,), names)
    if node is None:
        trait = f"with some {by}"
    elif is_blank(node):
        trait = f"with the entity's {by}"
    else:
        trait = f"{'of class' if _is_type(step, names) else f'with {by}'} {names.show(node)}"
    having, others = counts
    some = f"{having:,} of the {others:,}" if having < others else f"all {others:,}"
    those = f"{'both' if having == others == 2 else some} others {trait}"
    is_vote = condition.measure == Measure.SIMILAR
    return f"similar entities have it: {those}" if is_vote else f"{those} have it"


def describe_median(median: Median, names: Names) -> str:
    """Such as `its dbo:deathYear`, or `the median geo:lat of its dbo:isPartOf`."""
    path, last = median.path[:-1], _predicate(median.last.predicate, names)
    last = _phrase(last, _unit(median.scale, names))
    if not path:
        return spelled(_phrase("its ", last))
    if shared := _shared(path, median.others, names):
        return spelled(_phrase("the median ", last, " of the others that share its ", shared))
    return spelled(_phrase("the median ", last, " of its ", _path(path, names)))


def describe_qualifier(path: Path, fact: AtLeast, names: Names) -> str:
    """The nodes of a path that have one fact, such as `ex:atom of class ex:Carbon`."""
    frame, value = _facts(Having((fact,)), names)
    return spelled(_phrase(_path(path, names), frame, " " * bool(value), value))


def describe_path(path: Path, names: Names) -> str:
    """As in SPARQL: steps are joined by `/`, and `^` goes backwards."""
    return spelled(_path(path, names))


def describe_link(start: str, step: Step, end: str, names: Names) -> str:
    """As a triple, and so with its subject first."""
    return _link(start, step, end, _predicate(step.predicate, names))


def _link(start: str, step: Step, end: str, predicate: Phrase) -> str:
    subject, value = (end, start) if step.inverse else (start, end)
    return f"{subject} {spelled(predicate)} {value}"


def with_variables(condition: OfCandidate, names: Names, unused: Iterator[str]) -> str:
    """Such as `?x dbo:bandMember ?a, ?a dbo:genre ?y`, where ?y is a candidate for ?x."""
    path, least = condition.path, condition.least
    nodes = ["?x", *islice(unused, len(path) - 1), "?y"]
    way = ", ".join(map(_link, nodes, path, nodes[1:], _step_names(path, names)))
    match condition.measure:
        case Measure.WAYS:
            return way + f" (in at least {int(least):,} ways)" * (least > 1)
        case Measure.CHANCE:
            return f"{way} (on {_share(least)} of the walks)"
        case Measure.VALUE_LINKS:
            other = next(unused)
            link = describe_link("?y", path[0], other, names)
            return link + f" (for at least {int(least):,} {other})" * (least > 1)
        case _:  # which no learned rule has
            return describe(condition, names)


def clauses(condition: Condition, names: Names, opening: str = "") -> list[list[Phrase]]:
    """The members of an any-of, with those that differ only in a value said once.

    For example `if dbo:genre is dbr:Jazz, dbr:Swing or dbr:Bebop`, then `or has some dbo:award`.
    Each clause is a list of phrases, which spaces or line breaks join.
    """
    values: dict[Phrase, list[Phrase]] = defaultdict(list)
    for member in members_of(condition):
        frame, value = _sentence(member, names)
        values[frame] += [value] if value else []
    found: list[list[Phrase]] = []
    for frame, listed in values.items():
        if len(listed) > 1:
            *first, before, last = listed
            listed = [*(_phrase(value, ",") for value in first), before, _phrase("or ", last)]
        found.append([_phrase("or " if found else opening and f"{opening} ", frame), *listed])
    return found


def spelled(phrase: Phrase) -> str:
    return "".join(span.text for span in phrase)


def _sentence(atom: Atom, names: Names) -> _Sentence:
    match atom:
        case AtLeast():
            cue = cue_of(atom)
            return _Sentence(_cue(*cue, names)) if cue else _at_least(atom, names)
        case Vote():
            return _Sentence(_vote(atom, names))
        case OfCandidate():
            return _Sentence(_of_candidate(atom, names))
        case _:
            assert_never(atom)


def _cue(cue: Cue, value: Term, names: Names) -> Phrase:
    """Such as `'in' just before the object`."""
    before, after = WORDING[cue].split("{}")
    if not is_literal(value):
        return _phrase(before, _term(value, names), after)
    quote = "" if cue == Cue.LAYOUT else '"' if "'" in value else "'"
    return _phrase(f"{before}{quote}{text_of(value)}{quote}{after}")


def _vote(vote: Vote, names: Names, how_many: str = "") -> Phrase:
    """Such as `dbo:genre is dbr:Jazz for at least half of its dbo:associatedBand that have one`."""
    if isinstance(vote.of, Range):
        claim = _at_least(AtLeast(1, (Step(vote.via),), vote.of), names).frame
    else:
        value = _term(vote.of.value if isinstance(vote.of, Is) else vote.of.concept, names)
        said = _phrase(_predicate(vote.via, names), _is(vote.of), " ")
        claim = _phrase("the class is " if _is_type(Step(vote.via), names) else said, value)
    if shared := _shared(vote.path, vote.others, names):
        voters = _phrase("the others that share its ", shared, " and")
    else:
        voters = _phrase("its ", "other " * vote.others, _path(vote.path, names), " that")
    return _phrase(claim, f" for {how_many or _share(vote.share)} of ", voters, " have one")


def _shared(path: Path, others: bool, names: Names) -> Phrase:
    """The first step, if the path leads to the other entities that have the same value of it."""
    match path:
        case (Step() as out, back) if out.reversed == back and others:
            return _path((out,), names)
        case _:
            return ()


def _of_candidate(condition: OfCandidate, names: Names) -> Phrase:
    """Such as `dbo:bandMember/dbo:genre leads to it in at least 2 ways`."""
    path, least = _path(condition.path, names), condition.least
    many = "some" if least == 1 else f"at least {int(least):,}"
    share = _percent_of(least)
    match condition.measure:
        case Measure.WAYS:
            return _phrase(path, " leads to it", f" in {many} ways" * (least > 1))
        case Measure.CHANCE:
            return _phrase(f"{share} walks along ", path, " end at it")
        case Measure.CHANCE_BACK:
            back = _path(tuple(step.reversed for step in reversed(condition.path)), names)
            return _phrase(f"{share} walks from it along ", back, " end at the entity")
        case Measure.SIMILAR if is_faint(condition):
            return _phrase(f"{_SOME_SIMILAR} ({share} the vote)")
        case Measure.SIMILAR:
            return _phrase(f"{share} similar entities have it")
        case Measure.TRAIT:
            return _phrase(f"{share} those with one of the entity's traits have it")
        case Measure.VALUE_LINKS if condition.path[0].inverse:
            forwards = _path((condition.path[0].reversed,), names)
            return _phrase("it is the ", forwards, f" of {'something' if least == 1 else many}")
        case Measure.VALUE_LINKS:
            return _phrase(f"it has {many} ", path)
        case Measure.ENTITY_LINKS:
            return _phrase(f"the entity already has {many} ", path)
        case _:
            assert_never(condition.measure)


def _percent_of(share: Fraction) -> str:
    return "all" if share == 1 else f"at least {float(100 * share):g}% of"


def _share(share: Fraction) -> str:
    if share == 1:
        return "all"
    if share == Fraction(1, 2):
        return "at least half"
    return f"at least {share}" if 100 % share.denominator else f"at least {100 * share}%"


def _is(test: Test) -> str:
    return " is under" if isinstance(test, Under) and test.hierarchy else " is"


def _facts(having: Having, names: Names) -> _Sentence:
    """Such as ` of class ex:Carbon whose ex:charge >= 0.5`."""
    said: Phrase = ()
    frame: Phrase = ()
    value: Phrase = ()
    after_class = False
    for fact in sorted(having.facts, key=lambda fact: not _names_a_class(fact, names)):
        is_class = _names_a_class(fact, names)
        said = _phrase(said, frame, " " * bool(value), value)
        joint = " and " if said and is_class == after_class else " "
        frame, value = _at_least(fact, names)
        if is_class:
            frame = _phrase(joint, "of class")
        elif isinstance(fact.test, Under):
            frame = _phrase(joint, "whose ", _path(fact.path, names), _is(fact.test))
        else:
            frame = _phrase(joint, "whose ", frame)
        after_class = is_class
    return _Sentence(_phrase(said, frame), value)


def _names_a_class(fact: AtLeast, names: Names) -> bool:
    is_type = len(fact.path) == 1 and _is_type(fact.path[0], names)
    return is_type and isinstance(fact.test, Is | Under)


def _at_least(condition: AtLeast, names: Names, how_many: str = "") -> _Sentence:
    path, many = _path(condition.path, names), condition.count > 1
    how_many = how_many or (f"has at least {condition.count}" if many else "has some")
    has = _phrase(how_many, " other " if condition.others else " ", path)

    def ending_in(frame: Phrase, value: Phrase) -> _Sentence:
        # "at least 2 of class A or B" would read as a count of both together.
        return _Sentence(_phrase(frame, " ", value)) if many else _Sentence(frame, value)

    match test := condition.test:
        case Anything():
            return _Sentence(has)
        case Resource():
            return _Sentence(has if many else _phrase(has, " that is not a literal"))
        case Is(value):
            return ending_in(_phrase(path, " is"), _term(value, names))
        case Under(concept):
            is_a = len(condition.path) == 1 and not many and _is_type(condition.path[0], names)
            frame = _phrase("is a") if is_a else _phrase(has, " under")
            return ending_in(frame, _term(concept, names))
        case Member(via, Range() as number):
            fact = _phrase(" that has a ", _predicate(via, names), _unit(number.scale, names))
            if not number.is_any:
                fact = _phrase(" whose ", _at_least(AtLeast(1, (Step(via),), number), names).frame)
            if not many and (shared := _shared(condition.path, condition.others, names)):
                return _Sentence(_phrase("shares its ", shared, " with another", fact))
            return _Sentence(_phrase(has, fact))
        case Member(via, of):
            assert not isinstance(of, Range)
            value = of.value if isinstance(of, Is) else of.concept
            whose = _phrase(" whose ", _predicate(via, names), " is")
            frame = _phrase(has, " of class" if _is_type(Step(via), names) else whose)
            return ending_in(frame, _term(value, names))
        case Range(scale) if test.is_any:
            return _Sentence(_phrase(has, _unit(scale, names)))
        case Range(scale, _, below):
            signs = ("is on or after", "is before") if scale == DATE else (">=", "<")
            return _Sentence(_phrase(path, f" {signs[below]} ", _threshold(test, names)))
        case Words(name):
            return ending_in(_phrase(path, " mentions"), _phrase(name))
        case Having():
            frame, last = _facts(test, names)
            return ending_in(_phrase(has, frame), last) if last else _Sentence(_phrase(has, frame))
        case _:
            assert_never(test)


def _phrase(*parts: str | Phrase) -> Phrase:
    phrases = ((Span(part),) if isinstance(part, str) else part for part in parts if part)
    return tuple(chain.from_iterable(phrases))


def _term(term: Term, names: Names) -> Phrase:
    return (Span(names.show(term), None if is_literal(term) else term),)


def _predicate(iri: str, names: Names) -> Phrase:
    """A label clutters a path, so it is shown only for a name that is a code, such as P31."""
    return (Span(names.show(iri) if is_code(iri) else names.shorten(iri), iri),)


def _path(path: Path, names: Names) -> Phrase:
    # Between labels, which have spaces of their own, a bare slash is hard to see.
    slash = " / " if _titles_in(path, names) else "/"
    parts: list[str | Phrase] = []
    for step, name in zip(path, _step_names(path, names), strict=True):
        parts += [slash * bool(parts) + "^" * step.inverse, name]
    return _phrase(*parts)


def _step_names(path: Path, names: Names) -> Iterator[Phrase]:
    """A predicate that comes again is shown by its label alone, unless another shares that."""
    titles, seen = _titles_in(path, names), set[str]()
    for step in path:
        if not isinstance(step, Step):
            yield _phrase("(any)")
            continue
        iri = step.predicate
        again = iri in seen and iri in titles and [*titles.values()].count(titles[iri]) == 1
        yield (Span(titles[iri], iri),) if again else _predicate(iri, names)
        seen.add(iri)


def _titles_in(path: Path, names: Names) -> dict[str, str]:
    iris = (step.predicate for step in path if isinstance(step, Step))
    return {iri: names.titles[iri] for iri in iris if iri in names.titles and is_code(iri)}


def _unit(scale: str, names: Names) -> Phrase:
    return () if scale in (NUMBER, DATE) else _phrase(" in ", _term(scale, names))


def _threshold(test: Range, names: Names) -> Phrase:
    if test.scale == DATE:
        year, rest = divmod(int(test.threshold), 10000)
        return _phrase(f"{year:0{5 if year < 0 else 4}}-{rest // 100:02}-{rest % 100:02}")
    # With commas from five places on, so that a year has none.
    number = f"{test.threshold:{',' * (abs(test.threshold) >= 10_000)}}".removesuffix(".0")
    return (
        _phrase(number) if test.scale == NUMBER else _phrase(f"{number} ", _term(test.scale, names))
    )


def _is_type(step: Step | AnyStep, names: Names) -> bool:
    if not isinstance(step, Step) or step.inverse:
        return False
    # Each Wikibase numbers its properties in its own way.
    in_wikibase = base_of(step.predicate) and names.titles.get(step.predicate) == INSTANCE_OF
    return bool(in_wikibase) or step.predicate in _TYPE_PREDICATES
