from argparse import Namespace
from collections.abc import Iterator

from kgml._util.spreadsheet import table_text
from kgml._util.text import visible
from kgml.cli.inputs import source_of
from kgml.cli.outputs import suffix
from kgml.cli.terminal import deliver
from kgml.explanation import explain, least_certain
from kgml.export.model_file import open_any_model
from kgml.export.values import ValuesModel
from kgml.messages import KgmlError
from kgml.prediction import Predictions, predict
from kgml.values.best import BestValues

_BY_SUFFIX = {".csv": "csv", ".ttl": "turtle"}
_HEADER = ("entity", "label", "probability")


def run(args: Namespace) -> None:
    form = args.to or _BY_SUFFIX.get(suffix(args.output), "tsv")
    if args.explain and form == "turtle":
        raise KgmlError("--explain goes with a table. The triples name the rule that fired.")
    model = open_any_model(args.model)
    if isinstance(model, ValuesModel) and (args.explain or args.least_certain or form == "turtle"):
        raise KgmlError(
            "For values, kgml predict gives only its three columns. `kgml complete --best 1` gives"
            " the reasons too, or the triples."
        )
    source = source_of(args, None if isinstance(model, ValuesModel) else model)
    predictions = predict(model, source, args.entities, of_class=args.of_class, sample=args.sample)
    if isinstance(predictions, BestValues):
        rows = [_HEADER, *_rows(predictions)]
        deliver(table_text(rows, "," if form == "csv" else "\t"), args.output)
        return
    if args.least_certain:
        predictions = least_certain(predictions)

    if form == "turtle":
        text = predictions.to_triples()
    elif not args.explain:
        text = table_text([_HEADER, *_rows(predictions)], "," if form == "csv" else "\t")
    elif args.output or args.to:  # a table stays a table
        reasons = ("\n".join(lines) for lines in _reasons(predictions))
        explained = ((*row, why) for row, why in zip(_rows(predictions), reasons, strict=True))
        text = table_text([(*_HEADER, "reasons"), *explained], "," if form == "csv" else "\t")
    else:
        text = table_text([_HEADER]) + "".join(
            table_text([row]) + "".join(f"  {line}\n" for line in lines)
            for row, lines in zip(_rows(predictions), _reasons(predictions), strict=True)
        )
    deliver(text, args.output)


def _rows(predictions: Predictions | BestValues) -> Iterator[tuple[str, str, str]]:
    probabilities = (f"{each:.6f}" for each in predictions.confidence.tolist())
    return zip(predictions.entities, predictions.labels, probabilities, strict=True)


def _reasons(predictions: Predictions) -> Iterator[list[str]]:
    return (list(map(visible, each.lines())) for each in explain(predictions))
