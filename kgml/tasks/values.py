"""A task of values: the predicates to learn, and the entities to learn them from."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

import numpy as np

from kgml._util.arrays import NONE, distinct
from kgml._util.tabular import Tabular
from kgml._util.text import counted
from kgml.messages import KgmlError, Note, Part, Topic, command, option, warn
from kgml.rdf.names import NEEDS_AN_IRI
from kgml.rdf.paths import Step
from kgml.rdf.vocabulary import OWL, RDF, RDFS, SAME_THING
from kgml.sources.base import ANY_LINK, EVERY_STEP, Source, having_of
from kgml.sources.lookup import class_iri, predicate_iri
from kgml.sources.titles import in_message, suggestion
from kgml.tasks.choosing_labels import CHOOSE_LABELS, NEARLY_ALL
from kgml.tasks.entities import entities_having, selection_notes
from kgml.truth.network import Network
from kgml.truth.node_tests import readable
from kgml.truth.nodes import Nodes
from kgml.truth.reading import Reading
from kgml.truth.taxonomy import following, hierarchy_of

EVERY_PREDICATE = "*"
MAX_TRIPLES = 2_000_000  # of the targets, that are read from an endpoint
TEXT_AS_VALUES = (
    " Values are IRIs: to learn text as values, make IRIs of it with ",
    command("query"),
    ' and a CONSTRUCT that binds IRI(CONCAT("urn:tag:", ENCODE_FOR_URI(STR(?text)))).',
)


@dataclass(frozen=True, repr=False)
class ValuesTask(Tabular):
    """What `make_task` picks for values. `to_frame` counts the known triples of each predicate."""

    steps: tuple[Step, ...]
    triples: tuple[int, ...]  # for each step, how many the entities have
    entities: tuple[str, ...]  # that have a value by any of the steps, sorted
    of_class: str | None = None
    notes: tuple[Note, ...] = ()
    # So that `pull` can make the task again and note what that reads.
    target: str = field(default="", compare=False)
    sample: int | None = field(default=None, compare=False)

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
    named = None if target == EVERY_PREDICATE else named_step(source, target)
    of_class = of_class and class_iri(source, of_class)
    link = having_of(named) if named else None if of_class else ANY_LINK
    selection = source.select(of_class, link, sample or source.profile.sample)
    selected, blank = selection.entities, selection.blank
    if blank and not selected:
        raise KgmlError(f"All {blank:,} nodes that have {target} are blank nodes. {NEEDS_AN_IRI}")
    if of_class and not selected:
        entities_having(source, of_class, None, 1)  # which says so, if the class has no members
    nodes, network = _network_of(source, selected, named)
    steps, chosen = [named] if named else network.steps, nodes.find(selected)
    starts = [own[np.isin(own, chosen)] for own, _ in map(network.values, steps)]
    having = nodes.iris_of(distinct(np.concatenate([NONE, *starts])))
    if not having:
        who = f"member of {in_message(source, of_class)}" if of_class else "IRI"
        name = "^" * named.inverse + in_message(source, named.predicate) if named else target
        raise KgmlError(
            f"No {who} has another IRI as its value of {name}. To learn text or numbers as"
            " labels, give a predicate with ",
            option("kind", "classes"),
            ".",
            *TEXT_AS_VALUES,
        )
    notes = selection_notes(selection)
    if named and (others := _other_triples(source, selected, named)):
        unnamed = "an unknown value" if source.profile.unknown else "a blank node"
        fact = f"Left out {counted(others, 'triple')} with a literal, {unnamed} or a loop."
        notes.append(Note(fact, topic=Topic.LEFT_OUT))
    warn(*notes)
    sizes = {step: len(own) for step, own in zip(steps, starts, strict=True) if len(own)}
    target = having_of(named) if named else target
    return ValuesTask(
        tuple(sizes), tuple(sizes.values()), tuple(having), of_class, tuple(notes), target, sample
    )


def _network_of(source: Source, entities: list[str], step: Step | None) -> tuple[Nodes, Network]:
    """With the entities' links by the step, or else by every step that links things.

    A crowded entity's predicates can't be listed, so it is asked about those of the others.
    """
    ids = source.locate(entities)
    crowded = np.zeros(len(ids), bool) if step else source.crowded(ids).any(axis=1)
    listed: set[str] | None = None
    if crowded.any():
        by = source.count_resources(ids, np.full(len(ids), EVERY_STEP), lambda _: False).step
        listed = {source.graph.predicates[each] for each in distinct(by // 2).tolist()}

    def wanted(predicate: str) -> bool:
        if step:
            return predicate == step.predicate
        return links_things(source, predicate) and (listed is None or predicate in listed)

    hierarchy = hierarchy_of(source, step) if step else ()
    if source.is_whole:
        nodes, typed = Nodes(source), source.profile.type_predicate
        return nodes, following(hierarchy, typed, nodes.network(wanted), nodes)
    reading = Reading(source, hierarchy)
    steps = np.full(len(ids), source.step_id(step) if step else EVERY_STEP)
    if listed:
        ways = (Step(p, inverse) for p in filter(wanted, listed) for inverse in (False, True))
        own, by = reading.adjacencies((ids[crowded], way) for way in ways)
        ids, steps = np.append(ids[~crowded], own), np.append(steps[~crowded], by)
    ids, steps, size = reading.count(ids, steps)
    kept = np.array([wanted(each) for each in source.graph.predicates], bool)[steps // 2]
    if size[kept].sum() > MAX_TRIPLES:
        raise KgmlError(
            f"These entities have {size[kept].sum():,} values, and at most {MAX_TRIPLES:,} are read"
            f" from {source.name}. Take fewer with ",
            option("sample"),
            ".",
        )
    reading.read(ids[kept], steps[kept])
    return reading.network(wanted)


def _other_triples(source: Source, entities: list[str], step: Step) -> int:
    graph, ids, language = source.graph, source.locate(entities), source.profile.language
    owner, ends = source.follow(ids, step, language)
    other = graph.is_literal[ends] | source.is_unnamed(ends) | (ends == ids[owner])
    return int(np.count_nonzero(other & readable(graph, ends, language)))


def named_step(source: Source, target: str) -> Step:
    step = Step(predicate_iri(source, target.removeprefix("^")), target.startswith("^"))
    if not source.has_predicate(step.predicate):
        name = in_message(source, step.predicate)
        hint = suggestion(source, step.predicate, source.known_predicates())
        raise KgmlError(
            f"No triple has the target {name}.{hint} ", command("describe"), " lists what there is."
        )
    return step


def links_things(source: Source, predicate: str) -> bool:
    """As against saying what they are, or describing a vocabulary."""
    own = predicate == source.profile.type_predicate or predicate in SAME_THING
    ignored = any(fnmatchcase(predicate, pattern) for pattern in source.profile.ignored)
    return not (own or ignored or predicate.startswith((RDF, RDFS, OWL)))
