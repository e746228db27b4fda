from argparse import Namespace
from collections.abc import Iterator
from itertools import chain

from kgml._util.spreadsheet import table_text
from kgml.cli.explained import explained_table
from kgml.cli.inputs import source_of
from kgml.cli.listing import is_for_reading, predictions_listed
from kgml.cli.outputs import suffix
from kgml.cli.terminal import deliver
from kgml.explanation import explain, least_certain
from kgml.export.model_file import open_any_model
from kgml.export.values import ValuesModel
from kgml.messages import KgmlError
from kgml.models.alignment import tested_columns
from kgml.prediction import NumberPredictions, Predictions, predict
from kgml.values.best import BestValues

_BY_SUFFIX = {".csv": "csv", ".ttl": "turtle"}
_HEADER = ("entity", "label", "probability")
_NUMBER_HEADER = ("entity", "value", "low", "high")


def run(args: Namespace) -> None:
    form = args.to or _BY_SUFFIX.get(suffix(args.output), "tsv")
    if args.explain and form == "turtle":
        raise KgmlError("--explain goes with a table. The triples name the rule that fired.")
    model = open_any_model(args.model)
    if isinstance(model, ValuesModel) and (args.least_certain or form == "turtle"):
        raise KgmlError(
            "For values, kgml predict gives a table in the order of the entities."
            " `kgml complete --best 1` gives the likeliest first, or the triples."
        )
    if isinstance(model, ValuesModel):
        source = source_of(args)
    else:
        source = source_of(args, model, tested_columns(model))
    predictions = predict(model, source, args.entities, of_class=args.of_class, sample=args.sample)
    if args.least_certain and isinstance(predictions, Predictions):
        predictions = least_certain(predictions)

    delimiter = "," if form == "csv" else "\t"
    header = _NUMBER_HEADER if isinstance(predictions, NumberPredictions) else _HEADER
    if is_for_reading(args):
        reasons = explain(predictions) if args.explain else None
        text = predictions_listed(predictions, source, reasons)
    elif form == "turtle" and isinstance(predictions, Predictions):
        text = predictions.to_triples()
    elif args.explain:
        stays = delimiter if args.output or args.to else None
        text = explained_table(header, _rows(predictions), explain(predictions), stays)
    else:
        text = table_text(chain([header], _rows(predictions)), delimiter)
    deliver(text, args.output)


def _rows(predictions: Predictions | BestValues) -> Iterator[tuple[str, ...]]:
    if isinstance(found := predictions, NumberPredictions):
        texts = (map(found.target.text, x.tolist()) for x in (found.values, found.low, found.high))
        return zip(found.entities, *texts, strict=True)
    probabilities = (f"{each:.6f}" for each in predictions.confidence.tolist())
    return zip(predictions.entities, predictions.labels, probabilities, strict=True)
