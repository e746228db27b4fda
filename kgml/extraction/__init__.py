"""Finding facts in text."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from os import PathLike

from kgml._util.checks import require_integer
from kgml._util.text import counted
from kgml.conditions.cues import WORDING
from kgml.conditions.reads import iris_of
from kgml.export.model_file import ModelLike, open_to_read
from kgml.export.text_model import TextModel
from kgml.extraction.corpus import Corpus
from kgml.extraction.findings import Choice, Extraction, found_in, stated_of
from kgml.extraction.learning import MIN_EXAMPLES, learn_parts, text_learner
from kgml.extraction.marks import Marked, marked_in, read_marks
from kgml.learners.base import Learner
from kgml.messages import KgmlError, Note, Topic, option, some_of, warn
from kgml.models.learned import Run
from kgml.sources import SourceLike, open_source
from kgml.sources.base import Source
from kgml.sources.name_search import name_predicates
from kgml.sources.runs import one_run
from kgml.sources.tables.data_tables import TableLike
from kgml.sources.text.documents import Texts, read_documents
from kgml.sources.titles import in_message
from kgml.tasks.precision import MIN_PRECISION, require_precision
from kgml.tasks.values import EVERY_PREDICATE, links_things, named_step
from kgml.training import names_for, plain_settings


@one_run()
def extract(
    source: SourceLike,
    text: Texts,
    target: str | Iterable[str] | None = None,
    *,
    model: ModelLike | None = None,
    min_precision: float | None = None,
    best: int | None = None,
    least_certain: int | None = None,
    labels: "TableLike | None" = None,
    learner: str | Learner | None = None,
) -> Extraction:
    """Find the triples that English documents state and a graph lacks.

    The graph's own triples teach it how a text states a predicate. It finds only entities that the
    graph has, beside dates and numbers, and what it gives is for a person to review.

    Args:
        source: What `open_source` takes or returns.
        text: Text files, folders of them, tables with a column `text`, such a DataFrame, or a dict
            of texts by name.
        target: The predicate to learn and find, several, or `*` for all.
        model: In place of `target`, the `model` of an earlier result, or its file.
        min_precision: The least probability of a triple; 0.8 by default.
        best: In place of that, so many for each subject and predicate, however unlikely.
        least_certain: In place of that, so many candidates that are most worth labelling.
        labels: Such a table or DataFrame, with `right` or `wrong` in its column `label`.
        learner: With `target`, "logistic" (the default), "bayes" or "tree", or such a learner.

    Raises:
        KgmlError: If options clash, or the text mentions too few of the graph's triples.

    Example:
        >>> import kgml
        >>> graph, text = kgml.example("painters"), kgml.example("painters-text")
        >>> found = kgml.extract(graph, text, "art:birthPlace")
        >>> "born" in found.triples[0].sentence.lower()
        True
    """
    targets = [target] if isinstance(target, str) else list(target or ())
    choice = _choice(min_precision, best, least_certain)
    if bool(targets) == (model is not None):
        raise KgmlError("Give either ", option("target"), " or ", option("model"), ".")
    if model is not None and learner is not None:
        raise KgmlError("A model is learned already. Leave out the options for learning it.")
    saved = None if model is None else _text_model(model)
    learner, (documents, files) = text_learner(learner), read_documents(text)
    source = open_source(source)
    marks = [] if labels is None else read_marks(labels, source.names)
    predicates = _predicates(source, targets)
    corpus = Corpus(source, documents)
    if not corpus.entities:
        raise KgmlError(
            "The text names none of the graph's entities. They are found by their labels, aliases"
            " and local names, so give the file that holds the labels too."
        )
    forms = {predicate: corpus.forms(predicate) for predicate in predicates}
    if saved:
        _require_classes(corpus, saved)
        forms = {each.predicate: each.forms for each in map(stated_of, saved.parts)}
    marked = marked_in(corpus, marks, forms)
    own = saved or _learned(corpus, marked, learner)
    triples, surest = found_in(corpus, own, marked, choice)
    if not triples:
        warn(_nothing_note(choice, surest))
    read = [*source.files, *files, *([labels] if isinstance(labels, str | PathLike) else [])]
    return Extraction(own, tuple(triples), len(documents), choice, read)


def _choice(min_precision: float | None, best: int | None, least_certain: int | None) -> Choice:
    choice = Choice(min_precision, best, least_certain)
    given = [name for name, value in choice._asdict().items() if value is not None]
    if len(given) > 1:
        raise KgmlError("Give ", option(given[0]), " or ", option(given[1]), ", not both.")
    if min_precision is not None:
        require_precision(min_precision)
    for number in (best, least_certain):
        if number is not None:
            require_integer("The number of triples", number, least=1)
    return choice if given else Choice(MIN_PRECISION, None, None)


def _text_model(model: ModelLike) -> TextModel:
    if not isinstance(found := open_to_read(model), TextModel):
        raise KgmlError(
            "This model reads a graph, not text. Learn one with ", option("target"), "."
        )
    return found


def _predicates(source: Source, targets: Sequence[str]) -> list[str]:
    found = set[str]()
    for target in targets:
        if not isinstance(target, str) or target.startswith("^"):
            raise KgmlError(
                option("target"), " is the name of a predicate, with no ^. Both ends are found."
            )
        if target != EVERY_PREDICATE:
            found.add(named_step(source, target).predicate)
        elif source.server:
            raise KgmlError("An endpoint's predicates can't all be listed. Name each one.")
        else:
            linking = (each for each in source.known_predicates() if links_things(source, each))
            found |= set(linking) - set(name_predicates(source))
    return sorted(found)


def _learned(corpus: Corpus, marked: Mapping[str, Marked], learner: Learner) -> TextModel:
    source, now = corpus.source, datetime.now(UTC).isoformat(timespec="seconds")
    run = Run(learner.name, source.name, settings=plain_settings(learner.get_params()), ended=now)
    parts, scarce = learn_parts(corpus, marked, learner, run)
    fewest = sorted(scarce, key=lambda predicate: -scarce[predicate])
    counts = some_of(f"{scarce[each]} of {in_message(source, each)}" for each in fewest) or "none"
    fact = f"It takes {MIN_EXAMPLES} of the graph's triples to learn a predicate, and the text"
    fact += f" mentions {counts}."
    if not parts:
        raise KgmlError(
            f"{fact} Add documents about what the graph knows already. Its values must be entities,"
            " dates or numbers."
        )
    if scarce:
        warn(Note(f"Left out {counted(len(scarce), 'predicate')}. {fact}", topic=Topic.LEFT_OUT))
    if bare := [stated_of(part).predicate for part in parts if not part.predictor.conditions]:
        listed = some_of(in_message(source, each) for each in bare)
        fact = f"The model of {listed} tests no word, and so"
        fact += " takes all pairs of the right classes alike."
        warn(Note(fact, "Add text that states other things of such entities."))
    shown = (each for p in parts for each in (*p.target.iris, *iris_of(*p.predictor.conditions)))
    names = names_for(source, [iri for iri in shown if iri not in WORDING], ())
    return TextModel(tuple(replace(part, names=names) for part in parts))


def _require_classes(corpus: Corpus, model: TextModel) -> None:
    """A graph that types its entities otherwise would silently give nothing."""
    wanted = {each for part in model.parts for each in stated_of(part).subjects}
    if all(map(wanted.isdisjoint, corpus.classes.values())):
        classes = some_of(map(model.parts[0].names.show, sorted(wanted)))
        raise KgmlError(
            f"The model is for subjects of the class {classes}, and the graph gives that to no"
            " entity that the text names. Give the files with the types, or learn the model again."
        )


def _nothing_note(choice: Choice, surest: float) -> Note:
    if not choice.min_precision or not surest:
        return Note("The text seems to state nothing that the graph lacks.")
    fact = f"No triple reaches a precision of {choice.min_precision:g}. The surest has {surest:g}."
    advice = ", or label the candidates that ", option("least_certain"), " lists."
    return Note(fact, "Lower ", option("min_precision"), *advice)
