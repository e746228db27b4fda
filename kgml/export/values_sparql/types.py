"""Types that follow a class hierarchy, as `truth/taxonomy.py` reads them, in SPARQL."""

from typing import NamedTuple

from kgml.rdf.paths import Hierarchy
from kgml.rdf.serializer import Serializer
from kgml.sparql.matches import UNLIMITED, braced, select
from kgml.truth.taxonomy import SCHEMA_NAMESPACES


class Types(NamedTuple):
    predicate: str
    hierarchy: Hierarchy
    spell: Serializer

    def link(self, entity: str, kind: str) -> str:
        """One row for each entity and class that it is in."""
        stated = f"{entity} {self.spell(self.predicate)} ?stated ."
        where = f"{stated}\n?stated {self._upwards}* {kind} .\n{_is_class(kind)}"
        return _apart(f"{entity} {kind}", where)

    def hint(self, has_any: bool, members: bool) -> str:
        """A filter that is cheap, and keeps at least each ?entity that has any type or `members`,
        or that has none."""
        by = self.spell(self.predicate)
        stated, kind = (
            (f"?any {by} ?entity", "?entity") if members else (f"?entity {by} ?any", "?any")
        )
        if has_any:
            return "" if members else f"FILTER EXISTS {{ {stated} }}"
        return f"FILTER NOT EXISTS {{ {stated} {_is_class(kind)} }}"

    def narrowest(self, likely: str) -> str:
        """The ?value of each ?entity that a pattern gives, less those that another implies."""
        cycle = f"{self._above('?value', '?same')}\n{self._above('?same', '?value')}"
        earlier = f"{_is_class('?same')}\nFILTER(STR(?same) < STR(?value))"
        later = _apart("?value", f"{cycle}\n{earlier}")
        given = f"{likely}\n{_is_class('?value')}\nMINUS {later}"
        lower = braced(select("?entity (?value AS ?lower)", given, UNLIMITED))
        only_itself = "GROUP BY ?entity ?value HAVING(SUM(IF(?lower = ?value, 0, 1)) = 0)"
        return braced(
            select("?entity ?value", f"{lower}\n?lower {self._upwards}* ?value .", only_itself)
        )

    def _above(self, lower: str, upper: str) -> str:
        """Virtuoso loses matches of a path that follows another, unless the first stands apart."""
        starts = _apart(lower, f"{lower} {self._upwards} ?next .")
        return _apart(f"{lower} {upper}", f"{starts}\n{lower} {self._upwards}* {upper} .")

    @property
    def _upwards(self) -> str:
        steps = ("^" * step.inverse + self.spell(step.predicate) for step in self.hierarchy)
        return f"({'|'.join(steps)})"


def _is_class(node: str) -> str:
    others = (f'!STRSTARTS(STR({node}), "{namespace}")' for namespace in SCHEMA_NAMESPACES)
    return f"FILTER(isIRI({node}) && {' && '.join(others)})"


def _apart(names: str, where: str) -> str:
    """A subquery that Virtuoso works out whole, so that a path's far end is never bound."""
    return braced(select(f"DISTINCT {names}", where, UNLIMITED))
