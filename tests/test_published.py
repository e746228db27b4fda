"""Values and vocabularies as they are published."""

import json

import pytest

import kgml
from kgml.conditions import Range
from kgml.messages import KgmlError
from tests.graphs import planted, source_of


@pytest.mark.parametrize(
    "spelled",
    [
        *['"{}"', '"{}.5"', '"{}-06-30"', '"{}-06-30 12:00"', '"{}-9-2"^^xsd:date'],
        '"{}-01-01T00:00:00+02:00"^^xsd:gYear',
        '"{}-06"^^<http://purl.org/dc/terms/W3CDTF>',
    ],
)
def test_strings_that_are_numbers_or_dates_get_thresholds(spelled, caplog):
    def describe(i):
        value = '"soon"' if i == 0 else spelled.format(1900 + i)
        return "old" if i < 30 else "new", f":since {value}"

    source, task = planted(describe, 60)
    model = kgml.learn(source, task)
    assert [type(each.test) for each in model.predictor.conditions] == [Range]
    assert model.run.scores["training_accuracy"] > 0.98
    assert '1 of ex:since ("soon")' in caplog.text
    assert kgml.verify(model, source, formats=["sparql"]).agrees


@pytest.mark.parametrize("said", [':zip "{:05}"', ':customerId "{}"'])
def test_codes_and_identifiers_get_none(said):
    source, task = planted(lambda i: (str(i < 30), said.format(400 * i)), 60)
    assert not kgml.learn(source, task).predictor.conditions


def test_a_thesaurus_may_state_its_links_in_either_direction():
    links = [f":top{i % 2} skos:narrower :m{i % 10} ." for i in range(10)]
    links += [
        f":c{i} skos:broader :m{i % 10} ." if i % 3 else f":m{i % 10} skos:narrower :c{i} ."
        for i in range(40)
    ]
    downwards = [f":m{i % 10} skos:narrower :c{i} ." for i in range(40)]
    for extra in links, links[:10] + downwards:
        source, task = planted(lambda i: (str(i % 2), f":subject :c{i}"), 40, "\n".join(extra))
        model = kgml.learn(source, task)
        assert "under ex:top" in model.to_text()
        assert model.run.scores["training_accuracy"] == 1
        assert kgml.verify(model, source, task, formats=["sparql", "shacl"]).agrees


@pytest.mark.parametrize(
    "context",
    [
        "https://schema.org",
        ["http://schema.org/", {"x": "a:x"}],
        {"@import": "https://schema.org/"},
    ],
)
def test_the_context_of_schema_org_is_known(tmp_path, context):
    record = {"@context": context, "id": "a:r", "type": "Recipe", "name": "x", "sameAs": "a:s"}
    (tmp_path / "r.jsonld").write_text(json.dumps([record], indent=1))
    assert {
        (p.rpartition("/")[2], o) for _, p, o in kgml.open_source(tmp_path / "r.jsonld").graph
    } == {
        ("22-rdf-syntax-ns#type", "http://schema.org/Recipe"),
        ("name", '"x"'),
        ("sameAs", "a:s"),
    }


def test_blank_entities_are_described_and_refused_as_instances():
    source = source_of("".join(f'[] a :Dish ; :course "{i % 2}" .' for i in range(6)))
    assert [size for _, size in kgml.describe(source).classes] == [6]
    assert kgml.describe(source, "ex:Dish").entities == 6
    assert kgml.describe(source_of("[] :p 1 . [] :p 2 .")).entities == 2
    for choices in (
        {"target": "ex:course"},
        {"target": "ex:course", "of_class": "ex:Dish"},
        {"target": "ex:course", "kind": "values"},
        {"labels": {"_:b0": "a", "_:b1": "b"}},
        {"query": "SELECT * { ?entity ex:course ?label }"},
    ):
        with pytest.raises(KgmlError, match=r"blank node.*needs an IRI"):
            kgml.make_task(source, **choices)
