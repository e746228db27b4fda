"""Small graphs, written in Turtle inside the tests that use them."""

import rdflib

import kgml
from kgml.task import Task

EX = "http://example.org/"
HEADER = f"""
@prefix : <{EX}> .
@prefix ex: <{EX}> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
"""


def source_of(turtle, **options):
    return kgml.open_source(rdflib.Graph().parse(data=HEADER + turtle, format="turtle"), **options)


def planted(describe, size=80, extra="", **options):
    """A source and a task, where `describe(i)` gives entity i's label and its Turtle properties."""
    described = [describe(i) for i in range(size)]
    lines = [f":e{i} {said} ." for i, (_, said) in enumerate(described) if said]
    source = source_of("\n".join([*lines, extra]), **options)
    entities = tuple(f"{EX}e{i}" for i in range(size))
    return source, Task(entities, tuple(label for label, _ in described))
