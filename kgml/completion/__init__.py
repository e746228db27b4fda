"""Finding the triples that a graph lacks."""

from collections.abc import Iterator
from numbers import Real

import numpy as np

from kgml._util.arrays import Ints, distinct
from kgml._util.checks import require_integer
from kgml._util.progress import track
from kgml.completion.precision import measured
from kgml.completion.reasons import reasons
from kgml.completion.suggestions import Completion, Suggestion
from kgml.conditions.wording import describe_path
from kgml.export.identity import part_prefix
from kgml.export.model_file import ModelLike, open_any_model
from kgml.export.values import ValuesModel
from kgml.features.settings import FeatureSettings
from kgml.learners.base import Learner
from kgml.messages import KgmlError, Note, option, warn
from kgml.models.learned import Learned
from kgml.models.ranking import places
from kgml.models.values import Applied, values_of
from kgml.sources import SourceLike, open_source
from kgml.tasks.entities import Entities, require_one_choice
from kgml.tasks.values import values_task
from kgml.training import learn

MIN_PRECISION = 0.8


def complete(
    source: SourceLike,
    target: str | None = None,
    *,
    model: ModelLike | None = None,
    of_class: str | None = None,
    entities: Entities | None = None,
    min_precision: float | None = None,
    best: int | None = None,
    learner: str | Learner | None = None,
    settings: FeatureSettings | None = None,
    jobs: int = 1,
) -> Completion:
    """Suggest the triples that a graph lacks: none, one or several for an entity.

    Each one's probability is measured on this graph's known triples, hidden as the gaps are. An
    entity to which the predicate does not apply gets none. The source is not changed.

    Args:
        source: What `open_source` takes or returns, but no endpoint or snapshot.
        target: The predicate to learn and complete; `^P` for its subjects, or `*` for all.
        model: In place of `target`, a model of values or its file.
        of_class: Complete only the members of this class, and learn from them.
        entities: In place of `of_class`, the entities to complete, or a file that lists them.
        min_precision: The least probability of a suggestion; 0.8 by default.
        best: In place of `min_precision`, so many for each entity and predicate, however unlikely.
        learner: With `target`, "tree" or "bayes", or such a learner.
        settings: With `target`, which paths to offer.
        jobs: How many predicates to learn at once; -1 is one a core.

    Raises:
        KgmlError: If options clash, or the graph has no known triple to measure precision on.

    Example:
        >>> import kgml
        >>> found = kgml.complete(kgml.example("books"), "books:genre")
        >>> found.suggestions[0].object
        'http://example.org/books#crime'
    """
    _check(target, model, min_precision, best, learner is not None or settings is not None)
    require_one_choice(entities, of_class)
    source = open_source(source)
    if model is None:
        task = values_task(source, target or "", of_class, None)
        model = learn(source, task, learner or "tree", settings, jobs=jobs)
    if not isinstance(model := open_any_model(model), ValuesModel):
        raise KgmlError(
            "This model gives labels, not values. Learn one with ", option("kind", "values"), "."
        )
    applied = Applied(model, source)
    chosen = applied.nodes.find(applied.chosen(entities, of_class, None))
    chosen, least = (
        distinct(chosen[chosen >= 0]),
        MIN_PRECISION if min_precision is None else min_precision,
    )
    found, gaps, filled = dict[tuple[str, ...], Suggestion](), 0, 0
    for index, part in enumerate(track(model.parts, "Completing", len(model.parts))):
        asked = chosen[applied.applies(part, chosen)]
        has_values = applied.network.degrees(values_of(part).step)[asked] > 0
        for has in False, True:
            own = list(_suggested(applied, part, asked[has_values == has], has, least, best))
            if not has:
                gaps += int((~has_values).sum())
                filled += len({each[2 * values_of(part).step.inverse] for each in own})
            for each in own:  # both directions of a predicate may find one triple
                if each[:3] not in found or found[each[:3]].probability < each.probability:
                    found[each[:3]] = each._replace(
                        rule=each.rule and part_prefix(index) + each.rule
                    )
    ordered = sorted(found.values(), key=lambda each: -each.probability)
    return Completion(model, tuple(ordered), gaps, filled)


def _suggested(
    applied: Applied,
    part: Learned,
    entities: Ints,
    has_values: bool,
    least: float,
    best: int | None,
) -> Iterator[Suggestion]:
    """For entities that all have values, or that all have none. Each one's best comes first."""
    if not len(entities):
        return
    network, ranker = applied.network, applied.ranker(part)
    step, known = ranker.step, distinct(network.values(ranker.step)[0])
    name = describe_path((step,), part.names)
    if not len(known) and best is None:
        raise KgmlError(
            f"{applied.source.name} has no value of {name} to measure precision on. Add the graph"
            " that the model was learned from, or give ",
            option("best"),
            ".",
        )
    precision = measured(ranker, network, known[applied.applies(part, known)], has_values, best)
    if precision is None and best is None:
        return
    if precision is None:
        warn(Note(f"Too few values of {name} are known, so probabilities are the model's own."))
    for found in ranker.candidates(network, entities):
        own = ranker.probabilities(found)
        probabilities, standing = (
            precision(own) if precision else own,
            ranker.standing(network, found, own),
        )
        rows = np.flatnonzero(
            probabilities >= least if best is None else places(found, standing) < best
        )
        rows = rows[np.lexsort((-standing[rows], found.owner[rows]))]
        ends = [applied.nodes.iris_of(nodes[rows]) for nodes in (found.entity, found.value)]
        subjects, objects = ends[::-1] if step.inverse else ends
        said = zip(
            subjects,
            objects,
            probabilities[rows].tolist(),
            reasons(part, ranker, found, rows),
            strict=True,
        )
        for subject, value, probability, (reason, rule) in said:
            yield Suggestion(subject, step.predicate, value, probability, reason, rule)


def _check(
    target: str | None, model: object, min_precision: float | None, best: int | None, learns: bool
) -> None:
    if bool(target) == (model is not None):
        raise KgmlError("Give either ", option("target"), " or ", option("model"), ".")
    if model is not None and learns:
        raise KgmlError("A model is learned already. Leave out the options for learning it.")
    if min_precision is not None and best is not None:
        raise KgmlError("Give ", option("min_precision"), " or ", option("best"), ", not both.")
    if min_precision is not None and not (
        isinstance(min_precision, Real) and 0 < min_precision <= 1
    ):
        raise KgmlError(option("min_precision"), f" is above 0 and at most 1, not {min_precision}.")
    if best is not None:
        require_integer("The number of best values", best, least=1)
