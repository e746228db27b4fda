"""The feature table as CSV, TSV or ARFF: a row for each entity, and any label last."""

from collections.abc import Iterator, Sequence
from itertools import repeat
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kgml._util.progress import track
from kgml._util.spreadsheet import table_lines, table_text
from kgml.features.feature_set import (
    FeatureSet,
    FeatureValues,
    Layout,
    choose_features,
    require_room,
)
from kgml.features.leaks.guard import hiding_all_labels
from kgml.features.leaks.one_class import hiding_one_class
from kgml.features.settings import FeatureSettings, settings_or_default
from kgml.files import FilePath, refuse_to_replace, writing
from kgml.messages import KgmlError, Note, option, warn
from kgml.sources import SourceLike, open_source
from kgml.sources.lookup import predicate_iri
from kgml.sources.presence import check_present
from kgml.sources.runs import one_run, preparing
from kgml.tasks.entities import Entities, entity_iris
from kgml.tasks.mistakes import takes_task
from kgml.tasks.numbers import NumberTask
from kgml.tasks.task import Task, task_on
from kgml.tasks.values import ValuesTask

_DELIMITERS = {".csv": ",", ".tsv": "\t", "": ","}
_DENSE_ARFF = 5_000_000  # cells; a larger table has sparse rows, which fewer programs read
_ARFF_ESCAPES = str.maketrans({"\\": r"\\", "'": r"\'", "\n": r"\n", "\r": r"\r", "\t": r"\t"})


class _Rows(NamedTuple):
    entities: Sequence[str]
    labels: Sequence[str] | None = None  # as they are written
    are_numbers: bool = False


@takes_task
def write_features(
    source: SourceLike,
    task: Task | NumberTask | Entities,
    path: FilePath,
    settings: FeatureSettings | None = None,
    numeric: bool = False,
    *,
    target: str | None = None,
    max_columns: int | None = None,
    plain_names: bool = False,
) -> int:
    """Write the feature table, with a row for each entity.

    Args:
        source: What `open_source` takes or returns.
        task: The entities and their labels or numbers. For a table with neither, the entities:
            IRIs, a file that lists them, or what `select_entities` returns.
        path: A file that ends in .csv, .tsv or .arff.
        settings: Which features to offer.
        numeric: Whether counts, numbers and dates stay as they are, and are not cut into bins.
        target: For entities alone, a predicate that no feature may read or restate.
        max_columns: The most features to write. The most telling stay, with few that are alike.
        plain_names: Whether names have only letters, digits and _, as LightGBM and XGBoost need.

    Returns:
        The number of features.

    Raises:
        KgmlError: If the file can't be written, or a dense table would be too large.

    Example:
        >>> import kgml
        >>> zoo = kgml.example("zoo")
        >>> task = kgml.make_task(zoo, target="zoo:kind")
        >>> kgml.write_features(zoo, task, "zoo.csv") > 3
        True
        >>> kgml.write_features(zoo, task.entities, "zoo.csv", max_columns=3, plain_names=True)
        3
    """
    suffix, layout = Path(path).suffix.lower(), Layout(numeric, max_columns, plain_names)
    if suffix != ".arff" and suffix not in _DELIMITERS:
        raise KgmlError(f"Can't write features as {suffix}. End the name in .csv, .tsv or .arff.")
    source = open_source(source)
    refuse_to_replace(path, source.files)
    labels: Sequence[str] | None = None
    if target and isinstance(task, Task | NumberTask):
        raise KgmlError("A task has its own target. Give ", option("target"), " to `make_task`.")
    with preparing(source):
        if isinstance(task, Task | ValuesTask):
            task, settings = hiding_one_class(source, task_on(source, task), settings)
            rows = _Rows(task.entities, task.labels)
            labels, target = task.original_labels, task.predicate
        elif isinstance(task, NumberTask):
            labels, target = task.original_labels, task.predicate
            texts = labels if suffix == ".arff" else list(map(task.target.text, task.values))
            rows = _Rows(task.entities, texts, are_numbers=True)
        else:
            rows = _Rows(entity_iris(task, source.names))
            target = target and predicate_iri(source, target)
            warn(*check_present(source, rows.entities))
        settings = hiding_all_labels(settings_or_default(settings), target, source)
    with writing(path) as file, one_run():
        features, values = choose_features(source, rows.entities, labels, target, settings, layout)
        if suffix == ".arff":
            head, lines = _arff_head(rows, features), _arff_rows(rows, values)
        else:
            require_room(len(rows.entities), len(features.headers), "Write .arff, which is sparse")
            headers = ["entity", *features.headers, *["label"] * bool(labels)]
            head = table_text([headers], _DELIMITERS[suffix])
            lines = _sheet_rows(rows, values, _DELIMITERS[suffix])
        file.write(head.encode())
        file.writelines(map(str.encode, track(lines, "Writing features", len(rows.entities))))
    if labels and len(features.headers) == max_columns:
        fact = "The columns were chosen by these labels, so a score on these rows will be too high."
        warn(Note(fact, "Test on other entities, or put `GraphFeatures` in a Pipeline."))
    return len(features.headers)


def _sheet_rows(rows: _Rows, values: FeatureValues, delimiter: str) -> Iterator[str]:
    cells = _dense_rows(values, delimiter, "")
    labels = table_lines(zip(rows.labels), delimiter) if rows.labels else repeat(None)
    for entity, row, label in zip(
        table_lines(zip(rows.entities), delimiter), cells, labels, strict=False
    ):
        yield f"{entity}{delimiter}{row[:-1] if label is None else row + label}\n"


def _arff_head(rows: _Rows, features: FeatureSet) -> str:
    kinds = ["numeric"] * len(features.quantities) + ["{0,1}"] * len(features.conditions)
    attributes = list(zip(features.headers, kinds, strict=True))
    if rows.are_numbers:
        attributes.append(("label", "numeric"))
    elif rows.labels:
        attributes.append(("label", "{" + ",".join(map(_quoted, sorted(set(rows.labels)))) + "}"))
    declared = "".join(f"@attribute {_quoted(name)} {kind}\n" for name, kind in attributes)
    return f"@relation kgml\n\n{declared}\n@data\n"


def _arff_rows(rows: _Rows, values: FeatureValues) -> Iterator[str]:
    """Each entity is named in a comment, since Weka's learners refuse a string attribute."""
    sparse = len(rows.entities) * values.truth.shape[1] > _DENSE_ARFF
    cells = _sparse_rows(values) if sparse else _dense_rows(values, ",", "?")
    last = f"{values.numbers.shape[1] + values.truth.shape[1]} " * sparse
    labels = map(str if rows.are_numbers else _quoted, rows.labels) if rows.labels else repeat(None)
    for entity, row, label in zip(rows.entities, cells, labels, strict=False):
        line = row.removesuffix(",") if label is None else row + last + label
        yield f"% {entity.translate(_ARFF_ESCAPES)}\n{line}{'}' * sparse}\n"


def _dense_rows(values: FeatureValues, delimiter: str, missing: str) -> Iterator[str]:
    """Each row up to its label."""
    truth = values.truth
    zeros = np.frombuffer(f"0{delimiter}".encode() * truth.shape[1], np.uint8)
    for row, numbers in enumerate(values.numbers):
        flags = zeros.copy()
        flags[2 * truth.indices[truth.indptr[row] : truth.indptr[row + 1]]] = ord("1")
        spelled = [_spelled(number, missing) + delimiter for number in numbers.tolist()]
        yield "".join(spelled) + flags.tobytes().decode()


def _sparse_rows(values: FeatureValues) -> Iterator[str]:
    truth, start = values.truth.sorted_indices(), values.numbers.shape[1]
    end = start + truth.shape[1]
    ones = [f"{column} 1," for column in range(start, end)]
    for row, numbers in enumerate(values.numbers):
        spelled = [f"{i} {_spelled(n, '?')}," for i, n in enumerate(numbers.tolist()) if n != 0]
        true = truth.indices[truth.indptr[row] : truth.indptr[row + 1]].tolist()
        yield "".join(["{", *spelled, *map(ones.__getitem__, true)])


def _spelled(number: float, missing: str) -> str:
    return repr(number).removesuffix(".0") if number == number else missing


def _quoted(text: str) -> str:
    return f"'{text.translate(_ARFF_ESCAPES)}'"
