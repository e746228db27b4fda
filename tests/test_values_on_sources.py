"""Values give the same model and suggestions on every source, and read no more than they need."""

import random
from dataclasses import replace

import pytest

import kgml
from kgml import FeatureSettings
from kgml.rdf.ntriples import to_ntriples
from kgml.rdf.vocabulary import OWL, SUBCLASS_OF, TYPE
from tests.servers import oxigraph
from tests.test_values import EX, GENRE, graph_of, held_out, library, with_oddities

BOOK = EX + "Book"


def facts():
    """A library with classes, twins and blank nodes, and far from it a chain of strangers."""
    triples, draw = with_oddities(held_out(library(writers=30))[0]), random.Random(0)
    for writer in range(30):
        kind = ("Novel", "Poem", "Ode")[writer % 3]
        triples += [
            (f"w{writer}", TYPE, "Writer"),
            (f"w{writer}", "knows", f"w{draw.randrange(30)}"),
        ]
        triples += [(f"b{writer}-{i}", TYPE, kind if i else "Book") for i in range(8)]
        triples += [(f"b{writer}-1", OWL + "sameAs", f"twin{writer}")]
        triples += [(f"twin{writer}", "genre", f"g{draw.randrange(12)}")]
    triples += [
        ("Novel", SUBCLASS_OF, "Book"),
        ("Poem", SUBCLASS_OF, "Book"),
        ("Ode", SUBCLASS_OF, "Poem"),
    ]
    return triples + [(f"stranger{i}", "next", f"stranger{i + 1}") for i in range(50)]


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = tmp_path_factory.mktemp("values") / "library.nt"
    path.write_bytes(to_ntriples(graph_of(facts()).graph))
    return str(path)


@pytest.fixture(scope="module")
def url(file):
    with oxigraph([file]) as address:
        yield address


def outcome(place, settings=None, learner="tree", **choices):
    """The model but for when and where it was learned, and its two best values for each."""
    source = kgml.open_source(place)
    task = kgml.make_task(source, kind="values", **{"target": GENRE} | choices)
    model = kgml.learn(source, task, learner, settings)
    parts = [replace(p, run=replace(p.run, source="", ended="")) for p in model.parts]
    found = kgml.complete(place, model=model, of_class=choices.get("of_class"), best=2)
    assert len(found)
    return type(model)(tuple(parts)).to_turtle(), found.suggestions


TIGHT = FeatureSettings(budget=1500)
TASKS = {
    "no class": {},
    "a class": {"of_class": BOOK, "learner": "bayes"},
    "a sample": {"of_class": BOOK, "sample": 40},
    "a tight budget": {"of_class": BOOK, "settings": TIGHT},
    "subjects": {"target": f"^{EX}author"},
    "types": {"target": TYPE},
    "every predicate": {"target": "*", "settings": FeatureSettings(depth=1)},
}


@pytest.mark.parametrize("name", TASKS)
def test_an_endpoint_and_its_snapshot_give_what_the_file_does(name, file, url):
    choices = TASKS[name]
    expected = outcome(file, **choices)
    assert outcome(url, **choices) == expected
    if "sample" not in choices:
        own = {key: choices[key] for key in ("target", "of_class") if key in choices}
        task = kgml.make_task(url, kind="values", **{"target": GENRE} | own)
        kgml.pull(url, task, choices.get("settings"), "snapshot.nt")
        assert outcome("snapshot.nt", **choices) == expected
