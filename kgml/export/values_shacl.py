"""A model of values as one SHACL rule (SHACL Advanced Features), which holds its query.

An engine gives each rule the triples of those before it. A suggestion must not be evidence for
another, so all predicates share one rule, and that has one focus node and so runs once.
"""

from collections.abc import Sequence

from kgml.export.identity import namespace, values_checksum
from kgml.export.turtle import Document, blank, decimal
from kgml.export.values_sparql import values_to_sparql
from kgml.models.learned import LearnedValues
from kgml.rdf.serializer import quoted

_ONCE = "Apply this rule once. Run again on its own triples, it would take them for facts."


def values_to_shacl(
    model: LearnedValues, entities: Sequence[str] | None, min_precision: float
) -> str:
    lines = values_to_sparql(model, entities, min_precision).split("\n")
    query = '"""' + "\n".join(quoted(line)[1:-1] for line in lines) + '"""'
    shapes = Document(model.parts[0], namespace(values_checksum(model)), "sh")
    shapes.say(
        ":suggestions",
        "a sh:NodeShape ; sh:targetNode :model",
        f"rdfs:comment {quoted(_ONCE)}",
        f"kgml:precision {decimal(min_precision)}",
        "sh:rule " + blank("a sh:SPARQLRule", f"sh:construct {query}"),
    )
    return shapes.text()
