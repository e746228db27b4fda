from argparse import Namespace
from collections.abc import Iterator

from kgml.cli.inputs import chosen_entities, source_for
from kgml.cli.outputs import suffix
from kgml.cli.terminal import deliver
from kgml.errors import KgmlError
from kgml.explanation import explain, least_certain
from kgml.export.model_file import read_model
from kgml.export.plain import visible
from kgml.export.spreadsheet import table_text
from kgml.sources.base import Source
from kgml.training import Predictions, predict

_BY_SUFFIX = {".csv": "csv", ".ttl": "turtle"}
_HEADER = ("entity", "label", "probability")


def run(args: Namespace) -> None:
    form = args.to or _BY_SUFFIX.get(suffix(args.output), "tsv")
    if args.explain and form == "turtle":
        raise KgmlError("--explain goes with a table. The triples name the rule that fired.")
    model = read_model(args.model)
    source = source_for(model, args)
    entities = chosen_entities(args, source, model)
    if entities is None:
        raise KgmlError("Say which entities to label: give --entities or --class.")
    predictions = predict(model, source, entities)
    if args.least_certain:
        predictions = least_certain(predictions)

    if form == "turtle":
        from kgml.export.predictions import to_triples

        text = to_triples(predictions)
    elif not args.explain:
        text = table_text([_HEADER, *_rows(predictions)], "," if form == "csv" else "\t")
    elif args.output or args.to:  # a table stays a table
        reasons = ("\n".join(lines) for lines in _reasons(predictions, source))
        rows = ((*row, why) for row, why in zip(_rows(predictions), reasons, strict=True))
        text = table_text([(*_HEADER, "reasons"), *rows], "," if form == "csv" else "\t")
    else:
        text = table_text([_HEADER]) + "".join(
            table_text([row]) + "".join(f"  {line}\n" for line in lines)
            for row, lines in zip(_rows(predictions), _reasons(predictions, source), strict=True)
        )
    deliver(text, args.output)


def _rows(predictions: Predictions) -> Iterator[tuple[str, str, str]]:
    probabilities = (f"{each:.6f}" for each in predictions.confidence.tolist())
    return zip(predictions.entities, predictions.labels, probabilities, strict=True)


def _reasons(predictions: Predictions, source: Source) -> Iterator[list[str]]:
    own = predictions.model.names
    names = own.with_prefixes({**source.names.prefixes, **own.prefixes})
    return (list(map(visible, each.lines(names))) for each in explain(predictions, source))
