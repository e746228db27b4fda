"""Rules that stand alone, in words and as triples."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import TYPE_CHECKING

from kgml._util.text import columns, fill, painted, visible
from kgml.export.model_turtle import to_turtle
from kgml.export.outline import label_name, prefixes_used
from kgml.export.text import BOLD, DIM
from kgml.models.learned import Learned
from kgml.models.rules import StandaloneRule, conditions_of, describe_premises
from kgml.rdf.vocabulary import KGML

if TYPE_CHECKING:
    import rdflib

_MIN_ROOM = 30


def rules_text(
    model: Learned, rules: Sequence[StandaloneRule], colour: bool, line_width: int
) -> list[str]:
    """Under each label its rules, with a premise a line."""
    figures = [
        (f"{rule.precision:.0%}", f"({rule.correct:,} of {rule.support:,})") for rule in rules
    ]
    margins, lines = iter(columns(figures, "><")), []
    indent = max((len(row) for row in columns(figures, "><")), default=0) + 4
    room = max(line_width - indent - 4, _MIN_ROOM)
    for label, its_rules in groupby(rules, lambda rule: rule.label):
        lines += ["", painted(label_name(label, model.names), BOLD, colour)]
        for rule in its_rules:
            rows = []
            for position, words in enumerate(describe_premises(rule.premises, model.names)):
                opening = "and " if position else "if " if rule.premises else ""
                head, *rest = fill(visible(words).split(" "), room)
                rows += [opening + head, *("    " + more for more in rest)]
            lines.append(f"  {next(margins)}".ljust(indent) + rows[0])
            lines += [" " * indent + row for row in rows[1:]]
    if rules and (prefixes := prefixes_used(model, conditions_of(rules))):
        table = columns([(f"{prefix}:", iri) for prefix, iri in prefixes.items()], "<<")
        lines += ["", *(painted(line, DIM, colour) for line in table)]
    return lines


def rules_graph(model: Learned, rules: Sequence[StandaloneRule]) -> "rdflib.Graph":
    """What the model file says of the rules, their labels and their conditions."""
    import rdflib

    whole = rdflib.Graph().parse(
        data=to_turtle(replace(model, rules=tuple(rules))), format="turtle"
    )
    graph = rdflib.Graph(namespace_manager=whole.namespace_manager)
    pending = list(whole.subjects(rdflib.RDF.type, rdflib.URIRef(KGML + "Rule")))
    while pending:
        if (node := pending.pop(), None, None) not in graph:
            graph += whole.triples((node, None, None))
            pending += whole.objects(node)
    return graph
