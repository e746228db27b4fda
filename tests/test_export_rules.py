"""SHACL and OWL, run by pyshacl and HermiT; and `verify`, which runs them for users."""

import re
import shutil
import subprocess
import time
from dataclasses import replace
from fractions import Fraction
from itertools import count
from math import inf
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import pytest
import rdflib
from hypothesis import given, settings
from rdflib.compare import isomorphic

import kgml
from benchmarks.tasks import load_tasks
from kgml.conditions import AnyOf, Anything, AtLeast, Having, Is, Member, Range, Resource, Vote
from kgml.export.model_file import read_model
from kgml.export.owl import Ontology, to_manchester, to_owl
from kgml.export.owl.xml import to_xml
from kgml.export.shacl import to_shacl
from kgml.export.sparql import to_sparql
from kgml.messages import KgmlError
from kgml.prediction import predict
from kgml.rdf.literals import NUMBER, measure
from kgml.rdf.paths import AnyStep, Step
from kgml.rdf.terms import literal
from kgml.rdf.vocabulary import OWL, PREFIXES, TYPE, XSD
from kgml.truth.ranges import ranges_of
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
    data = shacl.timed_graph([], inf).parse(data=ntriples(triples), format="turtle")
    return sorted((str(entity), str(label)) for entity, label in shacl.run_rules(shapes, data))


def questions(model, source, entities, names=None):
    """For one entity of each leaf reached, the ontology that asks whether it has its label."""
    tree = model.predictor
    leaves = tree.leaf_of(unchecked(model, source, entities).truth)
    for leaf, entity in dict(zip(leaves.tolist(), entities, strict=True)).items():
        yield owl.asking(Ontology(model, [entity], source, names), entity, tree.label_at(leaf))


def trained_on(model, source, entities):
    """The model, knowing the kinds of value that these entities have."""
    return replace(model, ranges=ranges_of(model.predictor.conditions, source, entities, None))


def faults(folder, documents):
    """By the OWL API, for each pair of a suffix and a text. See ProfileCheck.java."""
    need(shutil.which("javac") and not owl.missing(), "the profile check needs a JDK and owlready2")
    files = [folder / f"{i}{suffix}" for i, (suffix, _) in enumerate(documents)]
    for path, (_, text) in zip(files, documents, strict=True):
        path.write_text(text, "utf-8")
    java = ["java", "-Dfile.encoding=UTF-8", "-cp", owl.hermit_jar()]
    check = Path(__file__).with_name("ProfileCheck.java")
    done = subprocess.run([*java, check, *files], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return list(map(int, done.stdout.split())), done.stderr


def few_labels(count):
    """Trees whose labels have several leaves each, so that there is something to simplify."""
    splits = made.examples_of(made.splits, 2 * count)
    pairs = zip(splits[::2], splits[1::2], strict=True)
    return [made.model_with(made.tree_with(a + b, 2 + i % 2)) for i, (a, b) in enumerate(pairs)]


def chain(length, labels):
    tests = [AtLeast(1, (Step(f"{EX}p{i}"),), Resource()) for i in range(length)]
    return made.model_with(made.tree_with([(-1, [test]) for test in tests], labels))


@settings(max_examples=12)
@given(made.graphs(), made.tree_models)
def test_pyshacl_gives_kgmls_leaves(triples, model):
    expected = by_kgml(model, made.source_with(triples), made.ENTITIES)
    assert on_pyshacl(triples, to_shacl(model, made.ENTITIES)) == expected


def test_the_values_of_one_path_share_a_shape():
    values = [EX + "x", literal("y"), EX + "z"]
    members = (*(AtLeast(1, P, Is(value)) for value in values), AtLeast(2, P, Resource()))
    entities = [EX + name for name in "abcde"]
    shapes = to_shacl(model := one_test(AnyOf(members)), entities)
    assert shapes.count("sh:in ") == 1
    links = zip("abcdde", [*values, EX + "u", EX + "v", EX + "u"], strict=True)
    triples = [(EX + name, EX + "p", value) for name, value in links]
    labels = [label for _, label in on_pyshacl(triples, shapes)]
    assert labels == [model.labels[0]] * 4 + [model.labels[1]]


def test_pyshacl_agrees_on_votes_and_facts():
    triples, conditions = made.votes_and_facts()
    for model in map(one_test, conditions[::6]):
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


def test_hermit_gives_kgmls_labels_and_the_ontologies_are_owl_2_dl(hermit, tmp_path, tree, harbour):
    asked = []
    models = [*made.examples_of(made.tree_models, 15), *few_labels(15)][::2]
    for triples, model in zip(made.examples_of(made.graphs(), 30)[::2], models, strict=True):
        source = made.source_with(triples)
        # The other entities may have kinds of value that these two lack.
        asked += questions(trained_on(model, source, made.ENTITIES[:2]), source, made.ENTITIES)
    triples, conditions = made.literal_cases()
    source, entities = made.source_with(triples), [triple[0] for triple in triples]
    for condition in conditions[::3]:
        asked += questions(one_test(condition), source, entities)
    for entity, _, number in triples[: len(made.NUMBERS)]:
        for below in (False, True) if measure(number) else ():  # on its own datatype's very bound
            model = one_test(AtLeast(1, (Step(made.VALUE),), Range(*measure(number), below)))
            asked += questions(trained_on(model, source, [entity]), source, [entity])
    deep = [(f"{EX}e{i}", f"{EX}p{i}", EX + "a") for i in (1, 4, 5, 9, 20)]
    # A deep tree is defined in parts. HermiT is slow on parts of the usual size.
    with patch("kgml.export.owl.definitions._MAX_QUESTIONS", 4):
        asked += questions(chain(12, 3), made.source_with(deep), [triple[0] for triple in deep])
    awkward = [
        (EX + "a b", EX + "p/", literal("\x01\r")),
        (EX + "a b", OWL + "sameAs", OWL + "Thing"),
    ]
    for _, predicate, value in awkward:
        model = one_test(AtLeast(1, (Step(predicate),), Is(value)))
        asked += questions(model, made.source_with(awkward), [EX + "a b", EX + "c"])
    assert hermit(asked) == [""] * len(asked)

    whole = [to_owl(tree, syntax="xml"), to_owl(tree, harbour, syntax="xml")]
    undeclared = to_xml(to_owl(tree).replace("ex:Boat a owl:Class .", ""))
    documents = [(".owl", text) for text in [*asked, *whole, undeclared]]
    (*violations, control), report = faults(tmp_path, documents)
    assert violations == [0] * len(violations), report
    assert control > 0


def test_an_integer_code_is_itself_in_owl_and_no_other_spelling_passes(hermit):
    code, other = literal("271649006", XSD + "integer"), literal("5", XSD + "integer")
    alike = [literal("0271649006", XSD + "integer"), literal("271649006", XSD + "int")]
    entities = [f"{EX}e{i}" for i in range(4)]
    source = made.source_with(
        [(e, EX + "p", value) for e, value in zip(entities, [code, other, *alike], strict=True)]
    )
    is_code, is_small = AtLeast(1, P, Is(code)), AtLeast(1, P, Range(NUMBER, 9, below=True))
    alone, mixed = one_test(is_code), made.model_with(made.tree_with([(0, [is_code, is_small])]))
    assert re.search(r"\bp value 271649006\b", alone.to_manchester())
    assert "p_as_spelled value 271649006" in mixed.to_manchester()
    asked = [q for m in (alone, mixed) for e in entities for q in questions(m, source, [e])]
    assert hermit(asked) == [""] * 8


def test_hermit_agrees_on_votes_and_facts(hermit, tmp_path):
    triples, conditions = made.votes_and_facts()
    source, asked = made.source_with(triples), []
    for model in map(one_test, conditions[::3]):
        asked += questions(trained_on(model, source, made.ENTITIES), source, made.ENTITIES)
    third = [(EX + "a", EX + "p", EX + voter) for voter in "bcd"]
    third += [(EX + voter, EX + "q", EX + ("yes" if voter == "b" else "no")) for voter in "bcd"]
    for share in (Fraction(1, 3), Fraction(333_334, 999_999)):
        model = one_test(Vote(P, EX + "q", Is(EX + "yes"), share))
        asked += questions(model, made.source_with(third), [EX + "a", EX + "b"])
    assert hermit(asked) == [""] * len(asked)
    violations, report = faults(tmp_path, [(".owl", text) for text in asked])
    assert violations == [0] * len(asked), report


def test_two_facts_are_a_nested_expression():
    code = AtLeast(1, (Step(EX + "code"),), Is(EX + "systolic"))
    value = AtLeast(1, (Step(EX + "value"),), Range(NUMBER, 140.0))
    model = one_test(AtLeast(1, P, Having((code, value))))
    model = replace(model, ranges={(*P, *value.path): frozenset([XSD + "integer"])})
    expected = "p some (code value systolic and (ex:value some xsd:integer[>= 140]))"
    assert expected in " ".join(model.to_manchester().split())


def test_the_closure_knows_no_share_that_a_vote_needs():
    triples, conditions = made.votes_and_facts()
    vote = next(condition for condition in conditions if isinstance(condition, Vote))
    models = (one_test(replace(vote, share=Fraction(1, whole))) for whole in (1, 10))
    ontologies = (to_owl(model, made.source_with(triples), made.ENTITIES) for model in models)
    first, second = (text.partition("# The closure")[2] for text in ontologies)
    assert first == second and "this_share" in first


def test_a_derived_name_is_its_whole_phrase():
    band = Step(EX + "band")
    siblings, value = (band, band.reversed), Is(EX + "Música_popular_do_Brasil")
    vote = Vote(siblings, EX + "genre", value, Fraction(1, 2), others=True)
    name = "genre_is_Musica_popular_do_Brasil_for_this_share_of_the_others_that_share_its_band"
    assert f":{name}_and_have_one " in to_owl(one_test(vote))


def test_manchester_and_rdf_are_the_same_axioms(tmp_path, tree):
    names = ["value", "and", "Some", "inverse", "o", "7up", "a.b", "a-b", "é(x),y", "a b"]
    awkward = [
        AtLeast(1, (Step(EX + name, inverse=i % 2 == 1),), Is(EX + name + "s"))
        for i, name in enumerate(names)
    ]
    awkward += [AtLeast(1, (Step(TYPE),), Is(EX + name.title())) for name in names]
    conditions = [*made.literal_cases()[1], *awkward]
    models = [
        tree,
        chain(60, 3),
        *few_labels(25),
        *(
            made.model_with(made.tree_with([(i, [c]) for i, c in enumerate(conditions[k::20])], 3))
            for k in range(20)
        ),
    ]
    options = [{"names": {"ex:Ferry": "ex:Motor"}}, {"entities": BOATS}]
    cases = [*((model, {}) for model in models), *((tree, each) for each in options)]
    documents = [
        document
        for model, given in cases
        for document in [
            (".owl", model.to_owl(syntax="xml", **given)),
            (".omn", model.to_manchester(**given)),
        ]
    ]
    documents += [(".ttl", tree.to_owl()), (".omn", tree.to_manchester())]
    documents += [(".omn", tree.to_manchester().replace(">=", "<", 1))]
    (*differences, control), report = faults(tmp_path, documents)
    assert differences == [0] * len(differences), report
    assert control == 2


def test_a_label_may_take_the_name_of_a_class_in_the_graph(hermit, caplog):
    """Neither a test of that class nor a member whom the model turns down is a contradiction."""
    triples = [(EX + "a", TYPE, EX + "Aunt"), (EX + "a", TYPE, EX + "Female")]
    triples += [(EX + "b", TYPE, EX + "Female"), (EX + "b", EX + "p", EX + "a")]
    source, asked = made.source_with(triples), []
    for condition, reads_it in [
        (AtLeast(1, (Step(TYPE),), Is(EX + "Female")), False),
        (AtLeast(1, P, Member(TYPE, Is(EX + "Aunt"))), True),
    ]:
        model = one_test(condition)
        for label in model.labels:
            asked += questions(model, source, [EX + "a", EX + "b"], {label: EX + "Aunt"})
        assert ("circular" in caplog.text) == reads_it
    assert hermit(asked) == [""] * len(asked)


def test_controls_hermit_needs_the_closure_and_notices_a_changed_threshold(hermit):
    source = made.source_with([(EX + "a", EX + "p", literal("5", XSD + "integer"))])
    right, changed = (one_test(AtLeast(1, P, Range(NUMBER, t))) for t in (5.5, 4.5))
    cases = (right, source), (changed, source), (right, None)
    asked = [owl.asking(Ontology(model, [EX + "a"], on), EX + "a", label=1) for model, on in cases]
    assert hermit(asked) == ["", "(another label)", "(not placed)"]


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
    assert " :label" not in closure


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


def test_each_label_is_one_definition_with_support_and_confidence(tree):
    query = """SELECT ?label ?support ?confidence { ?class owl:equivalentClass [] OPTIONAL {
        ?class kgml:support ?support ; kgml:confidence ?confidence ; kgml:predicts ?label } }"""
    rows = rdflib.Graph().parse(data=to_owl(tree)).query(query, initNs=PREFIXES)
    assert sorted(str(label) for label, _, _ in rows) == list(tree.labels)
    assert sum(int(support) for _, support, _ in rows) == tree.run.entities
    assert all(0.5 < float(confidence) < 1 for _, _, confidence in rows)


@pytest.mark.parametrize("export", [to_owl, to_manchester, to_shacl])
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


def test_hermit_runs_with_the_users_options_for_java(tree, harbour, hermit, monkeypatch):
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-XX:+UseG1GC")
    assert verify(tree, harbour, BOATS, ["owl"], seconds=600).checks[0].checked == len(BOATS)
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-Xmx1k")
    with pytest.raises(KgmlError, match="initialization of VM"):
        verify(tree, harbour, BOATS, ["owl"], seconds=600)


def test_pyshacl_is_stopped_within_a_batch_when_time_is_up(tree, harbour, monkeypatch):
    """By a clock that moves on a second whenever it is read."""
    predictions, clock = predict(tree, harbour, BOATS), count()
    monkeypatch.setattr(shacl, "time", SimpleNamespace(monotonic=lambda: next(clock)))
    assert len(list(shacl.answers(predictions, harbour, 1e6))) == len(BOATS)
    needed, clock = next(clock), count()
    assert not list(shacl.answers(predictions, harbour, needed - 20))
    assert next(clock) < needed - 15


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
