"""docs/analysis.md runs as it is written. Its first block of Python comes before each of the others."""

import re
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from microseg.cli.main import app

DOCS = Path(__file__).parents[1] / "docs"
SECTIONS = re.findall(r"(?ms)^## (.*?)$.*?^```(\w+)\n(.*?)^```", (DOCS / "analysis.md").read_text("utf-8"))
[COMMAND] = (code for _, language, code in SECTIONS if language == "console")
(_, FIRST), *LATER = ((heading, code) for heading, language, code in SECTIONS if language == "python")
HEAVY = {"Spark": "pyspark", "spaCy": "spacy"}


@pytest.fixture(autouse=True)
def export(tmp_path, monkeypatch):
    shutil.copy(DOCS / "posts.csv", tmp_path)
    monkeypatch.chdir(tmp_path)


def test_the_command_prints_the_words_and_counts_that_are_shown():
    command, *shown = COMMAND.splitlines()
    printed = CliRunner().invoke(app, command.split()[2:], catch_exceptions=False).stdout.splitlines()
    assert sorted(line.split()[:4] for line in printed) == sorted(line.split()[:4] for line in shown)


@pytest.mark.parametrize("heading", dict(LATER))
def test_a_section_runs(heading):
    if heading in HEAVY:
        pytest.importorskip(HEAVY[heading], reason=f"{HEAVY[heading]} is too large for the dev extra")
    exec(FIRST + dict(LATER)[heading], {})
