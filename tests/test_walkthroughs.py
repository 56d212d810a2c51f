"""The three walk-throughs run as they are written."""

import re
import shutil

import pytest
from pages import DOCS, assert_prints_what_it_shows, blocks

from microseg.pipeline.recipe_file import read_recipe

ANALYSIS = DOCS / "analysis.md"
SECTIONS = re.findall(r"(?ms)^## ([^\n]*)$(?:(?!^## ).)*?^```python\n(.*?)^```", ANALYSIS.read_text("utf-8"))
(_, FIRST), *LATER = SECTIONS
HEAVY = {"Spark": "pyspark", "spaCy": "spacy"}


@pytest.fixture(autouse=True)
def examples(tmp_path, monkeypatch):
    for name in ("posts.csv", "forum.txt"):
        shutil.copy(DOCS / name, tmp_path)
    monkeypatch.chdir(tmp_path)


def test_the_analysts_commands(tmp_path):
    assert_prints_what_it_shows("".join(blocks(ANALYSIS, "console")), tmp_path)


@pytest.mark.parametrize("heading", dict(LATER))
def test_each_of_the_analysts_sections_runs_after_the_first(heading):
    if heading in HEAVY:
        pytest.importorskip(HEAVY[heading], reason=f"{HEAVY[heading]} is too large for the dev extra")
    exec(FIRST + dict(LATER)[heading], {})


def test_the_data_owners(tmp_path):
    assert_prints_what_it_shows("".join(blocks(DOCS / "keeping-current.md", "console")), tmp_path)


def test_the_researchers(tmp_path):
    first, own_corpus = blocks(DOCS / "research.md", "toml")
    (tmp_path / "first.toml").write_text(first, "utf-8")
    assert_prints_what_it_shows("".join(blocks(DOCS / "research.md", "console")), tmp_path)
    (tmp_path / "own.toml").write_text(own_corpus, "utf-8")
    assert read_recipe(tmp_path / "own.toml").corpus.sources == ("ctb",)
