"""Reading the model file. It is parsed as Turtle and no more: nothing is run or fetched."""

import gc
from codecs import BOM_UTF8
from os import PathLike
from typing import IO, TypeAlias, cast

import pyoxigraph as ox

from kgml.export.identity import FORMAT_VERSION, checksum, values_checksum
from kgml.export.model import Model
from kgml.export.model_file.reader import ModelReader
from kgml.export.model_file.statements import BrokenError, text_in
from kgml.export.text_model import TextModel
from kgml.export.values import ValuesModel
from kgml.files import FilePath, user_path
from kgml.messages import KgmlError
from kgml.models.learned import Estimator, learned, not_for_text, not_for_values
from kgml.sources.rdf_files.nesting import Shallow

# What every function takes as a model.
ModelLike: TypeAlias = Model | ValuesModel | TextModel | Estimator | FilePath


def open_to_read(model: ModelLike) -> Model | ValuesModel | TextModel:
    """For the jobs that show a model, or that apply it to text."""
    if isinstance(model, str | PathLike):
        return _read_quickly(model)
    found = model if isinstance(model, ValuesModel | TextModel) else learned(model)
    assert isinstance(found, Model | ValuesModel | TextModel)
    return found


def open_any_model(model: ModelLike) -> Model | ValuesModel:
    """For the jobs that apply it to a graph."""
    if isinstance(found := open_to_read(model), TextModel):
        raise not_for_text()
    return found


def open_model(model: ModelLike) -> Model:
    """For the jobs that only a model of labels serves."""
    if isinstance(found := open_any_model(model), ValuesModel):
        raise not_for_values()
    return found


def read_model(path: FilePath) -> Model:
    return open_model(path)


def _read_quickly(path: FilePath) -> Model | ValuesModel | TextModel:
    """The model in a file of any format so far. A damaged file is refused with a KgmlError."""
    collecting = gc.isenabled()
    gc.disable()  # searching a forest's million new objects for cycles would double the time
    try:
        return _read(path)
    finally:
        if collecting:
            gc.enable()


def _read(path: FilePath) -> Model | ValuesModel | TextModel:
    advice = "Give the file of a saved model, or learn the model again."
    try:
        with user_path(path).open("rb") as file:
            file.read(len(BOM_UTF8) if file.peek().startswith(BOM_UTF8) else 0)
            reader = ModelReader(ox.parse(cast(IO[bytes], Shallow(file)), ox.RdfFormat.TURTLE))
    except OSError as error:
        raise KgmlError(f"Can't read the model {path}: {error.strerror}. {advice}") from error
    except (SyntaxError, MemoryError) as error:
        cause = error.msg if isinstance(error, SyntaxError) else error
        raise KgmlError(f"{path} is not a whole model in Turtle: {cause}. {advice}") from error
    found = reader.of_kind("Model")
    if len(found) != 1:
        raise KgmlError(f"{path} holds {len(found) or 'no'} kgml models. {advice}")
    try:
        if (version := reader.whole(found[0], "formatVersion")) not in range(1, FORMAT_VERSION + 1):
            raise KgmlError(
                f"{path} is in model format {version}, and this kgml reads formats up to"
                f" {FORMAT_VERSION}. Upgrade kgml."
            )
        model, saved = reader.model(found[0]), reader.maybe(found[0], "checksum")
        digest = checksum(model) if isinstance(model, Model) else values_checksum(model)
        if saved is not None and text_in(saved) != digest:
            raise KgmlError(
                f"The model in {path} has changed since it was saved. If you edited it on purpose,"
                " delete its kgml:checksum line. Otherwise, learn it again."
            )
    except BrokenError as error:
        raise KgmlError(f"The model in {path} is broken or cut short: {error}. {advice}") from error
    return model
