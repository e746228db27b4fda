"""The learner and the settings that a model records, with which it can be learned again."""

import re
from ast import literal_eval
from dataclasses import fields
from typing import Any

from kgml.features.settings import FeatureSettings
from kgml.learners import with_options_it_has
from kgml.learners.base import Learner
from kgml.models.learned import Learned
from kgml.rdf.names import Names


def recorded_learner(model: Learned) -> Learner:
    options: dict[str, Any] = dict(model.run.settings)
    if str(weights := options.get("class_weight")).startswith("{") and isinstance(weights, str):
        options["class_weight"] = literal_eval(
            re.sub(r"np\.\w+\(([^()]*)\)", r"\1", weights)
        )  # format 1
    return with_options_it_has(model.run.learner, options)


def recorded_settings(model: Learned, names: Names) -> FeatureSettings:
    """`names` are those of the source, if there is one."""
    recorded, settings = model.run.settings, dict[str, Any]()
    for name in recorded.keys() & {each.name for each in fields(FeatureSettings)}:
        value = recorded[name]
        settings[name] = _parted(value, names) if isinstance(value, str) else value
    return FeatureSettings(**settings)


def _parted(joined: str, names: Names) -> list[str]:
    """Format 1 joined a list with spaces, which a table's header may hold too.

    So a run of words is one name where the table has that header. With no table to ask, each run
    that could be a header is listed, since one too few would let an excluded column back in.
    """
    words, found, start = joined.split(), list[str](), 0
    while start < len(words):
        runs = [" ".join(words[start:end]) for end in range(len(words), start + 1, -1)]
        if names.columns:
            own = [next((run for run in runs if names.has_column(run)), words[start])]
            start += len(own[0].split())
        else:
            own = [words[start], *(run for run in runs if ":" not in run)]
            start += 1
        found += own
    return found
