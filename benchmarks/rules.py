"""Do held-out entities bear out the precision that rules claim? Prints a Markdown table.

python -m benchmarks.rules [--folds N] [--min-precision X] [TASK]...

Each of five folds is learned on four fifths, and its rules are tested on the rest. The precisions
are pooled over every time that a rule applies to a held-out entity.
"""

import argparse
import logging
from typing import NamedTuple

import numpy as np
from sklearn.model_selection import StratifiedKFold

import kgml
from benchmarks.tasks import load_tasks
from kgml.truth import truth_of


class Trial(NamedTuple):
    rule: object
    applied: int  # held-out entities that meet its premises
    right: int


def trials(source, task, settings=None, folds=5):
    """Each rule of each of the first folds, with how it did on that fold's entities."""
    entities, labels = np.array(task.entities, object), np.array(task.labels, object)
    splits = StratifiedKFold(5, shuffle=True, random_state=0).split(entities, labels.astype(str))
    for _, test in list(splits)[:folds]:
        held = list(entities[test])
        model = kgml.learn(source, task.without(set(held)), "tree", settings, held)
        conditions = model.predictor.conditions
        true = dict(
            zip(conditions, truth_of(conditions, source, held, held).toarray().T > 0, strict=True)
        )
        for rule in kgml.rules(model):
            meets = np.all([true[condition] == holds for condition, holds in rule.premises], axis=0)
            yield Trial(rule, int(meets.sum()), int((labels[test][meets] == rule.label).sum()))


def pooled(tried):
    """The precision that the rules claim, and the one that they had."""
    applied = sum(trial.applied for trial in tried) or np.nan
    claimed = sum(trial.applied * trial.rule.precision for trial in tried)
    return claimed / applied, sum(trial.right for trial in tried) / applied


def row(name, tried, folds):
    premises = sum(len(trial.rule.premises) for trial in tried) / max(len(tried), 1)
    claimed, held = pooled(tried)
    applied = sum(trial.applied for trial in tried)
    cells = f"{len(tried) / folds:.1f} | {premises:.1f} | {applied:,} | {claimed:.3f} | {held:.3f}"
    print(f"| {name} | {cells.replace('nan', '')} |", flush=True)


def main():
    tasks = load_tasks()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", metavar="TASK", default=list(tasks)[:10])
    parser.add_argument("--folds", type=int, default=5, choices=range(1, 6))
    parser.add_argument("--min-precision", type=float, default=0.8)
    options = parser.parse_args()
    logging.getLogger("kgml").setLevel(logging.ERROR)
    print("| Task | Rules | Premises a rule | Times applied | Claimed | Held out |")
    print("|---|--:|--:|--:|--:|--:|")
    everything = []
    for name in options.tasks:
        source = tasks[name].open()
        tried = trials(source, tasks[name].task(source), tasks[name].settings, options.folds)
        tried = [trial for trial in tried if trial.rule.precision >= options.min_precision]
        row(name, tried, options.folds)
        everything += tried
    row("all", everything, options.folds)


if __name__ == "__main__":
    main()
