from argparse import Namespace

from kgml.cli.inputs import at_most, chosen_entities, names_for, source_for
from kgml.cli.outputs import suffix
from kgml.cli.terminal import deliver, show_model
from kgml.errors import KgmlError
from kgml.export.model_file import read_model
from kgml.model import Model
from kgml.sources.lists import read_entities


def run(args: Namespace) -> None:
    if args.syntax and args.to != "owl":
        raise KgmlError("--syntax goes only with --to owl.")
    if (args.of_class or args.sample) and not (args.sources or args.entities):
        raise KgmlError("--class or --sample needs a SOURCE in which to find the entities.")
    model = read_model(args.model)
    if args.to == "text" and not args.output:
        show_model(model)
    elif args.to in ("text", "dot", "svg"):
        deliver(_for_reading(model, args.to), args.output)
    else:
        deliver(_rules(model, args), args.output)


def _for_reading(model: Model, form: str) -> str:
    from kgml.export.dot import to_dot
    from kgml.export.svg import to_svg
    from kgml.export.text import to_text

    return to_text(model) if form == "text" else to_dot(model) if form == "dot" else to_svg(model)


def _rules(model: Model, args: Namespace) -> str:
    source = entities = None
    if args.sources:
        source = source_for(model, args)
        entities = chosen_entities(args, source, model if args.sample else None)
    elif args.entities:
        entities = at_most(read_entities(args.entities, names_for(model, args)), args.sample)

    if args.to == "sparql":
        from kgml.export.sparql import to_sparql

        return to_sparql(model, entities)
    if args.to == "shacl":
        from kgml.export.shacl import to_shacl

        return to_shacl(model, entities)
    from kgml.export.owl import to_owl

    by_suffix = "xml" if suffix(args.output) in (".owl", ".rdf", ".xml") else "turtle"
    return to_owl(model, source, entities, args.syntax or by_suffix)
