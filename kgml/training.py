"""The main job: a source and a task in, a model out."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from datetime import UTC, datetime
from typing import Any, overload

import numpy as np

from kgml._util.arrays import Ints
from kgml._util.progress import stage
from kgml._util.text import counted
from kgml.conditions.reads import iris_of
from kgml.export.model import Model
from kgml.export.values import ValuesModel
from kgml.features.extract import features_of
from kgml.features.leaks.suspects import suspected_leaks
from kgml.features.settings import FeatureSettings, settings_or_default
from kgml.features.table import Table
from kgml.learners import make_learner
from kgml.learners.base import UNLABELLED, Learner
from kgml.learners.rules import standalone_rules
from kgml.messages import KgmlError, Note, command, learner_option, option, warn
from kgml.models.alignment import requirements, with_seen
from kgml.models.answers import Answers
from kgml.models.learned import Run, Setting
from kgml.models.predictors import Predictor, as_tree
from kgml.models.rules import StandaloneRule, conditions_of
from kgml.models.values import values_requirements
from kgml.rdf.labels import KnownLabels, labels_of
from kgml.rdf.names import Names
from kgml.sources import SourceLike, open_source
from kgml.sources.base import Source
from kgml.sources.fit import look_alike_notes, seen_in
from kgml.sources.fit.requirements import Seen
from kgml.sources.matching import implied_types
from kgml.sources.runs import one_run
from kgml.sources.titles import titled, titles_of
from kgml.tasks.entities import Entities, class_scope, entity_iris
from kgml.tasks.mistakes import takes_task
from kgml.tasks.numbers import NumberTask
from kgml.tasks.target import Classes
from kgml.tasks.task import Task, task_on
from kgml.tasks.values import ValuesTask, refuse_for_values
from kgml.truth import language_of
from kgml.truth.ranges import ranges_of
from kgml.values.learning import learn_values


@overload
def learn(
    source: SourceLike,
    task: Task | NumberTask,
    learner: str | Learner = ...,
    settings: FeatureSettings | None = ...,
    held_out: Entities = ...,
    jobs: int = ...,
) -> Model: ...
@overload
def learn(
    source: SourceLike,
    task: ValuesTask,
    learner: str | Learner = ...,
    settings: FeatureSettings | None = ...,
    held_out: Entities = ...,
    jobs: int = ...,
) -> ValuesModel: ...
@takes_task
@one_run()
def learn(
    source: SourceLike,
    task: Task | NumberTask | ValuesTask,
    learner: str | Learner = "tree",
    settings: FeatureSettings | None = None,
    held_out: Entities = (),
    jobs: int = 1,
) -> Model | ValuesModel:
    """Learn a model.

    Args:
        source: What `open_source` takes or returns.
        task: The entities and their labels or numbers, from `make_task`.
        learner: A name such as "tree" or "bayes", or an object such as `DecisionTree(max_depth=3)`.
        settings: Which features to offer.
        held_out: Entities whose labels are hidden from their neighbours, to be tested on later.
        jobs: How many predicates of a task of values to learn at once; -1 is one a core.

    Raises:
        KgmlError: If the task has one label only, or an option is wrong.

    Example:
        >>> import kgml
        >>> zoo = kgml.example("zoo")
        >>> task = kgml.make_task(zoo, target="zoo:kind")
        >>> model = kgml.learn(zoo, task)
        >>> model
        <kgml model: A tree of 3 leaves for 3 classes of zoo:kind, learned from 24 entities>
        >>> model.save("kinds.ttl")
    """
    learner, settings = make_learner(learner), settings_or_default(settings)
    if isinstance(task, ValuesTask):
        source = open_source(source)
        refuse_for_values(held_out=entity_iris(held_out, source.names) or None)
        return _learn_values(source, task, learner, settings, jobs)
    if isinstance(task, NumberTask):
        return _learn_number(open_source(source), task, learner, settings, held_out)
    task = task_on(source := open_source(source), task)
    target = task.target
    learner = with_known_labels(learner, target, source)
    labels = target.encode(task.labels)
    learner.require_room(len(labels))
    extra = task.unlabelled if learner.uses_unlabelled else ()
    features = features_of(source, task, settings, extra)
    table, notes = features.table(entity_iris(held_out, source.names)), features.notes
    del features  # whose columns are as large as the table
    labelled = table.take(np.arange(len(labels))) if extra else table
    suspects = suspected_leaks(labelled, labels, source)
    warn(*suspects)
    with stage(f"Learning ({learner.name})"):
        known = np.append(labels, np.full(len(extra), UNLABELLED))
        predictor = learner.fit(table, known, target.labels)
    truth, tree = labelled.truth(predictor.conditions), as_tree(predictor)
    answers = Answers(predictor, truth, len(target.labels)).labels
    right, cramped = answers == labels, _too_few_conditions(learner, answers, len(target.labels))
    cramped += _one_leaf_notes(learner, predictor, labelled, len(np.unique(labels)))
    warn(*cramped)
    run = _run(
        source,
        learner,
        settings,
        entities=len(labels),
        scores={"training_accuracy": float(right.mean())},
        notes=(*task.notes, *notes, *suspects, *cramped),
    )
    rules = standalone_rules(tree, labelled, labels, target.labels) if tree else None
    model = finished_model(source, task, predictor, run, rules)
    warn(*look_alike_notes(source, requirements(model)))
    return model


def _run(source: Source, learner: Learner, settings: FeatureSettings, **found: Any) -> Run:
    return Run(
        learner=learner.name,
        source=source.name,
        settings=plain_settings(asdict(settings) | learner.get_params()),
        ended=datetime.now(UTC).isoformat(timespec="seconds"),
        **found,
    )


def _one_leaf_notes(
    learner: Learner, predictor: Predictor, table: Table, different: int
) -> list[Note]:
    """Why a tree tests nothing. `different` is the number of labels or values."""
    if predictor.conditions or not as_tree(predictor):
        return []
    options, fact = learner.get_params(), "The tree has one leaf, since"
    limits = {"max_depth": 0, "max_leaves": 1, "max_conditions": 0}
    tight = [name for name, limit in limits.items() if options.get(name) == limit]
    tight += ["min_leaf"] * (2 * (options.get("min_leaf") or 0) > len(table))
    if different < 2:
        return [Note(f"{fact} all the entities have the same answer.")]
    if tight:
        return [Note(f"{fact} its {tight[0]} allows no split.", "Change ", option(tight[0]), ".")]
    if not (offered := len(table.binned())):
        fact += (
            " no condition tells the entities apart: the source says nothing else of them, or"
            " only what all have, what one has, or what was left out."
        )
        return [Note(fact, command("describe"), " shows what they have.")]
    fact += (
        f" none of the {counted(offered, 'condition')} on offer tells more about the"
        f" {len(table):,} entities than chance would."
    )
    return [Note(fact, "Try more entities, another source, or a greater ", option("depth"), ".")]


def _learn_number(
    source: Source,
    task: NumberTask,
    learner: Learner,
    settings: FeatureSettings,
    held_out: Entities,
) -> Model:
    if not learner.learns_numbers:
        raise learner.not_for_numbers()
    features, values = features_of(source, task, settings), task.amounts
    table = features.table(entity_iris(held_out, source.names))
    with stage(f"Learning ({learner.name})"):
        predictor = learner.fit_numbers(table, values, task.target.scale)
    answers = predictor.answers(table.truth(predictor.conditions), table.numbers(predictor.medians))
    warn(*(bare := _one_leaf_notes(learner, predictor, table, len(np.unique(values)))))
    run = _run(
        source,
        learner,
        settings,
        entities=len(values),
        scores={"training_mae": float(np.abs(answers[:, 0] - values).mean())},
        notes=(*task.notes, *features.notes, *bare),
    )
    model = finished_model(source, task, predictor, run)
    warn(*look_alike_notes(source, requirements(model)))
    return model


def _too_few_conditions(learner: Learner, answers: Ints, labels: int) -> list[Note]:
    most, given = learner.get_params().get("max_conditions"), len(np.unique(answers))
    if not most or most >= labels - 1 or 2 * given >= labels:
        return []
    fact = (
        f"With at most {counted(most, 'condition')}, the model gives only {given:,} of the"
        f" {labels:,} labels to any training entity."
    )
    return [Note(fact, "A greater ", option("max_conditions"), " leaves room for more.")]


def _learn_values(
    source: Source, task: ValuesTask, learner: Learner, settings: FeatureSettings, jobs: int
) -> ValuesModel:
    run = _run(source, learner, settings, notes=task.notes)
    parts = learn_values(source, task, learner, settings, run, jobs)
    if not any(part.predictor.conditions for part in parts):
        fact = (
            "The model tests nothing, since no path tells true values from false ones better than"
            " chance would."
        )
        warn(Note(fact, "Try more entities, or a source with more links."))
    shown = [*filter(None, [task.of_class])]
    for part in parts:
        named = iris_of(*part.predictor.conditions, *conditions_of(part.rules or ()))
        shown += [*part.target.iris, *named]
    names = names_for(source, shown, task.entities)
    seen = seen_in(source, values_requirements(ValuesModel(tuple(parts))))
    seen = None if seen == Seen() else seen  # so that every kind of source gives the same file
    return ValuesModel(
        tuple(replace(p, names=names, run=_dated(p.run, source), seen=seen) for p in parts)
    )


def finished_model(
    source: Source,
    task: Task | NumberTask,
    predictor: Predictor,
    run: Run,
    rules: tuple[StandaloneRule, ...] | None = None,
) -> Model:
    """A predictor, with all that it takes to show and export it without the source."""
    scope = class_scope(source, task.of_class) if task.of_class else None
    named = iris_of(*predictor.conditions, *conditions_of(rules or ()))
    shown = [*task.target.iris, *filter(None, [task.of_class]), *named]
    names = names_for(source, shown, task.entities)
    tested = predictor.conditions if as_tree(predictor) else ()
    ranges = ranges_of(tested, source, task.entities, language_of(tested, source))
    types = implied_types(predictor.conditions) | source.column_types
    run = _dated(run, source)
    model = Model(task.target, predictor, names, scope, run, ranges, types, rules=rules)
    return with_seen(model, source, task.entities)


def _dated(run: Run, source: Source) -> Run:
    return replace(run, oldest_answer=source.server.oldest_answer) if source.server else run


def names_for(source: Source, shown: Sequence[str], entities: Sequence[str]) -> Names:
    iris = list(dict.fromkeys(shown))
    covering = source.names.covering(iris)
    used = {covering.shorten(iri).partition(":")[0] for iri in iris}
    prefixes = {prefix: iri for prefix, iri in sorted(covering.prefixes.items()) if prefix in used}
    # A scheme that stands for itself lets exports tell such entities from prefixed names.
    schemes = {e.partition(":")[0] for e in entities if not e.startswith(("http", "urn:"))}
    prefixes = {scheme: f"{scheme}:" for scheme in sorted(schemes)} | prefixes
    return Names(prefixes, titles_of(source, iris))


def with_known_labels(learner: Learner, target: Classes, source: Source) -> Learner:
    """The learner, with the labels in its class weights spelled as the target spells them."""
    weights = learner.get_params().get("class_weight")
    if not isinstance(weights, Mapping):
        return learner
    names = titled(source, target.iris, source.names)
    known, labels = KnownLabels(target.labels, names), labels_of(weights, names)
    spelled = [str(known.find(label) or label) for label in labels]
    if len(set(spelled)) < len(spelled):
        raise KgmlError(learner_option("class_weight"), " names a label twice. Name it once.")
    return make_learner(learner, class_weight=dict(zip(spelled, weights.values(), strict=True)))


def plain_settings(options: Mapping[str, Any]) -> dict[str, Setting]:
    """Those that are set, with Python's own numbers in place of numpy's."""
    plain = {n: v.item() if isinstance(v, np.generic) else v for n, v in options.items()}
    return {name: value for name, value in plain.items() if value not in (None, ())}
