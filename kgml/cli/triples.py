"""What `complete`, `audit` and `extract` share: one learner in, and weighed triples out."""

from argparse import Namespace
from collections.abc import Callable

from kgml.cli.explained import explained_table
from kgml.cli.learners import learners_of
from kgml.cli.terminal import deliver, tell
from kgml.export.triples import HEADER, WeighedTriples, as_row, delimiter_of, syntax_of
from kgml.learners import make_learner
from kgml.learners.base import Learner
from kgml.messages import KgmlError
from kgml.models.explanations import Explanation


def chosen_learner(args: Namespace, command: str) -> Learner | None:
    """None for the default, which goes with a saved model too."""
    learner, *others = learners_of(args).values()
    if others:
        raise KgmlError(
            f"kgml {command} takes one --learner. Compare several with `kgml evaluate`."
        )
    return None if learner == make_learner("tree") else learner


def check_output(args: Namespace) -> None:
    if args.output and syntax_of(args.output) and args.explain:  # a bad name is refused here too
        raise KgmlError("--explain goes with a table. The triples name the rule that fired.")


def deliver_triples(
    found: WeighedTriples, explain: Callable[[], list[Explanation]], args: Namespace
) -> None:
    if args.explain:
        delimiter = delimiter_of(args.output) if args.output else None
        deliver(explained_table(HEADER, map(as_row, found), explain(), delimiter), args.output)
    else:
        deliver_table_or_triples(found, args.output)


def deliver_table_or_triples(found: WeighedTriples, output: str | None) -> None:
    if output is None or output == "-":
        deliver(found.to_text())
    else:
        found.save(output)
        tell(f"Wrote {output}.")
