"""Complete answers to queries that kgml did not write."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from rdflib import BNode, Literal, URIRef, Variable
from rdflib.query import Result

from kgml.messages import KgmlError
from kgml.sources.endpoint.answers import Answers, variables
from kgml.sources.endpoint.client import Answer
from kgml.sparql.query_parts import QueryParts, has_keyword, split_query
from kgml.sparql.results import ask_result, construct_result, select_result


def run_query(answers: Answers, text: str, prefixes: Mapping[str, str]) -> Result:
    parts = split_query(text, prefixes)
    if parts.form == "SELECT":
        return select_result(*complete_select(answers, parts))
    if parts.form == "ASK":
        query = f"{parts.prologue}ASK{parts.head}{parts.dataset}{parts.body}"
        # Virtuoso answers with a row for true, and with none for false.
        return ask_result(bool(answers.kept(query, lambda: answers.client.send(query)).rows))
    if parts.form == "CONSTRUCT":
        return construct_result(_constructed(answers, parts))
    raise KgmlError(
        "There is no way to check that a server's answer to DESCRIBE is complete."
        " Use CONSTRUCT WHERE { <IRI> ?p ?o }."
    )


def complete_select(answers: Answers, parts: QueryParts) -> Answer:
    def wrap(outer: str) -> str:
        return parts.prologue + outer.replace("\nWHERE", f"{parts.dataset}\nWHERE", 1)

    def ask() -> Answer:
        first = answers.client.send(query)
        total = answers.total(select, wrap)
        if len(first.rows) == total:
            return first
        # Pages need a fixed order. A query that has its own keeps it.
        names, ordered = variables(first.variables), select
        if not has_keyword(parts.body.rpartition("}")[2], "ORDER"):
            ordered = f"SELECT {names} WHERE {{ {{ {select}\n}} }} ORDER BY {names}"
        rows = answers.pages(ordered, first, total, wrap)
        distinct = len(set(rows))
        if len(rows) != total or (
            distinct < total  # either the answer has repeats, or pages overlap
            and distinct != answers.total(f"SELECT DISTINCT {names} {{ {{ {select}\n}} }}", wrap)
        ):
            raise answers.incomplete(distinct, total)
        return Answer(first.variables, rows)

    select = f"SELECT{parts.head}{parts.body}"
    query = f"{parts.prologue}SELECT{parts.head}{parts.dataset}{parts.body}"
    return answers.kept(query, ask)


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
