"""Traits and strata in odd graphs: a file, a part of it, a snapshot and SPARQL give one answer."""

import random
from dataclasses import replace
from fractions import Fraction

import pytest

import kgml
from kgml.conditions import AtLeast, Resource
from kgml.conditions.candidates import Measure, OfCandidate
from kgml.export.values import ValuesModel
from kgml.models.applied import Applied
from kgml.models.learned import Learned
from kgml.models.trees import Branch, Node, Tree
from kgml.rdf.paths import Step
from kgml.rdf.vocabulary import LABEL, OWL, SUBCLASS_OF, TYPE
from kgml.rdf.wikibase import WIKIDATA, unknown_values
from kgml.snapshot.recorder import Recorder
from kgml.tasks.precision import Precision, Stratum
from kgml.tasks.target import Domain, Values
from kgml.truth.taxonomy import hierarchy_of
from tests.test_values import EX, NAMES, graph_of

P, Q, R = (f"{WIKIDATA}/prop/direct/P{n}" for n in (1, 2, 3))
UNKNOWN = unknown_values(WIKIDATA)
STEPS = tuple(Step(each, inverse) for each in (P, Q, R, TYPE) for inverse in (False, True))


def odd_graph(seed):
    """With a blank node, a literal, unknown values, and classes that have links and types."""
    draw, classes = random.Random(seed), [f"C{i}" for i in range(8)]
    things = [*(f"n{i}" for i in range(14)), "_:x"]
    ends = [*things, *classes, '"text"', *(f"{UNKNOWN}{i}" for i in range(3))]
    triples = [(classes[i], SUBCLASS_OF, classes[draw.randrange(i)]) for i in range(2, 8)]
    for count, choices in [
        (55, (things + classes, [P, P, Q, Q, R], ends)),
        (18, (things + classes[3:], [TYPE], [*classes[2:], OWL + "Thing"])),
    ]:
        triples += [tuple(map(draw.choice, choices)) for _ in range(count)]
    source = graph_of(triples)
    source.profile = replace(source.profile, unknown=UNKNOWN)
    return source


def model_for(source, step, only_gaps=False):
    """At a precision of 0.5, the first stratum gets nothing, and the second only by a trait."""
    by_trait = Branch(OfCandidate(Measure.TRAIT, STEPS, Fraction(3, 10)), 1)
    by_vote = Branch(OfCandidate(Measure.SIMILAR, STEPS, Fraction(1, 5)), 2)
    root = Node((9, 9), (by_trait, by_vote, Branch(None, 3)))
    tree = Tree((root, Node((0, 99)), Node((40, 60)), Node((999, 0))))
    strata = (
        Stratum(Step(TYPE, not step.inverse), True, Precision()),
        Stratum(Step(R), False, Precision((0,), (0.7,))),
        Stratum(),
    )
    domain = Domain(tuple(AtLeast(1, (each,), Resource()) for each in STEPS[:6] if each != step))
    rising = Precision((700, 900), (0.6, 1.0))
    shares = rising, Precision() if only_gaps else rising
    target = Values(step, (), domain, shares, hierarchy_of(source, step), shares, strata)
    return ValuesModel((Learned(target, tree, NAMES),))


@pytest.mark.parametrize("step", [STEPS[0], *STEPS[-2:]], ids=["a link", "types", "members"])
@pytest.mark.parametrize("seed", [0, 1])
def test_sparql_gives_the_triples_of_complete(seed, step):
    model = model_for(source := odd_graph(seed), step)
    found = set(kgml.complete(source, model=model, min_precision=0.5).to_graph())
    assert len(found) > 3
    assert set(source.query(model.to_sparql(min_precision=0.5)).graph) == found


def test_the_types_of_a_similar_class_count_where_only_a_part_is_read():
    triples = [(kind, P, "n") for kind in "ABC"] + [("b", TYPE, "B"), ("c", TYPE, "C")]
    source = graph_of([*triples, ("B", TYPE, "Meta"), ("Meta", SUBCLASS_OF, "Top")])
    votes = []
    for each in source, Recorder(source):
        applied = Applied(model_for(source, STEPS[-1]), each)
        applied.read([EX + "A"])
        ranker = applied.ranker(applied.model.parts[0])
        (found,) = ranker.candidates(applied.network, applied.nodes.find([EX + "A"]))
        votes.append(found.measured(Measure.SIMILAR, STEPS)[1].tolist())
    assert votes[0] == votes[1] and votes[0][0] != votes[0][1]


def test_a_reason_gives_the_label_of_a_traits_code(tmp_path):
    triples = [(f"e{i}", "by", f"Q{i % 6}") for i in range(72)] + [("Q0", LABEL, '"Ada"')]
    source = graph_of(triples + [(f"e{i}", "genre", f"g{i % 6}") for i in range(66)])
    kgml.pull(source, kgml.make_task(source, target="ex:genre", kind="values"), tmp_path / "s.nt")
    by_trait = Branch(OfCandidate(Measure.TRAIT, (Step(EX + "by"),), Fraction(1, 2)), 1)
    tree = Tree((Node((9, 9), (by_trait, Branch(None, 2))), Node((0, 99)), Node((99, 0))))
    target = Values(Step(EX + "genre"), (), Domain((AtLeast(1, (Step(EX + "by"),), Resource()),)))
    model, said = ValuesModel((Learned(target, tree, NAMES),)), "ex:by Ada (ex:Q0) have it"
    for each in source, tmp_path / "s.nt":
        found = kgml.complete(each, model=model, best=1, entities=["ex:e66"])
        assert said in found.suggestions[0].reason and said in str(kgml.explain(found)[0])
    audit = kgml.audit(source, model=model, triples=[("ex:e66", "ex:genre", "ex:g1")])
    assert said in audit.findings[0].reason and said in str(audit.explain()[0])


def test_a_snapshot_tells_the_stratum_of_every_member_of_its_class(tmp_path, monkeypatch):
    monkeypatch.setattr("kgml.values.lessons._MIN_PEERS", 1)  # as if the class were large
    triples = [(f"e{i}", TYPE, "Thing") for i in range(200)]
    triples += [(f"e{i}", "near", f"g{i % 4}") for i in range(200)]
    triples += [(f"e{i}", "genre", f"g{i % 4}") for i in range(40)]
    source = graph_of(triples + [(f"e{i}", "odd", f"n{i}") for i in range(50, 200)])
    task = kgml.make_task(source, target="ex:genre", kind="values", of_class="ex:Thing")
    settings = kgml.FeatureSettings(depth=1)
    kgml.pull(source, task, settings, tmp_path / "s.nt")
    model = kgml.learn(source, task, settings=settings)
    assert model.parts[0].target.strata[0].step == Step(EX + "odd")
    here, there = (kgml.complete(s, model=model, best=1) for s in (source, tmp_path / "s.nt"))
    assert there.suggestions == here.suggestions and len(here) == 200
