"""Every command, with its arguments."""

import re
from argparse import SUPPRESS, Action, ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from kgml import __version__
from kgml.cli import options
from kgml.messages import LEARNER_FLAGS, did_you_mean


class _Once(Action):
    """Stores an option's value. argparse's own action would let a second one replace the first."""

    def __call__(
        self, parser: ArgumentParser, args: Namespace, value: Any, flag: str | None = None
    ) -> None:
        given = vars(args).setdefault("given", set())
        if flag and self.dest in given and getattr(args, self.dest) != value:
            parser.error(f"{flag} takes one value, and is given twice.")
        given.add(self.dest)
        setattr(args, self.dest, value)


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message}\nSee `{self.prog} --help`.\n")


def _label_and_iri(text: str) -> tuple[str, str]:
    """Either may hold an =, as the label >=50K does."""
    found = re.fullmatch(r"(.*?)=\s*(<?[\w+.-]*:.*)", text)
    return (found[1].strip(), found[2].strip()) if found else options.pair(text)


def _demo(parser: ArgumentParser) -> None:
    pass


def _query(parser: ArgumentParser) -> None:
    options.add_sources(parser)
    add = parser.add_argument
    add("--query", required=True, help="a file, the name of a ready query, or SPARQL")
    add("--to", choices=["tsv", "csv", "json", "xml"], help="for SELECT and ASK (default: tsv)")
    options.add_output(parser, "write the answer here")


def _describe(parser: ArgumentParser) -> None:
    options.add_sources(parser)
    add = parser.add_argument
    add("--class", metavar="C", dest="of_class", help="list the predicates of this class")
    add("--all", action="store_true", help="list every class and predicate, not the 30 largest")


def _graph_and_task(parser: ArgumentParser) -> None:
    options.add_sources(parser)
    options.add_task(parser)
    options.add_features(parser)


def _pull(parser: ArgumentParser) -> None:
    _graph_and_task(parser)
    options.add_output(parser, "the snapshot, such as snapshot.nt.gz", required=True)


def _features(parser: ArgumentParser) -> None:
    _graph_and_task(parser)
    result = parser.add_mutually_exclusive_group(required=True)
    result.add_argument("-o", "--output", metavar="FILE", help="the table: .csv, .tsv or .arff")
    result.add_argument("--gains", action="store_true", help="list the most informative instead")
    parser.add_argument("--numeric", action="store_true", help="counts and numbers, not yes or no")
    add = parser.add_argument
    add(
        "--max-columns", metavar="N", type=options.positive, help="only the N most telling features"
    )
    add("--plain-names", action="store_true", help="names that LightGBM and XGBoost accept")
    add("--entities", metavar="FILE", help="for a table without labels, as --class alone gives")


def _learn(parser: ArgumentParser) -> None:
    _graph_and_task(parser)
    options.add_learner(parser)
    options.add_output(parser, "save the model here, as Turtle")
    add = parser.add_argument
    add("--report", metavar="FILE", help="also cross-validate, and write an HTML page")
    add("--seed", metavar="N", type=int, help="for a learner that draws at random (default: 0)")


def _evaluate(parser: ArgumentParser) -> None:
    _graph_and_task(parser)
    options.add_learner(parser, several=True)
    group = parser.add_argument_group("the evaluation")
    add = group.add_mutually_exclusive_group().add_argument
    add(
        "--test", metavar="FILE", help="a table of labels, a second data table, or held-out triples"
    )
    add("--folds", metavar="K", type=int, help="cross-validate in K folds (default: 10)")
    add = group.add_argument
    add("--seed", metavar="N", type=int, default=0, help="shuffles the folds (default: 0)")
    searched = "search these values of an option inside each fold; repeatable"
    add("--grid", metavar="NAME=V1,V2", type=options.pair, action="append", help=searched)
    add(
        "--known", metavar="FILE", action="append", help="more true triples, for values; repeatable"
    )
    add("--beta", metavar="B", type=float, default=1.0, help="also give F-beta")
    add("--report", metavar="FILE", help="also write an HTML page")
    add = group.add_mutually_exclusive_group().add_argument
    add("--brief", action="store_true", help="print only the table of learners")
    add("--curve", action="store_true", help="also print the tree's overfitting curve")
    add("--json", action="store_true", help="print one JSON object a learner, a line each")


def _predict(parser: ArgumentParser) -> None:
    options.add_model(parser)
    options.add_sources(parser)
    options.add_entities(parser, "a table's rows, or else the model's class")
    add = parser.add_argument
    add("--explain", action="store_true", help="give the reasons, and the triples behind them")
    add("--least-certain", action="store_true", help="list first what is most worth labelling")
    forms = "default: as -o ends, or text on a terminal, or else tsv"
    add("--to", choices=["text", "tsv", "csv", "turtle"], help=forms)
    options.add_output(parser, "write the predictions here")


def _complete(parser: ArgumentParser) -> None:
    options.add_sources(parser)
    add = parser.add_mutually_exclusive_group(required=True).add_argument
    add("--target", metavar="P", help="learn and complete this predicate; ^P its subjects, '*' all")
    add("--model", metavar="FILE", help="a model of values that `kgml learn` saved")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--class", metavar="C", dest="of_class", help="only the members of this class")
    add("--entities", metavar="FILE", help="a table with an entity column, or one IRI a line")
    parser.add_argument("--sample", metavar="N", type=options.positive, help="at most N entities")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--min-precision", metavar="X", type=float, help="the least probability (default: 0.8)")
    add("--best", metavar="K", type=options.positive, help="K an entity, however unlikely")
    parser.add_argument(
        "--explain", action="store_true", help="give the triples behind each reason"
    )
    options.add_triples_output(parser)
    drawn = "also write an HTML page, with precision against coverage"
    parser.add_argument("--report", metavar="FILE", help=drawn)
    options.add_features(parser)
    options.add_learner(parser)
    # Those for classes alone are still parsed, so that the error can say why they don't apply.
    hidden = "hierarchy", "hypernyms", "pruning", "class_weight", "kernel", "gamma", "unlabelled"
    helps = dict.fromkeys(hidden, SUPPRESS) | {
        "depth": "1 or 2, for paths of 2 or 3 steps to a value (default: 2)",
        "learner": "one that learns values, such as bayes (default: tree)",
        "max_conditions": "the most, for bayes",
    }
    for action in parser._actions:
        action.help = helps.get(action.dest, action.help)


def _audit(parser: ArgumentParser) -> None:
    options.add_sources(parser)
    add = parser.add_mutually_exclusive_group().add_argument
    add("--target", metavar="P", help="learn and judge this predicate or column; '*' for all")
    add("--model", metavar="FILE", help="a model that `kgml learn` saved")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--class", metavar="C", dest="of_class", help="only the triples of this class's members")
    add("--triples", metavar="FILE", help="judge these, whether or not the graph has them")
    add = parser.add_argument
    add("--labels", metavar="FILE", help="judge a table with the columns entity and label")
    add("--as", dest="kind", choices=["classes", "number", "values"], help="the kind of the target")
    add("--first", metavar="N", type=options.positive, help="only the N least believable")
    add("--explain", action="store_true", help="give the triples behind each expected value")
    options.add_triples_output(parser)
    options.add_features(parser)
    options.add_learner(parser)


def _link(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("table", metavar="TABLE", help="a CSV, TSV, xlsx or Parquet file with a column of names")
    options.add_sources(parser)
    add("--column", metavar="NAME", required=True, help="the header of the names")
    add("--class", metavar="C", dest="of_class", help="link only to members of this class")
    add("--doubts", metavar="FILE", help="write the rows that are left empty, with candidates")
    options.add_output(parser, "write the table here, with an entity column")


def _extract(parser: ArgumentParser) -> None:
    options.add_sources(parser)
    texts = "text files, folders of them, or tables with a column `text`"
    parser.add_argument(
        "--text", metavar="PATH", nargs="+", action="extend", required=True, help=texts
    )
    add = parser.add_mutually_exclusive_group(required=True).add_argument
    add("--target", metavar="P", action="append", help="a predicate to learn; repeatable; '*' all")
    add("--model", metavar="FILE", help="a model that --save-model wrote")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--min-precision", metavar="X", type=float, help="the least probability (default: 0.8)")
    add("--best", metavar="K", type=options.positive, help="K a subject, however unlikely")
    doubtful = "list the N candidates most worth labelling (default: 50)"
    add("--least-certain", metavar="N", type=options.positive, nargs="?", const=50, help=doubtful)
    add = parser.add_argument
    add("--labels", metavar="FILE", help="that list, with right or wrong in its column `label`")
    add("--save-model", metavar="FILE", help="save the model here, as Turtle")
    add("--report", metavar="FILE", help="also write an HTML page, with sentences and the model")
    options.add_triples_output(parser)
    add = parser.add_argument_group("the learner").add_argument
    add("--learner", metavar="NAME", help="logistic (default), bayes or tree")
    add("--max-conditions", metavar="N", type=options.positive, help="the most (default: 50)")
    add("--max-leaves", metavar="N", type=options.positive, help="the most leaves, for tree")
    add("--set", metavar="NAME=VALUE", type=options.pair, action="append", help="any other option")
    parser.set_defaults(unlabelled=None, **dict.fromkeys(LEARNER_FLAGS))


def _rules(parser: ArgumentParser) -> None:
    options.add_model(parser)
    add = parser.add_argument
    least = "list only the rules that are at least so precise, from 0 to 1"
    add("--min-precision", metavar="X", type=float, default=0.0, help=least)
    add("--json", action="store_true", help="print one JSON object a rule, a line each")


def _add_min_precision(parser: ArgumentParser) -> None:
    least = "for values, the least probability of a triple (default: 0.8), or of an owl chain"
    parser.add_argument("--min-precision", metavar="X", type=float, help=least)


def _export(parser: ArgumentParser) -> None:
    options.add_model(parser)
    options.add_sources(parser, needed=False)
    options.add_entities(parser, "the model's class, or else whatever has a tested predicate")
    add = parser.add_argument
    formats = ["owl", "manchester", "sparql", "shacl", "text", "dot", "svg"]
    which = "owl, given a SOURCE, adds the closure (default: manchester for .omn)"
    add("--to", choices=formats, help=which)
    named = "name a label's class in owl or manchester; repeatable"
    add("--name", metavar="LABEL=IRI", type=_label_and_iri, action="append", help=named)
    add("--syntax", choices=["turtle", "xml"], help="of owl (default: xml for .owl, .rdf and .xml)")
    _add_min_precision(parser)
    options.add_output(parser, "write the export here")


def _verify(parser: ArgumentParser) -> None:
    options.add_model(parser)
    options.add_sources(parser)
    options.add_entities(parser, "those to which the rules apply")
    parser.add_argument(
        "--format",
        choices=["sparql", "shacl", "owl"],
        action="append",
        help="check only this export; repeatable (default: all whose engine is installed)",
    )
    limit = "the time for shacl and owl, each, and for the sparql of values (default: 60)"
    parser.add_argument("--seconds", metavar="S", type=float, default=60, help=limit)
    _add_min_precision(parser)


def _cluster(parser: ArgumentParser) -> None:
    options.add_sources(parser)
    options.add_entities(parser, "a table's rows")
    options.add_features(parser)
    add = parser.add_argument
    add("-k", "--clusters", metavar="K", type=int, default=3, help="how many (default: 3)")
    add("--method", default="em", help="em (default), poisson, kmeans, ward, complete or average")
    add("--distance", default="euclidean", help="euclidean (default), manhattan or cosine")
    add("--seed", metavar="N", type=int, default=0, help="for the random starts (default: 0)")
    add("--assignments", metavar="FILE", help="write each entity's cluster, as a table of labels")
    options.add_output(parser, "save the clusters' rules as a model")


# Each command's arguments, its summary, and an example.
COMMANDS: dict[str, tuple[Callable[[ArgumentParser], None], str, str]] = {
    "demo": (_demo, "learn from a bundled piece of WordNet, into ./kgml-demo", ""),
    "describe": (_describe, "list a graph's classes and predicates", "dbpedia --class dbo:Band"),
    "query": (_query, "run a SPARQL query", "bands.ttl --query 'ASK { ?band a dbo:Band }'"),
    "pull": (
        _pull,
        "save the triples that a task needs, to learn offline",
        "dbpedia --class dbo:Band --target dbo:genre -o bands.nt.gz",
    ),
    "features": (_features, "write the feature table", "bands.ttl --target dbo:genre -o t.csv"),
    "learn": (
        _learn,
        "learn a model, show it and save it",
        "dbpedia --class dbo:Band --target dbo:genre -o genre.ttl",
    ),
    "evaluate": (
        _evaluate,
        "score learners on entities that they have not seen",
        "weather.arff --target play --learner tree --learner bayes",
    ),
    "predict": (_predict, "label entities with a model", "genre.ttl bands.ttl --class dbo:Band"),
    "complete": (
        _complete,
        "suggest the triples that a graph lacks",
        "bands.ttl --target dbo:genre",
    ),
    "audit": (_audit, "list a graph's least believable triples", "bands.ttl --target dbo:genre"),
    "link": (
        _link,
        "join a table to a graph by name",
        "films.csv dbpedia --column title -o out.csv",
    ),
    "extract": (
        _extract,
        "find the triples that a text states and a graph lacks",
        "bands.ttl --text articles/ --target dbo:hometown",
    ),
    "rules": (_rules, "list short rules that stand alone", "genre.ttl --min-precision 0.9"),
    "export": (_export, "write a model as rules or as a picture", "genre.ttl --to owl"),
    "verify": (_verify, "check that exported rules answer as the model", "genre.ttl bands.ttl"),
    "cluster": (_cluster, "group entities, with a rule for each group", "iris.arff -k 3"),
}


def parse(argv: Sequence[str]) -> Namespace:
    """Each command has its own parser, since subparsers can't take options between sources."""
    if not argv or argv[0] not in COMMANDS:
        _no_command(argv)
    name = argv[0]
    add_arguments, summary, example = COMMANDS[name]
    parser = _Parser(
        prog=f"kgml {name}",
        description=f"{summary[0].upper()}{summary[1:]}.",
        epilog=example and f"example:\n  kgml {name} {example}",
        formatter_class=RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.register("action", None, _Once)
    add_arguments(parser)
    parser.usage = " ".join(["%(prog)s", *_needed(parser), "[options]"])
    args, unknown = parser.parse_known_intermixed_args(argv[1:], Namespace(command=name))
    if unknown:
        flags = [flag for action in parser._actions for flag in action.option_strings]
        hint = did_you_mean(unknown[0].partition("=")[0], flags)
        parser.error(f"kgml {name} does not take {unknown[0]!r}.{hint}")
    return args


def _needed(parser: ArgumentParser) -> list[str]:
    """A short usage line: argparse's own would list thirty options that the help lists again."""
    shapes = {None: "{}", "+": "{}...", "*": "[{}...]"}
    return [
        f"{action.option_strings[0]} {action.metavar or '|'.join(action.choices or ['QUERY'])}"
        if action.option_strings
        else shapes[action.nargs].format(action.metavar)  # type: ignore[index]
        for action in parser._actions
        if action.required or not action.option_strings
    ]


def _no_command(argv: Sequence[str]) -> NoReturn:
    listed = "".join(f"  {name:<10}{summary}\n" for name, (_, summary, _) in COMMANDS.items())
    parser = _Parser(
        prog="kgml",
        usage="kgml COMMAND ...",
        description="Learn readable models from knowledge graphs, and publish them as RDF/OWL"
        f" rules.\n\ncommands:\n{listed}",
        epilog="Start with `kgml demo`. `kgml COMMAND --help` lists a command's options.",
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"kgml {__version__}")
    if not argv or argv[0] == "help":
        parse([*argv[1:2], "--help"])
    parser.parse_known_args(argv[:1])
    parser.error(f"There is no command {argv[0]!r}.{did_you_mean(argv[0], COMMANDS)}")
