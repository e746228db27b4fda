from argparse import Namespace

from kgml.cli.inputs import settings_of, source_and_task
from kgml.cli.learners import learners_of
from kgml.cli.terminal import deliver, show_model, tell
from kgml.export.model import Model
from kgml.export.values import ValuesModel
from kgml.learners import with_options_it_has
from kgml.messages import KgmlError
from kgml.tasks.values import ValuesTask
from kgml.training import learn


def run(args: Namespace) -> None:
    learner, *others = learners_of(args).values()
    if others:
        raise KgmlError("kgml learn takes one --learner. Compare several with `kgml evaluate`.")
    if not learner.can_be_saved:
        raise KgmlError(
            f"A model of {learner.name} can't be read or saved as rules."
            " Score it with `kgml evaluate`, or choose another --learner."
        )
    shared = {"seed": args.seed or None, "jobs": None if args.jobs == 1 else args.jobs}
    learner = with_options_it_has(learner, {o: v for o, v in shared.items() if v is not None})
    settings = settings_of(args)
    source, task = source_and_task(args)
    model: Model | ValuesModel
    if isinstance(task, ValuesTask):
        model = learn(source, task, learner, settings, jobs=args.jobs)
    else:
        model = learn(source, task, learner, settings)
    if args.output:  # files first, so that a closed pipe can't cost them
        model.save(args.output)
    if args.report:
        from kgml.report import model_report

        page = model_report(model, source, task, learner, settings, args.jobs, for_shell=True)
        deliver(page, args.report)
    show_model(model)
    tell(f"Wrote {args.output}." if args.output else "The model was not saved; -o FILE saves it.")
