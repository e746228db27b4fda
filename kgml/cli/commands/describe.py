from argparse import Namespace
from collections.abc import Sequence

from kgml.cli.inputs import source_of
from kgml.cli.terminal import say
from kgml.export.plain import columns, counted, fill, visible
from kgml.overview import Overview, Usage, describe_source
from kgml.wording import describe_path

_HEADER = ["predicate", "have it", "each", "values", "most common"]
_LISTED = 30
_VALUE_ROOM, _VALUES_ROOM = 44, 60  # columns


def run(args: Namespace) -> None:
    overview = describe_source(source_of(args), args.of_class)
    most = None if args.all else _LISTED
    parts = [_classes(overview, most)] if overview.classes else []
    parts += [_predicates(overview, most)] if overview.predicates else []
    say("\n\n".join(map("\n".join, parts)) or visible(f"{overview.source} has no triples."))


def _classes(overview: Overview, most: int | None) -> list[str]:
    classes = overview.classes
    rows = [(f"{members:,}", overview.names.show(iri)) for iri, members in classes[:most]]
    told = "Classes of" if overview.partial else counted(len(classes), "class", "classes") + " in"
    caution = ", counted on only a part of it" * overview.partial
    return [
        visible(f"{told} {overview.source}{caution}"),
        "",
        *columns([("members", "class"), *rows], "><"),
        *_more(classes, most),
        "",
        "--class C lists the predicates of a class, from which to choose a --target.",
    ]


def _predicates(overview: Overview, most: int | None) -> list[str]:
    who = counted(overview.entities, "entity", "entities")
    who += f" of class {overview.names.show(overview.of_class)}" if overview.of_class else ""
    who += f" in {overview.source}"
    if overview.sampled < overview.entities:
        who += f", judged by a sample of {overview.sampled:,}"
    lines = [visible(f"The first {who}" if overview.partial else who)]
    for inverse in False, True:
        if usages := [each for each in overview.predicates if each.step.inverse == inverse]:
            header = ["linked from", "have it", "each"] if inverse else _HEADER
            rows = [_row(usage, overview)[: len(header)] for usage in usages[:most]]
            lines += ["", *columns([header, *rows], "<>>><"), *_more(usages, most)]
    return lines


def _row(usage: Usage, overview: Overview) -> list[str]:
    def brief(term: str) -> str:
        text = visible(overview.names.show(term))
        half = _VALUE_ROOM // 2  # an IRI's end tells the most
        return text if len(text) <= _VALUE_ROOM else f"{text[:half]}…{text[1 - half :]}"

    share = usage.entities / overview.sampled
    values = fill([f"{brief(term)} ({count:,})" for term, count in usage.top], _VALUES_ROOM, ", ")
    return [
        describe_path((usage.step,), overview.names),
        "<1%" if share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}",
        f"{usage.links / usage.entities:,.1f}",
        f"{usage.distinct:,}" if usage.distinct else "",
        values[0] if values else "",
    ]


def _more(listed: Sequence[object], most: int | None) -> list[str]:
    hidden = len(listed) - len(listed[:most])
    return [f"... and {hidden:,} more, which --all lists"] if hidden else []
