"""The manual's pages, their blocks of code, and running the commands in those."""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"

# What another run or processor changes: ids, seconds, scores, and how many sentences two models differ on.
_VARYING = re.compile(r"\b\d{8}-\d{6}-\w+|-[0-9a-f]{8,16}\b|\d+ s\b|(?:\d+ +(?=[+-]\d))?[+-]?\d+\.\d+|─+")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def assert_prints_what_it_shows(session, folder):
    """Run each `$ command` of a console block, with no data sets and no network. `...` stands for any text."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("MICROSEG_")}
    environment |= {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}", "MICROSEG_OFFLINE": "1"}
    for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", session, re.MULTILINE):
        done = subprocess.run(command, shell=True, cwd=folder, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        wanted, printed = (" ".join(_VARYING.sub("#", text).split()) for text in (shown, done.stdout))
        wanted = re.sub(r" ?\.\.\. ?", "...", wanted)
        assert doctest.OutputChecker().check_output(wanted, printed, doctest.ELLIPSIS), f"$ {command}\n{done.stdout}"
