"""The feature table as CSV, TSV or ARFF: a row for each entity, and its label last."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from kgml._util.progress import track
from kgml._util.spreadsheet import table_lines, table_text
from kgml.features.feature_set import FeatureSet, FeatureValues, choose_features, require_room
from kgml.features.settings import FeatureSettings
from kgml.files import FilePath, writing
from kgml.messages import KgmlError
from kgml.sources import SourceLike, open_source
from kgml.tasks.task import Task, task_on

_DELIMITERS = {".csv": ",", ".tsv": "\t", "": ","}
_DENSE_ARFF = 5_000_000  # cells; a larger table has sparse rows, which fewer programs read
_ARFF_ESCAPES = str.maketrans({"\\": r"\\", "'": r"\'", "\n": r"\n", "\r": r"\r", "\t": r"\t"})


def write_features(
    source: SourceLike,
    task: Task,
    path: FilePath,
    settings: FeatureSettings | None = None,
    numeric: bool = False,
) -> int:
    """Write the feature table, with a row for each of the task's entities.

    Args:
        source: What `open_source` takes or returns.
        task: The entities and their labels.
        path: A file that ends in .csv, .tsv or .arff.
        settings: Which features to offer.
        numeric: Whether counts, numbers and dates stay as they are, and are not cut into bins.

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
    """
    suffix = Path(path).suffix.lower()
    if suffix != ".arff" and suffix not in _DELIMITERS:
        raise KgmlError(f"Can't write features as {suffix}. End the name in .csv, .tsv or .arff.")
    task = task_on(source := open_source(source), task)
    with writing(path) as file:
        features, values = choose_features(
            source,
            task.entities,
            task.original_labels,
            task.predicate,
            settings,
            numeric,
        )
        if suffix == ".arff":
            head, rows = _arff_head(task, features), _arff_rows(task, values)
        else:
            require_room(len(task.entities), len(features.headers), "Write .arff, which is sparse")
            head = table_text([["entity", *features.headers, "label"]], _DELIMITERS[suffix])
            rows = _sheet_rows(task, values, _DELIMITERS[suffix])
        file.write(head.encode())
        file.writelines(map(str.encode, track(rows, "Writing features", len(task.entities))))
    return len(features.headers)


def _sheet_rows(task: Task, values: FeatureValues, delimiter: str) -> Iterator[str]:
    cells = _dense_rows(values, delimiter, "")
    entities, labels = (table_lines(zip(each), delimiter) for each in (task.entities, task.labels))
    for entity, row, label in zip(entities, cells, labels, strict=True):
        yield f"{entity}{delimiter}{row}{label}\n"


def _arff_head(task: Task, features: FeatureSet) -> str:
    kinds = ["numeric"] * len(features.quantities) + ["{0,1}"] * len(features.conditions)
    kinds.append("{" + ",".join(map(_quoted, sorted(set(task.labels)))) + "}")
    attributes = zip([*features.headers, "label"], kinds, strict=True)
    declared = "".join(f"@attribute {_quoted(name)} {kind}\n" for name, kind in attributes)
    return f"@relation kgml\n\n{declared}\n@data\n"


def _arff_rows(task: Task, values: FeatureValues) -> Iterator[str]:
    """Each entity is named in a comment, since Weka's learners refuse a string attribute."""
    sparse = len(task.entities) * values.truth.shape[1] > _DENSE_ARFF
    rows = _sparse_rows(values) if sparse else _dense_rows(values, ",", "?")
    for entity, row, label in zip(task.entities, rows, task.labels, strict=True):
        yield f"% {entity.translate(_ARFF_ESCAPES)}\n{row}{_quoted(label)}{'}' * sparse}\n"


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
        yield "".join(["{", *spelled, *map(ones.__getitem__, true), f"{end} "])


def _spelled(number: float, missing: str) -> str:
    return repr(number).removesuffix(".0") if number == number else missing


def _quoted(text: str) -> str:
    return f"'{text.translate(_ARFF_ESCAPES)}'"
