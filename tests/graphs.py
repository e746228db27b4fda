"""Small graphs, written in Turtle inside the tests that use them."""

import rdflib

import kgml
from kgml.export.model import Model
from kgml.prediction import Predictions
from kgml.rdf.labels import labels_of
from kgml.rdf.names import Names
from kgml.tasks.target import Classes
from kgml.tasks.task import Task
from kgml.truth import truth_of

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


def model_of(labels, predictor, *more, target=None, **fields):
    """A model with these labels, which are IRIs where they look it."""
    return Model(Classes(tuple(labels_of(labels, Names())), target), predictor, *more, **fields)


def unchecked(model, source, entities, held_out=()):
    """Predictions, also where the source lacks most of the entities."""
    truth = truth_of(model.predictor.conditions, source, entities, held_out)
    return Predictions(model, source, entities, truth)
