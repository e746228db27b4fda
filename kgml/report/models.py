"""A model in HTML: the tree and its rules, or the weightiest evidence."""

import re
from collections.abc import Mapping, Sequence
from functools import cache, partial

from kgml.conditions import Condition, iris_of, members_of
from kgml.export.outline import (
    clauses,
    colour_of,
    evidence,
    label_name,
    outcome,
    prefixes_used,
    title,
)
from kgml.export.plain import visible
from kgml.export.svg import to_svg
from kgml.model import Model, Tree
from kgml.names import Names
from kgml.report.markup import Html, joined, link, listed, scrolling, table, tag

_EVIDENCE = 8  # conditions for each label
_LONGEST_RULE = 10  # answers of each kind; the end of a long chain would repeat the whole tree


def model_view(model: Model) -> Html:
    if isinstance(model.predictor, Tree):
        return scrolling(Html(to_svg(model)))
    heading, by_label = evidence(model, _EVIDENCE)
    greatest = max((weight for reasons in by_label for _, weight in reasons), default=1)
    parts = [tag("p", f"{title(model)}. {heading}:")]
    for label, reasons in enumerate(by_label):
        rows = []
        for condition, weight in reasons:
            style = f"width:{weight / greatest:.0%};background:{colour_of(label)}"
            cells = f"{weight:+.3f}", tag("div", style=style), _words(condition, model.names)
            rows.append(tag("tr", *(tag("td", cell) for cell in cells)))
        shown = tag("table", *rows, kind="evidence") if rows else tag("p", "Nothing speaks for it.")
        parts += [tag("h4", label_mark(model.labels, label, model.names)), shown]
    return joined(parts)


def rules_view(model: Model, tree: Tree, examples: Mapping[int, Sequence[Html]]) -> Html:
    """A row for each leaf. `examples` has links to some of the entities that reach it."""
    words = cache(partial(_words, names=model.names))
    rows: list[list[str]] = [["if", "then", "for example"]]
    for leaf, holds, fails in tree.rules():
        tests: list[str] = []
        for answer, asked in ("yes", holds), ("no", fails):
            if (earlier := len(asked) - _LONGEST_RULE) > 1:
                asked = asked[earlier:]
                tests.append(tag("i", f"{answer} to {earlier} earlier questions in the tree"))
            opening = tag("b", "not: ") if answer == "no" else ""
            tests += [joined([opening, words(condition)]) for condition in asked]
        label, _, confidence, counts, _ = outcome(model, tree, leaf)
        mark = label_mark(model.labels, label, model.names)
        then = joined([mark, tag("div", f"{confidence} ({counts})", kind="faint")])
        rows.append([listed(tests or ["always"]), then, listed(examples.get(leaf, ()))])
    return table(rows, kind="rules")


def label_mark(labels: Sequence[str], label: int, names: Names) -> Html:
    """A label, behind its colour in the pictures."""
    name = link(labels[label], label_name(labels[label], names))
    return tag("span", name, kind="swatch", style=f"border-color:{colour_of(label)}")


def prefixes_view(models: Sequence[Model]) -> Html:
    used = {p: iri for m in models for p, iri in prefixes_used(m, m.predictor.conditions).items()}
    rows = [[f"{prefix}:", iri] for prefix, iri in sorted(used.items())]
    return table([["prefix", "stands for"], *rows], kind="words") if rows else Html()


def _words(condition: Condition, names: Names) -> Html:
    """The condition in words, in which each term is a link."""
    iris = {visible(names.show(i)): i for member in members_of(condition) for i in iris_of(member)}
    sentence = " ".join(piece for clause in clauses(condition, names) for piece in clause)
    if not iris:
        return joined([sentence])
    terms = "|".join(map(re.escape, sorted(iris, key=len, reverse=True)))
    pieces = re.split(f"({terms})", sentence)
    return joined(link(iris[piece], piece) if piece in iris else piece for piece in pieces)
