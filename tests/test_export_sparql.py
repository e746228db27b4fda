from dataclasses import replace
from itertools import cycle
from unittest.mock import patch

import numpy as np
import pyoxigraph as ox
import pytest
import rdflib
from hypothesis import given, settings
from hypothesis import strategies as st

import kgml
from kgml.conditions import AnyOf, Anything, AtLeast, Is, Range, Resource, Under
from kgml.export.sparql import to_sparql
from kgml.messages import KgmlError
from kgml.models.trees import Forest
from kgml.models.weighted_sum import WeightedSum
from kgml.rdf.literals import NUMBER
from kgml.rdf.paths import AnyStep, Step
from kgml.rdf.serializer import escaped
from kgml.rdf.terms import literal
from kgml.rdf.vocabulary import SUBCLASS_OF, TYPE, XSD
from kgml.sparql import matches, select_true
from kgml.truth import truth_of
from tests import servers
from tests import strategies as made
from tests.engines import by_kgml, ntriples, on_oxigraph, on_rdflib
from tests.graphs import EX, model_of

P = (Step(EX + "p"),)
engines = pytest.mark.parametrize("engine", [on_oxigraph, on_rdflib])
models = st.one_of(made.tree_models, made.sum_models)
# More than are named in every block.
CROWD = [*made.ENTITIES, *(f"{EX}absent{i}" for i in range(200))]


def agrees(engine, triples, model, entities):
    expected = by_kgml(model, made.source_with(triples), entities)
    assert engine(triples, to_sparql(model, entities)) == expected
    return {label for _, label in expected}


def telling_sum(conditions, labels=12):
    """A model in which any one wrong answer is likely to change the label."""
    weights = np.random.default_rng(0).normal(size=(len(conditions) + 1, labels))
    labels = tuple(f"label {i:02}" for i in range(labels))
    return model_of(
        labels,
        WeightedSum(
            tuple(dict.fromkeys(conditions)), weights[1 : len(set(conditions)) + 1], weights[0]
        ),
    )


@settings(max_examples=100)
@given(made.graphs(), models, st.sampled_from([made.ENTITIES, CROWD]), st.sampled_from([1, 20]))
def test_oxigraph_gives_kgmls_labels(triples, model, entities, few_labels):
    with patch("kgml.export.sparql._FEW_LABELS", few_labels):
        agrees(on_oxigraph, triples, model, entities)


@settings(max_examples=10)
@given(made.graphs(), models, st.booleans())
def test_rdflib_gives_kgmls_labels(triples, model, few):
    with patch("kgml.export.sparql.FEW_ENTITIES", 200 if few else 0):
        agrees(on_rdflib, triples, model, made.ENTITIES)


@pytest.mark.parametrize("entities", [made.ENTITIES, CROWD], ids=["few", "many"])
def test_tables_of_many_conditions(entities):
    model = telling_sum(made.examples_of(made.conditions, 300))
    for triples in made.examples_of(made.graphs(), 3):
        assert len(agrees(on_oxigraph, triples, model, entities)) > 1


def test_a_table_of_values_in_parts():
    pairs = [(f"{EX}p{i % 2}", f"{EX}value{i}") for i in range(250)]
    model = telling_sum([AtLeast(1, (Step(p),), Is(value)) for p, value in pairs])
    triples = [(f"{EX}entity{i % 47}", *pair) for i, pair in enumerate(pairs)]
    assert len(agrees(on_oxigraph, triples, model, [f"{EX}entity{i}" for i in range(48)])) > 4


def sums_of_votes_and_facts():
    conditions = made.votes_and_facts()[1]
    return [telling_sum(conditions[start : start + 6]) for start in range(0, len(conditions), 6)]


@pytest.mark.parametrize(("engine", "stride"), [(on_oxigraph, 1), (on_rdflib, 11)])
@pytest.mark.parametrize(("few", "blocks"), [(200, 40), (200, 0), (0, 40), (0, 0)])
def test_votes_and_facts(monkeypatch, engine, stride, few, blocks):
    monkeypatch.setattr("kgml.export.sparql.FEW_ENTITIES", few)
    monkeypatch.setattr(matches, "_MAX_BLOCKS", blocks)
    for model in sums_of_votes_and_facts()[::stride]:
        agrees(engine, made.votes_and_facts()[0], model, made.ENTITIES)


@engines
def test_every_test_on_every_literal(engine):
    triples, conditions = made.literal_cases()
    entities, spell = [entity for entity, _, _ in triples], matches.Serializer({"xsd": XSD})
    blocks = matches.blocks_for([(c, str(i)) for i, c in enumerate(conditions)], spell)
    query = f"CONSTRUCT {{ ?entity <urn:true> ?tag }} WHERE {{ {matches.union(blocks)} }}"
    rows, columns = truth_of(conditions, made.source_with(triples), entities).nonzero()
    expected = sorted(
        (entities[row], str(column)) for row, column in zip(rows, columns, strict=True)
    )
    assert sorted(set(engine(triples, spell.declarations() + query))) == expected


@settings(max_examples=60)
@given(made.graphs(), made.branch_conditions)
def test_select_true(triples, condition):
    source, model = made.source_with(triples), made.model_with(made.tree_with([(0, [condition])]))
    true = [e for e, label in by_kgml(model, source, made.ENTITIES) if label == model.labels[0]]
    assert (
        sorted(str(row[0]) for row in source.query(select_true(condition, made.ENTITIES))) == true
    )


@settings(max_examples=60)
@given(st.text(st.one_of(st.characters(codec="utf-8"), st.sampled_from('\\uU0"\n}'))))
def test_any_text_stays_text(text):
    query = f"SELECT ({escaped(literal(text))} AS ?text) WHERE {{ }}"
    assert next(iter(ox.Store().query(query)))[0].value == text
    assert str(next(iter(rdflib.Graph().query(query)))[0]) == text


@engines
def test_invalid_iris(engine):
    entity, predicate, value, label = (f'{EX}{name}"x"' for name in "epvl")
    triples = [
        (entity, predicate, value),
        (EX + "a", predicate, EX + "b"),
        (EX + "b", EX + "p", label),
    ]
    tests = [
        AtLeast(1, (Step(predicate),), Is(value)),
        AtLeast(1, (AnyStep((predicate,)),), Anything()),
    ]
    model = model_of((EX + "fine", label, "text"), made.tree_with([(0, tests)]))
    assert len(agrees(engine, triples, model, [entity, EX + "a", EX + "b"])) == 3


@engines
def test_the_scope_is_the_class_or_else_whatever_has_a_first_step(engine):
    triples = [
        (EX + "a", TYPE, EX + "Low"),
        (EX + "Low", SUBCLASS_OF, EX + "High"),
        ("_:x", TYPE, EX + "High"),
        ("_:x", EX + "p", EX + "c"),
        (EX + "b", EX + "p", EX + "c"),
    ]
    tested = AtLeast(1, (*P, Step(EX + "q")), Anything())
    scope = AtLeast(1, (Step(TYPE),), Under(EX + "High", (Step(SUBCLASS_OF),)))
    for model in (made.model_with(made.tree_with([(0, [tested])])), telling_sum([tested])):
        assert [entity for entity, _ in engine(triples, to_sparql(model))] == [EX + "b"]
        assert [e for e, _ in engine(triples, to_sparql(replace(model, scope=scope)))] == [EX + "a"]
        assert engine(triples, to_sparql(model, [])) == []


def large_tree(shape):
    """500 leaves, with a graph whose entities reach many of them."""
    tests = [AtLeast(1, P, Is(f"{EX}value{i}")) for i in range(499)]
    splits = {
        "bushy": [
            (0, [AnyOf(tuple(tests[i % 7 : 210 : 7]))] if i < 3 else [tests[i % 9]])
            for i in range(499)
        ],
        "deep by no": [(-1, [test]) for test in tests],
        "deep by yes": [(-2, [test]) for test in tests],
        "wide": [(0, tests)],
    }[shape]
    entities, random = [f"{EX}entity{i}" for i in range(8)], np.random.default_rng(1)
    held = {
        "bushy": lambda: np.flatnonzero(random.random(9) < 0.5),
        "deep by yes": lambda: range(random.integers(499)),
    }.get(shape, lambda: random.integers(499, size=2))
    triples = [(entity, EX + "p", f"{EX}value{i}") for entity in entities for i in held()]
    return triples, made.model_with(made.tree_with(splits)), entities


@pytest.mark.parametrize(
    ("engine", "shape"),
    [
        *((on_oxigraph, shape) for shape in ("bushy", "deep by no", "deep by yes", "wide")),
        (on_rdflib, "deep by no"),
    ],
)
def test_large_trees_neither_recurse_nor_blow_up(engine, shape):
    triples, model, entities = large_tree(shape)
    assert len(to_sparql(model, entities)) < 200_000
    assert len(agrees(engine, triples, model, entities)) > 4


def test_a_sum_of_thousands_of_conditions():
    pairs = [(f"{EX}p{i % 300}", f"{EX}value{i}") for i in range(4500)]
    model = telling_sum([AtLeast(1, (Step(p),), Is(value)) for p, value in pairs])
    triples = [(f"{EX}entity{i % 23}", *pair) for i, pair in enumerate(pairs)]
    assert len(agrees(on_oxigraph, triples, model, [f"{EX}entity{i}" for i in range(24)])) > 4


def test_control_a_changed_threshold_disagrees():
    triples = [(EX + "a", EX + "p", literal("1.234567", XSD + "double"))]
    right, changed = (
        made.model_with(made.tree_with([(0, [AtLeast(1, P, Range(NUMBER, threshold))])]))
        for threshold in (1.2345665, 1.2345675)
    )
    expected = by_kgml(right, made.source_with(triples), [EX + "a"])
    assert (
        on_oxigraph(triples, to_sparql(right))
        == expected
        != on_oxigraph(triples, to_sparql(changed))
    )


def test_refusals():
    stump = made.tree_with([], labels=2)
    with pytest.raises(KgmlError, match="Use tree, bayes or logistic"):
        to_sparql(model_of(("a", "b"), Forest((stump,))), [EX + "a"])
    with pytest.raises(KgmlError, match="`entities`"):
        to_sparql(model_of(("a", "b"), stump))
    assert on_oxigraph([], to_sparql(model_of(("a", "b"), stump), [EX + "a"])) == [(EX + "a", "a")]


def few_and_many(models):
    """The models take the two forms of the query in turn."""
    return list(zip(models, cycle([made.ENTITIES, CROWD])))


def test_virtuoso_gives_kgmls_labels(tmp_path):
    # Virtuoso doesn't store these as they are: the first becomes 0, and it keeps one of 1 and true.
    changed = made.typed("integer", "abc", "1", "0")
    literals, literal_tests = made.literal_cases()
    cases = [
        (triples, few_and_many(made.examples_of(models, 24)[i::3]))
        for i, triples in enumerate(made.examples_of(made.graphs(), 3))
    ]
    sums = (telling_sum(literal_tests[start::8], 8 + 2 * start) for start in range(8))
    cases.append((literals, [(model, [entity for entity, _, _ in literals]) for model in sums]))
    triples, model, entities = large_tree("bushy")
    cases.append((triples, [(model, entities)]))
    cases.append((made.votes_and_facts()[0], few_and_many(sums_of_votes_and_facts())))
    odd = [EX + 'a"b', EX + "a", EX + "b"]
    shared = AtLeast(2, (*P, Step(EX + "p", inverse=True)), Resource())
    invalid = model_of((EX + 'x"y', "z"), made.tree_with([(0, [shared])]))
    cases.append(([(entity, EX + "p", EX + "c") for entity in odd[:2]], [(invalid, odd)]))
    cases = [([t for t in triples if t[2] not in changed], runs) for triples, runs in cases]
    files = [tmp_path / f"{i}.nt" for i in range(len(cases))]
    for path, (triples, _) in zip(files, cases, strict=True):
        path.write_text(ntriples(triples), "utf-8")
    with servers.virtuoso(files, [f"{EX}graph{i}" for i in range(len(cases))]) as url:
        for i, (triples, runs) in enumerate(cases):
            server = kgml.open_source(url, graph=f"{EX}graph{i}")
            for model, entities in runs:
                found = server.query(to_sparql(model, entities)).graph
                expected = by_kgml(model, made.source_with(triples), entities)
                assert sorted((str(entity), str(label)) for entity, _, label in found) == expected
            for model, _ in runs[::2] if i < 3 else ():
                for scope in (
                    None,
                    AtLeast(1, (Step(TYPE),), Under(EX + "A", made.HIERARCHIES[i])),
                ):
                    if scope or model.predictor.conditions:
                        query = to_sparql(replace(model, scope=scope))
                        found = ((str(e), str(label)) for e, _, label in server.query(query).graph)
                        assert sorted(found) == on_oxigraph(triples, query)
