from argparse import Namespace

from kgml.auditing import audit
from kgml.cli.explained import explained_table
from kgml.cli.inputs import settings_of, source_of
from kgml.cli.learners import learners_of
from kgml.cli.terminal import deliver, tell
from kgml.export.model_file import open_any_model
from kgml.export.triples import HEADER, as_row, delimiter_of, syntax_of
from kgml.export.values import ValuesModel
from kgml.features.settings import FeatureSettings
from kgml.learners import make_learner
from kgml.messages import KgmlError


def run(args: Namespace) -> None:
    learner, *others = learners_of(args).values()
    if others:
        raise KgmlError("kgml audit takes one --learner. Compare several with `kgml evaluate`.")
    if args.unlabelled:
        raise KgmlError("kgml audit learns from labelled entities alone. Leave out --unlabelled.")
    if not (args.target or args.model or args.labels):  # before a long wait for the source
        raise KgmlError("Say what to judge: give --target, --model or --labels.")
    if args.output and syntax_of(args.output) and args.explain:  # a bad name is refused here too
        raise KgmlError("--explain goes with a table. The triples name the rule that fired.")
    model, settings = args.model and open_any_model(args.model), settings_of(args)
    found = audit(
        source_of(args, None if isinstance(model, ValuesModel) else model),
        args.target,
        model=model,
        of_class=args.of_class,
        triples=args.triples,
        labels=args.labels,
        kind=args.kind,
        learner=None if learner == make_learner("tree") else learner,
        settings=None if settings == FeatureSettings() else settings,
        jobs=args.jobs,
    )
    shown = found.first(args.first) if args.first else found
    if args.explain:
        stays = delimiter_of(args.output) if args.output else None
        deliver(explained_table(HEADER, map(as_row, shown), shown.explain(), stays), args.output)
    elif args.output in (None, "-"):
        deliver(shown.to_text())
    else:
        shown.save(args.output)
        tell(f"Wrote {args.output}.")
    tell(f"{found.summary}.")
