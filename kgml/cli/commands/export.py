from argparse import Namespace

from kgml.cli.inputs import declared_prefixes, source_of
from kgml.cli.outputs import suffix
from kgml.cli.terminal import deliver, show_model
from kgml.export.model import Model
from kgml.export.model_file import open_any_model, open_to_read
from kgml.export.owl.class_names import class_names
from kgml.export.scope import entities_for
from kgml.export.shacl import to_shacl
from kgml.export.sparql import to_sparql
from kgml.export.values import ValuesModel
from kgml.export.values_shacl import values_to_shacl
from kgml.export.values_sparql import values_to_sparql
from kgml.messages import KgmlError
from kgml.models.alignment import names_to_read, open_for
from kgml.models.applied import Applied
from kgml.sources.runs import one_run
from kgml.tasks.entities import at_most, entity_iris
from kgml.tasks.precision import MIN_PRECISION


def run(args: Namespace) -> None:
    if not args.to and suffix(args.output) != ".omn":
        raise KgmlError(
            "Choose a format with --to: owl, manchester, sparql, shacl, text, dot or svg."
        )
    args.to = args.to or "manchester"
    if args.name and args.to not in ("owl", "manchester"):
        raise KgmlError("--name goes only with --to owl or --to manchester.")
    if args.syntax and args.to != "owl":
        raise KgmlError("--syntax goes only with --to owl.")
    if (args.of_class or args.sample) and not (args.sources or args.entities):
        raise KgmlError("--class or --sample needs a SOURCE in which to find the entities.")
    model = open_to_read(args.model)
    as_rules = args.to not in ("text", "dot", "svg")
    if args.min_precision is not None and not (isinstance(model, ValuesModel) and as_rules):
        raise KgmlError("--min-precision goes only with the rules of a model of values.")
    if args.to == "text" and not args.output:
        show_model(model)
    elif not as_rules:
        forms = {"text": model.to_text, "dot": model.to_dot, "svg": model.to_svg}
        deliver(forms[args.to](), args.output)
    elif isinstance(of_graph := open_any_model(model), ValuesModel):
        deliver(_value_rules(of_graph, args), args.output)
    else:
        deliver(_rules(of_graph, args), args.output)


@one_run()
def _value_rules(model: ValuesModel, args: Namespace) -> str:
    source, entities, least = source_of(args) if args.sources else None, None, args.min_precision
    if source and (args.entities or args.of_class or args.sample):
        entities = Applied(model, source).listed(args.entities, args.of_class, args.sample)
    elif args.entities:
        names = names_to_read(model.parts[0]).with_prefixes(declared_prefixes(args))
        entities = at_most(entity_iris(args.entities, names), args.sample)
    if args.to in ("sparql", "shacl"):
        write = values_to_sparql if args.to == "sparql" else values_to_shacl
        return write(model, entities, MIN_PRECISION if least is None else least)
    listed, named = (
        None if entities is None else [f"<{e}>" for e in entities],
        dict(args.name or ()),
    )
    if args.to == "manchester":
        return model.to_manchester(listed, names=named, min_precision=least)
    return model.to_owl(listed, _syntax(args), source=source, names=named, min_precision=least)


def _syntax(args: Namespace) -> str:
    by_suffix = "xml" if suffix(args.output) in (".owl", ".rdf", ".xml") else "turtle"
    return str(args.syntax or by_suffix)


@one_run()
def _rules(model: Model, args: Namespace) -> str:
    source = entities = None
    if args.sources:
        source = open_for(model, source_of(args, model))
        if args.entities or args.of_class or args.sample or source.rows:
            entities = entities_for(model, source, args.entities, args.of_class, args.sample)
    elif args.entities:
        names = names_to_read(model).with_prefixes(declared_prefixes(args))
        entities = at_most(entity_iris(args.entities, names), args.sample)
    if args.to == "sparql":
        return to_sparql(model, entities)
    if args.to == "shacl":
        return to_shacl(model, entities)
    listed = None if entities is None else [f"<{entity}>" for entity in entities]
    known = source.names if source else names_to_read(model).with_prefixes(declared_prefixes(args))
    if len(given := dict(args.name or ())) < len(set(args.name or ())):
        raise KgmlError("A label is named twice. Name it once.")
    named = {label: f"<{iri}>" for label, iri in class_names(model, given, known).items()}
    if args.to == "manchester":
        return model.to_manchester(listed, names=named)
    return model.to_owl(listed, _syntax(args), source=source, names=named)
