"""Answers to queries as rdflib results, whichever engine gave them."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

import rdflib
from rdflib.query import Result

from kgml.rdf.terms import Term, to_rdflib


def ask_result(answer: bool) -> Result:
    result = Result("ASK")
    result.askAnswer = answer
    return result


def select_result(variables: Sequence[str], rows: Iterable[Sequence[Term | None]]) -> Result:
    result, node = Result("SELECT"), cache(to_rdflib)
    result.vars = names = list(map(rdflib.Variable, variables))
    result.bindings = [
        {name: node(term) for name, term in zip(names, row, strict=True) if term is not None}
        for row in rows
    ]
    return result


def construct_result(triples: Iterable[Sequence[Any]]) -> Result:
    result = Result("CONSTRUCT")
    result.graph = rdflib.Graph()
    for subject, predicate, value in triples:
        result.graph.add((subject, predicate, value))
    return result
