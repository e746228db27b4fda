"""A model of values as rules, pictures, SHACL and OWL, and its query on a real server."""

import json
import random
import shutil
import subprocess
from fractions import Fraction
from itertools import product
from xml.etree import ElementTree

import numpy as np
import pyshacl
import pytest
import rdflib
from rdflib import OWL, RDFS, URIRef
from scipy.sparse import csr_array

import kgml
from kgml.cli import main
from kgml.conditions.candidates import Measure, OfCandidate
from kgml.conditions.wording import describe_path
from kgml.export.values_owl import Chains
from kgml.export.values_sparql.pruning import deciding_part
from kgml.models.rules import plain_path
from kgml.models.trees import Branch, Node, Tree
from kgml.rdf.names import Names
from kgml.rdf.paths import Step
from kgml.rdf.vocabulary import KGML, TYPE
from kgml.verification import owl, values
from tests.engines import ntriples
from tests.needs import need
from tests.servers import virtuoso
from tests.test_export_rules import faults
from tests.test_values import BOOKS, EX, graph_of, held_out, learned, library
from tests.test_values_agree import STEPS, model_for, odd_graph

PRECISION = URIRef(KGML + "precision")


def citizens(people=400, firms=0):
    """Four in five people are citizens of their town's country. Firms have a town, and no more."""
    draw, triples = random.Random(0), [(f"t{i}", "country", f"c{i % 20}") for i in range(60)]
    for person in range(people):
        town = draw.randrange(60)
        country = town % 20 if draw.random() < 0.8 else draw.randrange(20)
        triples += [(f"p{person}", "town", f"t{town}"), (f"p{person}", "citizen", f"c{country}")]
    for firm in range(firms):
        triples += [(f"f{firm}", "town", f"t{firm % 60}"), (f"f{firm}", TYPE, "Firm")]
    return triples


def families(count=12):
    """Two parents, who are married, and two children, who are siblings."""
    triples = []
    for a, b, c, d in ([f"{role}{i}" for role in "abcd"] for i in range(count)):
        triples += [(a, "married", b), (b, "married", a), (c, "sibling", d), (d, "sibling", c)]
        triples += [(parent, "child", child) for parent in (a, b) for child in (c, d)]
    return triples


@pytest.fixture(scope="module")
def books():
    return learned(BOOKS, target="books:genre")


@pytest.fixture(scope="module")
def family():
    """Some triples of each predicate are missing."""
    source = graph_of(triple for i, triple in enumerate(families()) if i % 13)
    return source, learned(source, target="*")


def by_path(model, *steps):
    path = tuple(Step(EX + step.lstrip("^"), step[0] == "^") for step in steps)
    (rule,) = (rule for rule in kgml.rules(model) if plain_path(rule) == path)
    return rule


def test_a_planted_rule_is_found_with_its_precision():
    model = learned(graph_of(citizens()), target="ex:citizen")
    rule = by_path(model, "town", "country")
    assert rule.support == 400
    assert rule.precision == rule.chain_precision == pytest.approx(0.81, abs=0.04)
    assert "?x ex:citizen ?y\n" in str(kgml.rules(model))
    assert "if ?x ex:town ?a, ?a ex:country ?y\n" in str(kgml.rules(model))


def test_a_chain_pays_for_what_it_infers_of_other_things():
    rule = by_path(learned(graph_of(citizens(firms=400)), target="ex:citizen"), "town", "country")
    assert rule.precision == pytest.approx(0.81, abs=0.04)
    assert rule.chain_precision == pytest.approx(0.4, abs=0.06)


def test_a_chain_pays_for_making_everyone_their_own_sibling():
    source = graph_of(t for t in families(60) if t[1] != "sibling" or t[0][0] == "c")
    rule = by_path(learned(source, target="ex:sibling"), "^child", "child")
    assert rule.precision > 0.95 and rule.chain_precision < 0.51


def test_random_values_give_no_precise_rule():
    model = learned(graph_of(library(loyalty=0, writers=40)))
    assert max((rule.precision for rule in kgml.rules(model)), default=0) < 0.2


def test_rules_are_saved_and_listed(books, tmp_path, capsys):
    books.save(file := str(tmp_path / "m.ttl"))
    found = kgml.rules(file)
    assert found.rules == kgml.rules(books).rules and len(found) > 1
    assert len(set(found.to_graph().subjects(PRECISION))) == len(found)
    assert main(["rules", file, "--json", "--min-precision", "0.9"]) == 0
    listed = list(map(json.loads, capsys.readouterr().out.splitlines()))
    assert [row["precision"] for row in listed] == [
        r.precision for r in found if r.precision >= 0.9
    ]
    assert listed[0]["conclusion"] == "?x books:genre ?y"


def test_a_path_shows_an_identifier_once():
    names = Names({"ex": EX}, {EX + "P19": "place of birth"})
    path = Step(EX + "P19"), Step(EX + "P19", inverse=True)
    assert describe_path(path, names) == "place of birth (ex:P19) / ^place of birth"


def test_every_tree_is_drawn(family):
    model = family[1]
    texts = ElementTree.fromstring(model.to_svg()).iter("{http://www.w3.org/2000/svg}text")
    headings = [text for text in texts if text.text.startswith("A tree of")]
    assert len({text.get("y") for text in headings}) == len(model.parts) == 6
    assert model._repr_html_().count("<svg") == 6
    need(shutil.which("dot"), "Graphviz is not installed")
    drawn = subprocess.run(["dot", "-Tplain"], input=model.to_dot(), capture_output=True, text=True)
    assert drawn.stdout.count("\nnode ") == sum(len(part.predictor.nodes) for part in model.parts)


def test_shacl_gives_the_triples_of_complete_and_nothing_else(family):
    source, model = family
    data = rdflib.Graph().parse(data=ntriples(source.graph), format="nt")
    before, expected = (
        set(data),
        set(kgml.complete(source, model=model, min_precision=0.2).to_graph()),
    )
    shapes = rdflib.Graph().parse(data=model.to_shacl(min_precision=0.2), format="turtle")
    pyshacl.shacl_rules(data, shacl_graph=shapes, inplace=True)
    assert len({predicate for _, predicate, _ in expected}) > 1
    assert set(data) - before == expected


@pytest.mark.parametrize("form", ["sparql", "shacl"])
def test_verify_finds_too_few_triples_and_too_many(form, books, monkeypatch):
    entities = ["books:bell6", "books:bell1"]
    assert kgml.verify(books, BOOKS, entities, [form]).agrees
    right = getattr(values, name := f"values_to_{form}")
    monkeypatch.setattr(values, name, lambda model, listed, _: right(model, listed, 1))
    assert kgml.verify(books, BOOKS, entities, [form]).checks[0].differences[0].found == "(nothing)"
    monkeypatch.setattr(values, name, lambda model, listed, _: right(model, listed, 0.5))
    (difference,) = (
        kgml.verify(books, BOOKS, entities[:1], [form], min_precision=1).checks[0].differences
    )
    assert difference.found == "books:bell6 books:genre books:fantasy"


def test_owl_has_the_plain_paths_and_names_the_other_rules(books, caplog):
    graph = rdflib.Graph().parse(data=books.to_owl(), format="turtle")
    ((own, steps),) = graph.subject_objects(OWL.propertyChainAxiom)
    assert own.startswith("urn:kgml:model:") and len(list(graph.items(steps))) == 3
    (plain,) = filter(plain_path, kgml.rules(books))
    assert float(graph.value(own, PRECISION)) == plain.chain_precision
    left = [text for text in graph.objects(None, RDFS.comment) if "Left out" in text]
    assert len(left) == len(kgml.rules(books)) - 1 and "can't count" in left[0]
    assert "OWL holds 1 of" in caplog.text
    assert "propertyChainAxiom" not in books.to_owl(min_precision=0.95)
    with pytest.raises(kgml.KgmlError, match="holds of everything"):
        books.to_owl(["books:bell6"])


def test_owl_and_manchester_are_in_the_profile(family, tmp_path):
    source, model = family
    couples = learned(graph_of(t for t in families() if t[1] == "married"), target="ex:married")
    texts = [(".owl", model.to_owl(syntax="xml", source=source))]
    for each in (model, couples):
        texts += [(".owl", each.to_owl(syntax="xml")), (".omn", each.to_manchester())]
    assert "SubPropertyChain" in texts[2][1] and "SubPropertyOf: inverse" in texts[4][1]
    found, why = faults(tmp_path, texts)
    # Manchester syntax must put the inverse on the other side of a sub-property axiom.
    assert found == [0, 0, 0, 0, 2], why


def test_hermit_infers_what_the_paths_give_and_verify_can_tell(family, monkeypatch):
    need(not owl.missing(), owl.missing())
    (source, model), entities = family, ["ex:a1", "ex:c1"]
    assert kgml.verify(model, source, entities, ["owl"]).agrees
    right = Chains.turtle

    def backwards(chains, *given):
        return right(chains, *given).replace("[ owl:inverseOf ex:child ]", "ex:child")

    monkeypatch.setattr(Chains, "turtle", backwards)
    assert kgml.verify(model, source, entities, ["owl"]).checks[0].differences


def test_the_deciding_part_of_a_tree_keeps_the_same_candidates():
    measures = [Measure.WAYS] * 3 + [Measure.VALUE_LINKS]
    conditions = [OfCandidate(m, (Step(f"{EX}p{i}"),), Fraction(1)) for i, m in enumerate(measures)]
    rows, draw, smaller = np.array(list(product([0], *[[0, 1]] * 3))), random.Random(0), 0

    def verdicts(tree):
        truth = csr_array(rows[:, [conditions.index(each) for each in tree.conditions]])
        return tree.probabilities(truth)[:, 1] > 0.5

    for _ in range(200):
        nodes = [Node(draw.choice([(9, 0), (9, 0), (0, 9)])) for _ in range(11)]
        for fork in range(5):
            index = draw.choice([i for i in range(2 * fork + 1) if not nodes[i].branches])
            yes, no = Branch(draw.choice(conditions), 2 * fork + 1), Branch(None, 2 * fork + 2)
            nodes[index] = Node((9, 9), (yes, no))
        tree = Tree(tuple(nodes))
        kept = tree.node_probabilities[:, 1] > 0.5
        if part := deciding_part(tree, kept, lambda each: each != conditions[0]):
            paths = [i for i in range(3) if conditions[i] in part.conditions]
            assert (verdicts(part) == verdicts(tree)).all()
            assert rows[verdicts(tree)][:, paths].any(axis=1).all()
            smaller += 1 < part.leaves < tree.leaves
    assert smaller > 20


def test_virtuoso_gives_the_triples_of_complete(tmp_path):
    books, odd = graph_of(held_out(library(writers=12))[0]), odd_graph(0)
    # Bayes tests every measure, and the last model has strata and traits of every kind.
    cases = [(books, learned(books, learner), 0.3) for learner in ("tree", "bayes")]
    cases.append((odd, model_for(odd, STEPS[0], only_gaps=True), 0.5))
    files = {books: tmp_path / "books.nt", odd: tmp_path / "odd.nt"}
    for source, file in files.items():
        file.write_text(ntriples(source.graph))
    with virtuoso(list(files.values()), [EX + file.stem for file in files.values()]) as url:
        for source, model, least in cases:
            server = kgml.open_source(url, graph=EX + files[source].stem)
            expected = set(kgml.complete(source, model=model, min_precision=least).to_graph())
            assert expected
            assert set(server.query(model.to_sparql(min_precision=least)).graph) == expected
