"""Complete answers to queries that kgml did not write."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from rdflib import BNode, Literal, URIRef, Variable
from rdflib.query import Result

from kgml.messages import KgmlError
from kgml.sources.endpoint.answers import Answers, any_row, variables
from kgml.sources.endpoint.client import Answer, SortLimitError
from kgml.sources.endpoint.questions import Fits
from kgml.sparql.query_parts import QueryParts, has_keyword, split_query, without_slice
from kgml.sparql.results import ask_result, construct_result, select_result

_BY_CHANCE = "LIMIT|OFFSET|REDUCED|SAMPLE|GROUP_CONCAT|RAND|NOW|UUID|STRUUID|SERVICE"


def run_query(answers: Answers, text: str, prefixes: Mapping[str, str]) -> Result:
    parts = split_query(text, prefixes)
    if parts.form == "SELECT":
        answer = complete_select(answers, parts)
        if {"entity", "label"} <= set(answer.variables) and _is_repeatable(parts):  # a task's
            answers.witnesses.note_query(text, partial(_selected, answers, parts, any_row), answer)
        return select_result(*answer)
    if parts.form == "ASK":
        query = f"{parts.prologue}ASK{parts.head}{parts.dataset}{parts.body}"
        # Virtuoso answers with a row for true, and with none for false.
        answer = answers.kept(query, partial(answers.send, query), resumes=False)
        return ask_result(bool(answer.rows))
    if parts.form == "CONSTRUCT":
        return construct_result(_constructed(answers, parts))
    raise KgmlError(
        "There is no way to check that a server's answer to DESCRIBE is complete."
        " Use CONSTRUCT WHERE { <IRI> ?p ?o }."
    )


def complete_select(
    answers: Answers, parts: QueryParts, fits: Fits = any_row, resumes: bool = False
) -> Answer:
    """By default not an interrupted run's answer, since no witness may tell that it is old."""
    return answers.kept(_text(parts), partial(_selected, answers, parts, fits), fits, resumes)


def _selected(answers: Answers, parts: QueryParts, fits: Fits) -> Answer:
    is_ordered = has_keyword(parts.body.rpartition("}")[2], "ORDER")
    try:
        answer = _whole(answers, parts, is_ordered)
    except SortLimitError:
        # Virtuoso sorts any number of rows in a subquery that has no LIMIT of its own.
        body, stretch = without_slice(parts.body)
        outer = f" WHERE {{ {{ SELECT{parts.head}{body}\n}} }} {stretch}"
        answer = _whole(answers, parts._replace(head=" *", body=outer), is_ordered)
    if not all(map(fits, answer.rows)):
        raise answers.wrong("a row that is no answer to what was asked")
    return answer


def _whole(answers: Answers, parts: QueryParts, is_ordered: bool) -> Answer:
    def wrap(outer: str) -> str:
        return parts.prologue + outer.replace("\nWHERE", f"{parts.dataset}\nWHERE", 1)

    select = f"SELECT{parts.head}{parts.body}"
    first = answers.send(_text(parts))
    total = answers.total(select, wrap)
    if len(first.rows) == total:
        return first
    # Pages need a fixed order. A query that has its own keeps it.
    names, ordered = variables(first.variables), select
    if not is_ordered:
        ordered = f"SELECT {names} WHERE {{ {{ {select}\n}} }} ORDER BY {names}"
    rows = answers.pages(ordered, first, total, wrap)
    distinct = len(set(rows))
    if len(rows) != total or (
        distinct < total  # either the answer has repeats, or pages overlap
        and distinct != answers.total(f"SELECT DISTINCT {names} {{ {{ {select}\n}} }}", wrap)
    ):
        raise answers.incomplete(distinct, total)
    if _is_repeatable(parts):
        answers.require_among(first.rows, rows)
    return Answer(first.variables, rows)


def _text(parts: QueryParts) -> str:
    return f"{parts.prologue}SELECT{parts.head}{parts.dataset}{parts.body}"


def _is_repeatable(parts: QueryParts) -> bool:
    """Whether the same data must give the same rows."""
    return not has_keyword(parts.head + parts.body, _BY_CHANCE)


def _constructed(answers: Answers, parts: QueryParts) -> Iterator[list[Any]]:
    """Virtuoso cuts a CONSTRUCT without a sign, so its pattern is run as a SELECT."""
    from rdflib.plugins.sparql import prepareQuery

    braces = parts.head.strip() and parts.head
    if not braces:  # CONSTRUCT WHERE: the pattern is the template
        found = re.search(r"\{.*\}", parts.body, re.DOTALL)
        braces = found[0] if found else ""
    try:
        template = prepareQuery(f"{parts.prologue}CONSTRUCT {braces}\nWHERE {{}}").algebra.template
    except Exception as error:  # rdflib raises a bare Exception for an unknown prefix
        raise KgmlError(f"The query's template can't be read: {error}") from error
    template = template or ()
    names = sorted({str(t) for triple in template for t in triple if isinstance(t, Variable)})
    answer = complete_select(answers, parts._replace(head=f" {variables(names) or '*'} "))
    for row in select_result(*answer).bindings:
        fresh: dict[BNode, BNode] = defaultdict(BNode)
        for triple in template:
            terms = [
                row.get(t) if isinstance(t, Variable) else fresh[t] if isinstance(t, BNode) else t
                for t in triple
            ]
            is_triple = isinstance(terms[1], URIRef) and not isinstance(terms[0], Literal)
            if is_triple and all(term is not None for term in terms):
                yield terms
