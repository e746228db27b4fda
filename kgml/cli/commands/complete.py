from argparse import Namespace

from kgml.cli.inputs import settings_of, source_of
from kgml.cli.terminal import deliver, tell
from kgml.cli.triples import check_output, chosen_learner, deliver_triples
from kgml.completion import complete
from kgml.explanation import explain
from kgml.export.model_file import open_any_model
from kgml.features.settings import FeatureSettings
from kgml.tasks.values import refuse_for_values


def run(args: Namespace) -> None:
    learner = chosen_learner(args, "complete")
    refuse_for_values(unlabelled=args.unlabelled)
    check_output(args)
    model, settings = args.model and open_any_model(args.model), settings_of(args)
    source = source_of(args)
    found = complete(
        source,
        args.target,
        model=model,
        of_class=args.of_class,
        entities=args.entities,
        min_precision=args.min_precision,
        best=args.best,
        learner=learner,
        settings=None if settings == FeatureSettings() else settings,
        sample=args.sample,
        jobs=args.jobs,
    )
    if args.report:
        from kgml.report import completion_report

        deliver(completion_report(found, for_shell=True), args.report)
    deliver_triples(found, source, args, (lambda: explain(found)) if args.explain else None)
    tell(found.summary)
