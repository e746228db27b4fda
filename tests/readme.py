"""The README's screen of output, cut from the demo's. `python -m tests.readme` writes it anew."""

import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

README = Path(__file__).parent.parent / "README.md"
SCREEN = re.compile(r"(?<=^```text\n).*?(?=^```$)", re.M | re.S)


def screen(demo):
    """The tree whole, the first axiom, and the three likeliest triples. `...` marks each cut."""
    steps = {step.split()[2]: step for step in re.split(r"(?m)^(?=\$ kgml )", demo)[1:]}
    tree = steps["learn"].split("\n\n")[0]
    export, axiom = steps["export"].split("\n\n")[:2]
    command, *triples = re.split(r"\n(?= *\d+%  )", steps["complete"].split("\n\n")[0])
    first = [export.split("\n")[0], "$ cat tree.omn", "...", axiom, "..."]
    return "\n".join([tree, "", *first, "", command, *triples[:3], "...", ""])


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "kgml", "demo"]
        said = subprocess.check_output(command, cwd=folder, encoding="utf-8")
    text = SCREEN.sub(lambda _: screen(said), README.read_text(encoding="utf-8"), count=1)
    README.write_text(text, encoding="utf-8")
