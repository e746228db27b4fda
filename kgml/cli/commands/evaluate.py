import json
from argparse import Namespace

from kgml.cli.inputs import settings_of, source_and_task
from kgml.cli.learners import grid_of, learners_of, with_full_labels
from kgml.cli.terminal import deliver, say
from kgml.errors import KgmlError
from kgml.evaluation import development_curve, evaluate
from kgml.evaluation.tables import summary_rows
from kgml.export.plain import columns, visible
from kgml.learners.curve import Curve
from kgml.learners.tree import DecisionTree
from kgml.sources.base import Source
from kgml.task import Task, make_task

_CURVE_ROWS = 25


def run(args: Namespace) -> None:
    learners, settings = learners_of(args), settings_of(args)
    trees = [name for name, each in learners.items() if isinstance(each, DecisionTree)]
    if args.curve and not trees:
        raise KgmlError("Only a tree has an overfitting curve. Add --learner tree.")
    source, task = source_and_task(args)
    learners = {name: with_full_labels(each, source.names) for name, each in learners.items()}
    test = None
    if args.test:
        source, test = _test_task(source, task, args)
    evaluation = evaluate(
        source,
        task,
        learners,
        settings,
        test=test,
        folds=10 if args.folds is None else args.folds,
        seed=args.seed,
        grid=grid_of(args),
        beta=args.beta,
        jobs=args.jobs,
    )
    if args.report:
        from kgml.report import evaluation_report

        deliver(evaluation_report(evaluation, source, task, learners, settings), args.report)
    if args.json:
        say("\n".join(json.dumps(result.as_dict()) for result in evaluation.results))
    elif args.brief:
        rows = summary_rows(evaluation)
        say("\n".join([evaluation.method, "", *columns(rows, "<" + ">" * len(rows[0]))]))
    else:
        say(visible(str(evaluation), but="\n"))
    if args.curve:
        say(_curve_text(development_curve(source, task, learners[trees[0]], settings)))


def _test_task(source: Source, task: Task, args: Namespace) -> tuple[Source, Task]:
    from kgml.sources.matching import held_out_table

    source, labels = held_out_table(source, args.test, task.target)
    kept = sorted(set(task.labels) & set(labels.values())) if args.label or args.top else ()
    return source, make_task(
        source,
        labels=labels,
        target=task.target,
        of_class=task.of_class,
        only=kept,
        positive=args.positive,
    )


def _curve_text(curve: Curve) -> str:
    every = -(-len(curve.points) // _CURVE_ROWS)
    points = sorted({*curve.points[::every], curve.points[-1], curve.chosen})
    rows = [("leaves", "training", "development", "")]
    for point in points:
        mark = "<- chosen" * (point == curve.chosen)
        rows.append((str(point.leaves), f"{point.training:.3f}", f"{point.development:.3f}", mark))
    told = f"Accuracy as a tree grows on {curve.trained_on:,} entities,"
    return "\n".join(["", f"{told} with {curve.held_back:,} held back", "", *columns(rows, ">>><")])
