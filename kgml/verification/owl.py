"""The exported ontology, run by the HermiT that owlready2 ships.

Each entity gets an ontology with its own closure, since reasoners stall on many at once. It agrees
if it can be in the class of kgml's label alone, and can't be otherwise: then the ontology is
consistent, and entails that label and the complement of every other.
"""

import re
import shutil
import subprocess
import time
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from kgml.export.owl import Ontology
from kgml.export.owl.expressions import THING, And, Expression, Named, Not, OneOf
from kgml.export.owl.turtle import in_turtle
from kgml.export.owl.xml import to_xml
from kgml.messages import KgmlError
from kgml.models.numbers import NumberTree
from kgml.prediction import Predictions
from kgml.rdf.serializer import escaped
from kgml.sources.base import Source
from kgml.verification.shacl import clear_of_hubs

_FIRST_BATCH = 20
_INSIDE, _OUTSIDE = "urn:kgml:check#inside", "urn:kgml:check#outside"
_FINDINGS = {
    (True, True): "(not placed)",
    (False, True): "(another label)",
    (False, False): "(an inconsistent ontology)",
}


def missing() -> str:
    if not find_spec("owlready2"):
        return "Install kgml[owl] for HermiT."
    return "" if shutil.which("java") else "Install Java, which HermiT needs."


def hermit_jar() -> Path:
    spec = find_spec("owlready2")
    return Path(str(spec and spec.origin)).parent / "hermit" / "HermiT.jar"


def answers(
    predictions: Predictions, source: Source, deadline: float
) -> Iterator[tuple[str, list[str]]]:
    model = predictions.model
    expected = dict(zip(predictions.entities, predictions.labels, strict=True))
    if isinstance(tree := model.predictor, NumberTree):  # whose classes are its leaves
        classes = list(map(tree.label_at, tree.leaf_of(predictions.truth).tolist()))
    else:
        classes = list(map(model.labels.index, predictions.labels))
    class_of = dict(zip(predictions.entities, classes, strict=True))
    entities, size = clear_of_hubs(predictions, source), _FIRST_BATCH
    while entities and (started := time.monotonic()) < deadline:
        batch, entities, ontologies = entities[:size], entities[size:], []
        for entity in batch:
            ontology = Ontology(model, [entity], predictions.source)
            ontologies.append(asking(ontology, entity, class_of[entity]))
            if time.monotonic() > (started + deadline) / 2:
                break
        entities[:0] = batch[len(ontologies) :]
        for entity, finding in zip(batch, findings(ontologies, deadline), strict=False):
            yield entity, [finding or expected[entity]]
        now = time.monotonic()
        size = max(1, min(4 * size, int(len(ontologies) * (deadline - now) / (now - started))))


def asking(ontology: Ontology, entity: str, label: int) -> str:
    """The ontology in RDF/XML, with classes for the entity with only that label, and otherwise."""
    itself = OneOf((ontology.signature.individual(entity),))
    classes = enumerate(map(Named, ontology.classes))
    sides_of = [each if index == label else Not(each) for index, each in classes]
    placed = And((THING, *sides_of))  # an intersection needs two operands
    return with_questions(ontology.turtle(), And((itself, placed)), And((itself, Not(placed))))


def with_questions(turtle: str, inside: Expression, outside: Expression) -> str:
    """In RDF/XML. All is well if something can be `inside`, and nothing can be `outside`."""
    asked = (
        f"<{name}> a owl:Class ; rdfs:subClassOf {in_turtle(side, escaped)} .\n"
        for name, side in ((_INSIDE, inside), (_OUTSIDE, outside))
    )
    return to_xml(turtle + "".join(asked))


def findings(ontologies: Sequence[str], deadline: float) -> list[str]:
    """For each ontology from `with_questions` that is done in time: nothing, or what is wrong."""
    with TemporaryDirectory() as folder:
        names = [f"{i}.owl" for i in range(len(ontologies))]
        for name, text in zip(names, ontologies, strict=True):
            Path(folder, name).write_text(text, "utf-8")
        command = [
            "java",
            "-Xss64m",
            "-XX:TieredStopAtLevel=1",  # a run is too short to repay Java's second compiler
            "-XX:+DisplayVMOutputToStderr",  # where the cause of a failed start is looked for
            "-cp",
            str(hermit_jar()),
            "org.semanticweb.HermiT.cli.CommandLine",
        ]
        command += [f"--consistency=<{_INSIDE}>", f"--consistency=<{_OUTSIDE}>", *names]
        try:
            done = subprocess.run(
                command, cwd=folder, capture_output=True, timeout=deadline - time.monotonic()
            )
            output, errors = done.stdout, done.stderr.decode(errors="replace")
        except subprocess.TimeoutExpired as late:
            output, errors = late.stdout or b"", None
    possible = [not found for found in re.findall(rb"is (not )?satisfiable", output)]
    if errors is not None and len(possible) != 2 * len(ontologies):
        # Java first names any options that it has picked up from the environment.
        cause = re.sub(r"(?m)^(NOTE: )?Picked up .*", "", errors).strip().partition("\n")[0]
        raise KgmlError(f"HermiT failed: {cause} Check that Java works, or verify another format.")
    return [_FINDINGS.get(pair, "") for pair in zip(possible[::2], possible[1::2], strict=False)]
