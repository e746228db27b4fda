"""Joining class expressions, and simplifying them on the way.

Every step is an equivalence in OWL's own logic, so it holds on any data. In particular, no step
assumes that a property has only one value.
"""

from collections.abc import Iterable
from itertools import islice, product

from kgml.export.owl.expressions import (
    NOTHING,
    THING,
    And,
    Bounded,
    Expression,
    Named,
    Not,
    OneOf,
    Or,
    Property,
    Some,
    parts_of,
)

# Larger expressions are not searched for needless parts, which keeps the cost linear.
_MAX_COMPARED = 48


def any_of(operands: Iterable[Expression]) -> Expression:
    return _joined(Or, operands)


def all_of(operands: Iterable[Expression]) -> Expression:
    return _joined(And, operands)


def complement(expression: Expression) -> Expression:
    if isinstance(expression, And | Or):
        dual = Or if isinstance(expression, And) else And
        return _made(dual, list(map(complement, expression.operands)))
    return expression.operand if isinstance(expression, Not) else Not(expression)


def choice(test: Expression, yes: Expression, no: Expression) -> Expression:
    """`yes` for those in `test`, and `no` for the others."""
    if yes == no:
        return yes
    for kind in And, Or:
        one, other = _operands(kind, yes), _operands(kind, no)
        if shared := set(one).intersection(other):
            rests = (_made(kind, [x for x in side if x not in shared]) for side in (one, other))
            return _joined(kind, [*(x for x in one if x in shared), choice(test, *rests)])
    failed = complement(test)
    sides = [
        # A side needs no guard if all whom that lets in belong anyway.
        side if _is_within(opposite, side, rest) else all_of([guard, side])
        for guard, opposite, side, rest in ((test, failed, yes, no), (failed, test, no, yes))
        if side != NOTHING
    ]
    return any_of(sides)


def implies(one: Expression, other: Expression) -> bool:
    """Whether `one` is within `other`, as far as their forms show."""
    match one, other:
        case Or(operands), _:
            return all(implies(operand, other) for operand in operands)
        case _, And(operands):
            return all(implies(one, operand) for operand in operands)
        case And(operands), _ if any(implies(operand, other) for operand in operands):
            return True
        case _, Or(operands):
            return any(implies(one, operand) for operand in operands)
        case Not(wider), Not(narrower):
            return implies(narrower, wider)
        case Some(on, filler, least), Some(other_on, other_filler, other_least):
            return on == other_on and least >= other_least and implies(filler, other_filler)
        case OneOf(values), OneOf(others):
            return set(values) <= set(others)
        case Bounded(datatype, bound, below), Bounded(other_type, other_bound, other_below):
            tighter = bound <= other_bound if below else bound >= other_bound
            return (datatype, below) == (other_type, other_below) and tighter
    return one == other


def _is_within(one: Expression, another: Expression, other: Expression) -> bool:
    """Whether those who are in both of the first two are in the third."""
    if other == THING:
        return True
    small = _is_small(one) and _is_small(another) and _is_small(other)
    return small and implies(all_of([one, another]), other)


def _joined(kind: type[And | Or], operands: Iterable[Expression]) -> Expression:
    def covers(one: Expression, other: Expression) -> bool:
        return implies(one, other) if kind is And else implies(other, one)

    def clash(one: Expression, other: Expression) -> bool:
        return isinstance(other, Not) and covers(one, other.operand)

    decided = NOTHING if kind is And else THING
    kept: list[Expression] = []
    unsearched: list[Expression] = []
    for operand in operands:
        if operand == decided:
            return decided
        new = list(_operands(kind, operand))
        if len(kept) > _MAX_COMPARED or not _is_small(operand):
            unsearched += new
            continue
        if any(clash(a, b) or clash(b, a) for a, b in product(kept, new)):
            return decided
        new = [b for b in new if not any(covers(a, b) for a in kept)]
        kept = [a for a in kept if not any(covers(b, a) for b in new)] + new
    return _made(kind, _merged(kind, kept + unsearched))


def _merged(kind: type[And | Or], operands: list[Expression]) -> list[Expression]:
    """`p some A or p some B` is `p some (A or B)`, and so for their complements in an `and`."""
    groups: dict[object, list[Expression]] = {}
    for position, operand in enumerate(operands):
        inner = operand.operand if isinstance(operand, Not) else operand
        key: object = position
        if isinstance(operand, Not) == (kind is And):
            if isinstance(inner, Some) and inner.least == 1:
                key = inner.property
            elif isinstance(inner, OneOf):
                key = OneOf
        groups.setdefault(key, []).append(operand)
    merged = []
    for key, group in groups.items():
        if len(group) == 1:
            merged += group
            continue
        members = list(map(complement, group)) if kind is And else group
        union: Expression
        if isinstance(key, Property):
            union = Some(key, any_of(each.filler for each in members if isinstance(each, Some)))
        else:
            values = (v for each in members if isinstance(each, OneOf) for v in each.values)
            union = OneOf(tuple(sorted(set(values))))
        merged.append(Not(union) if kind is And else union)
    return merged


def _made(kind: type[And | Or], operands: list[Expression]) -> Expression:
    """In the order that people write: classes, restrictions, complements, and then brackets."""
    rank = {Named: 0, Not: 2, And: 3, Or: 3}
    ordered = sorted(operands, key=lambda operand: rank.get(type(operand), 1))
    return ordered[0] if len(ordered) == 1 else kind(tuple(ordered))


def _operands(kind: type[And | Or], expression: Expression) -> tuple[Expression, ...]:
    return expression.operands if isinstance(expression, kind) else (expression,)


def _is_small(expression: Expression) -> bool:
    return next(islice(parts_of(expression), _MAX_COMPARED, None), None) is None
