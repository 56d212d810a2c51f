"""The built wheel works on its own, outside the checkout."""

import json
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest
from workspaces import environment, fill

ROOT = Path(__file__).parents[1]
PACKAGED = {"microseg": "microseg", "flows": "microseg/flows", "dictionaries": "microseg/dictionaries"}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    source = tmp_path_factory.mktemp("source")
    for name in PACKAGED:
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation"], cwd=source, check=True, capture_output=True
    )
    return next(source.glob("dist/*.whl"))


def test_the_wheel_holds_every_file_and_one_top_level_package(wheel):
    names = set(zipfile.ZipFile(wheel).namelist())
    expected = {
        f"{target}/{file.relative_to(ROOT / name).as_posix()}"
        for name, target in PACKAGED.items()
        for file in (ROOT / name).rglob("*")
        if file.is_file() and "__pycache__" not in file.parts
    }
    assert {name for name in names if ".dist-info/" not in name} == expected


def test_the_installed_wheel_cuts_and_runs_in_a_folder_with_its_own_flows(wheel, tmp_path):
    """The new environment borrows this one's libraries, but not its editable microseg."""
    home = tmp_path / "新 环境"
    venv.create(home)
    packages = Path(sysconfig.get_path("purelib", vars={"base": home}))
    install = [
        sys.executable,
        "-m",
        "pip",
        "--python",
        home / "bin/python",
        "install",
        "--no-deps",
        "--no-index",
        wheel,
    ]
    subprocess.run(install, check=True, capture_output=True)
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    root = fill(tmp_path / "我的 工作区")

    def call(program, *arguments):
        done = subprocess.run(
            [home / "bin" / program, *arguments], cwd=root, env=environment(root), capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    place, words = call(
        "python", "-c", "import microseg; print(microseg.__file__); print(*microseg.cut('这是神马'))"
    ).splitlines()
    assert Path(place).is_relative_to(home) and words == "这 是 神马"
    call("microseg", "init")
    (root / "corpora.toml").write_text(
        'corpus = { sources = ["posts"], rhos = [0.1] }\nevaluate = { sets = ["validation"], peers = [] }'
    )
    stages = json.loads(call("microseg", "run", "corpora.toml", "--json"))["stages"]
    assert {"clean", "corpus-0.1", "report"} <= {stage["name"] for stage in stages}
