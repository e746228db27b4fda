"""The candidates of ?entity as ?value, and their measures, as SPARQL patterns."""

from collections.abc import Sequence
from itertools import chain

from kgml.conditions import Condition, members_of
from kgml.conditions.candidates import WHOLE_WALK, Measure, OfCandidate
from kgml.export.values_sparql.similarity import Comparison
from kgml.export.values_sparql.types import Types
from kgml.messages import KgmlError, option
from kgml.models.ranking import Ranker
from kgml.rdf.paths import Hierarchy, Step
from kgml.rdf.serializer import Serializer, is_writable, quoted
from kgml.rdf.wikibase import base_of, unknown_values
from kgml.sparql.matches import UNLIMITED, braced, one_of, select, union
from kgml.truth.candidates import PathMeasure, Steps
from kgml.truth.routes import Route

NOTHING = "?entity ?by ?value . FILTER(1 = 0)"

_ADDENDS = {
    Measure.WAYS: "1",
    Measure.CHANCE: "?weight",
    Measure.CHANCE_BACK: "?weightBack",
    Measure.SIMILAR: "?weight",
    Measure.TRAIT: "?weight",
}


class Measures:
    """Those that a ranker tests. `only` is a pattern that names the entities, or is empty, and
    `case` a filter on them."""

    def __init__(
        self, ranker: Ranker, only: str, case: str, spell: Serializer, hierarchy: Hierarchy = ()
    ) -> None:
        self.types = Types(ranker.step.predicate, hierarchy, spell) if hierarchy else None
        self._paths, self._only, self._spell = ranker.paths, only, spell
        self._case, self._step, self._compared = case, ranker.step, ranker.compared
        columns = dict.fromkeys((c.measure, c.path) for c in ranker.conditions)
        self._names = {column: f"?{column[0].value}{i}" for i, column in enumerate(columns)}

    def test(self, condition: Condition) -> str:
        """An expression that is true where the condition is."""
        tests = (
            f"{self.number((each.measure, each.path))} >= {each.threshold}"
            for each in members_of(condition)
            if isinstance(each, OfCandidate)
        )
        return f"({' || '.join(tests)})"

    def number(self, column: PathMeasure) -> str:
        name = self._names[column]
        return f"COALESCE({name}, 0)" if column[0].counts_links else name

    def counts(self) -> list[str]:
        """Patterns for the measures that don't join the entity to the candidate."""
        return [
            "OPTIONAL "
            + self.links("?value" if measure == Measure.VALUE_LINKS else "?entity", path[0], name)
            for (measure, path), name in self._names.items()
            if measure.counts_links
        ]

    def candidates(self, common: Sequence[str], scope: str) -> str:
        """A row for each entity and candidate, with its measures along the paths."""
        routes: dict[Route, str] = {path: self._ways(path) for path in self._paths}
        if self._compared:
            traits = self.comparison(self._compared)
            comparing = {Measure.SIMILAR: traits.votes, Measure.TRAIT: traits.best_shares}
            for measure, rows in comparing.items():
                # Kept apart, or Virtuoso would plan it anew for each plan of the rest.
                apart = select("?entity ?value ?weight", rows(self._only, self._case), UNLIMITED)
                routes[measure] = f"{braced(apart)}\nBIND(0 AS ?weightBack)"
        ways = [f"{rows}\nBIND({i} AS ?path)" for i, rows in enumerate(routes.values())]
        if common:
            present = "FILTER EXISTS { { ?value ?by ?other } UNION { ?other ?by ?value } }"
            values = select("?value", f"{one_of('?value', common, self._spell)}\n{present}")
            unreached = "BIND(0 AS ?weight) BIND(0 AS ?weightBack) BIND(-1 AS ?path)"
            ways.append(f"{scope}\n{braced(values)}\n{unreached}")
        sums = (
            f"\n  (SUM(IF(?path = {list(routes).index(path if measure.joins else measure)},"
            f" {_ADDENDS[measure]}, 0)) AS {name})"
            for (measure, path), name in self._names.items()
            if not measure.counts_links
        )
        return braced(
            select(
                "?entity ?value" + "".join(sums),
                union(ways or [NOTHING]),
                f"GROUP BY ?entity ?value {UNLIMITED}",
            )
        )

    def comparison(self, steps: Steps) -> Comparison:
        return Comparison(self._step, steps, self.link, self._name, self.known, self.types)

    def known(self, node: str) -> list[str]:
        """Filters that keep out the unknown values of a Wikibase whose predicates are followed."""
        steps = self._step, *self._compared, *chain(*self._paths)
        bases = sorted({base for step in steps if (base := base_of(step.predicate))})
        starts = (quoted(unknown_values(base)) for base in bases)
        return [f"FILTER(!STRSTARTS(STR({node}), {start}))" for start in starts]

    def _ways(self, path: Steps) -> str:
        """A row for each way and, if the path's chances are tested, the way's weights."""
        nodes = ["?entity", *(f"?node{i}" for i in range(1, len(path))), "?value"]
        first, *lines = map(self.link, nodes, path, nodes[1:])
        start, kept = [self._only, first, self._case], nodes[:2]
        lines += (f"FILTER(!isLiteral({node}) && !sameTerm({node}, ?entity))" for node in nodes[1:])
        leaving = {
            Measure.CHANCE: zip(nodes, path, strict=False),
            Measure.CHANCE_BACK: zip(nodes[1:], (step.reversed for step in path), strict=True),
        }
        bindings = []
        for measure, links in leaving.items():
            name, weights = _ADDENDS[measure], []
            for i, (node, step) in enumerate(links if (measure, path) in self._names else ()):
                count, early = f"{name}Among{i}", node in nodes[:2] and not self._only
                (start if early else lines).append("OPTIONAL " + self.links(node, step, count))
                kept += [count] * early
                weights.append(f"xsd:integer(FLOOR(({WHOLE_WALK - 1} + {count}) / {count}))")
            bindings.append(f"BIND({' * '.join(weights) or 0} AS {name})")
        opening = "\n".join(filter(None, start))
        if not self._only:  # or engines would filter and count again for every way
            opening = braced(select(" ".join(kept), opening))
        return "\n".join([opening, *lines, *bindings])

    def links(self, node: str, step: Step, name: str, implied: bool = True) -> str:
        """How many links each node has by the step."""
        link = self.link if implied else self.triple
        where = f"{link(node, step, '?end')} FILTER(!isLiteral(?end))"
        return f"{{ SELECT {node} (COUNT(?end) AS {name}) WHERE {{ {where} }} GROUP BY {node} }}"

    def link(self, start: str, step: Step, end: str) -> str:
        """One row for each link by the step, be it stated or implied by the class hierarchy."""
        if self.types and step.predicate == self.types.predicate:
            return self.types.link(*((end, start) if step.inverse else (start, end)))
        return self.triple(start, step, end)

    def triple(self, start: str, step: Step, end: str) -> str:
        subject, value = (end, start) if step.inverse else (start, end)
        return f"{subject} {self._name(step.predicate)} {value} ."

    def _name(self, predicate: str) -> str:
        if not is_writable(predicate):
            raise KgmlError(
                f"The model follows {predicate}, which is no valid IRI. Learn it again with ",
                option("exclude"),
                " for that predicate.",
            )
        return self._spell(predicate)
