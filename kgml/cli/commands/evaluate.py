import json
from argparse import Namespace

from kgml._util.text import visible
from kgml.cli.inputs import settings_of, source_and_task
from kgml.cli.learners import grid_of, learners_of
from kgml.cli.terminal import deliver, say
from kgml.evaluation import development_curve, evaluate
from kgml.learners.trees.tree import DecisionTree
from kgml.messages import KgmlError


def run(args: Namespace) -> None:
    learners, settings = learners_of(args), settings_of(args)
    trees = [name for name, each in learners.items() if isinstance(each, DecisionTree)]
    if args.curve and not trees:
        raise KgmlError("Only a tree has an overfitting curve. Add --learner tree.")
    source, task = source_and_task(args)
    evaluation = evaluate(
        source,
        task,
        learners,
        settings,
        test=args.test,
        folds=10 if args.folds is None else args.folds,
        seed=args.seed,
        grid=grid_of(args),
        beta=args.beta,
        jobs=args.jobs,
    )
    if args.report:
        from kgml.report import evaluation_report

        page = evaluation_report(evaluation, source, task, learners, settings, for_shell=True)
        deliver(page, args.report)
    if args.json:
        say("\n".join(json.dumps(result.as_dict()) for result in evaluation.results))
    else:
        say(visible(evaluation.to_text(args.brief), but="\n"))
    if args.curve:
        say(f"\n{development_curve(source, task, learners[trees[0]], settings)}")
