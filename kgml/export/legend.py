"""How to read a model of values, of a number or of text, in a few sentences."""

from kgml._util.arrays import NONE
from kgml._util.text import counted, percent, visible
from kgml.conditions import AtLeast, Is
from kgml.conditions.candidates import Measure
from kgml.conditions.wording import describe, describe_path
from kgml.messages import some_of
from kgml.models.learned import Learned
from kgml.models.numbers import NumberTree
from kgml.models.ranking import Ranker
from kgml.sources.text.graph import UNTYPED
from kgml.tasks.target import Stated, Values

_TRAITS = 6  # that are named, of those that tell whom a predicate applies to


def legend(model: Learned) -> str:
    """Empty for a model that speaks for itself."""
    if isinstance(model.target, Values):
        return visible(_candidates(model, model.target))
    if isinstance(model.target, Stated):
        return visible(_mentions(model, model.target))
    return _estimates(model.predictor) if isinstance(model.predictor, NumberTree) else ""


def _estimates(tree: NumberTree) -> str:
    text = (
        "A leaf gives an answer, a range that holds 80% of true values, and its training entities."
    )
    if any(tree.estimates[rule.leaf].formula for rule in tree.rules()):
        text += " A formula's range is measured from its answer."
    return text


def _candidates(model: Learned, target: Values) -> str:
    """What "it" is in the conditions, and whom they are for."""
    common = f", or one of {counted(len(target.common), 'common value')}" * bool(target.common)
    ranker = Ranker(target.step, model.predictor, NONE)
    compared = ranker.compared
    others = ", or that an entity with a shared trait has" * bool(compared)
    text = f'"It" is a candidate: a node that a tested path leads to{others}{common}.'
    if steps := [describe_path((step,), model.names) for step in compared]:
        text += f" A trait is a link, or having some link, by {some_of(steps, _TRAITS)}"
        text += "." * (not text.endswith("..."))

    def listed(traits: tuple[AtLeast, ...]) -> str:
        names = model.names
        words = (
            names.show(t.test.value) if isinstance(t.test, Is) else describe_path(t.path, names)
            for t in traits
        )
        return some_of(words, _TRAITS)

    if any(each.measure == Measure.SIMILAR for each in ranker.conditions):
        text += " Similar entities share traits, and those that share most count most."
    if any(each.measure.is_chance for each in ranker.conditions):
        text += " A walk follows its path by links picked at random, and ^ goes backwards."
    signs, bars = map(listed, target.domain)
    if model.scope:
        text += f" The model is for an entity that {describe(model.scope, model.names)}."
    else:
        text += " The model is for an entity that has a value already"
        text += f", or any of the links or classes {signs}" * bool(signs)
        text += f" and none of {bars}" * bool(bars)
        text += "." * (not text.endswith("..."))
    return text


def _mentions(model: Learned, target: Stated) -> str:
    """Which pairs it is for, and how far to trust it."""
    subjects, objects = (
        " or ".join("untyped" if each == UNTYPED else f"a {model.names.show(each)}" for each in own)
        for own in (target.subjects, target.objects)
    )
    objects = objects or f"a {target.forms[0].holds}"
    surest = max((share for each in target.precisions for share in each.shares), default=0)
    return (
        f"The subject is {subjects}, and the object is {objects}. NAME, DATE and NUMBER stand for"
        f" any mention. The surest new triples get {percent(surest)}."
    )
