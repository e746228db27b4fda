"""One class against the rest: the entities' other types are what such a concept is defined by."""

from dataclasses import replace

from kgml.features.settings import FeatureSettings, settings_or_default
from kgml.sources.base import Source
from kgml.tasks.task import Task


def hiding_one_class(
    source: Source, task: Task, settings: FeatureSettings | None
) -> tuple[Task, FeatureSettings | None]:
    """For the walk, with that class excluded in place of the whole type predicate."""
    classes = [label for label in set(task.labels) if label.is_iri]
    one_against_rest = task.choices.get("positive") is not None and len(classes) == 1
    if not one_against_rest or task.predicate != source.profile.type_predicate:
        return task, settings
    settings = settings_or_default(settings)
    excluded = (*settings.exclude, *classes)
    return replace(task, predicate=None, origins={}), replace(settings, exclude=excluded)
