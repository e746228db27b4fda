"""The main job: a source and a task in, a model out; and a model's answers for entities."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from functools import cached_property

import numpy as np

from kgml.arrays import Floats, Ints, Matrix
from kgml.conditions import Step, iris_of
from kgml.errors import KgmlError
from kgml.features.giveaways import giveaways
from kgml.features.settings import FeatureSettings
from kgml.features.truth import truth_of
from kgml.graph.text import in_language
from kgml.learners import make_learner
from kgml.learners.base import UNLABELLED, Learner
from kgml.model import Model, Predictor, Run, Setting
from kgml.names import Names
from kgml.progress import log, stage
from kgml.sources.base import Source
from kgml.sources.matching import conform
from kgml.sources.presence import check_present
from kgml.task import Task, class_scope
from kgml.terms import is_absolute_iri, is_literal, local_name, split_literal
from kgml.vocabulary import LABEL

_MOST_LABELLED_TERMS = 1000


def learn(
    source: Source,
    task: Task,
    learner: str | Learner = "tree",
    settings: FeatureSettings | None = None,
    held_out: Collection[str] = (),
) -> Model:
    """Learn a model. The `held_out` entities' labels are hidden from their neighbours."""
    learner, settings = make_learner(learner), settings or FeatureSettings()
    label_names, labels = encode_labels(task.labels)
    extra = task.unlabelled if learner.uses_unlabelled else ()
    features = task.features(source, settings, extra)
    table = features.table(held_out)
    labelled = table.take(np.arange(len(labels))) if extra else table
    suspects = giveaways(labelled, labels, source.names)
    for note in suspects:
        log.warning(note)
    with stage(f"Learning ({learner.name})"):
        predictor = learner.fit(
            table, np.append(labels, np.full(len(extra), UNLABELLED)), label_names
        )
    right = predictor.probabilities(labelled.truth(predictor.conditions)).argmax(axis=1) == labels
    run = Run(
        learner=learner.name,
        source=source.name,
        target=task.target,
        entities=len(labels),
        settings=_plain_settings(asdict(settings) | learner.get_params()),
        scores={"training_accuracy": float(right.mean())},
        notes=(*task.notes, *features.notes, *suspects),
        ended=datetime.now(UTC).isoformat(timespec="seconds"),
    )
    scope = class_scope(source, task.of_class) if task.of_class else None
    return Model(
        label_names,
        predictor,
        names_for(source, predictor, [*label_names, task.target or "", task.of_class or ""]),
        scope,
        run,
    )


def encode_labels(labels: Sequence[str]) -> tuple[tuple[str, ...], Ints]:
    """The distinct labels, sorted, and each label's position among them."""
    names = tuple(sorted(set(labels)))
    if len(names) < 2:
        found = f"Every entity has the label {names[0]}" if names else "There are no entities"
        raise KgmlError(f"{found}, so there is nothing to learn. Choose a task with two labels.")
    position = {name: i for i, name in enumerate(names)}
    return names, np.fromiter(map(position.__getitem__, labels), np.int64, len(labels))


@dataclass(frozen=True, eq=False)
class Predictions:
    model: Model
    entities: Sequence[str]
    truth: Matrix  # entities by the model's conditions

    @cached_property
    def probabilities(self) -> Floats:
        return self.model.predictor.probabilities(self.truth)

    @cached_property
    def labels(self) -> list[str]:
        return [self.model.labels[i] for i in self.probabilities.argmax(axis=1).tolist()]

    @cached_property
    def confidence(self) -> Floats:
        confidence: Floats = self.probabilities.max(axis=1)
        return confidence


def predict(
    model: Model,
    source: Source,
    entities: Sequence[str],
    held_out: Collection[str] = (),
    check: bool = True,
) -> Predictions:
    """The model's answers. With `check`, entities that are not in the graph are reported."""
    entities = [e if "://" in e else source.names.expand_label(e) for e in entities]
    source.require_whole(entities)
    source.require_pulled(model.predictor.conditions)
    source = conform(source, model.predictor.conditions)
    for note in check_present(source, entities) if check else ():
        log.warning(note)
    with stage("Predicting"):
        truth = truth_of(model.predictor.conditions, source, entities, held_out)
    return Predictions(model, entities, truth)


def names_for(source: Source, predictor: Predictor, also: Sequence[str]) -> Names:
    """The prefixes that a model uses, and the rdfs:label of terms whose IRI says less."""
    iris = dict.fromkeys(filter(is_absolute_iri, also))
    iris |= dict.fromkeys(iri for condition in predictor.conditions for iri in iris_of(condition))
    names = source.names.covering(iris)
    used = {names.shorten(iri).partition(":")[0] for iri in iris}
    prefixes = {prefix: iri for prefix, iri in sorted(names.prefixes.items()) if prefix in used}
    return Names(prefixes, display_labels(source, list(iris)[:_MOST_LABELLED_TERMS]))


def display_labels(source: Source, iris: Sequence[str]) -> dict[str, str]:
    language = source.profile.language or "en"
    owner, nodes = source.follow(source.locate(iris), Step(LABEL), source.profile.language)
    found: dict[str, list[tuple[bool, str]]] = {}
    for position, term in zip(owner.tolist(), source.graph.terms_of(nodes), strict=True):
        if is_literal(term):
            text, _, tag = split_literal(term)
            if in_language(tag, source.profile.language):
                found.setdefault(iris[position], []).append((not in_language(tag, language), text))

    def letters(text: str) -> str:
        return "".join(filter(str.isalnum, text)).casefold()

    best = {iri: min(texts)[1] for iri, texts in sorted(found.items())}
    return {
        iri: text for iri, text in best.items() if letters(text) not in letters(local_name(iri))
    }


def _plain_settings(options: dict[str, object]) -> dict[str, Setting]:
    def plain(value: object) -> Setting:
        if isinstance(value, tuple | list):
            return " ".join(map(str, value))
        return value if isinstance(value, str | int | float) else str(value)

    return {name: plain(value) for name, value in options.items() if value not in (None, ())}
