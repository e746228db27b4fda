import json
from argparse import Namespace

from kgml._util.text import visible
from kgml.cli.inputs import known_size, settings_of, source_and_task
from kgml.cli.learners import grid_of, learners_of
from kgml.cli.terminal import deliver, say, show
from kgml.evaluation import evaluate
from kgml.evaluation.numbers.results import NumberEvaluation
from kgml.evaluation.values.results import ValuesEvaluation
from kgml.learners.scikit import SupportVectorMachine
from kgml.learners.trees.tree import DecisionTree
from kgml.messages import KgmlError
from kgml.report import evaluation_curve, evaluation_report
from kgml.tasks.numbers import NumberTask, refuse_for_numbers
from kgml.tasks.task import Task
from kgml.tasks.values import ValuesTask, refuse_for_values


def run(args: Namespace) -> None:
    learners, settings = learners_of(args), settings_of(args)
    if args.curve and not any(isinstance(each, DecisionTree) for each in learners.values()):
        raise KgmlError("Only a tree has an overfitting curve. Add --learner tree.")
    for machine in (each for each in learners.values() if isinstance(each, SupportVectorMachine)):
        machine.require_room(known_size(args))
    source, task = source_and_task(args)
    if isinstance(task, ValuesTask):
        refuse_for_values(curve=args.curve or None)
    if isinstance(task, NumberTask):
        refuse_for_numbers(curve=args.curve or None)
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
        known=args.known,
    )
    if args.report:
        page = evaluation_report(evaluation, source, task, learners, settings, for_shell=True)
        deliver(page, args.report)
    if isinstance(evaluation, NumberEvaluation | ValuesEvaluation):
        if args.json:
            say("\n".join(map(json.dumps, evaluation.as_dicts())))
        else:
            show(evaluation.to_text)
        return
    assert isinstance(task, Task)
    if args.json:
        say("\n".join(json.dumps(result.as_dict()) for result in evaluation.results))
    else:
        show(lambda: visible(evaluation.to_text(args.brief), but="\n"))
    if args.curve:
        curve = evaluation_curve(evaluation, source, task, learners, settings)
        if curve is None:
            raise KgmlError(
                "A curve needs a tree that may split, and entities enough to hold back."
            )
        show(lambda: f"\n{curve}")
