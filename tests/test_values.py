"""Values: what their conditions mean, and learning, saving, ranking and completing them."""

import json
import random
from collections import Counter, defaultdict
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
import rdflib

import kgml
from kgml.cli import main
from kgml.conditions.candidates import WHOLE_WALK, Measure, OfCandidate
from kgml.conditions.wording import describe
from kgml.features.candidates import rows
from kgml.features.candidates.rows import candidate_table
from kgml.files import bundled
from kgml.models.applied import Applied
from kgml.rdf.graph import Graph
from kgml.rdf.names import Names
from kgml.rdf.paths import Step
from kgml.rdf.vocabulary import KGML, OWL, RDF
from kgml.sources.base import Profile
from kgml.sources.memory import MemorySource
from kgml.tasks.gaps import Hiding, Rounds, gaps_in
from kgml.truth.candidates import candidates_of
from kgml.truth.nodes import Nodes

EX, BOOKS = "http://example.org/", str(kgml.example("books"))
GENRE, B = EX + "genre", "http://example.org/books#"
NAMES = Names().with_prefixes({"ex": EX})


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def graph_of(triples):
    """Bare words are in the namespace ex."""
    full = ([t if ":" in t or t[0] == '"' else EX + t for t in triple] for triple in triples)
    return MemorySource("graph", Graph(full), NAMES, Profile())


def library(seed=0, writers=60, loyalty=0.9):
    """Books, each with its writer's genre as often as `loyalty` says, and a publisher."""
    draw, triples = random.Random(seed), []
    for writer in range(writers):
        own = draw.randrange(12)
        triples.append((f"w{writer}", "livesIn", f"town{draw.randrange(5)}"))
        for book in (f"b{writer}-{i}" for i in range(8)):
            genre = own if draw.random() < loyalty else draw.randrange(12)
            triples += [(book, "author", f"w{writer}"), (book, "genre", f"g{genre}")]
            triples.append((book, "publisher", f"p{draw.randrange(6)}"))
    return triples


def held_out(triples, every=5):
    hidden = [t for t in triples if t[1] == "genre"][::every]
    return [t for t in triples if t not in hidden], hidden


def learned(source, learner="tree", target="ex:genre", **options):
    return kgml.learn(
        source, kgml.make_task(source, target=target, kind="values"), learner, **options
    )


def tangle(seed):
    draw = random.Random(seed)
    nodes = [*(f"n{i}" for i in range(9)), "_:x"]
    ends = [*nodes, '"text"']
    return graph_of({(draw.choice(nodes), draw.choice("pq"), draw.choice(ends)) for _ in range(45)})


def ways_from(source, entity, path):
    """By the definition: each way's end, and its weights there and back."""
    links = defaultdict(list)
    for s, p, o in source.graph:
        if o[0] != '"':
            links[s, Step(p)].append(o)
            links[o, Step(p, True)].append(s)

    def weight(node, step):
        return -(-WHOLE_WALK // len(links[node, step]))

    ways = [(entity, 1, 1)]
    for step in path:
        ways = [
            (end, there * weight(node, step), back * weight(end, step.reversed))
            for node, there, back in ways
            for end in links[node, step]
            if end != entity
        ]
    return ways


STEPS = [Step(EX + name, inverse) for name in "pq" for inverse in (False, True)]
PATHS = [path for length in (1, 2, 3) for path in product(STEPS, repeat=length)]


@pytest.mark.parametrize("seed", range(6))
def test_measures_are_as_defined_in_any_batches(seed, monkeypatch):
    monkeypatch.setattr("kgml.truth.reach._MAX_PAIRS_AT_ONCE", 10 ** (seed % 3))
    if seed % 2:
        monkeypatch.setattr("kgml.truth.routes.is_shorter", lambda network, before, *steps: True)
    source = tangle(seed)
    nodes, found = Nodes(source), Counter()
    network = nodes.network(lambda predicate: True)
    for batch in candidates_of(network, STEPS[0], np.arange(network.named), PATHS, np.array([0])):
        pairs = list(zip(nodes.iris_of(batch.entity), nodes.iris_of(batch.value), strict=True))
        for path, measure in product(PATHS, (each for each in Measure if each.joins)):
            for row, number in zip(*batch.measured(measure, path), strict=True):
                found[*pairs[row], path, measure] = int(number)
    expected, triples = Counter(), set(source.graph)
    for entity, path in product(nodes.iris, PATHS):
        for end, there, back in ways_from(source, entity, path):
            if end.startswith(EX) and (entity, EX + "p", end) not in triples:
                expected[entity, end, path, Measure.WAYS] += 1
                expected[entity, end, path, Measure.CHANCE] += there
                expected[entity, end, path, Measure.CHANCE_BACK] += back
    assert found == expected
    assert len(found) > 500


@pytest.mark.parametrize("seed", range(3))
def test_the_table_holds_what_the_conditions_mean(seed, monkeypatch):
    monkeypatch.setattr(rows, "_CLOSE", 99)  # so that every candidate is drawn
    network = Nodes(tangle(seed)).network(lambda predicate: True)
    step, paths, common = STEPS[0], PATHS[::3], np.array([0, 1])
    rounds = list(gaps_in(network, step, np.arange(network.named), Hiding.TRIPLES, 99, 0))
    table, labels = candidate_table(rounds, step, paths, common, STEPS, tuple(STEPS))
    conditions = list(map(table.columns.condition, table.binned(99, 1)))
    batches = [
        (g, b)
        for g in rounds
        for b in candidates_of(g.network, step, g.asked, paths, common, None, tuple(STEPS))
    ]
    truth = np.vstack([batch.truth(conditions).toarray() for _, batch in batches])
    assert {condition.measure for condition in conditions} == set(Measure)
    assert (table.truth(conditions).toarray() == truth).all()
    assert labels.tolist() == [x for g, b in batches for x in g.are_hidden(b.entity, b.value)]


@pytest.mark.parametrize("most", [10, 100, 10_000])
def test_counting_asks_other_questions_than_learning_as_far_as_there_are_any(most):
    network = Nodes(graph_of(library())).network(lambda predicate: True)
    rounds = Rounds(network, Step(GENRE), np.arange(network.named), Hiding.TRIPLES)

    def questions(rounds):
        return [(id(gaps.network), entity) for gaps in rounds for entity in gaps.asked]

    every, first, second = map(
        questions, (rounds, rounds.asking(most), rounds.asking(most, after=most))
    )
    assert len(set(first)) == len(set(second)) == len(second) == min(most, len(every))
    assert len({*first, *second} & set(every)) == min(2 * most, len(every))


def test_a_sample_of_candidates_stands_for_them_all():
    network = Nodes(graph_of(library())).network(lambda predicate: True)
    step, author = Step(GENRE, True), Step(EX + "publisher")
    paths, none = [(step, author, author.reversed)], np.zeros(0, int)
    rounds = list(gaps_in(network, step, np.arange(network.named), Hiding.TRIPLES, 99, 0))
    table, labels = candidate_table(rounds, step, paths, none, [])
    every = sum(
        len(b) for g in rounds for b in candidates_of(g.network, step, g.asked, paths, none)
    )
    assert len(table) < every / 2
    assert table.weights.sum() == pytest.approx(every, rel=0.05)
    assert (table.weights[labels == 1] == 1).all()


@pytest.mark.parametrize(
    ("measure", "path", "least", "words"),
    [
        (Measure.WAYS, PATHS[5], 1, "ex:p/^ex:p leads to it"),
        (Measure.WAYS, PATHS[2], 3, "ex:q leads to it in at least 3 ways"),
        (Measure.CHANCE, PATHS[2], "1/200", "at least 0.5% of walks along ex:q end at it"),
        (Measure.CHANCE_BACK, PATHS[6], 1, "all walks from it along ^ex:q/^ex:p end at the entity"),
        (Measure.VALUE_LINKS, PATHS[1], 1000, "it is the ex:p of at least 1,000"),
        (Measure.VALUE_LINKS, PATHS[0], 1, "it has some ex:p"),
        (Measure.ENTITY_LINKS, PATHS[0], 2, "the entity already has at least 2 ex:p"),
    ],
)
def test_conditions_in_words(measure, path, least, words):
    assert describe(OfCandidate(measure, path, Fraction(least)), NAMES) == words


@pytest.mark.parametrize("learner", ["tree", "bayes", "boosted", "c45"])
def test_a_planted_rule_finds_hidden_values_as_often_as_it_claims(learner):
    rest, hidden = held_out(library(writers=150))
    source = graph_of(rest)
    best = kgml.predict(learned(source, learner), source, [f"ex:{book}" for book, _, _ in hidden])
    right = np.mean([label == EX + t[2] for label, t in zip(best.labels, hidden, strict=True)])
    assert right > 0.85
    assert best.confidence.mean() == pytest.approx(right, abs=0.06)


def test_a_tree_keeps_to_its_limit_of_leaves():
    source = graph_of(library(writers=150, loyalty=0.6))
    sizes = [
        learned(source, kgml.DecisionTree(max_leaves=most)).parts[0].predictor.leaves
        for most in (None, 2)
    ]
    assert sizes[0] > sizes[1] == 2


@pytest.mark.parametrize("learner", ["tree", "bayes", "boosted"])
def test_candidates_get_the_probabilities_of_their_true_conditions(learner):
    source = graph_of(held_out(library())[0])
    applied = Applied(model := learned(source, learner), source)
    ranker = applied.ranker(model.parts[0])
    (found,) = ranker.candidates(applied.network, np.arange(100))
    expected = ranker.predictor.probabilities(found.truth(ranker.conditions))[:, 1]
    assert ranker.probabilities(found) == pytest.approx(expected)


def test_a_path_that_never_errs_is_learned():
    triples = [(f"a{i}", p, f"b{i}") for i in range(60) for p in ("copy", "genre")]
    found = kgml.complete(graph_of(triples[:-1]), "ex:genre")
    assert [each[:3] for each in found] == [(EX + "a59", GENRE, EX + "b59")]
    assert found.suggestions[0].reason == "ex:copy leads to it"


def test_noise_gives_no_suggestion():
    rest, _ = held_out(library(loyalty=0))
    assert not len(kgml.complete(graph_of(rest), "ex:genre", min_precision=0.3))


@pytest.mark.parametrize("restated", ["reified", "annotated", "twin", "statement"])
def test_no_restatement_gives_a_triple_away(restated):
    wikidata = "http://www.wikidata.org/prop/"
    target = wikidata + "direct/P1" if restated == "statement" else GENRE
    triples = [(s, target if p == "genre" else p, o) for s, p, o in library(loyalty=0)]
    for s, _, o in [t for t in triples if t[1] == target]:
        triples += {
            "reified": [(f"_:{s}", RDF + "subject", s), (f"_:{s}", RDF + "object", o)],
            "annotated": [
                (f"_:{s}", OWL + "annotatedSource", s),
                (f"_:{s}", OWL + "annotatedTarget", o),
            ],
            "twin": [
                (s, OWL + "sameAs", f"{s}t"),
                (f"{s}t", target, o),
                (s, "isbn", f"{s}i"),
                (f"{s}t", "isbn", f"{s}i"),
            ],
            "statement": [(s, wikidata + "P1", f"{s}s"), (f"{s}s", wikidata + "statement/P1", o)],
        }[restated]
    source = graph_of(triples)
    task = kgml.make_task(source, target=target, kind="values")
    assert kgml.evaluate(source, task, folds=4)["tree"].hits_at_1 < 0.25


@pytest.mark.parametrize("learner", ["tree", "bayes"])
def test_the_order_of_triples_and_the_batch_change_nothing(learner):
    rest, _ = held_out(library())
    one, other = graph_of(rest), graph_of(random.Random(1).sample(rest, len(rest)))
    found = [kgml.complete(source, "ex:genre", best=3, learner=learner) for source in (one, other)]
    assert found[0].suggestions == found[1].suggestions
    alone = kgml.complete(one, model=found[0].model, entities=["ex:b5-0"], best=3)
    assert alone.suggestions == tuple(each for each in found[0] if each.subject == EX + "b5-0")
    assert len(alone) == 3


@pytest.mark.parametrize(
    ("learner", "target"),
    [("tree", "^books:genre"), ("bayes", "*"), ("boosted", "^books:genre"), ("tree", "*")],
)
def test_a_model_is_saved_whole(learner, target, here):
    model = learned(BOOKS, learner, target)
    model.save("m.ttl")
    loaded = kgml.load_model("m.ttl")
    assert (str(loaded), loaded.to_turtle()) == (str(model), model.to_turtle())
    found = [kgml.complete(BOOKS, model=each, best=2).suggestions for each in (model, "m.ttl")]
    assert found[0] == found[1]
    assert len(model.parts) == (8 if target == "*" else 1)
    (here / "m.ttl").write_text(model.to_turtle().replace("kgml:inverse true ;\n", "\n", 1))
    with pytest.raises(kgml.KgmlError, match="has changed"):
        kgml.load_model("m.ttl")


def test_the_file_fits_the_shapes_and_the_vocabulary():
    pyshacl = pytest.importorskip("pyshacl")
    graph = rdflib.Graph().parse(data=learned(BOOKS, "bayes", "books:genre").to_turtle())
    shapes, terms = (
        rdflib.Graph().parse(bundled("ontologies") / n) for n in ("kgml-shapes.ttl", "kgml.ttl")
    )
    conforms, _, report = pyshacl.validate(graph, shacl_graph=shapes)
    assert conforms, report
    assert {t for triple in graph for t in triple if t.startswith(KGML)} <= {
        *terms.subjects(),
        rdflib.Literal(KGML),
    }


def test_predicates_are_learned_alike_in_parallel():
    from joblib import parallel_config

    with parallel_config("threading"):
        assert str(learned(BOOKS, target="*", jobs=2)) == str(learned(BOOKS, target="*"))


def test_ranks_are_filtered_and_ties_take_their_mean():
    holders = {"rock": 4, "pop": 2, "jazz": 2, "folk": 1}
    triples = [(f"{g}{i}", "genre", g) for g, size in holders.items() for i in range(size)]
    source = graph_of([*triples, *((e, "likes", "tea") for e in "abc"), ("a", "genre", "jazz")])
    test = graph_of([("a", "genre", "jazz"), ("b", "genre", "folk"), ("c", "genre", "new")])
    task = kgml.make_task(source, target="ex:genre", kind="values")
    plain = kgml.evaluate(source, task, test=test)
    assert plain["most common"].mrr == pytest.approx((1 / 2.5 + 1 / 4 + 0) / 3)
    assert plain["tree"].mrr == pytest.approx((1 / 2.5 + 0 + 0) / 3)  # folk is no candidate
    filtered = kgml.evaluate(source, task, test=test, known=graph_of([("a", "genre", "rock")]))
    assert filtered["most common"][1:4] == pytest.approx(((1 / 1.5 + 1 / 4) / 3, 0, 2 / 3))
    assert filtered["tree"].mrr == pytest.approx(1 / 1.5 / 3)


def test_held_out_triples_of_any_predicate_are_hidden_from_everyone():
    triples = library(loyalty=0)
    copies = [(s, "copy", o) for s, p, o in triples if p == "genre"]
    source, hidden = graph_of(triples + copies), held_out(triples)[1]
    task = kgml.make_task(source, target="ex:genre", kind="values")
    assert kgml.evaluate(source, task, test=graph_of(hidden))["tree"].mrr == 1
    assert kgml.evaluate(source, task, test=graph_of(hidden + copies[::5]))["tree"].hits_at_1 < 0.25


@pytest.mark.parametrize("learner", ["tree", "bayes"])
def test_the_precision_holds_on_new_gaps(learner):
    rest, hidden = held_out(library(writers=150, loyalty=0.9))
    source = graph_of(rest)
    found = kgml.complete(source, "ex:genre", learner=learner)
    true = set(graph_of(hidden).graph)
    assert np.mean([(each[:3] in true) - each.probability for each in found]) > -0.05
    assert min(each.probability for each in found) >= 0.8
    assert found.gaps == len(hidden)
    assert len(hidden) / 3 < found.filled == len({each.subject for each in found})
    assert not len(kgml.complete(source, model=found.model, min_precision=0.99))
    assert len(source.graph) == len(rest)


def test_an_entity_gets_several_values_and_one_that_has_some_gets_more():
    triples = [
        (f"a{i}", p, f"b{i}-{j}") for i in range(80) for j in range(3) for p in ("copy", "genre")
    ]
    gone = [("a0", "genre", f"b0-{j}") for j in range(3)] + [("a1", "genre", "b1-2")]
    source = graph_of(t for t in triples if t not in gone)
    for target in "ex:genre", "^ex:genre", "*":
        assert sorted(each[:3] for each in kgml.complete(source, target)) == sorted(
            graph_of(gone).graph
        )


def test_an_entity_that_the_predicate_does_not_apply_to_gets_nothing():
    rest, _ = held_out(library())
    rest += [(e, "label", "thing") for e in {t[0] for t in rest}]  # so that writers share a sign
    source, asked = graph_of(rest), ["ex:b0-0", "ex:w0", "ex:town1", "ex:g1", "ex:absent"]
    model = learned(source)
    assert {s.subject for s in kgml.complete(source, model=model, entities=asked, best=1)} == {
        EX + "b0-0"
    }
    assert list(map(bool, kgml.predict(model, source, asked).labels)) == [True] + [False] * 4
    assert all("/b" in each.subject for each in kgml.complete(source, model=model, best=1))


def test_a_class_says_whom_the_predicate_applies_to():
    task = kgml.make_task(
        BOOKS, target="books:genre", kind="values", of_class="books:Book", sample=50
    )
    assert len(task.entities) == task.to_frame()["triples"][0] == 50
    assert len(kgml.predict(kgml.learn(BOOKS, task), BOOKS).entities) == 72


@pytest.mark.parametrize("extension", ["ttl", "nt", "rdf", "jsonld", "trig", "nq"])
@pytest.mark.filterwarnings("ignore::DeprecationWarning:rdflib")
def test_rdf_holds_the_triples_and_their_provenance(extension):
    found = kgml.complete(BOOKS, "books:genre")
    found.save(f"new.{extension}")
    data = rdflib.Dataset(default_union=True)
    data.parse(f"new.{extension}")
    genre, model = rdflib.URIRef(B + "genre"), rdflib.Graph().parse(data=found.model.to_turtle())
    assert set(data.triples((None, genre, None))) == set(found.to_graph())
    named = [g for g in data.graphs() if g.identifier.endswith("#suggestions")]
    assert list(map(len, named)) == [4] * (extension in ("jsonld", "trig", "nq"))
    statements = list(data.subjects(rdflib.RDF.predicate, genre))
    assert len(statements) == 4
    for statement in statements:
        assert float(data.value(statement, rdflib.URIRef(KGML + "confidence"))) > 0.8
        for link, kind in (KGML + "rule", "Leaf"), (rdflib.PROV.wasDerivedFrom, "Model"):
            assert (
                data.value(statement, rdflib.URIRef(link)),
                rdflib.RDF.type,
                rdflib.URIRef(KGML + kind),
            ) in model


def with_oddities(triples):
    """Literals, blank nodes and loops, by each predicate."""
    for s, p, o in triples[::23]:
        triples = [*triples, (s, p, '"text"'), (s, p, f"_:{o}"), (f"_:{s}", p, o), (s, p, s)]
    return triples


@pytest.mark.parametrize("least", [0.02, 0.3, 0.6])
@pytest.mark.parametrize(
    ("learner", "target"),
    [("tree", "ex:genre"), ("bayes", "ex:genre"), ("boosted", "ex:genre"), ("tree", "*")],
)
def test_sparql_gives_the_triples_of_complete(learner, target, least):
    source = graph_of(with_oddities(held_out(library(writers=12))[0]))
    model = learned(source, learner, target)
    expected = set(kgml.complete(source, model=model, min_precision=least).to_graph())
    assert expected
    assert set(source.query(model.to_sparql(min_precision=least)).graph) == expected


def test_sparql_runs_in_rdflib_and_for_some_entities():
    task = kgml.make_task(BOOKS, target="books:genre", kind="values", of_class="books:Book")
    query = kgml.learn(BOOKS, task).to_sparql(["books:bell6", "books:bell", "books:bell1"])
    found = rdflib.Graph().parse(BOOKS).query(query)
    assert [tuple(map(str, t)) for t in found] == [(B + "bell6", B + "genre", B + "fantasy")]


def test_the_command_line(capsys):
    def run(*arguments):
        assert main(arguments) == 0
        return capsys.readouterr().out

    task = BOOKS, "--target", "books:genre"
    assert "for the values of books:genre" in run("learn", *task, "--as", "values", "-o", "m.ttl")
    assert "leads to it" in run("export", "m.ttl", "--to", "text")
    assert f"{B}bell6\t{B}fantasy\t0.9" in run("predict", "m.ttl", BOOKS, "--class", "books:Book")
    table = run("complete", *task)
    assert table == run("complete", BOOKS, "--model", "m.ttl")
    assert table.startswith(f"subject\tpredicate\tobject\tprobability\treason\n{B}abara6\t")
    query = run("export", "m.ttl", "--to", "sparql", "--min-precision", "0.5")
    assert run("query", BOOKS, "--query", query).count("#genre>") == 4
    assert "all agree" in run("verify", "m.ttl", BOOKS, "--format", "sparql")
    run("complete", *task, "-o", "new.nt")
    lines = run("evaluate", *task, "--as", "values", "--test", "new.nt", "--known", BOOKS, "--json")
    tree, common = map(json.loads, lines.splitlines())
    assert (tree["mrr"], tree["hits_at_1"], common["learner"]) == (1, 1, "most common")
    assert "hits@10" in run("evaluate", BOOKS, "--target", "*")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("learn G --target ^books:genre --as classes", "has values, not classes"),
        ("learn G --target ^books:genre --top 3", "--top does not go with"),
        ("learn G --target ^books:gener", "Did you mean books:genre"),
        ("learn G --target * --learner forest", "forest needs one label an entity"),
        ("learn G --target * --depth 3", "--depth as 1 or 2"),
        ("learn G --target * --pruning depth", "--pruning does not go with"),
        ("learn Z --target zoo:kind --as values", "Values are IRIs"),
        ("evaluate G --target * --grid max_depth=1,2", "--grid does not go with"),
        ("evaluate G --target * --test Z", "No held-out triple"),
        ("evaluate Z --target zoo:kind --known G", "--known goes only with --as values"),
        ("features G --target * --gains", "needs one label an entity"),
        ("predict m.ttl G --least-certain", "in the order of the entities"),
        ("predict m.ttl Z", "links nothing"),
        ("complete G --model m.ttl --learner bayes", "learned already"),
        ("complete G --model m.ttl --min-precision 80", "at most 1"),
    ],
)
def test_what_is_wrong_or_not_built_is_refused(arguments, message, capsys):
    if "m.ttl" in arguments:
        learned(BOOKS, target="books:genre").save("m.ttl")
    files = {"G": BOOKS, "Z": str(kgml.example("zoo"))}
    assert main([files.get(word, word) for word in arguments.split()]) != 0
    assert message in capsys.readouterr().err


def test_a_task_may_have_entities_that_the_source_lacks():
    links = [(f"x{i}", p, f"{p}{i % 4}") for i in range(24) for p in ("by", "genre")]
    task = kgml.make_task(graph_of(links), target="ex:genre", kind="values")
    source = graph_of(links[2:])
    assert kgml.learn(source, task).parts[0].target == learned(source).parts[0].target


def test_other_refusals():
    zoo = kgml.example("zoo")
    task = kgml.make_task(zoo, target="zoo:kind")
    kgml.pull(zoo, task, None, "snapshot.nt")
    with pytest.raises(kgml.KgmlError, match="pulled for classes"):
        kgml.make_task("snapshot.nt", target="*")
    with pytest.raises(kgml.KgmlError, match="labels, not values"):
        kgml.complete(zoo, model=kgml.learn(zoo, task))
    with pytest.raises(kgml.KgmlError, match="no one best value"):
        kgml.predict(learned(BOOKS, target="*"), BOOKS)
    with pytest.raises(kgml.KgmlError, match="needs one label an entity"):
        kgml.instances(BOOKS, target="*")


@pytest.mark.parametrize("learner", ["tree", "bayes"])
@pytest.mark.parametrize("size", [1, 2, 5])
def test_a_tiny_graph_gives_a_model_and_no_sure_triple(learner, size):
    source = graph_of((f"a{i}", "genre", f"g{i % 2}") for i in range(size))
    found = kgml.complete(source, "*", learner=learner)
    found.model.save("m.ttl")
    assert str(kgml.load_model("m.ttl")) == str(found.model)
    assert not len(found)
