"""SHACL and OWL, run by pyshacl and HermiT; and `verify`, which runs them for users."""

import shutil
import subprocess
import time
from dataclasses import replace
from pathlib import Path

import pytest
import rdflib
from hypothesis import given, settings
from rdflib.compare import isomorphic

import kgml
from benchmarks.tasks import load_tasks
from kgml.conditions import Anything, AtLeast, Is, Range
from kgml.export.model_file import read_model
from kgml.export.owl import Ontology, to_owl
from kgml.export.owl.xml import to_xml
from kgml.export.shacl import to_shacl
from kgml.export.sparql import to_sparql
from kgml.messages import KgmlError
from kgml.rdf.literals import NUMBER
from kgml.rdf.paths import AnyStep, Step
from kgml.rdf.terms import literal
from kgml.rdf.vocabulary import OWL, PREFIXES, XSD
from kgml.verification import Difference, owl, shacl, sparql, verify
from tests import servers
from tests import strategies as made
from tests.engines import by_kgml, ntriples
from tests.graphs import EX, unchecked
from tests.needs import need

FIXTURES = Path(__file__).parent / "fixtures" / "models"
P = (Step(EX + "p"),)
BOATS = [f"{EX}boat{i}" for i in range(6)]


@pytest.fixture(scope="module")
def harbour():
    return kgml.open_source(FIXTURES / "harbour.ttl")


@pytest.fixture(scope="module")
def tree():
    return read_model(FIXTURES / "tree.ttl")


@pytest.fixture
def hermit():
    need(not owl.missing(), owl.missing())
    return lambda ontologies: owl.findings(ontologies, time.monotonic() + 600)


def one_test(condition):
    return made.model_with(made.tree_with([(0, [condition])]))


def on_pyshacl(triples, shapes):
    data = rdflib.Graph().parse(data=ntriples(triples), format="turtle")
    return sorted((str(entity), str(label)) for entity, label in shacl.run_rules(shapes, data))


def questions(model, source, entities):
    """For one entity of each leaf reached, the ontology that asks whether it is there."""
    leaves = model.predictor.leaf_of(unchecked(model, source, entities).truth)
    for leaf, entity in dict(zip(leaves.tolist(), entities, strict=True)).items():
        ontology = Ontology(model)
        ontology.close(source, [entity])
        yield owl.asking(ontology, entity, leaf)


@settings(max_examples=20)
@given(made.graphs(), made.tree_models)
def test_pyshacl_gives_kgmls_leaves(triples, model):
    expected = by_kgml(model, made.source_with(triples), made.ENTITIES)
    assert on_pyshacl(triples, to_shacl(model, made.ENTITIES)) == expected


def test_shacl_rules_do_not_see_their_own_triples_and_keep_to_the_scope():
    model = one_test(AtLeast(1, (AnyStep((EX + "p",)),), Anything()))
    triples = [(EX + "a", EX + "p", EX + "b"), (EX + "b", EX + "q", EX + "c")]
    assert on_pyshacl(triples, to_shacl(model, [EX + "a"])) == [(EX + "a", model.labels[1])]
    assert on_pyshacl(triples, to_shacl(model)) == [(EX + "b", model.labels[0])]


def test_deep_trees_stay_small_and_run():
    tests = [AtLeast(1, P, Is(f"{EX}value{i}")) for i in range(500)]
    deep, shallower = (
        made.model_with(made.tree_with([(-1, [t]) for t in tests[:n]], 3)) for n in (500, 40)
    )
    assert max(len(to_shacl(deep)), len(to_owl(deep))) < 2_000_000
    triples = [(EX + "a", EX + "p", EX + "value37")]
    assert on_pyshacl(triples, to_shacl(shallower)) == by_kgml(
        shallower, made.source_with(triples), [EX + "a"]
    )


def test_hermit_gives_kgmls_leaves_and_the_ontologies_are_owl_2_dl(hermit, tmp_path, tree, harbour):
    need(shutil.which("javac"), "the profile check needs a JDK")
    asked = []
    for triples, model in zip(
        made.examples_of(made.graphs(), 30), made.examples_of(made.tree_models, 30), strict=True
    ):
        asked += questions(model, made.source_with(triples), made.ENTITIES)
    triples, conditions = made.literal_cases()
    for condition in conditions[::3]:
        asked += questions(one_test(condition), made.source_with(triples), [t[0] for t in triples])
    awkward = [
        (EX + "a b", EX + "p/", literal("\x01\r")),
        (EX + "a b", OWL + "sameAs", OWL + "Thing"),
    ]
    for _, predicate, value in awkward:
        model = one_test(AtLeast(1, (Step(predicate),), Is(value)))
        asked += questions(model, made.source_with(awkward), [EX + "a b", EX + "c"])
    assert hermit(asked) == [""] * len(asked)

    whole = [to_owl(tree, syntax="xml"), to_owl(tree, harbour, syntax="xml")]
    undeclared = whole[0].replace("owl:Class", "rdf:Description", 2)  # the first element
    files = [tmp_path / f"{i}.owl" for i in range(len(asked) + 3)]
    for path, text in zip(files, [*asked, *whole, undeclared], strict=True):
        path.write_text(text, "utf-8")
    command = ["java", "-cp", owl.hermit_jar(), Path(__file__).with_name("ProfileCheck.java")]
    done = subprocess.run([*command, *files], capture_output=True, text=True, check=True)
    *violations, control = map(int, done.stdout.split())
    assert violations == [0] * (len(files) - 1), done.stderr
    assert control > 0


def test_controls_hermit_needs_the_closure_and_notices_a_changed_threshold(hermit):
    source = made.source_with([(EX + "a", EX + "p", literal("5", XSD + "integer"))])
    right, changed = (one_test(AtLeast(1, P, Range(NUMBER, t))) for t in (5.5, 4.5))
    closed, wrong, unclosed = Ontology(right), Ontology(changed), Ontology(right)
    closed.close(source, [EX + "a"])
    wrong.close(source, [EX + "a"])
    unclosed.apply_to([EX + "a"])
    asked = [owl.asking(ontology, EX + "a", leaf=2) for ontology in (closed, wrong, unclosed)]
    assert hermit(asked) == ["", "(another leaf)", "(not placed)"]


def test_the_closure_knows_no_threshold_test_or_outcome(tree, harbour):
    closures = [
        to_owl(
            one_test(AtLeast(1, (Step(EX + "length"),), Range(NUMBER, t))), harbour, BOATS
        ).partition("# The closure")[2]
        for t in (1.0, 15.0)
    ]
    assert closures[0] == closures[1] != ""
    closure = to_owl(tree, harbour).partition("# The closure")[2]
    assert "ex:boat89" in closure
    assert not any(f" :{name}" in closure for name in ("test", "leaf", "label"))


def test_the_ontology_is_the_same_in_both_syntaxes_and_any_order_of_triples():
    triples, model = (
        made.examples_of(made.graphs(), 4)[-1],
        made.examples_of(made.tree_models, 8)[-1],
    )
    forwards, backwards = made.source_with(triples), made.source_with(triples[::-1])
    for syntax in ("turtle", "xml"):
        assert to_owl(model, forwards, made.ENTITIES, syntax) == to_owl(
            model, backwards, made.ENTITIES, syntax
        )
    small = one_test(AtLeast(1, P, Is(literal('a "b" <&>\n', language="en"))))
    turtle, xml = (
        rdflib.Graph().parse(data=to_owl(small, syntax=s), format=s) for s in ("turtle", "xml")
    )
    assert isomorphic(turtle, xml)


def test_xml_holds_classes_prefixes_and_text_that_xml_is_fussy_about():
    turtle = f"""@prefix xml: <{EX}> .
        xml:a a xml:12, <{OWL}NamedIndividual> ; xml:p "a\\r\\nb", [ xml:p (1 2) ] ."""
    given = rdflib.Graph().parse(data=turtle, format="turtle")
    assert isomorphic(given, rdflib.Graph().parse(data=to_xml(turtle), format="xml"))
    assert to_xml(turtle) == to_xml(turtle)


def test_leaves_are_labelled_classes_with_support_and_confidence(tree):
    query = """SELECT ?support { ?leaf a owl:Class ; rdfs:label ?name ; kgml:support ?support ;
        kgml:confidence ?confidence ; rdfs:subClassOf/kgml:predicts ?label }"""
    rows = rdflib.Graph().parse(data=to_owl(tree)).query(query, initNs=PREFIXES)
    assert len(rows) == tree.predictor.leaves
    assert sum(int(support) for (support,) in rows) == tree.run.entities


@pytest.mark.parametrize("export", [to_owl, to_shacl])
@pytest.mark.parametrize("kind", ["forest", "bayes"])
def test_only_a_tree_has_these_formats(export, kind):
    with pytest.raises(KgmlError, match=f"Only a single tree can be written.*is {kind}"):
        export(read_model(FIXTURES / f"{kind}.ttl"))


def test_verify_runs_every_format(tree, harbour, hermit):
    result = verify(tree, harbour, BOATS, seconds=600)
    assert result.agrees
    assert [(c.format, c.checked) for c in result.checks] == [
        ("sparql", 6),
        ("shacl", 6),
        ("owl", 6),
    ]


def test_verify_skips_or_refuses_what_a_model_lacks(harbour):
    bayes = read_model(FIXTURES / "bayes.ttl")
    result = verify(bayes, harbour)
    assert result.agrees
    assert [(c.checked, bool(c.skipped)) for c in result.checks] == [
        (90, False),
        (0, True),
        (0, True),
    ]
    assert verify(replace(bayes, scope=None), harbour).checks[0].checked >= 90
    for options, message in [
        ({"formats": ["owl"]}, "single tree"),
        ({"formats": ["sparkl"]}, "mean sparql"),
        ({"seconds": 0}, "positive"),
        ({"entities": []}, "no entities"),
    ]:
        with pytest.raises(KgmlError, match=message):
            verify(bayes, harbour, **options)


@pytest.mark.parametrize(
    ("name", "module", "export"), [("sparql", sparql, to_sparql), ("shacl", shacl, to_shacl)]
)
def test_control_verify_shows_the_rules_of_another_model(monkeypatch, name, module, export):
    source = made.source_with([(f"{EX}e{n}", EX + "p", literal(n, XSD + "integer")) for n in "159"])
    right, changed = (one_test(AtLeast(1, P, Range(NUMBER, t))) for t in (5.5, 4.5))
    monkeypatch.setattr(module, export.__name__, lambda model, entities: export(changed, entities))
    result = verify(right, source, formats=[name])
    assert not result.agrees
    assert result.checks[0].differences == (Difference(EX + "e5", "leaf 0001", "leaf 0000"),)


@pytest.mark.parametrize("name", ["carcinogenesis"])
def test_real_tasks_agree_everywhere(data, hermit, name):
    benchmark = load_tasks()[name]
    source = benchmark.open()
    task = benchmark.task(source)
    model = kgml.learn(source, task, "tree", benchmark.settings)
    checks = [*verify(model, source, task.entities, ["sparql"]).checks]
    with servers.virtuoso(benchmark.files) as url:
        server = kgml.open_source(url, graph=servers.GRAPH)
        checks += verify(model, server, task.entities, ["sparql"]).checks
    assert [(check.checked, check.differences) for check in checks] == [
        (len(task.entities), ())
    ] * 2
    checks = verify(model, source, task.entities[:3], ["shacl", "owl"], seconds=600).checks
    assert [(check.checked, check.differences) for check in checks] == [(3, ())] * 2
