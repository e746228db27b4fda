from argparse import Namespace

from kgml.cli.inputs import settings_of, source_of
from kgml.cli.learners import learners_of
from kgml.cli.terminal import deliver, tell
from kgml.completion import complete
from kgml.export.model_file import open_any_model
from kgml.features.settings import FeatureSettings
from kgml.learners import make_learner
from kgml.messages import KgmlError
from kgml.tasks.values import refuse_for_values


def run(args: Namespace) -> None:
    learner, *others = learners_of(args).values()
    if others:
        raise KgmlError("kgml complete takes one --learner. Compare several with `kgml evaluate`.")
    refuse_for_values(unlabelled=args.unlabelled)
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
        jobs=args.jobs,
    )
    if args.output in (None, "-"):
        deliver(found.to_text())
    else:
        found.save(args.output)
        tell(f"Wrote {args.output}.")
    tell(found.summary)
