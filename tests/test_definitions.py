"""Labels as class expressions: that they read as a person would write them, and their names."""

import random
import re
from decimal import Decimal

import pytest
import rdflib

import kgml
from kgml.cli import main
from kgml.conditions import AnyOf, AtLeast, Is, Member, Range, Resource
from kgml.export.owl.expressions import (
    NOTHING,
    THING,
    And,
    Bounded,
    Named,
    Not,
    OneOf,
    Or,
    Property,
    Some,
)
from kgml.export.owl.logic import all_of, any_of, choice
from kgml.models.trees import Branch, Node, Tree
from kgml.rdf.literals import NUMBER
from kgml.rdf.names import Names
from kgml.rdf.paths import Step
from kgml.rdf.vocabulary import TYPE, XSD
from tests import strategies as made
from tests.graphs import EX, model_of, planted

P, Q = (Step(EX + "p"),), (Step(EX + "q"),)
A, B, C = (AtLeast(1, (Step(TYPE),), Is(EX + name)) for name in "ABC")


def model_for(shape, labels=("no", "yes")):
    """A shape is a label's position, or a condition with the shapes for yes and for no."""
    nodes, shapes = [], [shape]
    for each in shapes:
        if isinstance(each, int):
            nodes.append(Node((3 - 3 * each, 3 * each)))
        else:
            nodes.append(
                Node((3, 3), (Branch(each[0], len(shapes)), Branch(None, len(shapes) + 1)))
            )
            shapes += each[1:]
    ranges = {P: frozenset([XSD + "int"])}
    return model_of(labels, Tree(tuple(nodes)), Names({"ex": EX}), ranges=ranges)


def definition(model, label="yes"):
    text = model.to_manchester(names={label: EX + "Yes"})
    found = re.search(r"Class: \S*Yes>?\s+EquivalentTo:(.*?)Annotations:", text, re.DOTALL)
    return " ".join(found[1].split()).replace("( ", "(")


def least(threshold):
    return AtLeast(1, P, Range(NUMBER, threshold))


def linked(name):
    return AtLeast(1, Q, Member(TYPE, Is(EX + name)))


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        ((A, 1, (B, 1, 0)), "A or B"),
        ((A, (B, 1, (C, 1, 0)), 0), "A and (B or C)"),
        ((A, (B, 1, 0), 1), "B or not A"),
        ((A, (B, 1, 0), (B, 1, 0)), "B"),
        ((A, (B, 1, 0), (C, 1, 0)), "(A and B) or (C and not A)"),
        ((A, (C, 1, 0), (B, (C, 1, 0), 0)), "C and (A or B)"),
        ((linked("A"), 1, (linked("B"), 1, 0)), "q some (A or B)"),
        ((linked("A"), 0, (linked("B"), 0, 1)), "not (q some (A or B))"),
        ((linked("A"), (linked("B"), 1, 0), 0), "q some A and q some B"),
        ((AnyOf(tuple(AtLeast(1, Q, Is(EX + x)) for x in "ba")), 1, 0), "q some {a, b}"),
        ((AtLeast(1, Q, Resource()), (AtLeast(2, Q, Resource()), 1, 0), 0), "q min 2 owl:Thing"),
        ((least(2.5), (least(7), 1, 0), 0), "p some xsd:integer[>= 7]"),
        (
            (least(7), (A, 1, 0), (least(2.5), 1, 0)),
            "(A and (p some xsd:integer[>= 7]))"
            " or ((p some xsd:integer[>= 3]) and not (p some xsd:integer[>= 7]))",
        ),
        (
            (least(7), 1, (least(2.5), (A, 1, 0), 0)),
            "(p some xsd:integer[>= 7]) or (A and (p some xsd:integer[>= 3]))",
        ),
        (0, "owl:Nothing"),
    ],
)
def test_definitions_are_short(shape, expected):
    assert definition(model_for(shape)) == expected


def holds(expression, node, world):
    """The meaning of an expression in a closed world, which maps a node and a name to facts."""
    match expression:
        case Named(iri):
            return world[node, iri]
        case OneOf(values):
            return node in values
        case Bounded(_, bound, below):
            return (node < bound) == below
        case Some(on, filler, count):
            return sum(holds(filler, end, world) for end in world[node, on.iri]) >= count
        case Not(operand):
            return not holds(operand, node, world)
        case And(operands) | Or(operands):
            join = all if isinstance(expression, And) else any
            return join(holds(operand, node, world) for operand in operands)


def test_simplifying_never_changes_who_belongs():
    draw, nodes = random.Random(0), "abcd"
    numbers = [Bounded("n", Decimal(n), below) for n in (1, 2, 3) for below in (False, True)]
    fillers = [THING, *map(Named, "AB"), *(OneOf((node,)) for node in "ab")]
    fillers += [Some(Property("q"), filler) for filler in fillers[:3]]
    atoms = [
        *map(Named, "AB"),
        *(Some(Property("p"), filler, count) for filler in fillers for count in (1, 1, 2)),
        *(Some(Property("v", is_data=True), number) for number in numbers),
    ]

    def grown(depth, among):
        """A random tree's expression: as it stands, and simplified."""
        if not depth or draw.random() < 0.15:
            return [draw.choice([THING, NOTHING])] * 2
        members = draw.sample(among, draw.choice([1, 1, 2]))
        (yes, short_yes), (no, short_no) = grown(depth - 1, among), grown(depth - 1, among)
        join, simplify = draw.choice([(Or, any_of), (And, all_of)])
        test = join(tuple(members))
        whole = Or((And((test, yes)), And((Not(test), no))))
        return whole, choice(simplify(members), short_yes, short_no)

    worlds = [
        {
            **{(node, name): draw.random() < 0.5 for node in nodes for name in "AB"},
            **{(node, on): draw.sample(nodes, draw.randrange(4)) for node in nodes for on in "pq"},
            **{(node, "v"): draw.sample(range(5), draw.randrange(3)) for node in nodes},
        }
        for _ in range(12)
    ]
    for _ in range(400):
        whole, short = grown(4, draw.sample(atoms, 5))
        for world in worlds:
            assert [holds(short, n, world) for n in nodes] == [
                holds(whole, n, world) for n in nodes
            ]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ((":a", ""), "p some owl:Thing"),
        (('"x"', ""), "p some rdfs:Literal"),
        (("9", "1"), "p some xsd:integer[>= 5]"),
        (("9", "1.0"), 'p some xsd:decimal[>= "5.0"^^xsd:decimal]'),
        (("9e0", "1e0"), 'p some xsd:double[>= "5.0"^^xsd:double]'),
    ],
)
def test_a_saved_model_knows_its_kinds_of_value(tmp_path, values, expected):
    def describe(i):
        value = values[i % 2].replace(":a", f":a{i}").replace("x", f"x{i}")
        return ["yes", "no"][i % 2], f":p {value}" if value else ":q :b" if i < 4 else ":r :b"

    source, task = planted(describe)
    settings = kgml.FeatureSettings(depth=1, exclude=("ex:q", "ex:r"), keep=("ex:p",))
    model = kgml.learn(source, task, settings=settings)
    model.save(tmp_path / "model.ttl")
    assert definition(model) == definition(kgml.load_model(tmp_path / "model.ttl")) == expected
    assert "kgml:derived true" not in model.to_owl()


@pytest.mark.parametrize("labels", [2, None])
def test_long_chains_grow_in_step_and_nest_little(labels):
    def written(length):
        tests = [AtLeast(1, (Step(f"{EX}p{i}"),), Resource()) for i in range(length)]
        model = made.model_with(made.tree_with([(-1, [test]) for test in tests], labels))
        return model.to_owl(), model.to_manchester()

    short, long = written(100), written(1500 if labels else 400)
    growth = 15 if labels else 4
    assert all(len(b) < 1.2 * growth * len(a) for a, b in zip(short, long, strict=True))
    assert len(rdflib.Graph().parse(data=short[0]))  # whose parser recurses


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ({"yez": "ex:Y"}, "no label yez. Did you mean yes"),
        ({"yes": "Aunt"}, "can't name a class"),
        ({"yes": "owl:Thing"}, "can't name a class"),
        ({"yes": "<http://example.org/a b>"}, "can't name a class"),
        ({"yes": "nowhere:Y"}, "Unknown prefix"),
        ({"yes": "ex:p"}, "a predicate that the model tests"),
        ({"yes": "ex:Y", "no": "ex:Y"}, "same name"),
        (["ex:Y"], "maps labels to IRIs"),
    ],
)
def test_bad_names_are_refused(names, message):
    with pytest.raises(kgml.KgmlError, match=message):
        model_for((least(1), 1, 0)).to_manchester(names=names)


def test_the_command_line_names_classes_and_knows_omn(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model_for((A, 1, 0), labels=("1", ">=50K")).save("model.ttl")
    names = ["--name", ">=50K=my:Rich", "--name", "1.0=<urn:x?a=b>", "--prefix", f"my={EX}"]
    assert not main(["export", "model.ttl", "-o", "rules.omn", *names])
    text = (tmp_path / "rules.omn").read_text()
    assert "Class: Rich\n" in text
    assert "Class: <urn:x?a=b>\n" in text
    assert not main(["export", "model.ttl", "--to", "owl", "-o", "rules.ttl", *names])
    assert (
        "ex:Rich a owl:Class ;\n    owl:equivalentClass ex:A"
        in (tmp_path / "rules.ttl").read_text()
    )
    assert main(["export", "model.ttl", "-o", "rules.txt"])
    assert main(["export", "model.ttl", "--to", "sparql", *names])
