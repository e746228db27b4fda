"""The measures that compare ?entity with others, as `truth/` has them."""

from collections.abc import Callable

from kgml.conditions.candidates import WHOLE_WALK
from kgml.export.values_sparql.types import Types
from kgml.rdf.paths import Step
from kgml.sparql.matches import UNLIMITED, braced, select, union
from kgml.truth.best_traits import MIN_HAVING, ONE_IN
from kgml.truth.candidates import Steps
from kgml.truth.nodes import MAX_HOLDERS, MAX_RARE_TRIPLES
from kgml.truth.similarity import MAX_SHARED, ROOT_SCALE
from kgml.truth.traits import HOLDERS

Link = Callable[[str, Step, str], str]  # the pattern of a link from one variable to another
# ?way is 0 for a link from the holder and 1 for one to it, and 2 more for having some such link.
_TRAIT = "?by ?way ?node"
_SOME = "<urn:kgml:some>"  # as its ?node. If that were ?by, Virtuoso would join on only one of them


class Comparison:
    """Predicates are listed in filters, so that the query stays short for hundreds of steps."""

    def __init__(
        self,
        target: Step,
        steps: Steps,
        link: Link,
        name: Callable[[str], str],
        known: Callable[[str], list[str]],
        types: Types | None,
    ) -> None:
        self._target, self._steps, self._link = target, steps, link
        self._name, self._known, self._types = name, known, types

    def votes(self, only: str, case: str) -> str:
        """A row for each similar entity and ?value of it, with that entity's part as ?weight."""
        weights = self._weights(only, case)
        totals = select("?entity (SUM(?own) AS ?total)", weights, "GROUP BY ?entity")
        parts = _by_pair(
            f"FLOOR(?own * {WHOLE_WALK} / ?total)", "?weight", f"{weights}\n{braced(totals)}"
        )
        once = braced(select("?entity ?other ?weight", parts, UNLIMITED))  # and not for each value
        return f"{once}\n{self._link('?other', self._target, '?value')}"

    def best_shares(self, only: str, case: str) -> str:
        """A row for each ?entity and ?value that a trait speaks for, with the best ?weight."""
        values = f"{self._of('?other')}\n{self._link('?other', self._target, '?value')}"
        grouping = f"GROUP BY {_TRAIT} ?value HAVING(COUNT(?other) >= {MIN_HAVING})"
        having = select(f"{_TRAIT} ?value (COUNT(?other) AS ?having)", values, grouping)
        share = f"MAX(xsd:integer(FLOOR(?having * {WHOLE_WALK} / (?holders + 1))))"
        # With this as a FILTER, Virtuoso gives wrong shares.
        speaks = f"GROUP BY ?entity ?value HAVING({share} >= {WHOLE_WALK // ONE_IN})"
        where = f"{self._own(only, case)}\n{braced(having)}"
        return braced(select(f"?entity ?value ({share} AS ?weight)", where, speaks))

    def _weights(self, only: str, case: str) -> str:
        """?entity, ?other and its ?own weight."""
        worth = " + ".join(f"IF(?holders <= {most}, 1, 0)" for most in HOLDERS)
        sharing = [self._own(only, case), self._of("?other"), "FILTER(!sameTerm(?entity, ?other))"]
        shared = _by_pair(worth, "?shared", "\n".join(sharing))
        every = union(self._links("?other", "?end", self._steps, 0))
        links = select("?other (COUNT(?end) AS ?links)", every, "GROUP BY ?other")
        kept = f"IF(?shared > {MAX_SHARED}, {MAX_SHARED}, ?shared)"
        root = f"FLOOR({kept} * {kept} * {ROOT_SCALE} / (?links + 1))"
        roots = _by_pair(root, "?root", "\n".join([shared, braced(links)]))
        return _by_pair("?root * ?root", "?own", roots)

    def _own(self, only: str, case: str) -> str:
        """The traits of ?entity that few enough have, with the number of their ?holders."""
        few = f"GROUP BY {_TRAIT} HAVING(COUNT(?holder) <= {HOLDERS[0]})"
        counts = select(f"{_TRAIT} (COUNT(?holder) AS ?holders)", self._of("?holder"), few)
        lines = filter(None, [only, self._of("?entity", only_rare=True), case, braced(counts)])
        return braced(select(f"?entity {_TRAIT} ?holders", "\n".join(lines)))

    def _of(self, holder: str, only_rare: bool = False) -> str:
        """A row for each trait of each holder.

        One side of a join is enough to ask which steps are rare. Virtuoso would ask for every row.
        """
        ways = self._links(holder, "?node", self._steps, 0)
        others = tuple(step for step in self._steps if step.predicate != self._target.predicate)
        for inverse in (False, True):
            if steps := tuple(step for step in others if step.inverse == inverse):
                (some,) = self._links(holder, "?end", steps, 2)
                named = [f"FILTER(isIRI({holder}))", *(known := self._known(holder))]
                # If the holders are all the IRIs with the step, `_own` counts them already.
                rare = self._small(steps) + self._rare(steps) * bool(known or not inverse)
                ways.append(f"{rare * only_rare}{some} {' '.join(named)} BIND({_SOME} AS ?node)")
        return braced(select(f"DISTINCT {holder} {_TRAIT}", union(ways)))

    def _small(self, steps: Steps) -> str:
        where = f"?start ?by ?any FILTER({self._among(steps)})"
        few = f"GROUP BY ?by HAVING(COUNT(*) <= {MAX_RARE_TRIPLES})"
        return braced(select("?by", where, few)) + "\n"

    def _rare(self, steps: Steps) -> str:
        """For steps that all go one way."""
        link = "?any ?by ?start" if steps[0].inverse else "?start ?by ?any"
        where = f"{link} FILTER(isIRI(?start) && {self._among(steps)})"
        few = f"GROUP BY ?by HAVING(COUNT(DISTINCT ?start) <= {MAX_HOLDERS})"
        return braced(select("?by", where, few)) + "\n"

    def _links(self, start: str, end: str, steps: Steps, way: int) -> list[str]:
        """Patterns that together match each link by the steps."""
        patterns, typed = [], self._types.predicate if self._types else None
        for inverse, (subject, value) in enumerate([(start, end), (end, start)]):
            own, bound = [s for s in steps if s.inverse == inverse], f"{way + inverse} AS ?way"
            if stated := tuple(step for step in own if step.predicate != typed):
                kept = f"FILTER({self._among(stated)} && !isLiteral({value}))"
                patterns.append(f"{subject} ?by {value} {kept} BIND({bound})")
            patterns += (
                f"{self._link(start, step, end)} BIND({self._name(step.predicate)} AS ?by)"
                f" BIND({bound})"
                for step in own
                if step.predicate == typed
            )
        return patterns

    def _among(self, steps: Steps) -> str:
        return f"?by IN ({', '.join(self._name(step.predicate) for step in steps)})"


def _by_pair(number: str, name: str, where: str) -> str:
    """Its sum for each ?entity and ?other, if above 0. Virtuoso can't compile these as BINDs."""
    total = f"SUM(xsd:integer({number}))"
    grouping = f"GROUP BY ?entity ?other HAVING({total} > 0)"
    return braced(select(f"?entity ?other ({total} AS {name})", where, grouping))
