"""Finding the triples that a graph lacks."""

from kgml._util.arrays import distinct
from kgml._util.checks import require_integer
from kgml._util.progress import track
from kgml.completion.suggestions import Completion
from kgml.export.identity import part_prefix
from kgml.export.model_file import ModelLike, open_any_model
from kgml.export.values import ValuesModel
from kgml.features.settings import FeatureSettings
from kgml.learners.base import Learner
from kgml.messages import KgmlError, Note, option, warn
from kgml.models.values import Applied, values_of
from kgml.sources import SourceLike, open_source
from kgml.tasks.entities import Entities, require_one_choice
from kgml.tasks.precision import MIN_PRECISION, require_precision
from kgml.tasks.values import values_task
from kgml.training import learn
from kgml.values.suggesting import Suggestion, suggested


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

    Each one's probability is measured on known triples, hidden as the gaps are. An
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
        KgmlError: If options clash, or the graph has no predicate that the model follows.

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
        step, own = values_of(part).step, list(suggested(applied, part, chosen, least, best))
        lacking = set(applied.nodes.iris_of(applied.gaps(part, chosen)))
        gaps += len(lacking)
        filled += len(lacking & {each.object if step.inverse else each.subject for each in own})
        for each in own:  # both directions of a predicate may find one triple
            if each[:3] not in found or found[each[:3]].probability < each.probability:
                found[each[:3]] = each._replace(
                    rule=each.rule and part_prefix(index) + each.rule, part=index
                )
    if not found and not best:
        fact = f"No triple reaches a precision of {least:g}."
        warn(Note(fact, "Lower ", option("min_precision"), ", or give ", option("best"), "."))
    ordered = sorted(found.values(), key=lambda each: -each.probability)
    return Completion(model, tuple(ordered), gaps, filled, applied)


def _check(
    target: str | None, model: object, min_precision: float | None, best: int | None, learns: bool
) -> None:
    if not isinstance(target, str | None):
        raise KgmlError(option("target"), " is the name of a predicate, such as 'dbo:genre'.")
    if bool(target) == (model is not None):
        raise KgmlError("Give either ", option("target"), " or ", option("model"), ".")
    if model is not None and learns:
        raise KgmlError("A model is learned already. Leave out the options for learning it.")
    if min_precision is not None and best is not None:
        raise KgmlError("Give ", option("min_precision"), " or ", option("best"), ", not both.")
    if min_precision is not None:
        require_precision(min_precision)
    if best is not None:
        require_integer("The number of best values", best, least=1)
