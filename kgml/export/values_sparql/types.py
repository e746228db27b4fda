"""Types that follow a class hierarchy, as `truth/taxonomy.py` reads them, in SPARQL."""

from typing import NamedTuple

from kgml.rdf.paths import Hierarchy
from kgml.rdf.serializer import Serializer
from kgml.sparql.matches import braced, select
from kgml.truth.taxonomy import SCHEMA_NAMESPACES


class Types(NamedTuple):
    predicate: str
    hierarchy: Hierarchy
    spell: Serializer

    def has(self, entity: str, kind: str) -> str:
        """A pattern that matches, perhaps in several ways, where the entity is in the class."""
        return f"{entity} {self.spell(self.predicate)}/{self._upwards}* {kind} ."

    def some(self, members: bool) -> str:
        """A pattern that matches where ?entity has some type, or else some `members`."""
        if members:
            return f"{self.has('?any', '?entity')} {_is_class('?entity')}"
        # Nested, since Oxigraph would otherwise list every entity's classes for each row.
        above = f"?stated {self._upwards}* ?any {_is_class('?any')}"
        return f"?entity {self.spell(self.predicate)} ?stated FILTER EXISTS {{ {above} }}"

    def link(self, entity: str, kind: str) -> str:
        """One row for each entity and class that it is in."""
        where = f"{self.has(entity, kind)}\n{_is_class(kind)}"
        return braced(select(f"DISTINCT {entity} {kind}", where))

    def narrowest(self, likely: str) -> str:
        """The ?value of each ?entity that a pattern gives, less those that another implies."""
        same = f"?value {self._upwards}+ ?same . ?same {self._upwards}+ ?value ."
        later = f"{same}\n{_is_class('?same')}\nFILTER(STR(?same) < STR(?value))"
        given = f"{likely}\n{_is_class('?value')}\nMINUS {braced(later)}"
        lower = braced(select("?entity (?value AS ?lower)", given))
        implied = f"{lower}\n?lower {self._upwards}+ ?value .\nFILTER(!sameTerm(?lower, ?value))"
        return f"{braced(select('?entity ?value', given))}\nMINUS {braced(implied)}"

    @property
    def _upwards(self) -> str:
        steps = ("^" * step.inverse + self.spell(step.predicate) for step in self.hierarchy)
        return f"({'|'.join(steps)})"


def _is_class(node: str) -> str:
    others = (f'!STRSTARTS(STR({node}), "{namespace}")' for namespace in SCHEMA_NAMESPACES)
    return f"FILTER(isIRI({node}) && {' && '.join(others)})"
