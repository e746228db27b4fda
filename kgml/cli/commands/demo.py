"""The main jobs on bundled pieces of WordNet, done by the commands that it prints."""

import logging
import shlex
import sys
from argparse import Namespace
from contextlib import chdir
from importlib import import_module
from pathlib import Path

from kgml._util.text import hanging, painted
from kgml.cli.parser import parse
from kgml.cli.terminal import coloured, line_width, say, show
from kgml.files import example, read_text, write_text, writing
from kgml.messages import KgmlError
from kgml.sources import open_source
from kgml.tasks.making import make_task
from kgml.training import learn

FOLDER = "kgml-demo"
_TASK = "places.ttl.gz --class kind:country --instances continents"
_CLASS = "kind:African_country"


def run(args: Namespace) -> None:
    try:
        Path(FOLDER).mkdir(exist_ok=True)
    except OSError as error:
        raise KgmlError(
            f"Can't make the folder {FOLDER}: {error.strerror}. Run the demo somewhere else."
        ) from error
    with chdir(FOLDER):
        for name in "places", "wordnet":
            with writing(f"{name}.ttl.gz") as file:
                file.write(example(name).read_bytes())
        _show_places()
        _prepare_nouns()
    _explain(
        f"\nAll of this is in {FOLDER}, and the same commands work on your own data. The manual's"
        " harder task is there too: nouns in wordnet.ttl.gz, their tree in model.ttl, and its rules"
        " in rules.owl.ttl (OWL) and rules.rq (SPARQL)."
    )


def _show_places() -> None:
    _explain(
        f"{FOLDER}/places.ttl.gz has countries, states and capitals from Princeton's WordNet."
        " What makes a country African, or South American?"
    )
    _prompt(f"cd {FOLDER}")
    _do(f"learn {_TASK} -o tree.ttl")
    _do(f"evaluate {_TASK} --brief")
    _do(f"export tree.ttl --name African={_CLASS} -o tree.omn")
    _explain("That file defines each label in OWL. The first:\n")
    frames = read_text("tree.omn").split("\n\n")
    frame = next(each for each in frames if each.startswith(f"Class: {_CLASS}"))
    show(lambda: frame.partition("\n    Annotations:")[0])
    _explain("\nWordNet has gaps of its own, so no triple is hidden here to be found again.")
    _do("complete places.ttl.gz --target dct:isPartOf --min-precision 0.5 --to text")


def _prepare_nouns() -> None:
    """The files that the manual's examples start from."""
    logging.disable()  # notes on a task that is not shown would only puzzle
    try:
        source = open_source("wordnet.ttl.gz")
        model = learn(source, make_task(source, query="wordnet-demo"))
        model.save("model.ttl")
        write_text("rules.owl.ttl", model.to_owl())
        write_text("rules.rq", model.to_sparql())
    finally:
        logging.disable(logging.NOTSET)


def _explain(text: str) -> None:
    say("\n".join(row for line in text.split("\n") for row in hanging(line, line_width())) + "\n")


def _prompt(command: str) -> None:
    say("\n" + painted(f"$ {command}", "1;36", coloured(sys.stdout)))


def _do(command: str) -> None:
    _prompt(f"kgml {command}")
    given = parse(shlex.split(command))
    import_module(f"{__package__}.{given.command}").run(given)
