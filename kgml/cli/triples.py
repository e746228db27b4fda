"""What `complete`, `audit` and `extract` share: one learner in, and weighed triples out."""

from argparse import Namespace
from collections.abc import Callable

from kgml.cli.explained import explained_table
from kgml.cli.learners import learners_of
from kgml.cli.listing import is_for_reading, triples_listed
from kgml.cli.terminal import deliver, tell
from kgml.export.triples import HEADER, WeighedTriples, as_row, delimiter_of, syntax_of
from kgml.learners import make_learner
from kgml.learners.base import Learner
from kgml.messages import KgmlError
from kgml.models.explanations import Explanation
from kgml.sources.base import Source


def chosen_learner(args: Namespace, command: str) -> Learner | None:
    """None for the default, which goes with a saved model too."""
    learner, *others = learners_of(args).values()
    if others:
        raise KgmlError(
            f"kgml {command} takes one --learner. Compare several with `kgml evaluate`."
        )
    return None if learner == make_learner("tree") else learner


def check_output(args: Namespace) -> None:
    is_rdf = args.output and syntax_of(args.output)  # a bad name is refused here too
    if args.to and (is_rdf or delimiter_of(args.output or "") == ","):
        raise KgmlError(f"--to {args.to} does not fit the name {args.output}. Leave out --to.")
    if is_rdf and getattr(args, "explain", False):
        raise KgmlError("--explain goes with a table. The triples name the rule that fired.")


def deliver_triples(
    found: WeighedTriples,
    source: Source,
    args: Namespace,
    explain: Callable[[], list[Explanation]] | None = None,
) -> None:
    """`explain` is given if the reasons' own triples are wanted."""
    if is_for_reading(args):
        deliver(triples_listed(found, source, explain() if explain else None), args.output)
    elif explain:
        delimiter = delimiter_of(args.output or "") if args.output or args.to else None
        deliver(explained_table(HEADER, map(as_row, found), explain(), delimiter), args.output)
    elif args.output in (None, "-"):
        deliver(found.to_text())
    else:
        found.save(args.output)
        tell(f"Wrote {args.output}.")
