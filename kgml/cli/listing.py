"""Triples, predictions and links as a list to read: short names, in lines that fit a terminal."""

import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, repeat

from kgml._util.text import fill, hanging, percent, visible
from kgml.cli.terminal import line_width
from kgml.export.triples import WeighedTriples
from kgml.linking.links import Links
from kgml.models.estimates import describe_value
from kgml.models.explanations import Explanation
from kgml.prediction import NumberPredictions, Predictions
from kgml.rdf.labels import Label
from kgml.rdf.names import Names
from kgml.sources.base import Source
from kgml.sources.runs import one_run
from kgml.sources.titles import with_codes
from kgml.values.best import BestValues

_MARGIN = 6  # columns, for a probability


def is_for_reading(args: Namespace) -> bool:
    """Programs get the table, with full IRIs, unless they ask for this."""
    return args.to == "text" if args.to else not args.output and sys.stdout.isatty()


def triples_listed(
    found: WeighedTriples, source: Source, explanations: Sequence[Explanation] | None
) -> str:
    triples = [(each.subject, each.predicate, each.object) for each in found]
    names, lines = names_of(source, found.prefixes, chain(*triples)), list[str]()
    for each, triple, more in zip(found, triples, _reasons(explanations), strict=False):
        # An explanation may only repeat the reason, with the triples behind it.
        is_repeated = " and ".join(line for line in more if line[0] != " ") == each.reason
        quoted = (f"{name}: {getattr(each, name)}" for name in found.quoted)
        below = [*([] if is_repeated else [each.reason]), *more, *quoted]
        lines += _entry(percent(each.probability), _shown(triple, names), below)
    return "".join(f"{line}\n" for line in lines)


def predictions_listed(
    found: Predictions | BestValues, source: Source, explanations: Sequence[Explanation] | None
) -> str:
    model = found.model if isinstance(found, Predictions) else found.applied.model.parts[0]
    names = names_of(source, model.names.prefixes, chain(found.entities, found.labels))
    if isinstance(found, NumberPredictions):
        values, low, high = (
            [describe_value(each, found.target, names) for each in amounts.tolist()]
            for amounts in (found.values, found.low, found.high)
        )
        answers = list(map("{} (80%: {} to {})".format, values, low, high))
        chances = [""] * len(answers)
    else:
        answers = [label.shown(names) if label else "(nothing)" for label in found.labels]
        sure = zip(found.labels, found.confidence.tolist(), strict=True)
        chances = [percent(probability) if label else "-" for label, probability in sure]
    rows = zip(chances, found.entities, answers, _reasons(explanations), strict=False)
    entries = (_entry(p, [names.show(it), f"→ {answer}"], more) for p, it, answer, more in rows)
    return "".join(f"{line}\n" for line in chain(*entries))


def links_listed(links: Links, source: Source) -> str:
    """Each row's name and its entity."""
    names = names_of(source, {}, filter(None, links.entities))
    rows = zip(links.table.columns[links.table.key], links.entities, strict=True)
    entries = (
        _entry(str(number), [name, f"→ {names.show(entity) if entity else '(nothing)'}"], [])
        for number, (name, entity) in enumerate(rows, start=1)
    )
    return "".join(f"{line}\n" for line in chain(*entries))


@one_run()
def names_of(source: Source, prefixes: Mapping[str, str], named: Iterable[str]) -> Names:
    """With the labels of those that are codes, such as wd:Q5."""
    iris = {each for each in named if each and (not isinstance(each, Label) or each.is_iri)}
    return with_codes(source.names.with_prefixes(prefixes), source, iris)


def _shown(terms: Iterable[str], names: Names) -> Iterator[str]:
    return (each.shown(names) if isinstance(each, Label) else names.show(each) for each in terms)


def _reasons(explanations: Sequence[Explanation] | None) -> Iterable[list[str]]:
    return repeat([]) if explanations is None else (each.lines() for each in explanations)


def _entry(chance: str, head: Iterable[str], below: Iterable[str]) -> list[str]:
    """What is said of it stands further in than the head, so that the eye can run down those."""
    margin, room = " " * _MARGIN * bool(chance), line_width()
    # The head is broken between its terms, where they have room.
    free = room - len(margin)
    first, *rest = fill((row for term in head for row in hanging(visible(term), free)), free)
    more = (hanging(f"{margin}  {visible(line)}", room, 4) for line in below if line)
    opening = f"{chance}  ".rjust(_MARGIN) if chance else ""
    return [opening + first, *(margin + row for row in rest), *chain(*more)]
