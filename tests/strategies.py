"""Random graphs, conditions and models over one small vocabulary, so that conditions often hold."""

import random
from collections import Counter
from fractions import Fraction
from functools import cache

import numpy as np
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from kgml.conditions import (
    AnyOf,
    Anything,
    AtLeast,
    Having,
    Is,
    Member,
    Range,
    Resource,
    Under,
    Vote,
    Words,
)
from kgml.conditions.reads import languages_of
from kgml.models.trees import Boosted, Branch, Forest, Node, Tree
from kgml.models.weighted_sum import WEIGHT_UNIT, WeightedSum, in_units
from kgml.rdf.graph import Graph
from kgml.rdf.literals import DATE, NUMBER
from kgml.rdf.names import Names
from kgml.rdf.paths import AnyStep, Step
from kgml.rdf.serializer import Serializer
from kgml.rdf.terms import literal
from kgml.rdf.text import in_language
from kgml.rdf.vocabulary import EQUIVALENT_CLASS, SKOS, SUBCLASS_OF, TYPE, XSD
from kgml.sources.base import Profile
from kgml.sources.memory import MemorySource
from kgml.sparql.patterns import Pattern
from kgml.truth import truth_of
from tests.graphs import EX, model_of

LINKED = [EX + name for name in ("a", "b", "c", "d", "é_(x),'y'")]
ENTITIES = [*LINKED, EX + "edgeless"]
BLANKS = ["_:x", "_:y"]
CLASSES = [EX + name for name in "ABCD"]
LINKS = [EX + "p", EX + "q"]
VALUE, UNIT, BROADER = EX + "v", EX + "metre", SKOS + "broader"
HIERARCHIES = [
    (),
    (Step(SUBCLASS_OF),),
    Profile().class_hierarchy,
    (Step(BROADER),),
    (Step(BROADER, inverse=True),),
]


def typed(datatype, *texts):
    return [literal(text, XSD + datatype) for text in texts]


NUMBERS = [
    *typed("integer", "-3", "0", "5", "1234567", "123456789012345678901234"),
    *typed("int", "5"),
    *typed("nonNegativeInteger", "007"),
    *typed("decimal", "0.3", "5.0", "1234567.5"),
    *typed("double", "0.3", "1.234567", "1.234568", "1E21", "-1.5e-9", "INF", "NaN"),
    *typed("float", "0.3", "0.7", "1.234567", "1.23456749"),
]
DATES = [
    *typed("date", "-0044-03-15", "1999-12-31", "2000-01-01Z", "2000-02-29", "2001-13-45"),
    *typed("gYear", "-0500", "99", "2000", "1999-05:00"),
    *typed("dateTimeStamp", "2000-01-01T12:00:00Z"),
    *typed("gYearMonth", "2000-02"),
    *typed("dateTime", "1999-12-31T23:30:00-05:00", "2000-01-01T00:30:00.5+02:00"),
    *typed("gYear", "1999-01-01T00:00:00+02:00", "2000-01-01T00:00:00Z"),
    *typed("date", "2000", "2000-01-01T00:00:00", "2000-2-1", "1999-12-3", "-44-3-15", "2000-2-30"),
    *map(literal, ["1999-12-31", "2000-02", "2000-01-01 09:30", "2000-02-29T23:00:00Z", "2000-13"]),
]
MEASURES = [literal(text, UNIT) for text in ("5", "0.3", "1.5E3", "5\n", "tall", "1e999")]
STRINGS = [
    *map(literal, ["5", "", "Jazz", "true", "jazzy rock", "a.c", "abc", "(x|y)* [JAZZ]$"]),
    *map(literal, ['say "jazz"\nROCK\t}', "back\\slash \\u0041 \\", "ΟΔΟΣ Café", "jazzé İ K"]),
    *map(literal, ["-3.5", "+07", "1.", ".3", "1e21", "1e999", "5 ", "5,5"]),
    literal("7", language="en"),
    literal("Jazz", language="en"),
    literal("rock — café", language="en-gb"),
    literal("Jazz", language="eng"),
    literal("οδος 東京", language="el"),
]
CODES = [*typed("token", "red"), *typed("anyURI", EX + "a"), literal("tall", UNIT)]
BOOLEANS = typed("boolean", "true", "false")
LITERALS = [*NUMBERS, *DATES, *MEASURES, *STRINGS, *CODES, *BOOLEANS, *typed("integer", "abc", "1")]
THRESHOLDS = {
    NUMBER: [-3.0, 0.0, 0.3, 0.7, 1.0, 1.2345672, 1.2345675, 5.0, 6.5, 1234567.25, 1e21, 1e39],
    DATE: [-4999899.0, -439685.0, -439684.0, 19991231.0, 20000101.0, 20000201.0, 20000230.0],
    UNIT: [0.3, 5.0, 100.0],
}
FORMS = ["jazz", "rock", "a", "abc", "5", "k", "café", "οδοσ", "東京", "İ", "u0041"]
LABELS = ("", 'a "b"\n\\u0041 é', EX + "Jazz", "yes")

pick = st.sampled_from
resources = pick([*LINKED, *BLANKS])
concepts = pick([*CLASSES, "_:restriction", LINKED[0]])
languages = pick([None, "en", "el"])


def _triples(subjects, predicates, values, least):
    triple = st.tuples(subjects, pick(predicates), values)
    return st.lists(triple, min_size=least, max_size=2 * least)


@st.composite
def graphs(draw):
    """Lists of triples, with self-loops, blank nodes and cycles in the hierarchies."""
    upwards = [SUBCLASS_OF, EQUIVALENT_CLASS, BROADER]
    return [
        *draw(_triples(resources, LINKS, resources, 10)),
        *draw(_triples(resources, [VALUE, VALUE, LINKS[1]], pick(LITERALS), 20)),
        *draw(_triples(resources, [TYPE, TYPE, LINKS[0]], concepts, 6)),
        *draw(_triples(concepts, upwards, concepts, 3)),
        *((EX + "Low", predicate, EX + "High") for predicate in upwards),
    ]


def source_with(triples):
    return MemorySource("random", Graph(triples), Names(), Profile())


any_steps = st.builds(AnyStep, pick([(), (LINKS[0],), (LINKS[1], TYPE)]), st.booleans())
link_steps = st.builds(Step, pick(LINKS), st.booleans())
steps = st.one_of(link_steps, link_steps, any_steps)
unders = st.builds(Under, pick([*CLASSES, LINKED[0]]), pick(HIERARCHIES))
named = st.builds(Is, pick([*LINKED[:2], LINKED[-1], *CLASSES[:2]]))
texts = st.builds(Is, pick([*STRINGS, *CODES, *BOOLEANS]))
members = st.one_of(
    st.builds(Member, pick([TYPE, TYPE, LINKS[0]]), st.one_of(unders, named)),
    st.builds(Member, st.just(VALUE), texts),
)
ranges = pick([NUMBER, NUMBER, DATE, DATE, UNIT]).flatmap(
    lambda scale: st.builds(Range, st.just(scale), pick(THRESHOLDS[scale]), st.booleans())
)
forms = st.lists(pick(FORMS), min_size=1, max_size=3, unique=True).map(tuple)
words = st.builds(Words, st.just("a word"), forms, languages)
anything = st.builds(Anything, languages)


def _vote(path, member, share, others, language):
    readable = all(in_language(tag, language) for tag in languages_of(AtLeast(1, path, member)))
    return Vote(path, member.via, member.of, share, others, language if readable else None)


def _fact(step, test):
    return AtLeast(1, (step,), test)


def _conditions(last, tests, counts=(1,)):
    paths = st.tuples(pick([0, 0, 1, 1, 2]), steps, steps, last).map(
        lambda drawn: drawn[3 - drawn[0] :]
    )
    return st.builds(AtLeast, pick(counts), paths, tests, pick([False, False, True]))


_one_step_facts = st.one_of(
    st.builds(_fact, link_steps, named),
    st.builds(_fact, pick([Step(TYPE), Step(LINKS[0])]), st.one_of(unders, named)),
    st.builds(_fact, st.just(Step(VALUE)), texts),
    st.builds(_fact, pick([Step(VALUE), Step(VALUE), Step(LINKS[1])]), ranges),
)
_two_step_facts = st.builds(
    lambda step, fact: AtLeast(1, (step, *fact.path), fact.test), link_steps, _one_step_facts
)
facts = st.one_of(_one_step_facts, _two_step_facts)
havings = pick([2, 2, 2, 3]).flatmap(
    lambda size: st.lists(facts, min_size=size, max_size=size, unique=True).map(tuple).map(Having)
)
short_paths = st.one_of(st.tuples(link_steps), st.tuples(link_steps, link_steps))
having_conditions = st.builds(
    AtLeast, pick([1, 1, 1, 2]), short_paths, havings, pick([False, False, True])
)
votes = st.builds(
    _vote,
    st.one_of(
        short_paths,
        pick(LINKS).map(lambda link: (Step(link), Step(link, inverse=True))),
    ),
    st.one_of(members, st.builds(Member, pick(LINKS), named)),
    pick([Fraction(1, 10), Fraction(1, 3), Fraction(1, 2), Fraction(2, 3), Fraction(1)]),
    st.booleans(),
    languages,
)
value_steps = pick([Step(VALUE), Step(VALUE), Step(LINKS[1]), AnyStep()])
conditions = st.one_of(
    _conditions(steps, st.one_of(anything, named)),
    _conditions(steps, st.one_of(st.just(Resource()), members), counts=(1, 1, 2, 3, 4)),
    _conditions(pick([Step(TYPE), Step(LINKS[0])]), st.one_of(unders), counts=(1, 1, 2)),
    _conditions(st.just(Step(TYPE)), named),
    _conditions(value_steps, ranges),
    _conditions(value_steps, st.one_of(texts, words, anything)),
    having_conditions,
    votes,
)
any_ofs = st.lists(conditions, min_size=1, max_size=3).map(lambda each: AnyOf(tuple(each)))
branch_conditions = st.one_of(conditions, conditions, any_ofs)


def tree_with(splits, labels=None):
    """Each split is a number, which picks a leaf so far, and the conditions of its branches.

    Leaves take the labels in turn. By default there are enough for each to have its own.
    """
    branches, leaves = [()], [0]
    for choice, tested in splits:
        children = range(len(branches), len(branches) + len(tested) + 1)
        branches += [()] * len(children)
        branches[leaves.pop(choice % len(leaves))] = tuple(map(Branch, [*tested, None], children))
        leaves += children
    size = labels or len(leaves)
    label = {leaf: turn % size for turn, leaf in enumerate(leaves)}
    counts = (tuple(3 * (label.get(i) == j) for j in range(size)) for i in range(len(branches)))
    return Tree(tuple(map(Node, counts, branches)))


def model_with(tree, **fields):
    labels = tuple(f"leaf {i:04}" for i in range(len(tree.nodes[0].counts)))
    return model_of(labels, tree, Names({"ex": EX}), **fields)


splits = st.lists(
    st.tuples(st.integers(0, 20), st.lists(branch_conditions, min_size=1, max_size=2)), max_size=4
)
# Each leaf has a label of its own, so the right label proves the right leaf.
tree_models = splits.map(tree_with).map(model_with)


@st.composite
def weighted_sums(draw):
    tested = draw(st.lists(conditions, max_size=6, unique=True))
    # Few values, so that ties and near ties are common.
    values = pick([0.0, 1.0, -1.0, 1.0 + WEIGHT_UNIT, -1234.5678])
    row = st.lists(values, min_size=len(LABELS), max_size=len(LABELS))
    rows = np.array(draw(st.lists(row, min_size=len(tested) + 1, max_size=len(tested) + 1)))
    return WeightedSum(tuple(tested), rows[1:], rows[0], draw(pick([1.0, 0.37, 12.5])))


sum_models = st.builds(model_of, st.just(LABELS), weighted_sums())
_trees = splits.map(lambda drawn: tree_with(drawn, len(LABELS)))
forest_models = st.builds(
    model_of, st.just(LABELS), st.lists(_trees, min_size=1, max_size=3).map(tuple).map(Forest)
)


def _boosted(trees):
    random = np.random.default_rng(len(trees))
    weights = (in_units(random.normal(size=(len(tree.nodes), len(LABELS)))) for tree in trees)
    return model_of(LABELS, Boosted(tuple(trees), tuple(weights)))


boosted_models = st.lists(_trees, min_size=1, max_size=3).map(_boosted)


@cache
def examples_of(strategy, count):
    """Seeded examples all at once, for engines that are too slow to start for each."""
    found = []

    @settings(max_examples=count + count // 4, phases=[Phase.generate])
    @given(strategy)
    def collect(example):
        found.append(example)

    collect()
    return tuple(found[-count:])  # the first are the simplest


def literal_cases():
    """A graph with an entity for each literal, and every test of a literal."""
    triples = [(f"{EX}literal{i}", VALUE, term) for i, term in enumerate(LITERALS)]
    tests = [
        *(Range(s, t, below) for s in THRESHOLDS for t in THRESHOLDS[s] for below in (False, True)),
        *map(Is, [*STRINGS, *CODES, *BOOLEANS]),
        *(Words("a word", (form,), language) for form in FORMS for language in (None, "en")),
        Anything("en"),
    ]
    return triples, [AtLeast(1, (Step(VALUE),), test) for test in tests]


@cache
def votes_and_facts():
    """A dense graph, with votes and tests of several facts that each hold of some entity.

    Those of one shape stand together, as do those that share a table in SPARQL.
    """
    picker, nodes = random.Random(0), [*LINKED, *BLANKS]
    stored = LITERALS[:-2]  # Virtuoso changes the last two
    triples = [
        (picker.choice(subjects), picker.choice(predicates), picker.choice(values))
        for subjects, predicates, values, count in [
            (nodes, LINKS, nodes, 30),
            (nodes, [VALUE, VALUE, LINKS[1]], stored, 70),
            (nodes, [TYPE, TYPE, LINKS[0]], CLASSES, 14),
            (CLASSES, [SUBCLASS_OF, SUBCLASS_OF, EQUIVALENT_CLASS, BROADER], CLASSES, 4),
        ]
        for _ in range(count)
    ]
    triples += [(EX + "Low", predicate, EX + "High") for predicate in (SUBCLASS_OF, BROADER)]
    drawn = list(dict.fromkeys(examples_of(having_conditions, 250) + examples_of(votes, 100)))
    true = truth_of(drawn, source_with(triples), ENTITIES).sum(axis=0)
    held = [condition for condition, entities in zip(drawn, true, strict=True) if entities]
    assert min(Counter(map(type, held))[kind] for kind in (AtLeast, Vote)) >= 10
    return triples, sorted(held, key=lambda each: Pattern(each, Serializer({})).shape)
