"""Learning from text which cues state a predicate. The graph's own triples label the pairs."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from hashlib import sha256
from itertools import islice

import numpy as np

from kgml._util.arrays import Bools, Ints
from kgml._util.progress import track
from kgml.conditions.cues import Cue
from kgml.extraction.corpus import Candidates, Corpus, Facts
from kgml.extraction.lesson import MAX_CUES, Lesson
from kgml.extraction.marks import Marked
from kgml.learners import make_learner
from kgml.learners.base import Learner
from kgml.learners.bayes.naive_bayes import NaiveBayes
from kgml.learners.scikit import Logistic
from kgml.learners.trees.tree import DecisionTree
from kgml.messages import KgmlError
from kgml.models.learned import Learned, Run
from kgml.sources.text.graph import UNTYPED, PairGraph
from kgml.tasks.target import Stated

MIN_EXAMPLES = 5  # triples of a predicate, that the graph has and the text mentions
MAX_PAIRS = 300_000  # that are learned from
_MIN_SHARE = 0.05  # of the examples; a rarer class is taken for a slip


def text_learner(learner: str | Learner | None) -> Learner:
    """With the options that suit a few true pairs among many, where the user gave none."""
    match made := make_learner(learner or "logistic"):
        case Logistic():
            return replace(made, cost=made.cost or 0.5, scaled=False)
        case NaiveBayes():
            return replace(made, max_conditions=made.max_conditions or MAX_CUES)
        case DecisionTree():
            # Pruning by errors would take every split whose sides are both mostly false.
            return replace(made, pruning="none") if made.pruning == "error" else made
        case _:
            raise KgmlError(
                f"The learner {made.name} can't read text. Use logistic, bayes or tree."
            )


def learn_parts(
    corpus: Corpus, marked: Mapping[str, Marked], learner: Learner, run: Run
) -> tuple[list[Learned], dict[str, int]]:
    """A model for each predicate of `marked`, and the counts of those with too few examples."""
    facts = {predicate: corpus.facts(predicate) for predicate in marked}
    taught = _taught(corpus, [*facts.values(), *(own for two in marked.values() for own in two)])
    targets, scarce = list[Stated](), dict[str, int]()
    for predicate, own in facts.items():
        true = taught.among(own)[0] | taught.listed_in(marked[predicate].right)
        target = _target(corpus, taught, predicate, true)
        if (examples := int((true & taught.suit(target)).sum())) < MIN_EXAMPLES:
            scarce[predicate] = examples
        else:
            targets.append(target)
    taught = taught.suiting(targets)
    graph = PairGraph.of(taught.pairs, corpus.classes)
    places = np.array([(pair.document, pair.last.number) for pair in taught.pairs], np.int64)
    parts = []
    for target in track(targets, f"Learning ({learner.name})", len(targets)):
        labels = facts[target.predicate], marked[target.predicate]
        offered = graph
        if target.predicate == corpus.source.profile.type_predicate:
            is_own_link = np.array([cue == Cue.SUBJECT_CLASS for cue, _ in graph.links], bool)
            offered = graph.keeping(np.flatnonzero(~is_own_link))
        parts.append(Lesson(taught, offered, places, target, *labels).learned(learner, run))
    return parts, scarce


def _taught(corpus: Corpus, facts: Iterable[Facts]) -> Candidates:
    """All pairs or, of too many, first those of documents that name a subject with a value.

    The order depends on the texts alone, and not on their names.
    """
    subjects = set[object]().union(*facts)

    def place(document: int) -> tuple[bool, bytes]:
        values = (unit.value for each in corpus.sentences[document] for unit in each.units)
        text = " ".join(each.text for each in corpus.sentences[document])
        return subjects.isdisjoint(values), sha256(text.encode(errors="replace")).digest()

    order = sorted(range(len(corpus.documents)), key=place)
    return Candidates(list(islice(corpus.pairs(order), MAX_PAIRS)), corpus.classes)


def _target(corpus: Corpus, taught: Candidates, predicate: str, true: Bools) -> Stated:
    """With the kinds of subject and object that its examples have."""

    def classes(ends: Ints) -> tuple[str, ...]:
        entities = [each for i in ends.tolist() if isinstance(each := taught.values[i], str)]
        counts = Counter(each for entity in entities for each in corpus.classes[entity])
        usual = {each for each, count in counts.items() if count >= _MIN_SHARE * len(entities)}
        if 2 * sum(usual.isdisjoint(corpus.classes[each]) for each in entities) > len(entities):
            usual = set(counts)  # most are of rare classes, which are then no slips
        # The commonest that each has, so that the list stays short.
        own = (corpus.classes[entity] & usual for entity in entities)
        return tuple(sorted({max(sorted(each), key=counts.__getitem__) for each in own if each}))

    subjects = classes(taught.subject[true])
    if predicate == corpus.source.profile.type_predicate:  # those that lack a class matter most
        subjects = tuple(sorted({*subjects, UNTYPED}))
    if forms := corpus.forms(predicate):
        return Stated(predicate, subjects, forms=forms)
    return Stated(predicate, subjects, classes(taught.object[true]))
