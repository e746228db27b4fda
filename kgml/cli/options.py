"""The groups of options that several commands share."""

from argparse import ArgumentParser, ArgumentTypeError

from kgml.learners import LEARNERS


def pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"{text!r} needs an = between the name and the value")
    return name.strip(), value.strip()


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def add_model(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a model that `kgml learn` saved")


def add_sources(parser: ArgumentParser, needed: bool = True) -> None:
    parser.add_argument(
        "sources",
        metavar="SOURCE",
        nargs="+" if needed else "*",
        help="an RDF file, a table (CSV, TSV, xlsx, Parquet, ARFF), an endpoint's URL, or"
        " dbpedia, wikidata or wordnet; several are one graph",
    )
    add = parser.add_argument_group("reading the source").add_argument
    add("--graph", metavar="IRI", help="read only this named graph")
    add("--language", metavar="TAG", help="read text only in this language, such as en")
    add("--decimal", metavar="MARK", help="the mark before decimals in tables, . or ,")
    add("--date-order", choices=["dmy", "mdy"], help="of dates such as 01/02/2024 in tables")
    add("--entity-column", metavar="NAME", help="the column of entities in tables; '' for none")
    add("--prefix", metavar="P=IRI", type=pair, action="append", help="declare a prefix")
    add("--refresh", action="store_true", help="read the sources again, past the cache")


def add_task(parser: ArgumentParser) -> None:
    add = parser.add_argument_group(
        "the task",
        "Give --target, --labels or --instances. Prefixed names work for any IRI, and"
        " a unique label for a class or a target.",
    ).add_argument
    add(
        "--target",
        metavar="P",
        help="the predicate or column to learn; ^P for subjects, '*' for all",
    )
    kinds = "one label, one number or date, or any IRIs (default: as suits the target)"
    add("--as", dest="kind", choices=["classes", "number", "values"], help=kinds)
    add("--class", metavar="C", dest="of_class", help="only members of this class")
    add("--labels", metavar="FILE", help="a table with the columns entity and label")
    add("--instances", metavar="QUERY", help="a SELECT of ?entity ?label: a file, name or text")
    add("--label", metavar="L", action="append", help="keep this label; repeatable")
    add("--top", metavar="N", type=positive, help="keep the N most frequent labels")
    add("--positive", metavar="L", help="learn this label against all the others")
    add("--sample", metavar="N", type=positive, help="at most N entities, picked reproducibly")


def add_features(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("features").add_argument
    add("--depth", metavar="N", type=int, help="the longest path, 1 to 3 steps (default: 2)")
    hidden = "never use this predicate, class or value; * is any text"
    add("--exclude", metavar="P", action="append", help=hidden)
    add("--keep", metavar="P", action="append", help="use it though the leak guard objects")
    add("--hierarchy", metavar="P", action="append", help="P leads upwards, or ^P does")
    add("--hypernyms", action="store_true", help="also test for any word under a WordNet synset")
    add("--budget", metavar="N", type=positive, help="the most triples to read")


def add_learner(parser: ArgumentParser, several: bool = False) -> None:
    add = parser.add_argument_group("the learner").add_argument
    names = f"{', '.join(LEARNERS)} (default: tree){'; repeatable' * several}"
    add("--learner", metavar="NAME", action="append", help=names)
    add("--max-depth", metavar="N", type=int, help="the most questions on the way to a leaf")
    add("--max-leaves", metavar="N", type=positive, help="the most leaves")
    add(
        "--max-conditions", metavar="N", type=positive, help="the most, for bayes, logistic, linear"
    )
    add("--min-leaf", metavar="N", type=positive, help="the fewest entities in a leaf")
    add("--pruning", metavar="HOW", help="error, reduced_error, depth or none")
    add("--class-weight", metavar="WEIGHTS", help="balanced, or LABEL=WEIGHT,LABEL=WEIGHT")
    add("--kernel", metavar="NAME", help="for svm: rbf, linear, poly or sigmoid")
    add("--gamma", metavar="G", help="for svm: a number, scale or auto")
    add("--set", metavar="NAME=VALUE", type=pair, action="append", help="any other option")
    add("--unlabelled", metavar="FILE", help="more entities, from which bayes also learns")
    add("--jobs", metavar="N", type=int, default=1, help="cores to use, or -1 for all")


def add_entities(parser: ArgumentParser, otherwise: str) -> None:
    group = parser.add_argument_group("the entities", f"Without these: {otherwise}.")
    add = group.add_mutually_exclusive_group().add_argument
    add("--entities", metavar="FILE", help="a table with an entity column, or one IRI a line")
    add("--class", metavar="C", dest="of_class", help="the members of this class")
    group.add_argument("--sample", metavar="N", type=positive, help="at most N of them")


def add_output(parser: ArgumentParser, what: str, required: bool = False) -> None:
    parser.add_argument("-o", "--output", metavar="FILE", required=required, help=what)


def add_triples_output(parser: ArgumentParser) -> None:
    forms = "a list to read, or the table (default: text on a terminal, or else tsv)"
    parser.add_argument("--to", choices=["text", "tsv"], help=forms)
    add_output(parser, "write the table here or, if it ends as RDF does, the triples")
