"""The manual's examples run, its links lead somewhere, and its reference has each name of the code once."""

import inspect
import json
import re
import subprocess
import sys
from typing import get_args

import pytest
from pages import DOCS, ROOT, assert_prints_what_it_shows, blocks
from pydantic import BaseModel
from typer.main import get_command

import microseg
from microseg.cli.main import app
from microseg.models.kinds import kind_named
from microseg.pipeline.recipe import Recipe

PAGES = sorted([*ROOT.glob("*.md"), *DOCS.glob("*.md")])


@pytest.mark.parametrize("page", [ROOT / "README.md", DOCS / "reference.md", DOCS / "jieba.md"], ids=lambda p: p.name)
def test_python_examples_run(page, tmp_path):
    code = "\n".join(blocks(page, "python"))
    assert "assert" in code
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_command_examples_print_what_they_show(tmp_path):
    [session] = blocks(DOCS / "commands.md", "console")
    assert_prints_what_it_shows(session, tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("english", [ROOT / "README.md", DOCS / "keeping-current.md"], ids=lambda page: page.name)
def test_the_chinese_page_has_the_same_code_sections_rows_and_items(english):
    def outline(page):
        marks = re.findall(r"^(#+|\||-) ", page.read_text("utf-8"), re.MULTILINE)
        return marks, blocks(page, "python"), blocks(page, "console")

    assert outline(english.with_suffix(".zh.md")) == outline(english)


def rows_by_heading(page):
    """Under each heading, the name in code at the start of each table row, and the cell after it."""
    _, *parts = re.split(r"^#+ (.*)", (DOCS / page).read_text("utf-8"), flags=re.MULTILINE)
    rows = (re.findall(r"^\| `([\w.-]+)[^`]*` \| ?(.*?) ?\|", part, re.MULTILINE) for part in parts[1::2])
    return dict(zip(parts[::2], rows, strict=True))


def settings_in(annotation):
    """The class of settings that a field holds, if any."""
    if inspect.isclass(annotation) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(settings_in, get_args(annotation))), None)


def defaults_of(settings):
    found = {}
    for name, field in settings.model_fields.items():
        inner = settings_in(field.annotation)
        nested = {f"{name}.{key}": value for key, value in defaults_of(inner).items()} if inner else None
        found |= nested or {field.alias or name: field.default}
    return found


def test_each_recipe_key_stands_once_with_its_default():
    tables = {name: settings_in(field.annotation) for name, field in Recipe.model_fields.items()}
    named = ("sources", "dictionaries", "models")
    wanted = {f"`[{name}{'.NAME' * (name in named)}]`": defaults_of(kind) for name, kind in tables.items() if kind}
    wanted["Top level"] = {"extends": None} | {n: Recipe.model_fields[n].default for n in tables if not tables[n]}
    wanted["`[models.NAME]`"] |= {"like": None, "sweep": None}  # the file's reader turns these into `swept`
    del wanted["`[models.NAME]`"]["swept"]
    wanted["Settings of `baseline`, `joint` and `fcrf`"] = defaults_of(kind_named("joint").settings)
    wanted |= {f"Settings of `{kind}`": defaults_of(kind_named(kind).settings) for kind in ("crf", "fast", "teacher")}
    documented = {heading: rows for heading, rows in rows_by_heading("recipes.md").items() if rows}
    assert documented.keys() == wanted.keys()
    for heading, rows in documented.items():
        assert sorted(key for key, _ in rows) == sorted(wanted[heading]), heading
        for key, cell in rows:
            if isinstance(default := wanted[heading][key], int | float):
                assert json.loads(cell) == default, key
            elif isinstance(default, str):
                assert cell.strip("`") == default, key
            elif cell.startswith("`["):
                assert json.loads(cell.strip("`")) == list(default), key


def test_each_option_of_each_command_stands_once():
    documented, commands = rows_by_heading("commands.md"), get_command(app).commands
    shared, met = {option for option, _ in documented["Shared options"]}, set()
    for name, command in commands.items():
        parameters = [each for one in getattr(command, "commands", {name: command}).values() for each in one.params]
        defaults = {each.opts[0]: each.default for each in parameters if each.opts[0].startswith("--")}
        met |= defaults.keys()
        assert sorted(option for option, _ in documented[f"`{name}`"]) == sorted(defaults.keys() - shared), name
        for option, cell in documented[f"`{name}`"]:
            assert not defaults[option] or cell.strip("`") == str(defaults[option]), option
    assert shared <= met


def test_each_python_name_stands_once():
    documented = rows_by_heading("reference.md")
    functions, methods = ([name for name, _ in documented[heading]] for heading in ("Functions", "Models"))
    assert {*functions, "MicrosegError", "Segmenter", "Token", "warm_up"} == set(microseg.__all__)
    assert sorted([*functions, *methods, "load"]) == [name for name in dir(microseg.Segmenter) if name[0] != "_"]
