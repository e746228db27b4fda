"""The main job on a bundled piece of WordNet, done by the commands that it prints."""

import shlex
import sys
from argparse import Namespace
from importlib import import_module
from pathlib import Path

from kgml._util.text import painted
from kgml.cli.parser import parse
from kgml.cli.terminal import coloured, say
from kgml.files import example, writing
from kgml.messages import KgmlError
from kgml.sources.queries import ready_queries

FOLDER = "kgml-demo"
GRAPH = f"{FOLDER}/wordnet.ttl.gz"
_TASK = f"{GRAPH} --instances wordnet-demo"
_STEPS = (
    f"learn {_TASK} -o {FOLDER}/model.ttl",
    f"evaluate {_TASK} --learner tree --learner bayes --brief",
    f"export {FOLDER}/model.ttl --to owl -o {FOLDER}/rules.owl.ttl",
    f"export {FOLDER}/model.ttl --to sparql -o {FOLDER}/rules.rq",
)


def run(args: Namespace) -> None:
    try:
        Path(FOLDER).mkdir(exist_ok=True)
    except OSError as error:
        raise KgmlError(
            f"Can't make the folder {FOLDER}: {error.strerror}. Run the demo somewhere else."
        ) from error
    with writing(GRAPH) as file:
        file.write(example("wordnet").read_bytes())
    say(f"{GRAPH} is a piece of Princeton's WordNet. The SPARQL query wordnet-demo picks:")
    say(ready_queries()["wordnet-demo"])
    for step in _STEPS:
        say("\n" + painted(f"$ kgml {step}", "1;36", coloured(sys.stdout)))
        given = parse(shlex.split(step))
        import_module(f"{__package__}.{given.command}").run(given)
    say(
        f"\nThe model is in {FOLDER}/model.ttl, and its rules are in {FOLDER}/rules.owl.ttl (OWL)"
        f"\nand {FOLDER}/rules.rq (SPARQL). The commands above do the same on your own data."
    )
