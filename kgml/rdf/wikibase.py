"""The IRIs of a Wikibase, such as Wikidata. All of them start with its base: a scheme and host."""

import re

from kgml.rdf.vocabulary import PREFIXES, SUBCLASS_OF, TYPE

WIKIBASE = "http://wikiba.se/ontology#"
DIRECT_CLAIM = WIKIBASE + "directClaim"  # from a property, which has the label, to its predicate
WIKIDATA = "http://www.wikidata.org"
INSTANCE_OF = "instance of"
OF_CLASSES = {PREFIXES["wdt"] + "P31": TYPE, PREFIXES["wdt"] + "P279": SUBCLASS_OF}

_PREDICATE = re.compile(r"(.+)/prop/((?:[a-z-]+/)*)(P[0-9]+)")


def base_of(predicate: str) -> str | None:
    """For a direct predicate, such as wdt:P31."""
    parts = _PREDICATE.fullmatch(predicate)
    return parts[1] if parts and parts[2] == "direct/" else None


def property_of(predicate: str) -> str | None:
    """wd:P31 for wdt:P31, p:P31, ps:P31 and the like."""
    parts = _PREDICATE.fullmatch(predicate)
    return f"{parts[1]}/entity/{parts[3]}" if parts else None


def direct_predicate(entity: str) -> str | None:
    """wdt:P31 for wd:P31."""
    parts = re.fullmatch(r"(.+)/entity/(P[0-9]+)", entity)
    return f"{parts[1]}/prop/direct/{parts[2]}" if parts else None


def is_item(iri: str) -> bool:
    return re.fullmatch(r".+/entity/Q[0-9]+", iri) is not None


def unknown_values(base: str) -> str:
    """How the IRIs start that stand for "some value, but no one knows which"."""
    return base + "/.well-known/genid/"
