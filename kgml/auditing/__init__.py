"""Finding the triples of a graph that are likeliest to be wrong."""

from collections.abc import Iterable

from kgml._util.checks import require_jobs
from kgml.auditing.asked import (
    Triples,
    given_triples,
    labels_for,
    labels_in,
    labels_of_task,
    triples_by,
)
from kgml.auditing.findings import Audit
from kgml.auditing.labels import audit_by_folds, audit_by_model
from kgml.auditing.numbers import audit_numbers_by_folds, audit_numbers_by_model, numbers_to_judge
from kgml.auditing.values import audit_values
from kgml.auditing.values.reading import refuse_snapshot
from kgml.export.model_file import ModelLike, open_any_model
from kgml.export.values import ValuesModel
from kgml.features.settings import FeatureSettings, settings_or_default
from kgml.learners import make_learner
from kgml.learners.base import Learner
from kgml.messages import KgmlError, Note, option, warn
from kgml.models.alignment import in_words_of, open_for, with_prefixes_of
from kgml.models.values import values_of, values_requirements
from kgml.rdf.graph import Triple
from kgml.rdf.paths import Step
from kgml.sources import SourceLike, open_source
from kgml.sources.lookup import class_iri, predicate_iri
from kgml.sources.runs import one_run
from kgml.tasks.making import Labels, make_task
from kgml.tasks.numbers import NumberTask
from kgml.tasks.target import Number
from kgml.tasks.values import ValuesTask, implies_values, refuse_for_values
from kgml.training import learn


@one_run()
def audit(
    source: SourceLike,
    target: str | None = None,
    *,
    model: ModelLike | None = None,
    of_class: str | None = None,
    triples: "Triples | None" = None,
    labels: "Labels | None" = None,
    kind: str | None = None,
    learner: str | Learner | None = None,
    settings: FeatureSettings | None = None,
    jobs: int = 1,
) -> Audit:
    """Judge triples or labels by the rest of the graph, each with itself hidden.

    The least believable come first, each with the reason and the value that is expected. A
    probability starts from even odds, whether or not the graph has the triple. That of a
    number is the chance of one that lies at least so far from what is expected.

    Args:
        source: What `open_source` takes or returns.
        target: The predicate or column to learn and judge; `^P` to judge its subjects, or `*` for
            every predicate, in both directions together.
        model: In place of `target`, a model of any kind, or its file.
        of_class: Judge only the triples of this class's members, and learn from them.
        triples: In place of `of_class`, the triples to judge: RDF as `open_source` takes it, a
            table with the columns `subject`, `predicate` and `object`, or tuples of names or of
            rdflib terms, such as what `complete` returns.
        labels: Labels to judge that the graph does not hold, as `make_task` takes them.
        kind: Without `model`, "classes", "number" or "values", as for `make_task`. Types are
            values.
        learner: Without `model`, a name such as "tree" or "bayes", or such a learner.
        settings: Without `model`, which features to offer.
        jobs: How many processes to use; -1 is one a core.

    Raises:
        KgmlError: If options clash, there is no triple to judge, or values are to be
            judged on a snapshot or on an endpoint that has too many of them.

    Example:
        >>> import kgml
        >>> found = kgml.audit(kgml.example("books"), "books:genre", kind="values")
        >>> for each in sorted(found.first(2)):
        ...     print(*(iri.split("#")[1] for iri in (each.subject, each.object, each.expected)))
        frost2 history fantasy
        khan4 romance history
    """
    _check(target, model, labels, (kind, learner, settings) != (None, None, None))
    if triples is not None and (of_class or labels is not None):
        other = option("of_class" if of_class else "labels")
        raise KgmlError("Give ", option("triples"), " or ", other, ", not both.")
    require_jobs(jobs)
    if model is None:
        source, own = open_source(source), None
    elif isinstance(own := open_any_model(model), ValuesModel):
        source = with_prefixes_of(own.parts[0], source)
        source, own = in_words_of(source, own, values_requirements)
    else:
        source = open_for(own, source)
    given = None if triples is None else given_triples(triples, source.names)
    names, settings = source.names, settings_or_default(settings)

    def asked(steps: Iterable[Step]) -> list[Triple] | None:
        return None if given is None else triples_by(given, {s.predicate for s in steps}, names)

    if isinstance(own, ValuesModel):
        refuse_for_values(labels=labels)
        judged = asked(values_of(part).step for part in own.parts)
        refuse_snapshot(source)
        return audit_values(own, source, of_class, judged, jobs)
    if own is not None and isinstance(own.target, Number):
        scope = class_iri(source, of_class) if of_class else None if source.rows else own.of_class
        stated = numbers_to_judge(source, own.target, scope, given, labels)
        return audit_numbers_by_model(own, source, stated)
    if own is not None:
        if given is not None:
            return audit_by_model(own, source, labels_in(given, own.target, names))
        fact = "A model is slow to doubt the labels that it was learned from."
        warn(Note(fact, "To judge those, leave out ", option("model"), "."))
        return audit_by_model(own, source, labels_for(own, source, of_class, labels))
    learner = make_learner(learner or "tree")
    forwards = target and labels is None and not implies_values(target)
    if forwards and predicate_iri(source, target or "") == source.profile.type_predicate:
        kind = kind or "values"  # as classes, the entities with clashing types would be left out
    task = make_task(source, target=target, labels=labels, of_class=of_class, kind=kind)
    if isinstance(task, ValuesTask):
        refuse_snapshot(source)
        judged = asked(task.steps)
        learned = learn(source, task, learner, settings, jobs=jobs)
        return audit_values(learned, source, of_class, judged, jobs)
    if isinstance(task, NumberTask):
        stated = numbers_to_judge(source, task.target, task.of_class, given, labels)
        return audit_numbers_by_folds(source, task, learner, settings, stated, jobs)
    if given is None:
        labelled = labels_of_task(task, source, in_graph=labels is None)
    else:
        labelled = labels_in(given, task.target, names)
    return audit_by_folds(source, task, learner, settings, labelled, jobs)


def _check(target: str | None, model: object, labels: object, learns: bool) -> None:
    if not isinstance(target, str | None):
        raise KgmlError(option("target"), " is the name of a predicate, such as 'dbo:genre'.")
    if target and model is not None:
        raise KgmlError("Give ", option("target"), " or ", option("model"), ", not both.")
    if not target and model is None and labels is None:
        choices = option("target"), ", ", option("model"), " or ", option("labels")
        raise KgmlError("Say what to judge: give ", *choices, ".")
    if model is not None and learns:
        raise KgmlError("A model is learned already. Leave out the options for learning it.")
