"""Runs a page of the manual as a reader would, but in this process: most of the time of a small
example would go to starting Python."""

import io
import json
import re
import shlex
import subprocess
import textwrap
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

from kgml.cli import main

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(
    r"^(?P<skip> *<!-- not run -->\n)? *```(?P<kind>\w*)\n(?P<code>.*?)^ *```$", re.M | re.S
)
# A `text` block right after an example is what the example prints.
SHOWN = re.compile(r"\s*```text\n(.*?)^```$", re.M | re.S)
COMMAND = re.compile(r"^kgml ((?:'[^']*'|\\\n|[^'\n|>])*)(.*)\n", re.M)
# The pages write these as prefixes, to fit a row on a line.
SHORTENED = {
    "http://dbpedia.org/resource/": "dbr:",
    "urn:kgml:synset#": "synset:",
}


class Screen(io.StringIO):
    encoding = "utf-8"


def page_of_notebook(text):
    cells = [cell for cell in json.loads(text)["cells"] if cell["cell_type"] == "code"]
    return "".join(f"```python\n{''.join(cell['source'])}\n```\n" for cell in cells)


def bash(commands, given=""):
    done = subprocess.run(
        ["bash", "-e", "-c", commands], input=given, capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def run_shell(code):
    """What the commands print, notes included."""
    screen = Screen()
    *steps, last = COMMAND.split(code)
    for before, arguments, pipe in zip(steps[::3], steps[1::3], steps[2::3], strict=True):
        screen.write(bash(before))
        assert "$" not in re.sub("'[^']*'", "", arguments), "No shell expands these arguments"
        output = Screen() if pipe else screen
        with redirect_stdout(output), redirect_stderr(screen):
            status = main(shlex.split(arguments.replace("\\\n", "")))
        assert status == 0, screen.getvalue()
        if pipe:
            screen.write(bash(f"cat {pipe}", output.getvalue()))
    return screen.getvalue() + bash(last)


def run_python(code, variables):
    with redirect_stdout(Screen()) as screen:
        exec(code, variables)
    return screen.getvalue()


def plain(text):
    for namespace, prefix in SHORTENED.items():
        text = text.replace(namespace, prefix)
    return " ".join(text.split())


def shows(shown, printed):
    """Whether the page gives this output. It may wrap lines, and `...` stands for any text."""
    parts = [re.escape(part.strip()) for part in plain(shown).split("...")]
    return re.fullmatch(".*".join(parts), plain(printed)) is not None


def run_page(page):
    """Run the blocks in order, in the current folder. The Python blocks share their variables."""
    variables, wrong = {}, []
    for block in BLOCK.finditer(page):
        if block["kind"] in ("python", "sh") and not block["skip"]:
            code = textwrap.dedent(block["code"])
            printed = run_shell(code) if block["kind"] == "sh" else run_python(code, variables)
            shown = SHOWN.match(page, block.end())
            if shown and not shows(shown[1], printed):
                wrong.append(f"{code}now prints:\n{printed}")
    assert not wrong, "\n".join(wrong)
    return variables
