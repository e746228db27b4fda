"""Conditions as SPARQL that means the same on Oxigraph, rdflib and Virtuoso."""

from collections.abc import Sequence

from kgml.conditions import Condition, members_of
from kgml.sparql.matches import blocks_for, one_of, select, union
from kgml.sparql.terms import Spelling
from kgml.vocabulary import XSD


def select_true(condition: Condition, entities: Sequence[str]) -> str:
    """A SELECT of each ?entity, among the given IRIs, of which the condition is true."""
    spell = Spelling({"xsd": XSD})
    tagged = [(member, "1") for member in members_of(condition)]
    blocks = blocks_for(tagged, spell, only=one_of("?entity", entities, spell))
    return spell.declarations() + select("DISTINCT ?entity", union(blocks))
