"""A model in plain words."""

from kgml._util.arrays import NONE
from kgml._util.text import columns, counted, fill, painted, percent, visible, width
from kgml.conditions import AtLeast, Condition, Is
from kgml.conditions.wording import describe, describe_path
from kgml.export.number_terms import number_terms
from kgml.export.outline import (
    Card,
    Line,
    entry_clauses,
    evidence,
    label_name,
    outcome,
    parts,
    prefixes_used,
    title,
    wrapped,
)
from kgml.messages import some_of
from kgml.models.learned import Estimator, Learned, learned
from kgml.models.predictors import as_tree
from kgml.models.ranking import Ranker
from kgml.models.trees import Tree
from kgml.sources.text.graph import UNTYPED
from kgml.tasks.target import Number, Stated, Values

BOLD, DIM = "1", "2"
_LABEL_STYLES = ("1;34", "1;33", "1;32", "1;31", "1;35", "1;36")
_EVIDENCE = 5  # conditions shown for each label
_TRAITS = 6  # that are named, of those that tell whom a predicate applies to
_MIN_ROOM = 30
_MARGIN = " " * 10  # for a weight


def to_text(model: Learned | Estimator, colour: bool = False, line_width: int = 100) -> str:
    """A tree or a small weighted sum whole; of others, what matters most. `colour` is for
    terminals."""
    model, shown = learned(model), list[Condition]()
    if tree := as_tree(model.predictor):
        lines = _tree(model, tree, colour, line_width)
        shown += tree.conditions
    elif isinstance(model.target, Number):
        heading, terms = number_terms(model)
        lines = [*fill(heading.split(" "), line_width), ""]
        lines += columns([term[:2] for term in terms], "><")
        shown += (term.condition for term in terms if term.condition)
    else:
        card = evidence(model, _EVIDENCE)
        lines = _card(model, card, colour, max(line_width - len(_MARGIN), _MIN_ROOM))
        shown += (e.condition for entries in card.by_label for e in entries if e.condition)
    if isinstance(model.target, Values):
        lines += ["", *_candidates(model, model.target, line_width)]
    if isinstance(model.target, Stated):
        lines += ["", *_mentions(model, model.target, line_width)]
    if prefixes := prefixes_used(model, shown):
        rows = [(f"{prefix}:", namespace) for prefix, namespace in prefixes.items()]
        lines += ["", *(painted(line, DIM, colour) for line in columns(rows, "<<"))]
    return "\n".join([painted(title(model), BOLD, colour), *lines, ""])


def _candidates(model: Learned, target: Values, line_width: int) -> list[str]:
    """What "it" is in the conditions, and whom they are for."""
    common = f", or one of {counted(len(target.common), 'common value')}" * bool(target.common)
    compared = Ranker(target.step, model.predictor, NONE).compared
    others = ", or that an entity with a shared trait has" * bool(compared)
    text = f'"It" is a candidate: a node that a tested path leads to{others}{common}.'
    if steps := [describe_path((step,), model.names) for step in compared]:
        text += f" A trait is a link, or having some link, by {some_of(steps, _TRAITS)}"
        text += "." * (not text.endswith("..."))

    def listed(traits: tuple[AtLeast, ...]) -> str:
        names = model.names
        words = (
            names.show(t.test.value) if isinstance(t.test, Is) else describe_path(t.path, names)
            for t in traits
        )
        return some_of(words, _TRAITS)

    signs, bars = map(listed, target.domain)
    if model.scope:
        text += f" The model is for an entity that {describe(model.scope, model.names)}."
    else:
        text += " The model is for an entity that has a value already"
        text += f", or any of the links or classes {signs}" * bool(signs)
        text += f" and none of {bars}" * bool(bars)
        text += "." * (not text.endswith("..."))
    return fill(visible(text).split(" "), line_width)


def _mentions(model: Learned, target: Stated, line_width: int) -> list[str]:
    """Which pairs it is for, and how far to trust it."""
    subjects, objects = (
        " or ".join("untyped" if each == UNTYPED else f"a {model.names.show(each)}" for each in own)
        for own in (target.subjects, target.objects)
    )
    objects = objects or f"a {target.forms[0].holds}"
    surest = max((share for each in target.precisions for share in each.shares), default=0)
    text = (
        f"The subject is {subjects}, and the object is {objects}. NAME, DATE and NUMBER stand for"
        f" any mention. The surest new triples get {percent(surest)}."
    )
    return fill(visible(text).split(" "), line_width)


def _card(model: Learned, card: Card, colour: bool, room: int) -> list[str]:
    names = [label_name(label, model.names) for label in model.labels]
    lines = fill(card.heading.split(" "), room + len(_MARGIN))
    for label, entries in enumerate(card.by_label):
        if entries or not isinstance(model.target, Stated):
            lines += ["", _label(names[label], label, colour)]
        for entry in entries:
            head, *rest = wrapped(entry_clauses(entry, model.names), room, whole_words=True)
            if also := [f"{shown} {names[other]}," for other, shown in entry.also]:
                rows = fill(["also", *also[:-1], also[-1].removesuffix(",")], room - 3)
                rest += [painted(f"   {row}", DIM, colour) for row in rows]
            lines += [f"{entry.shown:>8}  {head}", *(_MARGIN + more for more in rest)]
    return lines


def _tree(model: Learned, tree: Tree, colour: bool, line_width: int) -> list[str]:
    text = []
    for number, lines in enumerate(parts(tree, model.names), start=1):
        if number > 1:
            text += ["", painted(f"Part {number}", BOLD, colour)]
        guides: list[str] = []
        for line in lines:
            del guides[line.level :]
            first = "".join(guides) + ("└─ " if line.last else "├─ ")
            guides.append("   " if line.last else "│  ")
            room = max(line_width - len(first), _MIN_ROOM)
            head, *rest = _branch(model, tree, line, colour, room)
            text.append(painted(first, DIM, colour) + head)
            opens = tree.nodes[line.node].branches and not line.part
            margin = painted("".join(guides) + ("│ " if opens else "  "), DIM, colour)
            text += [margin + more for more in rest]
    return text


def _branch(model: Learned, tree: Tree, line: Line, colour: bool, room: int) -> list[str]:
    rows = wrapped(line.clauses, room - 2, whole_words=True)
    label, name, confidence, counts, runner_up = verdict = outcome(model, tree, line.node)
    if line.part:
        bare = ending = f"→ see part {line.part}"
    elif tree.nodes[line.node].branches:
        return rows
    else:
        bare, figures = (
            f"→ {name} {verdict.figures()}",
            painted(f"({counts}{runner_up})", DIM, colour),
        )
        if not confidence and width(bare) > room - 2:  # a formula may be long
            said = (_label(row, label, colour) for row in fill(name.split(" "), room - 4))
            return [*rows, f"→ {next(said)}", *(f"  {row}" for row in (*said, figures))]
        ending = " ".join(filter(None, ["→", _label(name, label, colour), confidence, figures]))
    if len(rows) == 1 and width(f"{rows[0]} {bare}") <= room:
        return [f"{rows[0]} {ending}"]
    return [*rows, ending]


def _label(name: str, label: int, colour: bool) -> str:
    return painted(name, _LABEL_STYLES[label % len(_LABEL_STYLES)], colour)
