"""The names that a user gives to the labels' classes."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from kgml.conditions.reads import steps_of
from kgml.export.owl.signature import is_usable
from kgml.messages import KgmlError, option
from kgml.models.learned import Learned
from kgml.rdf.labels import KnownLabels, Label, label_hint, label_of
from kgml.rdf.names import Names
from kgml.rdf.paths import Step


def class_names(model: Learned, given: Mapping[Any, str] | None, names: Names) -> dict[Label, str]:
    """The labels as the model spells them, each with a full IRI."""
    if not isinstance(given, Mapping | None):
        raise KgmlError(option("names"), " maps labels to IRIs, as in {'yes': 'ex:Aunt'}.")
    names = replace(names, titles=model.names.titles)
    known, found = KnownLabels(model.labels, names), {}
    steps = steps_of(*model.predictor.conditions)
    predicates = {step.predicate for step in steps if isinstance(step, Step)}
    for key, name in (given or {}).items():
        if (label := known.find(label_of(key, names))) is None:
            hint = label_hint(label_of(key, names), model.labels, names)
            raise KgmlError(f"The model has no label {key}.{hint}")
        iri = names.expand(str(name)) if ":" in str(name) else ""
        if not is_usable(iri):
            raise KgmlError(
                f"{str(name)!r} can't name a class. Give a valid IRI or a prefixed name, outside"
                " the vocabularies of RDF and OWL themselves."
            )
        if iri in predicates:
            raise KgmlError(f"{name} is a predicate that the model tests. Choose another name.")
        if label in found:
            raise KgmlError(f"The label {key} is named twice. Name it once.")
        found[label] = iri
    if len(set(found.values())) < len(found):
        raise KgmlError("Two labels have the same name. Give each a name of its own.")
    return found
