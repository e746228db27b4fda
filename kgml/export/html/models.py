"""A model in HTML: the tree and its rules, or the weightiest evidence."""

from collections.abc import Mapping, Sequence
from functools import cache, partial

from kgml.conditions import Condition
from kgml.conditions.wording import Span, clauses
from kgml.export.html.markup import Html, joined, link, listed, scrolling, style, table, tag
from kgml.export.outline import colour_of, evidence, label_name, outcome, prefixes_used, title
from kgml.export.svg import to_svg
from kgml.models.learned import Learned
from kgml.models.predictors import as_tree
from kgml.models.rules import shown_premises
from kgml.models.trees import Tree
from kgml.rdf.labels import Label
from kgml.rdf.names import Names

_EVIDENCE = 8  # conditions for each label


def model_view(model: Learned) -> Html:
    if as_tree(model.predictor):
        return scrolling(Html(to_svg(model)))
    heading, by_label = evidence(model, _EVIDENCE)
    greatest = max((weight for reasons in by_label for _, weight in reasons), default=1)
    parts = [tag("p", f"{title(model)}. {heading}")]
    for label, reasons in enumerate(by_label):
        rows = []
        for condition, weight in reasons:
            style = f"width:{weight / greatest:.0%};background:{colour_of(label)}"
            cells = f"{weight:+.3f}", tag("div", style=style), _words(condition, model.names)
            rows.append(tag("tr", *(tag("td", cell) for cell in cells)))
        shown = tag("table", *rows, kind="evidence") if rows else tag("p", "Nothing speaks for it.")
        parts += [tag("h4", label_mark(model.labels, label, model.names)), shown]
    return joined(parts)


def rules_view(model: Learned, tree: Tree, examples: Mapping[int, Sequence[Html]]) -> Html:
    """A row for each leaf. `examples` has links to some of the entities that reach it."""
    words = cache(partial(_words, names=model.names))
    rows: list[list[str]] = [["if", "then", "for example"]]
    for rule in tree.rules():
        leaf, (premises, more) = rule.leaf, shown_premises(rule)
        tests: list[str] = [
            joined(["" if holds else tag("b", "not: "), words(c)]) for c, holds in premises
        ]
        tests += [tag("i", f"and {more} more questions in the tree")] if more else []
        label, _, confidence, counts, _ = outcome(model, tree, leaf)
        mark = label_mark(model.labels, label, model.names)
        then = joined([mark, tag("div", f"{confidence} ({counts})", kind="faint")])
        rows.append([listed(tests or ["always"]), then, listed(examples.get(leaf, ()))])
    return table(rows, kind="rules")


def label_mark(labels: Sequence[Label], label: int, names: Names) -> Html:
    """A label, behind its colour in the pictures."""
    name = link(labels[label], label_name(labels[label], names))
    return tag("span", name, kind="swatch", style=f"border-color:{colour_of(label)}")


def prefixes_view(models: Sequence[Learned]) -> Html:
    used = {p: iri for m in models for p, iri in prefixes_used(m, m.predictor.conditions).items()}
    rows = [[f"{prefix}:", iri] for prefix, iri in sorted(used.items())]
    return table([["prefix", "stands for"], *rows], kind="words") if rows else Html()


def _words(condition: Condition, names: Names) -> Html:
    """The condition in words, in which each term is a link."""
    phrases = [phrase for clause in clauses(condition, names) for phrase in clause]
    spans = [span for phrase in phrases for span in (Span(" "), *phrase)][1:]
    return joined(link(iri, text) if iri else text for text, iri in spans)


def model_html(model: Learned) -> str:
    return str(tag("div", style(), model_view(model), kind="kgml"))
