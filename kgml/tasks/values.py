"""A task of values: the predicates to learn, and the entities to learn them from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kgml._util.arrays import NONE, distinct
from kgml._util.tabular import Tabular
from kgml._util.text import counted
from kgml.messages import KgmlError, Note, Part, Topic, command, option, warn
from kgml.rdf.paths import Step
from kgml.rdf.vocabulary import OWL, RDF, RDFS, SAME_THING
from kgml.sources.base import Source, sampled
from kgml.tasks.choosing_labels import CHOOSE_LABELS, NEARLY_ALL
from kgml.tasks.entities import entities_having, sample_notes
from kgml.truth.network import Nodes
from kgml.truth.taxonomy import following, hierarchy_of

EVERY_PREDICATE = "*"


@dataclass(frozen=True, repr=False)
class ValuesTask(Tabular):
    """What `make_task` picks for values. `to_frame` counts the known triples of each predicate."""

    steps: tuple[Step, ...]
    triples: tuple[int, ...]  # for each step, how many the entities have
    entities: tuple[str, ...]  # that have a value by any of the steps, sorted
    of_class: str | None = None
    notes: tuple[Note, ...] = ()

    @property
    def summary(self) -> str:
        entities = counted(len(self.entities), "entity", "entities")
        return f"A task of {entities} and {counted(sum(self.triples), 'known value')}"

    @property
    def way_out(self) -> tuple[Part, ...]:
        """Advice for what only classes can do."""
        if len(self.steps) > 1 or self.steps[0].inverse:
            return ("For classes, give one predicate as ", option("target"), ", with no ^.")
        if len(self.entities) >= NEARLY_ALL * self.triples[0]:
            return (option("kind", "classes"), " takes the target's values as labels.")
        return CHOOSE_LABELS

    def _columns(self) -> dict[str, Sequence[str] | Sequence[int]]:
        names = ["^" * step.inverse + step.predicate for step in self.steps]
        return {"target": names, "triples": self.triples}


def implies_values(target: str | None) -> bool:
    return bool(target and (target == EVERY_PREDICATE or target.startswith("^")))


def refuse_for_values(**options: object) -> None:
    """Refuse the first of these options that is given."""
    for name, given in options.items():
        if given is not None:
            raise KgmlError(option(name), " does not go with a target of values. Leave it out.")


def values_task(
    source: Source, target: str, of_class: str | None, sample: int | None
) -> ValuesTask:
    nodes, names = Nodes(source), source.names
    network = nodes.network(lambda predicate: True)
    if target == EVERY_PREDICATE:
        steps = [step for step in network.steps if _links_things(source, step.predicate)]
    else:
        steps = [_named_step(source, target)]
    stated = len(network.values(steps[0])[0]) if steps else 0
    if target != EVERY_PREDICATE:
        network = following(hierarchy_of(source, steps[0]), steps[0].predicate, network, nodes)
    of_class = of_class and names.expand(of_class)
    starts = [network.values(step)[0] for step in steps]
    having = nodes.iris_of(distinct(np.concatenate([NONE, *starts])))
    if of_class:
        having = sorted({*having} & {*entities_having(source, of_class, None, network.size)[0]})
    if not having:
        who = f"member of {names.shorten(of_class)}" if of_class else "IRI"
        raise KgmlError(
            f"No {who} has another IRI as its value of {target}, and values are IRIs. To learn"
            " text or numbers as labels, give a predicate with ",
            option("kind", "classes"),
            ".",
        )
    entities = sampled(having, sample or source.profile.sample)
    notes = sample_notes(len(entities), len(having))
    if target != EVERY_PREDICATE:
        triples = len(source.graph.pairs(steps[0].predicate)[0])
        if others := triples - stated:
            fact = f"Left out {counted(others, 'triple')} with a literal, a blank node or a loop."
            notes.append(Note(fact, topic=Topic.LEFT_OUT))
    warn(*notes)
    chosen = nodes.find(entities)
    sizes = {step: int(np.isin(own, chosen).sum()) for step, own in zip(steps, starts, strict=True)}
    sizes = {step: size for step, size in sizes.items() if size}
    return ValuesTask(tuple(sizes), tuple(sizes.values()), tuple(entities), of_class, tuple(notes))


def _named_step(source: Source, target: str) -> Step:
    names = source.names
    step = Step(names.expand(target.removeprefix("^")), target.startswith("^"))
    name = names.shorten(step.predicate)
    if not source.has_predicate(step.predicate):
        hint = names.suggestion(step.predicate, source.known_predicates())
        raise KgmlError(
            f"No triple has the target {name}.{hint} ", command("describe"), " lists what there is."
        )
    return step


def _links_things(source: Source, predicate: str) -> bool:
    """As against saying what they are, or describing a vocabulary."""
    own = predicate == source.profile.type_predicate or predicate in SAME_THING
    return not own and not predicate.startswith((RDF, RDFS, OWL))
