"""Conditions as SPARQL that means the same on Oxigraph, rdflib and Virtuoso."""

from collections.abc import Sequence

from kgml.conditions import Condition, members_of
from kgml.rdf.serializer import Serializer, is_writable
from kgml.rdf.vocabulary import XSD
from kgml.sparql.matches import among, blocks_for, braced, select, union, ways_to


def select_true(condition: Condition, entities: Sequence[str]) -> str:
    """A SELECT of each ?entity, among the given IRIs, of which the condition is true."""
    spell = Serializer({"xsd": XSD})
    tagged = [(member, "1") for member in members_of(condition)]
    blocks = [
        block
        for way in ways_to("?entity", entities, spell, search=False)
        for block in blocks_for(tagged, spell, only=braced(way))
    ]
    if not all(map(is_writable, entities)):
        blocks = [f"{block}\n{among('?entity', entities)}" for block in blocks]
    return spell.declarations() + select("DISTINCT ?entity", union(blocks))
