"""A predicate's values, held against those that conditions read and that training met."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection

from kgml._util.arrays import distinct
from kgml._util.text import counted
from kgml.messages import Note
from kgml.rdf.literals import DATE, NUMBER, is_placeholder, measure
from kgml.rdf.names import Names
from kgml.rdf.paths import Step
from kgml.rdf.spelling import begins_alike, gist, in_full, listed, means, on_scale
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
from kgml.rdf.vocabulary import EQUIVALENT_CLASS, SAME_THING
from kgml.sources.fit.comparison import CORRECT, Comparison
from kgml.sources.fit.requirements import KIND, MANY, Use
from kgml.sources.fit.spans import Span, has_thousands_marks, span_of

_FEWEST_MISSPELT = 3  # values, from which a tenth that hold digits but no number are no stray ones
_DIGIT = re.compile("[0-9]")
_LINK, _TEXT = "link", "text"


def match_values(check: Comparison, predicate: str, use: Use) -> None:
    values, changes = check.values(predicate), dict[Term, Term]()
    known = use.terms | check.codes[predicate]
    by_gist = defaultdict(list)
    for term in sorted(known):
        by_gist[gist(term)].append(term)
    for one, *others in by_gist.values() if check.is_training else ():
        for other in (term for term in others if means(term, one)):  # both are tested
            check.accepts((predicate, one), True, _beside(check.names, other, one))
    foreign = []  # IRIs that have a known one's name, in another namespace
    for given in sorted(values.keys() - known) if known else ():
        alike = [] if is_blank(given) else by_gist.get(gist(given), [])
        meant = [term for term in alike if means(given, term)]
        if len(meant) != 1:
            foreign += [(given, alike[0])] if alike and not is_literal(given) else []
            continue
        if not is_literal(given) and not is_literal(meant[0]) and meant[0] in values:
            check.met.add((predicate, meant[0]))
            continue  # Red_Meat and Red_meat are two things
        has_own = meant[0] in values or _may_have_more(check, values[given])
        if check.accepts((predicate, meant[0]), has_own, _beside(check.names, given, meant[0])):
            changes[given] = meant[0]
    for given, same in _declared_same(check, use, values.keys() - known - changes.keys()):
        has_own = same in values or bool(use.hierarchy)  # a concept need be no one's value
        if check.accepts((predicate, same), has_own, _beside(check.names, given, same)):
            changes[given] = same
    rest = Counter({t: size for t, size in values.items() if t not in changes})
    changes |= _match_kinds(check, predicate, use, rest, known, values.total())
    if changes:
        check.respelling.values[predicate] = changes
    elif foreign and known.isdisjoint(values) and _have_moved(check, foreign, values):
        given, meant_iri = foreign[0]
        check.found.refusals.append(
            f"The model tests {check.names.show(predicate)} for {meant_iri}, and"
            f" {check.source.name} has {given} in its place. {CORRECT}"
        )
    if check.codes[predicate]:
        respelled = Counter({changes.get(t, t): n for t, n in values.items()})
        _match_codes(check, predicate, use, respelled)
    if ends := check.spans[predicate]:
        _match_span(check, predicate, Span(ends[0], ends[-1]), values)


def _declared_same(
    check: Comparison, use: Use, others: Collection[Term]
) -> list[tuple[Term, Term]]:
    """Pairs of another value and the tested IRI that the graph says it is."""
    tested = sorted(term for term in use.terms if not is_literal(term))
    links = (link for link in (*SAME_THING, EQUIVALENT_CLASS) if link in check.graph.predicates)
    steps = {Step(link, back) for link in links for back in (False, True)} - use.hierarchy
    pairs = set[tuple[Term, Term]]()
    for step in steps if tested and check.source.is_whole else ():
        owner, same = check.graph.follow(check.graph.find(tested), check.graph.step_id(step))
        pairs.update(zip(check.graph.terms_of(same), (tested[i] for i in owner), strict=True))
    return sorted(pair for pair in pairs if pair[0] in others)


def _match_span(check: Comparison, predicate: str, trained: Span, values: Counter[Term]) -> None:
    """Size alone is no reason to refuse: a batch may honestly be all large."""
    if not (here := span_of(values)) or here.meets(trained):
        return
    fact = (
        f"In training, most numbers of {check.names.show(predicate)} were from {trained}."
        f" In {check.source.name} most are from {here}."
    )
    if has_thousands_marks(values, here, trained):
        advice = "Write 52000 for 52.000, or 52 if the point is decimal."
        check.found.refusals.append(f"{fact} {advice}")
    else:
        check.found.notes.append(Note(fact, "Check that the unit is the same."))


def _match_kinds(
    check: Comparison,
    predicate: str,
    use: Use,
    values: Counter[Term],
    known: Collection[Term],
    total: int,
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
    is_new = check.accepts((predicate, KIND), readable > 0 or _may_have_more(check, total))
    # What training met now and then is still no reason to read nothing at all.
    is_new |= check.source.is_whole and not (check.is_training or readable) and total >= MANY
    changes = meant if is_new else {}
    unread = [term for term in odd if term not in changes]
    wrong = sum(values[term] for term in unread if not (is_literal(term) and is_placeholder(term)))
    what = {NUMBER: "numbers", DATE: "dates", _LINK: "links"}
    wanted = [what.get(k) or f"numbers in {check.names.shorten(k)}" for k in kinds - {_TEXT}]
    wanted += [f"text{f' in {each}' if each else ''}" for each in languages]
    fact = (
        f"The model reads {check.names.show(predicate)} as {' or '.join(sorted(wanted))},"
        f" and {sum(map(values.__getitem__, unread)):,} of its {counted(total, 'value')} in"
        f" {check.source.name} can't be read so: {listed(unread, check.names)}."
    )
    # Such as "52,000" beside 950. To take them as missing would mistake all that are large.
    misspelt = sum(values[t] for t in unread if is_literal(t) and _DIGIT.search(text_of(t)))
    is_habit = bool(use.scales) and misspelt >= max(_FEWEST_MISSPELT, total / 10)
    is_most = 2 * wrong > total and (use.scales or not (readable or changes))
    if is_new and (is_most or is_habit):
        advice = "Write numbers as -1234.5, and dates as 2024-01-31." * bool(kinds & {NUMBER, DATE})
        check.found.refusals.append(f"{fact} {advice or CORRECT}")
    elif unread and (use.scales or (is_new and not languages) or not (readable or changes)):
        check.found.notes.append(Note(f"{fact} They count as missing."))
    return changes


def _match_codes(check: Comparison, predicate: str, use: Use, values: Counter[Term]) -> None:
    codes, names = check.codes[predicate], check.names
    if not (new := values.keys() - codes):
        return
    fact = (
        f"In training, {names.show(predicate)} was {listed(codes, names)}."
        f" {check.source.name} has {counted(len(new), 'other value')}: {listed(new, names)}."
    )
    # Two new months after ten known ones are no other names for those.
    is_as_varied = len(new) >= max(2, len(codes) / 2)
    recoded = is_as_varied and len(new) == len(values) and all(map(is_literal, codes))
    absent = codes - values.keys()
    renamed = any(begins_alike(one, other) for one in absent & use.terms for other in new)
    is_typed = predicate == check.source.profile.type_predicate  # any graph has other classes
    if (recoded and values.total() >= MANY) or (renamed and not is_typed):
        check.found.refusals.append(f"{fact} {CORRECT}")
        return
    if not is_typed:
        check.found.notes.append(Note(f"{fact} The model names none of them."))
    strange = sum(map(values.__getitem__, new))
    # Where each subject has one value, a known one shows that the vocabulary is the same.
    subjects = check.graph.pairs(predicate)[0]
    is_mixed = strange < values.total() and len(distinct(subjects)) == len(subjects)
    is_many = strange >= max(MANY, values.total() / 3)
    if (
        len(absent) > 1
        and len(new) > 1
        and is_many
        and (is_typed or (is_as_varied and not is_mixed))
    ):
        cause = (
            f"{names.show(predicate)} is {listed(new, names)}, where training had"
            f" {listed(absent, names)}"
        )
        check.replaced |= {(predicate, term): cause for term in absent}


def _have_moved(check: Comparison, foreign: list[tuple[Term, Term]], values: Counter[Term]) -> bool:
    """Whether a namespace has changed. Two namespaces may also share a name by chance."""
    if (
        is_literal(known := foreign[0][1])
        or MANY * sum(values[g] for g, _ in foreign) < values.total()
    ):
        return False
    namespace = namespace_of(known)
    return not any(
        term.startswith(namespace)
        for term in check.graph.terms_of(distinct(check.graph.coded()[:, ::2].ravel()))
    )


def _beside(names: Names, given: Term, known: Term) -> str:
    return f"{in_full(given, names)} beside {in_full(known, names)}"


def _may_have_more(check: Comparison, triples: int) -> bool:
    """Whether so few triples of an endpoint or a snapshot say nothing of the rest."""
    return not check.source.is_whole and triples < MANY


def _as_kind(term: Term, kinds: Collection[str]) -> Term | None:
    if _LINK in kinds and is_absolute_iri(text := text_of(term).strip()):
        return text
    return next(filter(None, (on_scale(term, s) for s in (NUMBER, DATE) if s in kinds)), None)
