from argparse import Namespace

from kgml.cli.inputs import source_of
from kgml.cli.learners import learners_of
from kgml.cli.terminal import deliver, tell
from kgml.cli.triples import check_output, deliver_triples
from kgml.export.triples import syntax_of
from kgml.extraction import extract
from kgml.files import refuse_to_replace
from kgml.messages import LEARNER_FLAGS, KgmlError


def run(args: Namespace) -> None:
    if args.output and syntax_of(args.output) and args.least_certain:
        raise KgmlError("--least-certain writes a table to label. End the name in .tsv or .csv.")
    check_output(args)
    learner = None
    if args.learner or args.set or any(getattr(args, name) is not None for name in LEARNER_FLAGS):
        args.learner = [args.learner or "logistic"]
        (learner,) = learners_of(args).values()
    source = source_of(args)
    found = extract(
        source,
        args.text,
        args.target,
        model=args.model,
        min_precision=args.min_precision,
        best=args.best,
        least_certain=args.least_certain,
        labels=args.labels,
        learner=learner,
    )
    for output in filter(None, [args.output, args.report, args.save_model]):
        refuse_to_replace(output, found.files)  # those in a folder are known only now
    if args.save_model:
        found.model.save(args.save_model)
        tell(f"Wrote {args.save_model}. Read it with `kgml export {args.save_model} --to text`.")
    if args.report:
        from kgml.report.text import text_page

        deliver(text_page(found, source, for_shell=True), args.report)
    deliver_triples(found, source, args)
    tell(found.summary)
