"""What `describe` found, and how it is shown."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from kgml._util.html import render
from kgml._util.text import columns, counted, fill, percent, visible
from kgml.conditions.wording import describe_path
from kgml.rdf.names import Names
from kgml.rdf.paths import Step
from kgml.rdf.terms import Term

if TYPE_CHECKING:
    import pandas as pd


class Usage(NamedTuple):
    """How the sampled entities use a predicate, forwards or backwards."""

    step: Step
    entities: int  # how many have it
    links: int
    distinct: int  # values; 0 where they were not read: backwards, or too many on a server
    top: list[tuple[Term, int]]  # the most common values, and how many entities have each


@dataclass(frozen=True, repr=False)
class Description:
    """A source's classes, or the predicates that some of its entities have."""

    source: str
    classes: list[tuple[str, int]]  # largest first, each with the members that have that very type
    of_class: str | None
    entities: int  # in the class and its subclasses; without one, rows or subjects
    sampled: int  # how many of them `predicates` tells of
    predicates: list[Usage]  # forwards first, then the most common first
    names: Names
    partial: bool = False  # a server was too large to count: sizes are lower bounds
    listed: int | None = 30  # how many classes, and predicates each way, are displayed

    def to_frame(self) -> "pd.DataFrame":
        """A row for each predicate and direction or, where there are none, for each class."""
        import pandas as pd

        if not self.predicates:
            return pd.DataFrame(self.classes, columns=["class", "members"])
        rows = [(step.predicate, step.inverse, *counts) for step, *counts in self.predicates]
        return pd.DataFrame(rows, columns=["predicate", "inverse", *Usage._fields[1:]])

    def __repr__(self) -> str:
        parts = [_classes(self)] if self.classes else []
        parts += [_predicates(self)] if self.predicates else []
        return "\n\n".join(map("\n".join, parts)) or visible(f"{self.source} has no triples.")

    def _repr_html_(self) -> str:
        return render("notebook/text.html", lines=repr(self).split("\n"))


_HEADER = ["predicate", "have it", "each", "values", "most common"]

_VALUE_ROOM, _VALUES_ROOM = 44, 60  # columns


def _classes(description: Description) -> list[str]:
    classes, most = description.classes, description.listed
    rows = [(f"{members:,}", description.names.show(iri)) for iri, members in classes[:most]]
    told = (
        "Classes of" if description.partial else counted(len(classes), "class", "classes") + " in"
    )
    caution = ", counted on only a part of it" * description.partial
    return [
        visible(f"{told} {description.source}{caution}"),
        "",
        *columns([("members", "class"), *rows], "><"),
        *_more(classes, most),
    ]


def _predicates(description: Description) -> list[str]:
    who = counted(description.entities, "entity", "entities")
    who += (
        f" of class {description.names.show(description.of_class)}" if description.of_class else ""
    )
    who += f" in {description.source}"
    if description.sampled < description.entities:
        who += f", judged by a sample of {description.sampled:,}"
    most = description.listed
    lines = [visible(f"The first {who}" if description.partial else who)]
    for inverse in False, True:
        if usages := [each for each in description.predicates if each.step.inverse == inverse]:
            header = ["linked from", "have it", "each"] if inverse else _HEADER
            rows = [_row(usage, description)[: len(header)] for usage in usages[:most]]
            lines += ["", *columns([header, *rows], "<>>><"), *_more(usages, most)]
    return lines


def _row(usage: Usage, description: Description) -> list[str]:
    def brief(term: str) -> str:
        text = visible(description.names.show(term))
        half = _VALUE_ROOM // 2  # an IRI's end tells the most
        return text if len(text) <= _VALUE_ROOM else f"{text[:half]}…{text[1 - half :]}"

    share = usage.entities / description.sampled
    values = fill([f"{brief(term)} ({count:,})" for term, count in usage.top], _VALUES_ROOM, ", ")
    return [
        describe_path((usage.step,), description.names),
        percent(share),
        f"{usage.links / usage.entities:,.1f}",
        f"{usage.distinct:,}" if usage.distinct else "",
        values[0] if values else "",
    ]


def _more(listed: Sequence[object], most: int | None) -> list[str]:
    hidden = len(listed) - len(listed[:most])
    return [f"... and {hidden:,} more"] if hidden else []
