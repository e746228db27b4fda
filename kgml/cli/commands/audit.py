from argparse import Namespace

from kgml.auditing import audit
from kgml.cli.inputs import settings_of, source_of
from kgml.cli.terminal import tell
from kgml.cli.triples import check_output, chosen_learner, deliver_triples
from kgml.export.model_file import open_any_model
from kgml.export.values import ValuesModel
from kgml.features.settings import FeatureSettings
from kgml.messages import KgmlError


def run(args: Namespace) -> None:
    learner = chosen_learner(args, "audit")
    if args.unlabelled:
        raise KgmlError("kgml audit learns from labelled entities alone. Leave out --unlabelled.")
    if not (args.target or args.model or args.labels):  # before a long wait for the source
        raise KgmlError("Say what to judge: give --target, --model or --labels.")
    check_output(args)
    model, settings = args.model and open_any_model(args.model), settings_of(args)
    source = source_of(args, None if isinstance(model, ValuesModel) else model)
    found = audit(
        source,
        args.target,
        model=model,
        of_class=args.of_class,
        triples=args.triples,
        labels=args.labels,
        kind=args.kind,
        learner=learner,
        settings=None if settings == FeatureSettings() else settings,
        jobs=args.jobs,
    )
    shown = found.first(args.first) if args.first else found
    deliver_triples(shown, source, args, shown.explain if args.explain else None)
    tell(f"{found.summary}.")
