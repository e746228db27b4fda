"""A task of numbers: entities, each with one number or date."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import median
from typing import Any

import numpy as np

from kgml._util.arrays import Floats
from kgml._util.tabular import Tabular
from kgml._util.text import counted
from kgml.messages import KgmlError, Note, Topic, option, some_of, warn
from kgml.rdf.amounts import DAY, DOUBLE, INTEGER, MONTH, YEAR, as_amounts, steps_in_one
from kgml.rdf.literals import DATE, NUMBER, measure
from kgml.rdf.names import Names
from kgml.rdf.terms import STRING, Term, is_literal, literal, split_literal
from kgml.rdf.vocabulary import XSD
from kgml.sources.base import Source
from kgml.tasks.choosing_labels import values_by
from kgml.tasks.target import Number

_MIDNIGHT = re.compile("[T ]00:00(:00([.]0+)?)?")  # as pandas spells a day
MAX_AMOUNT = 1e100  # so that squares and sums stay finite

Stated = Sequence[tuple[str, Term]]  # entities, each with one of its values


@dataclass(frozen=True, repr=False)
class NumberTask(Tabular):
    """What `make_task` picks for a number. `to_frame` gives each entity and its value."""

    entities: tuple[str, ...]  # sorted
    values: tuple[float, ...]  # one for each entity, with dates in years
    target: Number
    of_class: str | None = None
    notes: tuple[Note, ...] = ()
    choices: Mapping[str, Any] = field(default_factory=dict, compare=False)  # of `make_task`

    @property
    def predicate(self) -> str | None:
        return self.target.predicate

    @property
    def unlabelled(self) -> tuple[str, ...]:
        return ()

    @property
    def original_labels(self) -> list[str]:
        """The values as text, which is how the walk holds what it may know of each entity."""
        return list(map(repr, self.values))

    @property
    def amounts(self) -> Floats:
        return np.array(self.values, float)

    def without(self, entities: Collection[str]) -> "NumberTask":
        pairs = zip(self.entities, self.values, strict=True)
        kept = {entity: value for entity, value in pairs if entity not in entities}
        return replace(self, entities=tuple(kept), values=tuple(kept.values()))

    def in_unit_of(self, stated: Stated) -> "NumberTask":
        """For plain numbers: in the unit of the stated values, or as dates, if most are those."""
        own, units = dict(zip(self.entities, self.values, strict=True)), Counter[str]()
        for entity, term in stated:
            if (found := _measured(term)) and found[0] != NUMBER:
                amount = float(as_amounts(np.array(found[1]), found[0]))
                units[_datatype(term, found[0])] += amount == own.get(entity)
        if 2 * max(units.values(), default=0) <= len(own):
            return self
        return replace(self, target=Number(units.most_common(1)[0][0], self.predicate))

    @property
    def summary(self) -> str:
        low, middle, high = map(self.target.text, np.quantile(self.amounts, [0, 0.5, 1]).tolist())
        entities = counted(len(self.entities), "entity", "entities")
        spread = f"{low} to {high}, median {middle}"
        return f"A task of {entities}, each with a {self.target.noun}: {spread}"

    def _columns(self) -> dict[str, Sequence[Any]]:
        return {"entity": self.entities, "value": self.target.shown(self.amounts)}


def stated_values(source: Source, entities: list[str], predicate: str) -> Stated:
    owner, values = values_by(source, entities, predicate)
    subjects = map(entities.__getitem__, owner.tolist())
    return sorted(zip(subjects, source.graph.terms_of(values), strict=True))


def number_term(text: str, like: Number | None = None) -> Term:
    """A user's text as a literal. It takes the unit of `like`, and a year is then a date."""
    text = text.strip()
    text = text[:10] if _MIDNIGHT.fullmatch(text[10:]) else text
    return literal(text, like.datatype if like and like.scale != NUMBER else STRING)


def number_task(
    stated: Stated,
    predicate: str | None,
    names: Names,
    of_class: str | None = None,
    notes: Iterable[Note] = (),
    like: Number | None = None,
) -> NumberTask:
    """Each entity's value on the commonest scale, or on that of `like`. Of several, the median."""
    measured = {term: _measured(term) for _, term in stated}
    target = like or _target(stated, measured, predicate, names)
    found: dict[str, list[float]] = {}
    for entity, term in sorted(stated):
        if (own := measured[term]) and own[0] == target.scale:
            found.setdefault(entity, []).append(own[1])
    if not found:
        raise KgmlError(f"None of the values is {scale_name(target.scale, names)}, as in training.")
    notes = [*notes, *_notes(stated, measured, found, target, names)]
    warn(*notes)
    amounts = iter(as_amounts(np.concatenate(list(found.values())), target.scale).tolist())
    values = tuple(median({next(amounts) for _ in own}) for own in found.values())
    return NumberTask(tuple(found), values, target, of_class, tuple(notes))


def scale_name(scale: str, names: Names) -> str:
    return {NUMBER: "a plain number", DATE: "a date"}.get(scale) or f"in {names.shorten(scale)}"


def refuse_for_numbers(**options: object) -> None:
    """Refuse the first of these options that is given."""
    for name, given in options.items():
        if given is not None:
            raise KgmlError(option(name), " does not go with a number or a date. Leave it out.")


Measured = Mapping[Term, tuple[str, float] | None]


def _measured(term: Term) -> tuple[str, float] | None:
    found = measure(term) if is_literal(term) else None
    return found if found and abs(found[1]) <= MAX_AMOUNT else None


def _target(stated: Stated, measured: Measured, predicate: str | None, names: Names) -> Number:
    """Its datatype is the finest that a tenth of the values have."""
    scales = Counter(sorted(own[0] for _, term in stated if (own := measured[term])))
    if not scales:
        what = f"value of {names.show(predicate)}" if predicate else "label"
        examples = some_of(dict.fromkeys(names.show(term) for _, term in stated[:20]))
        raise KgmlError(
            f"No {what} is a number or a date: {examples}. Write numbers as -1234.5 and dates as"
            " 2024-01-31, or leave out ",
            option("kind"),
            ".",
        )
    ((scale, size),) = scales.most_common(1)
    terms = (term for _, term in stated if (found := measured[term]) and found[0] == scale)
    datatypes = Counter(sorted(_datatype(term, scale) for term in terms)).most_common()
    usual = [each for each, count in datatypes if 10 * count >= size] or [datatypes[0][0]]
    return Number(max(usual, key=lambda each: steps_in_one(each) or np.inf), predicate)


def _datatype(term: Term, scale: str) -> str:
    """One of XSD's or a unit. For a plain string or a date of schema.org, the spelling tells."""
    text, datatype, _ = split_literal(term)
    if datatype != STRING and (scale != DATE or datatype.startswith(XSD)):
        return datatype
    if scale == NUMBER:
        return INTEGER if text.lstrip("+-").isdigit() else DOUBLE
    return (YEAR, MONTH, DAY)[min(text[1:].count("-"), 2)]


def _notes(
    stated: Stated, measured: Measured, found: dict[str, list[float]], target: Number, names: Names
) -> Iterable[Note]:
    others = {entity: measured[term] for entity, term in stated if entity not in found}
    reasons = Counter(
        scale_name(own[0], names) if own else "no number or date" for own in others.values()
    )
    for reason, count in sorted(reasons.items()):
        yield Note(
            f"Left out {counted(count, 'entity', 'entities')} whose value is {reason}:"
            f" the target is {scale_name(target.scale, names)}.",
            topic=Topic.LEFT_OUT,
        )
    if several := sum(len(set(own)) > 1 for own in found.values()):
        yield Note(
            f"Took the median for {counted(several, 'entity', 'entities')} with several values."
        )
