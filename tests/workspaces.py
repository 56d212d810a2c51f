"""Running microseg and prefect as a user would, in a tiny workspace."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import polars as pl
import psutil

PATIENCE = 900  # seconds; only a hang should ever reach it
TINY = """
[sources]
own.files = ["own.txt"]
held.files = ["held.txt"]

[dictionaries.default]
packaged = false
files = ["pairs.tsv"]
mine = ["prose.txt"]
shards = 2

[corpus]
sources = ["own"]
rhos = [0, 0.5]
shards = 2

[models.crf]
settings.iterations = 5
sweep.rho = [0, 0.5]

[models.student]
kind = "fast"
rho = 0.5
distil = { teacher = "crf-rho=0", raw = ["own"], shards = 2 }
settings = { epochs = 1, lexicon = false, ngram_buckets = 1000, word_buckets = 1000 }

[evaluate]
sets = ["held"]
peers = []

[cut]
files = ["posts"]
"""
FILES = {
    "tiny.toml": TINY,
    "own.txt": "你 在 说 什么\n这个 同学 喜欢 什么 东西\n我 喜欢 这个 朋友\n" * 10,
    "held.txt": "同学 在 说 神马|什么\n我 喜欢 童鞋|同学\n",
    "pairs.tsv": "神马\t什么\n",
    "prose.txt": "“童鞋”就是“同学”的谐音。\n“稀饭”是“喜欢”的意思。\n",
    "posts/1.csv": "id,text\n7,今天天气很好\n",
    "posts/2.txt": "我们去吃饭\n",
    "flows/__init__.py": "raise ImportError('this is the user's own flows package')\n",
}


def fill(root):
    for name, text in FILES.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, "utf-8")
    return root


def environment(root, **more):
    """No setting of the developer's own, and a home folder that shows what is written there."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("PREFECT", "MICROSEG"))}
    own = {"MICROSEG_OFFLINE": "1", "DO_NOT_TRACK": "1", "OMP_WAIT_POLICY": "passive"}
    return kept | own | {"PREFECT_HOME": str(root / "home")} | more


def listening_ports(pid):
    """Each (host, port) on which a process, or one that it started, listens."""
    family = [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]
    sockets = []
    for process in family:
        with suppress(psutil.NoSuchProcess):
            sockets += process.net_connections()
    return {tuple(each.laddr) for each in sockets if each.status == psutil.CONN_LISTEN}


def start(root, program, *arguments, log=None, **variables):
    streams = {"stdout": log or subprocess.PIPE, "stderr": log or subprocess.PIPE}
    command = [Path(sys.executable).with_name(program), *arguments]
    return subprocess.Popen(command, cwd=root, env=environment(root, **variables), encoding="utf-8", **streams)


def finish(process, status=0):
    try:
        out, err = process.communicate(timeout=PATIENCE)
    finally:
        process.kill()
    assert process.returncode == status, f"{out}\n{err}"
    return out, err


def call(root, *command, status=0, **variables):
    return finish(start(root, *command, **variables), status)


def until(condition, pause=0.2):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(pause)
    return value


def kill(process):
    """SIGKILL this process alone, and wait until all that it started have ended by themselves."""
    family = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    process.wait()
    until(lambda: not any(map(_is_alive, family)))
    return family


def _is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def tables(printed):
    """The rows of every table that a run's --json names."""
    return {
        (stage["name"], file.name): pl.read_parquet(file, glob=False).rows()
        for stage in json.loads(printed)["stages"]
        for file in Path(stage["path"]).glob("*.parquet")
    }
