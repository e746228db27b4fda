"""The predicates that a path to a value may take."""

from collections.abc import Callable

from kgml.features.leaks.guard import Guard
from kgml.features.settings import FeatureSettings
from kgml.rdf.terms import local_name, namespace_of
from kgml.rdf.vocabulary import OWL, RDF, SAME_THING
from kgml.sources.base import Source

_RESTATING = (
    *SAME_THING,
    *(RDF + name for name in ("subject", "predicate", "object", "reifies")),
    *(f"{OWL}annotated{name}" for name in ("Source", "Property", "Target")),
)


def readable_predicates(
    source: Source, settings: FeatureSettings, targets: set[str]
) -> Callable[[str], bool]:
    """The targets, and all others but those that are excluded or that restate a triple.

    An inverse or a copy of a target stays: that it has a value which the target lacks is evidence.
    """
    guard = Guard(source, settings, None)
    # Wikibase says wdt:P31 again through a statement node, by p:P31 and then ps:P31.
    through_statement = {
        f"{namespace_of(target).removesuffix('direct/')}{part}{local_name(target)}"
        for target in targets
        if namespace_of(target).endswith("/prop/direct/")
        for part in ("", "statement/")
    }
    restating = through_statement.union(_RESTATING)
    return lambda predicate: (
        predicate in targets or not (predicate in restating or guard(predicate))
    )
