"""An evaluation in HTML."""

from collections.abc import Sequence

from kgml.evaluation.results import Result
from kgml.evaluation.tables import choices, label_rows, summary_rows
from kgml.export.html.markup import Html, joined, scrolling, table, tag
from kgml.export.outline import label_name
from kgml.rdf.names import Names

_MAX_CONFUSED_LABELS = 60


def scores_view(method: str, results: Sequence[Result], names: Names) -> Html:
    parts = [tag("p", f"{method}."), table(summary_rows(results))]
    for result in results:
        if result.learner != "majority" or len(results) == 1:
            parts.append(tag("h3", result.learner))
            if result.chosen:
                parts.append(tag("p", f"The grid search chose {choices(result)}."))
            parts.append(table(label_rows(result, names)))
            parts.append(_confusion(result, names))
    return joined(parts)


def _confusion(result: Result, names: Names) -> Html:
    if len(result.labels) > _MAX_CONFUSED_LABELS:
        return tag("p", "There are too many labels for a confusion matrix.")
    shown = [label_name(label, names) for label in result.labels]
    heads = (tag("th", str(i), title=name) for i, name in enumerate(shown, start=1))
    rows = [tag("tr", tag("th", "true \\ predicted"), *heads)]
    for true, (name, counts) in enumerate(zip(shown, result.confusion, strict=True)):
        cells = []
        for given, count in enumerate(counts):
            colour = "46,133,64" if given == true else "196,52,58"
            shade = f"background:rgba({colour},{0.06 + 0.5 * count / max(sum(counts), 1):.2f})"
            cells.append(tag("td", f"{count:,}", style=shade) if count else tag("td", "·"))
        rows.append(tag("tr", tag("th", f"{true + 1}. ", tag("bdi", name)), *cells))
    caption = tag("caption", "Confusion matrix")
    return scrolling(tag("table", caption, *rows, kind="numbers confusion"))
