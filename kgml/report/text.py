"""What templates/report.html shows of an extraction: its surest triples, and each model."""

from kgml.export.html import model_view
from kgml.export.outline import prefixes_used
from kgml.extraction.findings import Extraction, stated_of
from kgml.report.page import rendered
from kgml.report.triples import triple_views
from kgml.sources.base import Source

_MAX_PARTS, _MAX_TRIPLES = 30, 20  # that are shown


def text_page(found: Extraction, source: Source, for_shell: bool) -> str:
    parts, prefixes = found.model.parts, dict[str, str]()
    for part in parts:
        prefixes |= prefixes_used(part, part.predictor.conditions)
    views = [
        (part.names.show(stated_of(part).predicate), model_view(part))
        for part in parts[:_MAX_PARTS]
    ]
    return rendered(
        views[0][0] if len(parts) == 1 else f"{len(parts):,} predicates",
        f"text and {source.name}",
        parts[0].run.notes,
        for_shell,
        prefixes,
        extracted=found.summary,
        triples=triple_views(found, _MAX_TRIPLES, source, parts[0].names),
        models=views,
        models_left_out=len(parts) - len(views),
    )
