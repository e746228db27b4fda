"""Models and tasks that are hard to show: large, deep, in many scripts, or full of markup."""

import random

import rdflib

import kgml
from kgml.conditions import AnyOf, AtLeast, Is
from kgml.models.learned import Run
from kgml.models.trees import Branch, Node, Tree
from kgml.rdf.names import Names
from kgml.rdf.paths import Step
from kgml.rdf.terms import literal
from tests.graphs import EX, model_of

MARKUP = '<script>alert(1)</script><img src="x"> &amp; [bold]\\N "quoted" ]]>'
CONTROLS = "a\x1b[2Jb\x07c\nd\u202ee\x00f"
SCRIPTS = (
    "非常に長い日本語のラベルは折り返しても読みやすくなければならないという要件を満たす分類",
    "Очень длинное название класса на русском языке для проверки переноса строк",
    "تسمية عربية طويلة جدا لاختبار اتجاه الكتابة من اليمين إلى اليسار",
)


def has_value(value):
    return AtLeast(1, (Step(EX + "p"),), Is(value))


def model_showing(nodes, labels=("no", "yes"), titles=None):
    names = Names({"ex": EX}, titles or {})
    return model_of(tuple(labels), Tree(tuple(nodes)), names, run=Run("tree", entities=10))


def question(condition, labels=("no", "yes"), titles=None):
    root = Node((6, 4), (Branch(condition, 1), Branch(None, 2)))
    return model_showing([root, Node((0, 3)), Node((6, 1))], labels, titles)


def chain(leaves, goes_on):
    """A tree in which every question but the last leads on by the same answer, True or False."""
    nodes = []
    for i in range(leaves - 1):
        leaf, rest = 2 * i + 1, 2 * i + 2
        yes, no = (rest, leaf) if goes_on else (leaf, rest)
        nodes += [
            Node((1, 1), (Branch(has_value(f"{EX}v{i}"), yes), Branch(None, no))),
            Node((0, 2)),
        ]
    return model_showing([*nodes, Node((2, 0))])


def awkward_model():
    condition = AnyOf(
        (has_value(literal(MARKUP)), has_value(literal(CONTROLS)), has_value(EX + "v"))
    )
    return question(condition, labels=(MARKUP, CONTROLS), titles={EX + "v": MARKUP})


def noisy_task(labels=SCRIPTS, entities=400):
    """Labels follow two of six predicates, with noise enough for a tree of any size."""
    draw, graph, chosen = random.Random(0), rdflib.Graph(), {}
    ex = rdflib.Namespace(EX)
    graph.bind("ex", ex)
    for i, title in enumerate((*SCRIPTS, MARKUP)):
        graph.add((ex[f"v{i}"], rdflib.RDFS.label, rdflib.Literal(title)))
    for i in range(entities):
        entity = ex[f"e{i}"] if i % 2 else rdflib.URIRef(f"javascript:alert({i})")
        values = [draw.randrange(4) for _ in range(6)]
        for j, value in enumerate(values):
            graph.add((entity, ex[f"p{j}"], ex[f"v{value}"]))
        true = 0 if values[0] == 0 else 1 if values[1] < 2 else 2
        chosen[f"<{entity}>"] = labels[draw.randrange(3) if draw.random() < 0.3 else true]
    source = kgml.open_source(graph)
    return source, kgml.make_task(source, labels=chosen)
