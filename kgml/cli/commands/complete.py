from argparse import Namespace

from kgml.cli.explained import explained_table
from kgml.cli.inputs import settings_of, source_of
from kgml.cli.learners import learners_of
from kgml.cli.terminal import deliver, tell
from kgml.completion import complete
from kgml.explanation import explain
from kgml.export.model_file import open_any_model
from kgml.export.triples import HEADER, as_row, delimiter_of, syntax_of
from kgml.features.settings import FeatureSettings
from kgml.learners import make_learner
from kgml.messages import KgmlError
from kgml.tasks.values import refuse_for_values


def run(args: Namespace) -> None:
    learner, *others = learners_of(args).values()
    if others:
        raise KgmlError("kgml complete takes one --learner. Compare several with `kgml evaluate`.")
    refuse_for_values(unlabelled=args.unlabelled)
    if args.output and syntax_of(args.output) and args.explain:  # a bad name is refused here too
        raise KgmlError("--explain goes with a table. The triples name the rule that fired.")
    model, settings = args.model and open_any_model(args.model), settings_of(args)
    found = complete(
        source_of(args),
        args.target,
        model=model,
        of_class=args.of_class,
        entities=args.entities,
        min_precision=args.min_precision,
        best=args.best,
        learner=None if learner == make_learner("tree") else learner,
        settings=None if settings == FeatureSettings() else settings,
        sample=args.sample,
        jobs=args.jobs,
    )
    if args.report:
        from kgml.report import completion_report

        deliver(completion_report(found, for_shell=True), args.report)
    if args.explain:
        stays = delimiter_of(args.output) if args.output else None
        deliver(explained_table(HEADER, map(as_row, found), explain(found), stays), args.output)
    elif args.output in (None, "-"):
        deliver(found.to_text())
    else:
        found.save(args.output)
        tell(f"Wrote {args.output}.")
    tell(found.summary)
