"""A tree in Graphviz's DOT."""

from kgml._util.text import wrap
from kgml.conditions import Condition
from kgml.conditions.wording import clauses
from kgml.export.outline import colour_of, outcome, title, wrapped
from kgml.models.learned import Learned
from kgml.tasks.target import Stated, Values

_ROOM = 60


def to_dot(*models: Learned) -> str:
    """Each part of a model of values is a cluster, if there are several."""
    labels = [f"label={_quoted([title(model)])}, " for model in models]
    lines = [
        "digraph tree {",
        f'  graph [{labels[0] * (len(models) == 1)}labelloc=t, fontname="Helvetica"];',
        '  node [shape=box, style="rounded,filled", fillcolor="#f3f5f7", fontname="Helvetica"];',
        '  edge [fontname="Helvetica"];',
    ]
    if len(models) == 1:
        return "\n".join([*lines, *_statements(models[0], "n"), "}", ""])
    for index, model in enumerate(models):
        lines += [f"  subgraph cluster{index} {{", f"    graph [{labels[index]}labelloc=t];"]
        lines += [*(f"  {line}" for line in _statements(model, f"part{index}_")), "  }"]
    return "\n".join([*lines, "}", ""])


def _statements(model: Learned, prefix: str) -> list[str]:
    """A two-way split is a question with a yes and a no. A wider one numbers its branches."""
    tree = model.require_tree("be drawn")

    def rows(condition: Condition, opening: str = "") -> list[str]:
        return wrapped(clauses(condition, model.names, opening), _ROOM)

    lines, rows_are = [], "candidates" if isinstance(model.target, Values | Stated) else "entities"
    for index, node in enumerate(tree.nodes):
        label, name, *_ = verdict = outcome(model, tree, index)
        if not node.branches:
            text = _quoted([*wrap(name, _ROOM), *wrap(verdict.figures(), _ROOM)])
            colour = colour_of(label)
            lines.append(
                f'  {prefix}{index} [label={text}, fillcolor="{colour}", fontcolor=white];'
            )
            continue
        asked = [condition for condition, _ in node.branches if condition]
        if len(asked) == 1:
            question, answers = rows(asked[0]), [["yes"], ["no"]]
        else:
            question = ["the first that holds"]
            answers = [rows(each, f"{i}.") for i, each in enumerate(asked, 1)] + [["otherwise"]]
        text = _quoted([*question, f"({sum(node.counts):,} {rows_are})"])
        lines.append(f"  {prefix}{index} [label={text}];")
        for (_, child), answer in zip(node.branches, answers, strict=True):
            lines.append(f"  {prefix}{index} -> {prefix}{child} [label={_quoted(answer)}];")
    return lines


def _quoted(rows: list[str]) -> str:
    # Graphviz reads both backslash escapes and HTML entities inside quotes.
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    return '"' + "".join(row.translate(escapes) + "\\l" for row in rows) + '"'
