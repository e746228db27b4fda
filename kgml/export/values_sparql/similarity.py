"""The entities that are similar to ?entity, as `truth/similarity.py` weighs them."""

from collections.abc import Callable

from kgml.conditions.candidates import WHOLE_WALK
from kgml.rdf.paths import Step
from kgml.sparql.matches import braced, select, union
from kgml.truth.candidates import Steps
from kgml.truth.similarity import HOLDERS, MAX_SHARED, PRECISION

Link = Callable[[str, Step, str], str]  # the pattern of a link from one variable to another


def votes(target: Step, steps: Steps, link: Link, only: str, case: str) -> str:
    """A row for each similar entity and ?value of it, with that entity's part as ?weight."""
    weights = _weights(target, steps, link, only, case)
    totals = select("?entity (SUM(?own) AS ?total)", weights, "GROUP BY ?entity")
    lines = [
        braced(select("?entity ?other ?own", weights)),
        braced(totals),
        f"BIND(xsd:integer(FLOOR(?own * {WHOLE_WALK} / ?total)) AS ?weight) FILTER(?weight > 0)",
    ]
    others = braced(select("?entity ?other ?weight", "\n".join(lines)))
    return f"{others}\n{link('?other', target, '?value')}"


def _weights(target: Step, steps: Steps, link: Link, only: str, case: str) -> str:
    """?entity, ?other and its ?own weight."""
    worth = " + ".join(f"IF(?holders <= {most}, 1, 0)" for most in HOLDERS)
    traits = union([_sharing(step, link, only, case) for step in steps])
    shared = select(f"?entity ?other (SUM({worth}) AS ?shared)", traits, "GROUP BY ?entity ?other")
    every = union([f"{link('?other', step, '?end')} FILTER(!isLiteral(?end))" for step in steps])
    having = select("DISTINCT ?other", f"{link('?other', target, '?end')} FILTER(!isLiteral(?end))")
    return "\n".join(
        [
            braced(shared),
            braced(having),
            braced(select("?other (COUNT(?end) AS ?links)", every, "GROUP BY ?other")),
            f"BIND(IF(?shared > {MAX_SHARED}, {MAX_SHARED}, ?shared) AS ?kept)",
            f"BIND(xsd:integer(FLOOR(?kept * ?kept * {PRECISION} / (?links + 1))) AS ?root)",
            "BIND(?root * ?root AS ?own) FILTER(?root > 0 && !sameTerm(?entity, ?other))",
        ]
    )


def _sharing(step: Step, link: Link, only: str, case: str) -> str:
    """A row for each trait by the step that ?other shares, with the number of its ?holders."""
    few = f"GROUP BY ?node HAVING(COUNT(?holder) <= {HOLDERS[0]})"
    holding = f"{link('?holder', step, '?node')} FILTER(!isLiteral(?node) && !isLiteral(?holder))"
    counts = select("?node (COUNT(?holder) AS ?holders)", holding, few)
    lines = filter(None, [only, link("?entity", step, "?node"), case, braced(counts)])
    own = select("?entity ?node ?holders", "\n".join(lines))
    return f"{braced(own)}\n{link('?other', step, '?node')}"
