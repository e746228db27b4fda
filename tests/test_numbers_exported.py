"""A model of a number as triples, and its rules in other engines."""

from fractions import Fraction

import numpy as np
import pytest
import rdflib

import kgml
from kgml.conditions import Range, Vote
from kgml.conditions.medians import Median
from kgml.export.model_file import read_model
from kgml.files import bundled
from kgml.models.numbers import Estimate, Formula, Interval, Linear, NumberTree, Slope
from kgml.models.trees import Branch, Node
from kgml.rdf.literals import DATE
from kgml.rdf.paths import AnyStep, Step
from kgml.rdf.vocabulary import XSD
from kgml.tasks.target import Number
from kgml.verification import owl, shacl
from kgml.verification.numbers import Rounding
from tests import servers
from tests.engines import ntriples, on_rdflib
from tests.graphs import EX, source_of
from tests.needs import need

DATATYPES = [*(XSD + name for name in ("double", "int", "date", "gYear", "gYearMonth")), EX + "km"]
ENTITIES = [f"{EX}e{i}" for i in range(14)]
P, X, Y = (Step(EX + name) for name in "pxy")


def case(datatype):
    """A tree with each kind of leaf, on a graph with ties, loops, gaps and other units."""
    target, random = Number(datatype, EX + "y"), np.random.default_rng(3)
    scale = target.scale

    def value():
        if random.random() < 0.15:
            return str(random.choice(["'n/a'", "'7'^^:foot", ":e1"]))
        amount = random.choice([-44.2, 3.5, 1950.16, 1950.16, 1999.99, 2024.5])
        return f"'{target.text(amount)}'^^<{datatype}>"

    lines = [f":e{i} a :Thing ." for i in range(14)]
    lines += [f":e{random.integers(12)} :p :e{random.integers(14)} ." for _ in range(16)]
    lines += [f":e{random.integers(14)} :{name} {value()} ." for name in "xyy" for _ in range(9)]
    medians = [
        Median((P, Y), scale, True),
        Median((AnyStep((EX + "y",), True), Y), scale, True),
        Median((P, X), scale),
        Median((X,), scale),
    ]
    vote = Vote(
        (P,), EX + "y", Range(scale, 19600101 if scale == DATE else 1960), Fraction(1, 2), True
    )
    asked = [vote, medians[0].reached, medians[1].reached, medians[2].reached]
    usual, change = Interval(1900.25, 1890, 1910), Interval(-2.25, -3, 1)
    formulas = [
        None,
        *(Formula(m, change, i == 1 and scale != DATE) for i, m in enumerate(medians)),
    ]
    root = Node((5,), tuple(Branch(c, i) for i, c in enumerate([*asked, None], 1)))
    estimates = (Estimate(usual), *(Estimate(usual, formula) for formula in formulas))
    tree = NumberTree((root, *[Node((1,))] * 5), estimates=estimates)
    return kgml.Model(target, tree), source_of("\n".join(lines))


def linear_case(datatype, floor):
    """With a floor, the sum is a log, and so are two of its numbers."""
    model, source = case(datatype)
    tree, size = model.predictor, 1 / 500 if floor else 1
    first, second, *others = tree.medians
    slopes = (
        Slope(first, 0.7, 3.0, floor),
        Slope(second, -0.4, -2.0, floor / 1000),
        *(Slope(median, 0.3 * size, 1000.0) for median in others),
    )
    weights = np.linspace(-1, 2, len(tree.conditions))[:, None]
    linear = Linear(tree.conditions, weights, np.array([4.5]), slopes=slopes, floor=floor)
    return kgml.Model(model.target, linear), source


def assert_verified(model, source, form, entities=ENTITIES):
    (check,) = kgml.verify(model, source, entities, [form]).checks
    assert (check.checked, check.differences) == (len(entities), ())


@pytest.mark.parametrize("datatype", [*DATATYPES, XSD + "dateTime"])
def test_oxigraph_gives_kgmls_numbers(datatype):
    model, source = case(datatype)
    assert len(set(model.predictor.leaf_of(kgml.predict(model, source, ENTITIES).truth))) > 3
    assert_verified(model, source, "sparql")


@pytest.mark.parametrize(
    ("datatype", "floor"),
    [("double", 0), ("double", 2.5), ("date", 0), ("nonNegativeInteger", 0), ("int", 2.5)],
)
def test_oxigraph_gives_a_linear_models_numbers(datatype, floor):
    model, source = linear_case(XSD + datatype, floor)
    found = kgml.predict(model, source, ENTITIES)
    assert len(set(found.values)) > 5
    assert_verified(model, source, "sparql")
    assert_verified(model, source, "sparql", ENTITIES[:3])


def test_rdflib_gives_kgmls_numbers():
    model, source = case(XSD + "int")
    rounding = Rounding(kgml.predict(model, source, ENTITIES))
    found = on_rdflib(source.graph, model.to_sparql(ENTITIES))
    assert [entity for entity, text in found if rounding.agrees(entity, text)] == sorted(ENTITIES)


def test_pyshacl_gives_kgmls_numbers():
    need(not shacl.missing(), shacl.missing())
    assert_verified(*case(XSD + "date"), "shacl")


def test_hermit_places_each_entity_in_its_leaf():
    need(not owl.missing(), owl.missing())
    assert_verified(*case(XSD + "double"), "owl", ENTITIES[:8])


def test_virtuoso_gives_kgmls_numbers_and_its_model(tmp_path):
    cases = [case(XSD + "double"), case(XSD + "date"), linear_case(XSD + "double", 2.5)]
    files = [tmp_path / f"{i}.nt" for i in range(len(cases))]
    for file, (_, source) in zip(files, cases, strict=True):
        file.write_text(ntriples(source.graph))
    graphs, lives = [f"{EX}graph{i}" for i in range(len(cases) + 1)], kgml.example("lives")
    with servers.virtuoso([*files, lives], graphs) as url:
        for (model, _), graph in zip(cases, graphs, strict=False):
            assert_verified(model, kgml.open_source(url, graph=graph), "sparql")
        sources = kgml.open_source(url, graph=graphs[-1]), lives
        born = "http://example.org/lives#born"
        there, here = (kgml.learn(each, kgml.make_task(each, target=born)) for each in sources)
    assert there.predictor == here.predictor


def test_verify_notices_a_wrong_number():
    model, source = case(XSD + "double")
    found = kgml.predict(model, source, ENTITIES)
    agrees = [Rounding(found).agrees(ENTITIES[0], str(found.values[0] * k)) for k in (1, 1.001)]
    assert agrees == [True, False]


@pytest.mark.parametrize("learner", ["tree", kgml.RandomForest(trees=3), "linear"])
def test_the_model_file_holds_the_whole_model(learner, tmp_path):
    lives = kgml.open_source(kgml.example("lives"))
    task = kgml.make_task(lives, target="lives:born")
    model = kgml.learn(lives, task, learner)
    model.save(path := tmp_path / "model.ttl")
    before, after = (kgml.predict(each, lives, task) for each in (model, read_model(path)))
    assert np.array_equal(before.unrounded, after.unrounded)
    assert str(after.model) == str(model) and "lives:died" in model._repr_html_()
    assert any("lives:died" in repr(each) for each in kgml.explain(after))
    if not shacl.missing():
        import pyshacl

        shapes = rdflib.Graph().parse(bundled("ontologies") / "kgml-shapes.ttl")
        conforms, _, text = pyshacl.validate(rdflib.Graph().parse(path), shacl_graph=shapes)
        assert conforms, text
    path.write_text(path.read_text().replace("kgml:low ", "kgml:low -1", 1))
    with pytest.raises(kgml.KgmlError, match=r"has changed|not a whole model"):
        read_model(path)
