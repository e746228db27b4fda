"""The entities that are similar to ?entity, as `truth/similarity.py` weighs them."""

from collections.abc import Callable

from kgml.conditions.candidates import WHOLE_WALK
from kgml.rdf.paths import Step
from kgml.sparql.matches import braced, select, union
from kgml.truth.candidates import Steps
from kgml.truth.similarity import HOLDERS, MAX_SHARED, ROOT_SCALE

Link = Callable[[str, Step, str], str]  # the pattern of a link from one variable to another
_OTHER = "!isLiteral(?other) && !sameTerm(?entity, ?other)"


def votes(target: Step, steps: Steps, link: Link, only: str, case: str) -> str:
    """A row for each similar entity and ?value of it, with that entity's part as ?weight."""
    weights = _weights(steps, link, only, case)
    totals = select("?entity (SUM(?own) AS ?total)", weights, "GROUP BY ?entity")
    parts = _by_pair(
        f"FLOOR(?own * {WHOLE_WALK} / ?total)", "?weight", f"{weights}\n{braced(totals)}"
    )
    return f"{parts}\n{link('?other', target, '?value')}"


def _weights(steps: Steps, link: Link, only: str, case: str) -> str:
    """?entity, ?other and its ?own weight."""
    worth = " + ".join(f"IF(?holders <= {most}, 1, 0)" for most in HOLDERS)
    shared = _by_pair(worth, "?shared", union([_sharing(s, link, only, case) for s in steps]))
    every = union([f"{link('?other', step, '?end')} FILTER(!isLiteral(?end))" for step in steps])
    links = select("?other (COUNT(?end) AS ?links)", every, "GROUP BY ?other")
    kept = f"IF(?shared > {MAX_SHARED}, {MAX_SHARED}, ?shared)"
    root = f"FLOOR({kept} * {kept} * {ROOT_SCALE} / (?links + 1))"
    roots = _by_pair(root, "?root", "\n".join([shared, braced(links)]))
    return _by_pair("?root * ?root", "?own", roots)


def _by_pair(number: str, name: str, where: str) -> str:
    """Its sum for each ?entity and ?other, if above 0. Virtuoso can't compile these as BINDs."""
    total = f"SUM(xsd:integer({number}))"
    grouping = f"GROUP BY ?entity ?other HAVING({total} > 0)"
    return braced(select(f"?entity ?other ({total} AS {name})", where, grouping))


def _sharing(step: Step, link: Link, only: str, case: str) -> str:
    """A row for each link by the step that ?other shares, with the number of its ?holders."""
    few = f"GROUP BY ?node HAVING(COUNT(?holder) <= {HOLDERS[0]})"
    holding = f"{link('?holder', step, '?node')} FILTER(!isLiteral(?node) && !isLiteral(?holder))"
    counts = select("?node (COUNT(?holder) AS ?holders)", holding, few)
    lines = filter(None, [only, link("?entity", step, "?node"), case, braced(counts)])
    own = select("?entity ?node ?holders", "\n".join(lines))
    return f"{braced(own)}\n{link('?other', step, '?node')} FILTER({_OTHER})"
