"""A graph with all that servers get wrong, in which each kind of triple bears on the label."""

import random
from dataclasses import fields

import numpy as np

import kgml
from kgml.features.extract import extract_features
from kgml.rdf.vocabulary import LABEL, OWL, SUBCLASS_OF, TYPE, XSD

EX = "http://example.org/"
TASK = {"of_class": EX + "Act", "target": EX + "genre"}
NAMES = [
    "Björk",
    "東京事変",
    "a(b),'c",
    "%C3%A9",
    "é",
    "e\u0301",
    "two words",
    'say"hi',
    "100%",
    "😀",
]
HUB = EX + "hub"


def triple(subject, predicate, value):
    def spell(term):
        if term.startswith(('"', "_:")):
            return term
        iri = term if term.startswith("http") else EX + term
        return "<{}>".format(iri.replace('"', r"\u0022").replace(" ", r"\u0020"))

    return f"{spell(subject)} {spell(predicate)} {spell(value)} .\n"


def typed(text, datatype):
    return f'"{text}"^^<{XSD}{datatype}>'


def ontology():
    return [
        triple("Band", SUBCLASS_OF, "Group"),
        triple("Group", SUBCLASS_OF, "Act"),
        triple("Act", SUBCLASS_OF, "_:restriction"),
        triple("_:restriction", SUBCLASS_OF, "Agent"),
        triple("Combo", OWL + "equivalentClass", "Band"),
        triple("City", SUBCLASS_OF, "Place"),
        triple("Village", SUBCLASS_OF, "Place"),
        triple("genreOf", OWL + "inverseOf", "genre"),
    ]


def facts(hub_links=0):
    chance, lines = random.Random(0), []
    acts = [*NAMES, *(f"act{i}" for i in range(70))]
    for i, act in enumerate(acts):
        genre = ("Jazz", "Rock")[i % 2]

        def hint(i=i):
            return i % 2 if chance.random() < 0.8 else 1 - i % 2

        town = f"town {hint()}é{i % 3}"
        described = {
            TYPE: ("Band", "Combo")[hint()],
            "genre": genre,
            "from": town,
            "knows": acts[(i + 2) % len(acts)],
            "sales": typed(f"1234567.89{1 + hint()}", "double"),
            "weight": typed(f"1234.56{1 + hint()}", "float"),
            "active": typed(("true", "0")[hint()], "boolean"),
            "since": typed(("-0044", "-0500")[hint()], "gYear"),
            "about": f'"they play {("quiet horns", "loud guitars")[hint()]} at night"@en',
            "address": f"_:address{i}",
            "odd predicate": ("Left", "Right")[hint()],
            "wikiPageLink": f"page{hint()}",
            "country": "hub" if hint() else "elsewhere",
        }
        lines += [triple(act, predicate, value) for predicate, value in described.items()]
        lines += [
            triple(act, "about", f'"sie spielen {("leise", "laut")[hint()]} und oft"@de'),
            triple(genre, "genreOf", act),
            triple(f"album{i}", "by", act),
            triple(f"album{i}", "format", ("Vinyl", "Disc")[hint()]),
            triple(town, TYPE, ("City", "Village")[i % 3 == 0]),
            triple(f"_:address{i}", "street", ("High", "Low")[hint()]),
            triple(f"_:address{i}", "point", f"_:point{i}"),
            triple(f"_:point{i}", "height", typed(10 * hint() + i % 3, "integer")),
            triple(f"_:review{i // 4}", "reviews", act),
            triple(f"_:review{i // 4}", "stars", typed(i // 4 % 5, "integer")),
        ]
    lines += [triple("Jazz", LABEL, '"Swing music"@en'), triple("Disc", LABEL, '"CD"@en')]
    return lines + [triple(f"né{i}", "country", "hub") for i in range(hub_links)]


def write(path, lines):
    path.write_text("".join(lines), encoding="utf-8")
    return path


def columns(source, settings=None, **choices):
    """Every feature of a task, with the entities that it is true of."""
    task = kgml.make_task(source, **choices or TASK)
    table = extract_features(source, task.entities, task.labels, task.predicate, settings).table()
    cuts = table.binned()
    passing = table.passing(cuts).toarray().T
    return [
        (table.columns.condition(cut), [task.entities[i] for i in np.flatnonzero(row)])
        for cut, row in zip(cuts, passing, strict=True)
    ]


def learned(source, learner="tree", settings=None, **choices):
    """A model without its provenance."""
    model = kgml.learn(source, kgml.make_task(source, **choices or TASK), learner, settings)
    parts = {field.name: getattr(model.predictor, field.name) for field in fields(model.predictor)}
    predictor = {k: v.tolist() if isinstance(v, np.ndarray) else v for k, v in parts.items()}
    return model.labels, predictor, model.names, model.scope
