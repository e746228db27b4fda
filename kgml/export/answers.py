"""The answer to a SPARQL query, as text."""

from rdflib.query import Result

from kgml._util.spreadsheet import table_text
from kgml.messages import KgmlError
from kgml.rdf.graph import Graph
from kgml.rdf.ntriples import to_ntriples
from kgml.rdf.terms import from_rdflib, text_of


def answer_text(result: Result, form: str | None = None) -> str:
    """Triples are sorted N-Triples. Other answers are "tsv" (the default), "csv", "json" or "xml".

    A table has full IRIs and the bare text of literals, so it can serve as a table of labels.
    """
    if result.graph is not None:
        if form:
            raise KgmlError(
                f"This query's answer is triples, which are written as N-Triples, not as {form}."
                " Ask for no format, and end the name of the output in .nt."
            )
        graph = Graph((from_rdflib(s), from_rdflib(p), from_rdflib(o)) for s, p, o in result.graph)
        return "".join(f"{line.decode()}\n" for line in sorted(to_ntriples(graph).splitlines()))
    if form in ("json", "xml"):
        return (result.serialize(format=form) or b"").decode() + "\n"
    if result.type == "ASK":
        return "true\n" if result.askAnswer else "false\n"
    names = result.vars or []
    rows = (
        ["" if (node := row.get(name)) is None else text_of(from_rdflib(node)) for name in names]
        for row in result.bindings
    )
    return table_text([map(str, names), *rows], "," if form == "csv" else "\t")
