from argparse import Namespace
from collections.abc import Iterator

from kgml._util.spreadsheet import table_text
from kgml._util.text import visible
from kgml.cli.inputs import source_of
from kgml.cli.outputs import suffix
from kgml.cli.terminal import deliver
from kgml.explanation import explain, least_certain
from kgml.export.model_file import read_model
from kgml.messages import KgmlError
from kgml.prediction import Predictions, predict

_BY_SUFFIX = {".csv": "csv", ".ttl": "turtle"}
_HEADER = ("entity", "label", "probability")


def run(args: Namespace) -> None:
    form = args.to or _BY_SUFFIX.get(suffix(args.output), "tsv")
    if args.explain and form == "turtle":
        raise KgmlError("--explain goes with a table. The triples name the rule that fired.")
    model = read_model(args.model)
    predictions = predict(
        model, source_of(args, model), args.entities, of_class=args.of_class, sample=args.sample
    )
    if args.least_certain:
        predictions = least_certain(predictions)

    if form == "turtle":
        text = predictions.to_triples()
    elif not args.explain:
        text = table_text([_HEADER, *_rows(predictions)], "," if form == "csv" else "\t")
    elif args.output or args.to:  # a table stays a table
        reasons = ("\n".join(lines) for lines in _reasons(predictions))
        rows = ((*row, why) for row, why in zip(_rows(predictions), reasons, strict=True))
        text = table_text([(*_HEADER, "reasons"), *rows], "," if form == "csv" else "\t")
    else:
        text = table_text([_HEADER]) + "".join(
            table_text([row]) + "".join(f"  {line}\n" for line in lines)
            for row, lines in zip(_rows(predictions), _reasons(predictions), strict=True)
        )
    deliver(text, args.output)


def _rows(predictions: Predictions) -> Iterator[tuple[str, str, str]]:
    probabilities = (f"{each:.6f}" for each in predictions.confidence.tolist())
    return zip(predictions.entities, predictions.labels, probabilities, strict=True)


def _reasons(predictions: Predictions) -> Iterator[list[str]]:
    return (list(map(visible, each.lines())) for each in explain(predictions))
