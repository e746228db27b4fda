"""Comparing a graph with what is required of it."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from kgml._util.arrays import NONE, Ints, distinct
from kgml._util.text import counted
from kgml.messages import Note, some_of
from kgml.rdf.literals import DATE, NUMBER, is_placeholder, measure
from kgml.rdf.paths import Step
from kgml.rdf.spelling import (
    bare_name,
    begins_alike,
    gist,
    in_full,
    listed,
    means,
    on_scale,
    twins,
    vocabulary_of,
)
from kgml.rdf.terms import (
    Term,
    is_absolute_iri,
    is_blank,
    is_literal,
    namespace_of,
    split_literal,
    text_of,
)
from kgml.rdf.text import in_language
from kgml.rdf.vocabulary import COLUMN, EQUIVALENT_CLASS, OWL, SAME_THING, TYPE, UP_AND_DOWN
from kgml.rdf.wikibase import OF_CLASSES
from kgml.sources.base import Source
from kgml.sources.fit.dead_ends import DeadEnds
from kgml.sources.fit.requirements import (
    INVERSE,
    KIND,
    MANY,
    NAME,
    Requirements,
    Seen,
    Use,
    shown_names,
)
from kgml.sources.fit.respelling import Respelling
from kgml.sources.fit.spans import Span, has_thousands_marks, span_of

MAX_CODES = 20  # values of a predicate, up to which a model records them all
_FEW_PREDICATES = 50
_FEWEST_MISSPELT = 3  # values, from which a tenth that hold digits but no number are no stray ones
_MAX_ASKED = 20  # predicates that a server is asked about, one request each


@dataclass
class Findings:
    respelling: Respelling = field(default_factory=Respelling)
    refusals: list[str] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    lacking: list[str] = field(default_factory=list)  # tested predicates
    known: frozenset[str] = frozenset()  # the predicates that are required
    is_unrelated: bool = False  # it lacks them all, and not just by being small
    dead_ends: list[str] = field(default_factory=list)  # why some conditions can't be true
    is_dead: bool = False  # none can, and not just because the graph is small


class Survey:
    """A look-alike is respelled unless training had it too. A model that does not record that
    respells only where the graph lacks its own spelling. Either way, its training graph stays."""

    def __init__(self, source: Source, needed: Requirements, is_training: bool = False) -> None:
        self._source, self._graph, self._names = source, source.graph, shown_names(source, needed)
        self._needed, self._uses = needed, dict(needed.uses)
        self._is_training, self._met = is_training, set[tuple[str, Term]]()
        self._found, self._doubts = Findings(known=frozenset(self._uses)), list[str]()
        self._respelling, self._asked = self._found.respelling, 0
        self._codes = defaultdict(set)
        for predicate, term in needed.seen.codes if needed.seen else ():
            self._codes[predicate].add(term)
        self._spans = defaultdict(list)
        for predicate, number in sorted(needed.seen.spans) if needed.seen else ():
            self._spans[predicate].append(number)
        self._dead_ends = DeadEnds(source, lambda s: self._pairs(s.predicate)[not s.inverse])
        self._replaced: dict[tuple[str, Term], str] = {}  # absent values, and what is there instead

    def findings(self) -> Findings:
        self._match_predicates()
        self._match_inverses()
        self._match_nodes()
        for predicate, use in self._uses.items():
            if use != Use():
                self._match_values(predicate, use)
        self._name_lacking()
        # A respelled graph is surveyed again. What is here of an endpoint depends on the batch.
        if self._source.is_whole and not (self._is_training or self._respelling):
            self._name_dead_ends()
        if self._doubts:
            fact = f"{self._source.name} has {some_of(self._doubts)}. The model keeps them apart."
            note = Note(fact, "If they mean the same, spell them alike.")
            self._found.notes = [note] if self._is_training else [*self._found.notes, note]
        return self._found

    def seen(self) -> Seen:
        self.findings()
        codes, spans = set[tuple[str, Term]](), set[tuple[str, float]]()
        for predicate, use in self._uses.items():
            if predicate in self._needed.targets:
                continue
            if NUMBER in use.scales:
                spans.update((predicate, end) for end in span_of(self._values(predicate)) or ())
            if use.terms and not (use.hierarchy or use.scales):
                values = self._values(predicate)
                few = len(values) <= min(MAX_CODES, values.total() / 2)
                if few and not any(map(is_blank, values)):
                    codes.update((predicate, term) for term in values)
        return Seen(frozenset(self._met), frozenset(codes), frozenset(spans))

    def _accepts(self, key: tuple[str, Term], has_own: bool, doubt: str = "") -> bool:
        """Whether to respell a look-alike. `has_own` tells if the graph has the original too."""
        self._met.add(key)
        if self._is_training:
            is_text = is_literal(key[1]) and not key[0].startswith(COLUMN)  # a table has told
            self._doubts += [f"{doubt} in {self._names.shorten(key[0])}"] * is_text
            return False
        if seen := self._needed.seen:
            return key not in seen.apart
        self._doubts += [doubt] if has_own and doubt else []
        return not has_own

    def _match_predicates(self) -> None:
        for known in self._uses:
            alike = [p for p in self._others[bare_name(known)] if self._is_alike(p, known)]
            if self._source.server and not alike and not self._has(known):
                other = _SCHEME.sub(lambda found: "http:" if found[1] else "https:", known)
                alike = [other] * (other != known and self._source.has_predicate(other))
            for given in alike:
                is_twin = given in twins(known)
                rivals = [p for p in self._uses if bare_name(p) == bare_name(given)] * (not is_twin)
                if sum(self._is_alike(given, p) for p in rivals) > 1:
                    continue
                doubt = f"{given} beside {known}" * is_twin
                if self._accepts((known, NAME), self._has(known), doubt):
                    self._respelling.predicates[given] = known

    def _is_alike(self, given: str, known: str) -> bool:
        """For two predicates of one name. A table's column has no vocabulary."""
        if known.startswith(COLUMN) and not given.startswith(COLUMN):
            return not self._source.tables and len(self._others[bare_name(known)]) == 1
        return given.startswith(COLUMN) or vocabulary_of(given) == vocabulary_of(known)

    def _match_inverses(self) -> None:
        if not self._source.is_whole:
            return
        stated = [(Step(down, True), up) for up, down in UP_AND_DOWN.items()]
        for name, inverse in ("inverseOf", True), ("equivalentProperty", False):
            pairs = zip(*map(self._graph.terms_of, self._pairs(OWL + name)), strict=True)
            stated += [(Step(one, inverse), other) for one, other in pairs if one != other]
        stated += [(Step(known, step.inverse), step.predicate) for step, known in stated]
        if self._source.profile.type_predicate in OF_CLASSES:
            stated += [(Step(wikidatas), rdfs) for wikidatas, rdfs in OF_CLASSES.items()]
        elif not any(map(self._has, OF_CLASSES)):
            stated += [(Step(rdfs), wikidatas) for wikidatas, rdfs in OF_CLASSES.items()]
        for step, known in sorted(set(stated), key=str):
            hidden = not self._needed.targets.isdisjoint([step.predicate, known])
            if known not in self._uses or step.predicate in self._uses or hidden:
                continue
            starts, ends = self._pairs(step.predicate)[:: -1 if step.inverse else 1]
            own, span = self._pairs(known), len(self._graph.terms)
            if not np.isin(starts * span + ends, own[0] * span + own[1]).all():
                other, ours = map(self._names.shorten, [step.predicate, known])
                kind = "inverse" if step.inverse else "equivalent"
                doubt = f"links by {other}, the {kind} of {ours}, that it lacks by {ours}"
                if self._accepts((known, INVERSE), self._has(known), doubt):
                    self._respelling.implied.append((step, known))
                    if TYPE in (step.predicate, known):
                        self._match_classes(step.predicate, known)

    def _match_classes(self, given: str, known: str) -> None:
        """A graph that gives classes by another predicate may have other classes too."""
        classes = self._uses[known].terms | self._codes[known]
        if self._uses[known].terms and not self._are_linked(sorted(classes)):
            own, name = self._values(given), self._names.shorten
            self._found.refusals.append(
                f"The model tests {name(known)} for {listed(self._uses[known].terms, self._names)},"
                f" and {self._source.name} has {name(given)} {listed(own, self._names)} in its"
                " place. Declare which are owl:equivalentClass, or learn the model from this data."
            )

    def _match_nodes(self) -> None:
        nodes = self._needed.nodes
        pairs = [
            (given, iri) for iri in sorted(nodes) for given in twins(iri) if given not in nodes
        ]
        linked = self._are_linked([given for given, _ in pairs])
        for given, known in (pair for pair in pairs if pair[0] in linked):
            if self._accepts(
                (known, NAME), bool(self._are_linked([known])), f"{given} beside {known}"
            ):
                self._respelling.nodes[given] = known
        for predicate, use in self._uses.items():
            if use.hierarchy:
                self._join(predicate, use.hierarchy)
            may_break = use.onward and self._source.is_whole and not self._is_training
            if may_break and self._dead_ends.ends_after(Step(predicate), use.onward):
                self._join(predicate, use.onward)

    def _join(self, predicate: str, onward: Iterable[Step]) -> None:
        """The data may name its values in one way, and what describes them in another."""
        below = (self._pairs(step.predicate)[step.inverse] for step in onward)
        placed = set(self._graph.terms_of(distinct(np.concatenate([NONE, *below]))))
        values = self._values(predicate)
        loose = values.keys() - placed - self._needed.nodes - self._respelling.nodes.keys()
        for given in sorted(loose) if placed else ():
            for known in sorted(placed.intersection(twins(given)))[:1]:
                if self._accepts((known, NAME), known in values, f"{given} beside {known}"):
                    self._respelling.nodes[given] = known

    def _match_values(self, predicate: str, use: Use) -> None:
        values, changes = self._values(predicate), dict[Term, Term]()
        known = use.terms | self._codes[predicate]
        by_gist = defaultdict(list)
        for term in sorted(known):
            by_gist[gist(term)].append(term)
        for one, *others in by_gist.values() if self._is_training else ():
            for other in (term for term in others if means(term, one)):  # both are tested
                self._accepts((predicate, one), True, self._beside(other, one))
        foreign = []  # IRIs that have a known one's name, in another namespace
        for given in sorted(values.keys() - known) if known else ():
            alike = [] if is_blank(given) else by_gist.get(gist(given), [])
            meant = [term for term in alike if means(given, term)]
            if len(meant) != 1:
                foreign += [(given, alike[0])] if alike and not is_literal(given) else []
                continue
            if not is_literal(given) and not is_literal(meant[0]) and meant[0] in values:
                self._met.add((predicate, meant[0]))
                continue  # Red_Meat and Red_meat are two things
            has_own = meant[0] in values or self._may_have_more(values[given])
            if self._accepts((predicate, meant[0]), has_own, self._beside(given, meant[0])):
                changes[given] = meant[0]
        for given, same in self._declared_same(use, values.keys() - known - changes.keys()):
            has_own = same in values or bool(use.hierarchy)  # a concept need be no one's value
            if self._accepts((predicate, same), has_own, self._beside(given, same)):
                changes[given] = same
        rest = Counter({t: size for t, size in values.items() if t not in changes})
        changes |= self._match_kinds(predicate, use, rest, known, values.total())
        if changes:
            self._respelling.values[predicate] = changes
        elif foreign and known.isdisjoint(values) and self._have_moved(foreign, values):
            given, meant_iri = foreign[0]
            self._found.refusals.append(
                f"The model tests {self._names.show(predicate)} for {meant_iri}, and"
                f" {self._source.name} has {given} in its place. {_CORRECT}"
            )
        if self._codes[predicate]:
            respelled = Counter({changes.get(t, t): n for t, n in values.items()})
            self._match_codes(predicate, use, respelled)
        if ends := self._spans[predicate]:
            self._match_span(predicate, Span(ends[0], ends[-1]), values)

    def _declared_same(self, use: Use, others: Collection[Term]) -> list[tuple[Term, Term]]:
        """Pairs of another value and the tested IRI that the graph says it is."""
        tested = sorted(term for term in use.terms if not is_literal(term))
        links = (link for link in (*SAME_THING, EQUIVALENT_CLASS) if link in self._graph.predicates)
        steps = {Step(link, back) for link in links for back in (False, True)} - use.hierarchy
        pairs = set[tuple[Term, Term]]()
        for step in steps if tested and self._source.is_whole else ():
            owner, same = self._graph.follow(self._graph.find(tested), self._graph.step_id(step))
            pairs.update(zip(self._graph.terms_of(same), (tested[i] for i in owner), strict=True))
        return sorted(pair for pair in pairs if pair[0] in others)

    def _match_span(self, predicate: str, trained: Span, values: Counter[Term]) -> None:
        """Size alone is no reason to refuse: a batch may honestly be all large."""
        if not (here := span_of(values)) or here.meets(trained):
            return
        fact = (
            f"In training, most numbers of {self._names.show(predicate)} were from {trained}."
            f" In {self._source.name} most are from {here}."
        )
        if has_thousands_marks(values, here, trained):
            advice = "Write 52000 for 52.000, or 52 if the point is decimal."
            self._found.refusals.append(f"{fact} {advice}")
        else:
            self._found.notes.append(Note(fact, "Check that the unit is the same."))

    def _match_kinds(
        self, predicate: str, use: Use, values: Counter[Term], known: Collection[Term], total: int
    ) -> dict[Term, Term]:
        """Values that are not the numbers, dates, links or text that the conditions read."""
        kinds = {*use.scales, *(_LINK if not is_literal(t) else _TEXT for t in use.terms)}
        kinds |= {_LINK} if use.links else set()
        if not kinds and not use.languages:
            return {}
        tags = {split_literal(term).language for term in use.terms if is_literal(term)}
        languages = {*use.languages, *(tag and tag.partition("-")[0] for tag in tags)}

        def fits(term: Term) -> bool:
            if not is_literal(term):
                return _LINK in kinds or bool(use.languages)
            tag = split_literal(term).language
            on = use.scales and (measure(term) or [""])[0] in use.scales
            return bool(on) or term in known or any(in_language(tag, each) for each in languages)

        odd = [term for term in values if not fits(term)]
        if not odd:
            return {}
        readable = total - sum(map(values.__getitem__, odd))
        meant = {term: new for term in filter(is_literal, odd) if (new := _as_kind(term, kinds))}
        is_new = self._accepts((predicate, KIND), readable > 0 or self._may_have_more(total))
        # What training met now and then is still no reason to read nothing at all.
        is_new |= self._source.is_whole and not (self._is_training or readable) and total >= MANY
        changes = meant if is_new else {}
        unread = [term for term in odd if term not in changes]
        wrong = sum(
            values[term] for term in unread if not (is_literal(term) and is_placeholder(term))
        )
        what = {NUMBER: "numbers", DATE: "dates", _LINK: "links"}
        wanted = [what.get(k) or f"numbers in {self._names.shorten(k)}" for k in kinds - {_TEXT}]
        wanted += [f"text{f' in {each}' if each else ''}" for each in languages]
        fact = (
            f"The model reads {self._names.show(predicate)} as {' or '.join(sorted(wanted))},"
            f" and {sum(map(values.__getitem__, unread)):,} of its {counted(total, 'value')} in"
            f" {self._source.name} can't be read so: {listed(unread, self._names)}."
        )
        # Such as "52,000" beside 950. To take them as missing would mistake all that are large.
        misspelt = sum(values[t] for t in unread if is_literal(t) and _DIGIT.search(text_of(t)))
        is_habit = bool(use.scales) and misspelt >= max(_FEWEST_MISSPELT, total / 10)
        is_most = 2 * wrong > total and (use.scales or not (readable or changes))
        if is_new and (is_most or is_habit):
            advice = "Write numbers as -1234.5, and dates as 2024-01-31." * bool(
                kinds & {NUMBER, DATE}
            )
            self._found.refusals.append(f"{fact} {advice or _CORRECT}")
        elif unread and (use.scales or (is_new and not languages) or not (readable or changes)):
            self._found.notes.append(Note(f"{fact} They count as missing."))
        return changes

    def _match_codes(self, predicate: str, use: Use, values: Counter[Term]) -> None:
        codes, names = self._codes[predicate], self._names
        if not (new := values.keys() - codes):
            return
        fact = (
            f"In training, {names.show(predicate)} was {listed(codes, names)}."
            f" {self._source.name} has {counted(len(new), 'other value')}: {listed(new, names)}."
        )
        recoded = len(new) == len(values) > 1 and all(map(is_literal, codes))
        absent = codes - values.keys()
        renamed = any(begins_alike(one, other) for one in absent & use.terms for other in new)
        is_typed = predicate == self._source.profile.type_predicate  # any graph has other classes
        if (recoded and values.total() >= MANY) or (renamed and not is_typed):
            self._found.refusals.append(f"{fact} {_CORRECT}")
            return
        if not is_typed:
            self._found.notes.append(Note(f"{fact} The model names none of them."))
        strange = sum(map(values.__getitem__, new))
        # Where each subject has one value, a known one shows that the vocabulary is the same.
        subjects = self._pairs(predicate)[0]
        is_mixed = strange < values.total() and len(distinct(subjects)) == len(subjects)
        is_many = strange >= max(MANY, values.total() / 3)
        if len(absent) > 1 and len(new) > 1 and is_many and (is_typed or not is_mixed):
            cause = (
                f"{names.show(predicate)} is {listed(new, names)}, where training had"
                f" {listed(absent, names)}"
            )
            self._replaced |= {(predicate, term): cause for term in absent}

    def _name_dead_ends(self) -> None:
        found, reads, lacking = self._found, self._needed.reads, set(self._found.lacking)
        causes, alive = set[str](), []
        for read in reads:
            passed = [step.predicate if isinstance(step, Step) else "" for step in read.path]
            if not lacking.isdisjoint(passed):
                continue
            replaced = self._replaced.get((passed[-1], read.term or ""))
            if cause := self._dead_ends.cause(read) or replaced:
                causes.add(cause)
            else:
                alive.append(read)
        found.dead_ends = sorted(causes)
        found.is_dead = bool(reads) and not (alive or self._is_small or self._needed.may_lack)
        if alive and not self._is_small and all(map(self._dead_ends.lacks_value, alive)):
            named = listed({read.term for read in alive if read.term}, self._names)
            fact = f"No tested path in {self._source.name} leads to a tested value: {named}."
            found.notes.append(Note(f"{fact} So every entity gets the same answer."))

    def _name_lacking(self) -> None:
        found, tested, respelling = self._found, self._needed.tested, self._respelling
        supplied = {*respelling.predicates.values(), *(known for _, known in respelling.implied)}
        found.lacking = [p for p in sorted(tested - supplied) if not self._has(p)]
        here = {vocabulary_of(p) for p in (*self._graph.predicates, *supplied)}
        ours = set(map(vocabulary_of, self._uses))
        for known in found.lacking:
            moved = [p for p in self._others[bare_name(known)] if vocabulary_of(p) not in ours]
            if moved and vocabulary_of(known) not in here:
                found.refusals.append(
                    f"The model tests {known}, and {self._source.name} has"
                    f" {' and '.join(moved[:3])} in its place. {_CORRECT}"
                )
        if tested and len(found.lacking) == len(tested):
            is_akin = here & set(map(vocabulary_of, tested)) or self._are_linked(
                sorted(self._needed.nodes)
            )
            found.is_unrelated = not (is_akin and (self._is_small or self._needed.may_lack))

    def _have_moved(self, foreign: list[tuple[Term, Term]], values: Counter[Term]) -> bool:
        """Whether a namespace has changed. Two namespaces may also share a name by chance."""
        if (
            is_literal(known := foreign[0][1])
            or MANY * sum(values[g] for g, _ in foreign) < values.total()
        ):
            return False
        namespace = namespace_of(known)
        return not any(
            term.startswith(namespace)
            for term in self._graph.terms_of(distinct(self._triples[:, ::2].ravel()))
        )

    def _beside(self, given: Term, known: Term) -> str:
        return f"{in_full(given, self._names)} beside {in_full(known, self._names)}"

    def _may_have_more(self, triples: int) -> bool:
        """Whether so few triples of an endpoint or a snapshot say nothing of the rest."""
        return not self._source.is_whole and triples < MANY

    def _has(self, predicate: str) -> bool:
        if len(self._pairs(predicate)[0]) or self._source.is_whole:
            return len(self._pairs(predicate)[0]) > 0
        self._asked += bool(self._source.server)
        return self._asked > _MAX_ASKED or self._source.has_predicate(predicate)

    def _are_linked(self, iris: list[str]) -> set[str]:
        return {
            iris[i] for i in distinct(self._graph.degrees(self._graph.find(iris)).owner).tolist()
        }

    def _values(self, predicate: str) -> Counter[Term]:
        """With their numbers of triples, after predicates and nodes are respelled."""
        respelling = self._respelling
        spellings = [predicate, *(p for p, to in respelling.predicates.items() if to == predicate)]
        ends = np.concatenate([self._pairs(each)[1] for each in spellings])
        nodes, sizes = np.unique(ends, return_counts=True)
        terms = (respelling.nodes.get(term, term) for term in self._graph.terms_of(nodes))
        return Counter(dict(zip(terms, sizes.tolist(), strict=True)))

    def _pairs(self, predicate: str) -> tuple[Ints, Ints]:
        """As `Graph.pairs`, which would go through the whole graph for each predicate."""
        if (
            len(self._graph.predicates) <= _FEW_PREDICATES
        ):  # as a table has: then a copy would cost more
            return self._graph.pairs(predicate)
        position = self._graph.step_id(Step(predicate)) // 2
        start, end = self._sorted_predicates.searchsorted([position, position + 1])
        return self._triples[start:end, 0], self._triples[start:end, 2]

    @cached_property
    def _is_small(self) -> bool:
        """Or else only partly here."""
        return not self._source.is_whole or len(distinct(self._graph.coded()[:, 0])) < MANY

    @cached_property
    def _triples(self) -> Ints:
        triples = self._graph.coded()
        return np.asarray(triples[np.argsort(triples[:, 1])], np.int64)

    @cached_property
    def _sorted_predicates(self) -> Ints:
        return np.ascontiguousarray(self._triples[:, 1])

    @cached_property
    def _others(self) -> dict[str, list[str]]:
        """The graph's predicates that nothing requires, by their names."""
        others = defaultdict(list)
        for predicate in sorted(set(self._graph.predicates) - self._uses.keys()):
            others[bare_name(predicate)].append(predicate)
        return others


_SCHEME, _DIGIT = re.compile("^http(s)?:"), re.compile("[0-9]")
_LINK, _TEXT = "link", "text"
_CORRECT = "If they mean the same, spell the data as in training. Or learn the model from it."


def _as_kind(term: Term, kinds: Collection[str]) -> Term | None:
    if _LINK in kinds and is_absolute_iri(text := text_of(term).strip()):
        return text
    return next(filter(None, (on_scale(term, s) for s in (NUMBER, DATE) if s in kinds)), None)
