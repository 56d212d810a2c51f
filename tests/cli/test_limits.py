"""Input past a limit is refused in little memory: each file here is larger than the process may grow."""

import resource
import subprocess
import sys
from pathlib import Path

import pytest
from workspaces import environment

CAP = 3 << 30
THREADS = dict.fromkeys(("POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("line.txt", "cut line.txt"),
        ("page.html", "mine page.html --out pairs.parquet"),
        ("words.txt", "cut --user-words words.txt small.txt"),
        ("gold.txt", "score gold.txt small.txt"),
        ("recipe.toml", "run"),
        ("dictionaries/slang.tsv", "run smoke"),
    ],
)
def test_a_huge_file_is_refused_under_a_memory_cap(tmp_path, name, command):
    (tmp_path / "dictionaries").mkdir()
    (tmp_path / "small.txt").write_text("好\n", "utf-8")
    with (tmp_path / name).open("wb") as stream:
        stream.write(b"a" * (20 << 20))
        stream.truncate(2 * CAP)  # sparse, so it takes no disk
    done = subprocess.run(
        [Path(sys.executable).with_name("microseg"), *command.split()],
        cwd=tmp_path,
        env=environment(tmp_path, **THREADS),
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP)),
    )
    assert done.returncode == 1 and len(done.stderr.splitlines()) == 1, done.stderr
    assert Path(name).name in done.stderr and not (tmp_path / "storage").exists()
