"""Rules that stand alone, in words and as triples."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import TYPE_CHECKING

from kgml._util.text import columns, fill, hanging, painted, percent, visible
from kgml.conditions.wording import describe_link
from kgml.export.model_turtle import to_turtle, values_to_turtle
from kgml.export.outline import label_name, prefixes_used
from kgml.export.text import BOLD, DIM
from kgml.models.learned import Learned, LearnedValues
from kgml.models.rules import StandaloneRule, conditions_of, rule_clauses
from kgml.rdf.names import Names
from kgml.rdf.vocabulary import KGML
from kgml.tasks.target import Stated

if TYPE_CHECKING:
    import rdflib

_MIN_ROOM = 40
VARIABLES = (
    "?x is an entity that the predicate applies to, and no other variable is ?x. A walk starts"
    " there, and takes one of the fitting links at random at each step."
)
_MENTIONS = "?x is the subject and ?y the object, where a text mentions both."


def rules_text(
    model: Learned, rules: Sequence[StandaloneRule], colour: bool, line_width: int
) -> list[str]:
    """Under each label its rules, with a premise a line."""
    figures = [
        (percent(rule.precision), f"({rule.correct:,} of {rule.support:,})") for rule in rules
    ]
    margins, lines = iter(columns(figures, "><")), []
    indent = max((len(row) for row in columns(figures, "><")), default=0) + 4
    is_narrow = line_width - indent - 4 < _MIN_ROOM  # so that the figures take a line of their own
    indent = 4 if is_narrow else indent
    room = line_width - indent - 4
    for said, its_rules in groupby(rules, lambda rule: conclusion(rule, model.names)):
        lines += ["", painted(said, BOLD, colour)]
        for rule in its_rules:
            rows = []
            for position, words in enumerate(rule_clauses(rule, model.names)):
                opening = "and " if position else "if " if rule.premises else ""
                head, *rest = fill(_pieces(visible(words), rule, room), room)
                rows += [opening + head, *("    " + more for more in rest)]
            lines.append(f"  {next(margins)}".ljust(indent) + ("" if is_narrow else rows.pop(0)))
            lines += [" " * indent + row for row in rows]
    if any(rule.step for rule in rules):
        variables = _MENTIONS if isinstance(model.target, Stated) else VARIABLES
        lines += ["", *fill(variables.split(" "), line_width)]
    if rules and (prefixes := prefixes_used(model, conditions_of(rules))):
        table = columns([(f"{prefix}:", iri) for prefix, iri in prefixes.items()], "<<")
        lines += ["", *(painted(line, DIM, colour) for line in table)]
    return lines


def _pieces(words: str, rule: StandaloneRule, room: int) -> list[str]:
    """Between which a line may break. A triple with variables stays whole if it has room."""
    pieces = re.split(r"(?<=,) (?=\?)| (?=\((?:in|on|for) a)" if rule.step else " ", words)
    return [row for piece in pieces for row in hanging(piece, room)]


def conclusion(rule: StandaloneRule, names: Names) -> str:
    if rule.step:
        return visible(describe_link("?x", rule.step, "?y", names))
    return label_name(rule.label, names)


def rules_graph(model: Learned | LearnedValues, rules: Sequence[StandaloneRule]) -> "rdflib.Graph":
    """What the model file says of the rules, their labels and their conditions."""
    import rdflib

    if isinstance(model, Learned):
        text = to_turtle(replace(model, rules=tuple(rules)))
    else:
        parts = (
            replace(part, rules=tuple(rule for rule in rules if rule in (part.rules or ())))
            for part in model.parts
        )
        text = values_to_turtle(LearnedValues(tuple(parts)))
    whole = rdflib.Graph().parse(data=text, format="turtle")
    graph = rdflib.Graph(namespace_manager=whole.namespace_manager)
    pending = list(whole.subjects(rdflib.RDF.type, rdflib.URIRef(KGML + "Rule")))
    while pending:
        if (node := pending.pop(), None, None) not in graph:
            graph += whole.triples((node, None, None))
            pending += whole.objects(node)
    return graph
