"""A table's file, in any format, as the text of a CSV or TSV."""

import re

from kgml.files import FilePath, read_text, suffix_of
from kgml.messages import KgmlError
from kgml.sources.other_formats import refuse_other_format
from kgml.sources.tables import conversions
from kgml.sources.tables.layout import lines_in


def sheet_text(path: FilePath) -> str:
    if (suffix := suffix_of(path)) in conversions.WORKBOOKS:
        text = conversions.workbook_text(path)
    elif suffix == conversions.PARQUET:
        text = conversions.frame_text(conversions.parquet_frame(path))
    else:
        refuse_other_format(path)
        text = read_text(path).rstrip("\x1a")  # the end of a file, in DOS
    if conversions.SPARQL_HEADER.match(text):
        text = conversions.results_text(path, text)
    if "```" in text:  # pasted with Markdown's fences
        text = re.sub(r"\A\s*```\w*|(?<=[\r\n])```\s*\Z", "", text)
    if "\0" in text:  # pandas would cut the cell short there
        line = len(list(lines_in(text[: text.index("\0") + 1])))
        raise KgmlError(
            f"{path}, line {line}: there is a NUL character. Remove it, or save the"
            ' file as "CSV UTF-8".'
        )
    if not text or text.isspace():
        raise KgmlError(f"{path} is empty. Check the program or download that made it.")
    return text
