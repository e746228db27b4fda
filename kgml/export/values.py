"""A model of values as users hold it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from kgml.export.model import Exports
from kgml.export.owl.xml import require_syntax, to_xml
from kgml.export.parts import ShownParts
from kgml.export.values_owl import Chains
from kgml.export.values_shacl import values_to_shacl
from kgml.export.values_sparql import values_to_sparql
from kgml.messages import KgmlError
from kgml.models.applied import Applied
from kgml.models.learned import Learned
from kgml.sources import SourceLike
from kgml.sources.runs import one_run
from kgml.tasks.entities import Entities
from kgml.tasks.precision import MIN_PRECISION


@dataclass(frozen=True, repr=False)
class ValuesModel(ShownParts, Exports):
    """What `learn` returns for values. It prints, saves and exports itself.

    Example:
        >>> import kgml
        >>> books = kgml.example("books")
        >>> model = kgml.learn(books, kgml.make_task(books, target="books:genre", kind="values"))
        >>> "books:author/^books:author/books:genre" in str(model)
        True
    """

    def _exported(self) -> Learned:
        return self.parts[0]  # for its names, which all parts share

    def to_sparql(
        self, entities: Entities | None = None, min_precision: float = MIN_PRECISION
    ) -> str:
        """A CONSTRUCT of the triples that `complete` suggests for the entities, or for all."""
        return values_to_sparql(self, self._iris(entities), min_precision)

    def to_shacl(
        self, entities: Entities | None = None, min_precision: float = MIN_PRECISION
    ) -> str:
        """A SHACL rule that infers the triples of `to_sparql`."""
        return values_to_shacl(self, self._iris(entities), min_precision)

    @one_run()
    def to_owl(
        self,
        entities: Entities | None = None,
        syntax: str = "turtle",
        *,
        source: "SourceLike | None" = None,
        names: Mapping[Any, str] | None = None,
        min_precision: float | None = None,
    ) -> str:
        """The rules that are plain paths, as property chains. A note says what is left out.

        Args:
            entities: With `source`, those whose links to add; by default, all that it applies to.
            syntax: "turtle" or "xml".
            source: From which to add the links along the chains, for a reasoner to follow.
            names: Only for a model of labels.
            min_precision: The least precision of a chain; by default, all are written.
        """
        require_syntax(syntax)
        chains, links = self._chains(entities if source is None else None, names, min_precision), []
        if source is not None:
            applied = Applied(self, source)
            links = chains.links(applied, applied.chosen(entities, None, None))
        text = chains.turtle(chains.signature(), links)
        return text if syntax == "turtle" else to_xml(text)

    def to_manchester(
        self,
        entities: Entities | None = None,
        *,
        names: Mapping[Any, str] | None = None,
        min_precision: float | None = None,
    ) -> str:
        """The axioms of `to_owl`, in Manchester syntax."""
        return self._chains(entities, names, min_precision).manchester()

    def _chains(self, entities: Entities | None, names: object, least: float | None) -> Chains:
        if names:
            raise KgmlError("A model of values has no labels whose classes could be named.")
        if entities is not None:
            raise KgmlError(
                "A property chain holds of everything. Entities only choose whose links OWL takes"
                " from a source."
            )
        chains = Chains(self, least)
        chains.warn_of_the_rest()
        return chains
