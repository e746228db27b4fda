"""What conditions mean, written as plainly as can be, on lists of triples."""

from fractions import Fraction

from kgml.conditions import Anything, AtLeast, Having, Is, Member, Range, Resource, Under, Words
from kgml.rdf.literals import measure
from kgml.rdf.paths import Step
from kgml.rdf.terms import is_literal, split_literal
from kgml.rdf.text import in_language, string_of, words_in


def holds(condition, triples, entity, held_out=()):
    nodes = reached(triples, entity, condition.path)
    if condition.others:
        nodes -= {entity, *held_out}
    if isinstance(condition, AtLeast):
        return sum(passes(condition.test, triples, node) for node in nodes) >= condition.count
    ballots = [reached(triples, node, [Step(condition.via)]) for node in nodes]
    cast = [b for b in ballots if any(passes(Anything(condition.language), triples, v) for v in b)]
    in_favour = [b for b in cast if any(passes(condition.of, triples, value) for value in b)]
    return bool(cast) and Fraction(len(in_favour), len(cast)) >= condition.share


def reached(triples, start, path):
    nodes = {start}
    for step in path:
        links = ((o, s) if step.inverse else (s, o) for s, p, o in triples if step.may_take(p))
        nodes = {there for here, there in links if here in nodes and not is_literal(here)}
    return nodes


def passes(test, triples, node):
    match test:
        case Anything(language):
            return not is_literal(node) or in_language(split_literal(node).language, language)
        case Resource():
            return not is_literal(node)
        case Is(value):
            return node == value
        case Under(concept, hierarchy):
            above, new = set(), {node}
            while new:
                above |= new
                new = {
                    n for old in new for s in hierarchy for n in reached(triples, old, [s])
                } - above
            return concept in above
        case Member(via, of):
            return any(passes(of, triples, each) for each in reached(triples, node, [Step(via)]))
        case Range(scale, threshold, below):
            on, value = (is_literal(node) and measure(node)) or (None, 0)
            return on == scale and (value < threshold) == below
        case Words(_, forms, language):
            text = string_of(node, language) if is_literal(node) else None
            return bool({*forms} & {*words_in(text or "")})
        case Having(facts):
            return all(holds(fact, triples, node) for fact in facts)
    raise TypeError(test)
