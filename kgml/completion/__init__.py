"""Finding the triples that a graph lacks."""

from kgml._util.arrays import distinct
from kgml._util.checks import require_integer
from kgml.completion.coverage import Coverage
from kgml.completion.numbers import NumberCompletion, complete_numbers, has_numbers
from kgml.completion.suggestions import Completion, found_for
from kgml.export.model import Model
from kgml.export.model_file import ModelLike, open_any_model
from kgml.export.values import ValuesModel
from kgml.features.settings import FeatureSettings
from kgml.learners.base import Learner
from kgml.messages import KgmlError, Note, option, warn
from kgml.models.applied import Applied
from kgml.sources import SourceLike, open_source
from kgml.sources.runs import one_run
from kgml.tasks.entities import Entities, require_one_choice
from kgml.tasks.making import make_task
from kgml.tasks.numbers import refuse_for_numbers
from kgml.tasks.precision import MIN_PRECISION, require_precision
from kgml.tasks.target import Number
from kgml.tasks.values import values_task
from kgml.training import learn


@one_run()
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
    sample: int | None = None,
    jobs: int = 1,
) -> Completion | NumberCompletion:
    """Suggest the triples that a graph lacks: none, one or several for an entity.

    Each one's probability is measured on known triples, hidden as the gaps are. An
    entity to which the predicate does not apply gets none. The source is not changed.

    A number or a date is given to each entity that lacks one, with its 80% interval.

    Args:
        source: What `open_source` takes or returns.
        target: The predicate to learn and complete; `^P` for its subjects, or `*` for all.
        model: In place of `target`, a model of values or of a number, or its file.
        of_class: Complete only the members of this class, and learn from them.
        entities: In place of `of_class`, the entities to complete, or a file that lists them.
        min_precision: The least probability of a suggestion; 0.8 by default.
        best: In place of `min_precision`, so many for each entity and predicate, however unlikely.
        learner: With `target`, "tree", "boosted" or "bayes", or such a learner. For a number it
            is "tree", "forest" or "linear".
        settings: With `target`, which paths to offer.
        sample: Learn from at most so many entities, and complete at most so many.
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
    if sample is not None:
        require_integer("The sample", sample, least=1)
    source = open_source(source)
    if model is None and has_numbers(source, target or "", of_class, sample):
        refuse_for_numbers(min_precision=min_precision, best=None if best == 1 else best)
        numbers = make_task(source, target=target, of_class=of_class, sample=sample, kind="number")
        model = learn(source, numbers, learner or "tree", settings)
    model = None if model is None else open_any_model(model)
    if isinstance(model, Model) and isinstance(model.target, Number):
        refuse_for_numbers(min_precision=min_precision, best=None if best == 1 else best)
        return complete_numbers(model, source, of_class, entities, sample)
    if model is None:
        task = values_task(source, target or "", of_class, sample)
        model = learn(source, task, learner or "tree", settings, jobs=jobs)
    result = completion_by(model, source, of_class, entities, sample, min_precision, best)
    applying = (result.applied.applies(part, result.asked).any() for part in result.model.parts)
    if not result.gaps and not any(applying):
        warn(
            Note(
                "The predicate applies to none of these entities.", "The model says whom it is for."
            )
        )
    elif not len(result) and result.min_precision:
        warn(_nothing_note(result.min_precision, result.coverage()))
    return result


def completion_by(
    model: ModelLike,
    source: SourceLike,
    of_class: str | None,
    entities: Entities | None = None,
    sample: int | None = None,
    min_precision: float | None = None,
    best: int | None = None,
) -> Completion:
    """As `complete`, with no advice on options that a report does not have."""
    if not isinstance(model := open_any_model(model), ValuesModel):
        raise KgmlError(
            "This model gives labels, not values. Learn one with ", option("kind", "values"), "."
        )
    applied = Applied(model, source)
    model = ValuesModel(applied.model.parts)
    listed = applied.chosen(entities, of_class, sample)
    chosen = distinct(applied.nodes.among(listed))
    least = MIN_PRECISION if min_precision is None else min_precision
    found, gaps = found_for(applied, chosen, least, best)
    filled = int((gaps >= 0).sum())
    return Completion(model, found, len(gaps), filled, applied, chosen, None if best else least)


def _nothing_note(least: float, coverage: Coverage) -> Note:
    fact, best = f"No triple reaches a precision of {least:g}.", option("best")
    if not coverage.rows:
        return Note(fact, "Give ", best, " for the best guesses, however unlikely.")
    fact += f" The likeliest has {coverage.rows[0].min_precision:g}."
    return Note(fact, "Lower ", option("min_precision"), ", or give ", best, ".")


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
