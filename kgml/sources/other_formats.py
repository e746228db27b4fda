"""Formats that kgml doesn't read. Each is refused by its name, with the way to convert it."""

import re
from typing import NamedTuple

from kgml.files import FilePath, start_of, suffix_of
from kgml.messages import KgmlError, Part, option

_TO_RDF = ("Save it as Turtle or RDF/XML in Protégé, or run `robot convert -i FILE -o FILE.ttl`.",)
_TO_LABELS = (
    "Write its positive and negative examples as a table with the columns `entity` and `label`,"
    " and give that as ",
    option("labels"),
    ".",
)
_TO_CSV = ("Save it as CSV.",)
_UNPACK = ("Unpack it, and name the files in it.",)
_COMMENTS = r"(?>\s|#.*\n)*+"


class _Format(NamedTuple):
    name: str
    suffixes: tuple[str, ...]
    sign: str | None  # what a file begins like
    advice: tuple[Part, ...]


_FORMATS = (
    _Format(
        "in OWL's functional syntax",
        (".ofn",),
        _COMMENTS + r"(Prefix\s*\(\s*[\w.-]*:\s*=|Ontology\s*\(\s*(<|\w+\())",
        _TO_RDF,
    ),
    _Format(
        "in OWL's Manchester syntax",
        (".omn",),
        _COMMENTS + r"(Prefix:\s*[\w.-]*:|Ontology:)\s*<",
        _TO_RDF,
    ),
    _Format("an OBO ontology", (".obo",), r"\s*(format-version:\s|\[Term\]\s+id:)", _TO_RDF),
    _Format("an OBO graph in JSON", (), r'\s*\{\s*"graphs"\s*:\s*\[', _TO_RDF),
    _Format("an HDT file", (".hdt",), r"\$HDT", ("Convert it with `hdt2rdf FILE FILE.nt`.",)),
    _Format(
        "a DL-Learner configuration",
        (),
        r'(?m)(?:.*\n)*?\s*\w+\.(positiveExamples\s*=\s*\{|type\s*=\s*"(OWL File|posNeg))',
        _TO_LABELS,
    ),
    _Format(
        "a file of Ontolearn's learning problems",
        (),
        r'(?s)\s*\{(?!.*"@).*"(posi|nega)tive_examples"\s*:',
        _TO_LABELS,
    ),
    _Format(
        "a SPARQL result in JSON or XML",
        (".srj", ".srx"),
        r'\s*(\{\s*"head"\s*:\s*\{\s*"(vars|link)"|(<\?xml[^>]*>\s*)?<sparql[\s>])',
        ("Download the result as CSV or TSV.",),
    ),
    _Format(
        "a tar archive", (".tar", ".tgz", ".tbz2", ".txz"), r"(?s).{257}ustar[\0 ][0 ]", _UNPACK
    ),
    _Format(
        "a table in JSON",
        (),
        r'(?s)\s*(\[\s*|(?=[^\n]*\}\s*\n\{))\{(?!.*"(@|[\w.-]+:[^"]*"\s*:))\s*"',
        _TO_CSV,
    ),
    _Format(
        "a workbook or an archive under another extension",
        (),
        r"PK\x03\x04",
        ("End its name in .xlsx, .ods or .zip.",),
    ),
    _Format("Parquet under another extension", (), r"PAR1\x15", ("End its name in .parquet.",)),
    _Format("a 7z or RAR archive", (".7z", ".rar"), None, _UNPACK),
    _Format("an SQLite database", (".sqlite",), r"SQLite format 3\0", _TO_CSV),
    _Format("an Arrow file", (".arrow", ".feather"), None, ("Save it as Parquet or CSV.",)),
    _Format(
        "a file of SPSS, Stata, SAS or R", (".sav", ".dta", ".sas7bdat", ".rds"), None, _TO_CSV
    ),
)


def refuse_other_format(path: FilePath) -> None:
    suffix, start = suffix_of(path), start_of(path)
    for name, suffixes, sign, advice in _FORMATS:
        if suffix in suffixes or (sign and re.match(sign, start)):
            raise KgmlError(f"{path} is {name}, which kgml doesn't read. ", *advice)
