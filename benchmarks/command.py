"""Whole processes beside jieba's: the commands on large files, start-up, and time on hostile lines."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from samples import comments

import microseg

COMMAND = str(Path(sys.executable).with_name("microseg"))
JIEBA_MEGABYTES = 5  # it takes minutes for 100, and its time is linear after a start that is taken off
FIRST_CUT = "import {0}; list({0}.cut('我那个是神马玩意'))"
HOSTILE = ("哈", "a", "1", "@", "[", "http://")


def run(*command: str | Path, **environment: str) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    started = time.perf_counter()
    quiet = subprocess.DEVNULL
    process = subprocess.Popen(command, stdout=quiet, stderr=quiet, env=os.environ | environment)
    peak = 0
    while process.poll() is None:  # a child's ru_maxrss would start from this process's own
        status = Path(f"/proc/{process.pid}/status").read_text().split()
        peak = int(status[status.index("VmHWM:") + 1]) if "VmHWM:" in status else peak
        time.sleep(0.005)
    if process.returncode:
        raise RuntimeError(f"{command} failed")
    return time.perf_counter() - started, peak / 1024


def best(*command: str | Path) -> tuple[float, float]:
    return min(run(*command) for _ in range(5))


def write(path: Path, megabytes: int) -> Path:
    text = "\n".join(comments()).encode() + b"\n"
    copies, rest = divmod(megabytes * 10**6, len(text))
    with path.open("wb") as stream:
        stream.writelines([*[text] * copies, text[: text.rfind(b"\n", 0, rest) + 1]])
    return path


def write_words(path: Path, megabytes: int) -> Path:
    """A corpus: posts, with spaces between their words."""
    lines = write(path, megabytes).read_text("utf-8").splitlines()
    path.write_text("".join(" ".join(microseg.cut(line.replace("|", ""))) + "\n" for line in lines), "utf-8")
    return path


def seconds_to_cut(text: str) -> float:
    started = time.perf_counter()
    microseg.cut(text)
    return time.perf_counter() - started


def main() -> None:
    python, cores = sys.executable, os.sched_getaffinity(0)
    microseg.cut("")
    (ours, memory), (theirs, _) = (best(python, "-c", FIRST_CUT.format(name)) for name in ("microseg", "jieba"))
    print(f"import and first cut: {ours:.2f} s and {memory:.0f} MB; {ours / theirs:.2f} of jieba's time")
    print(f"microseg --help: {best(COMMAND, '--help')[0]:.2f} s")
    with tempfile.TemporaryDirectory() as folder:
        uncompiled = shutil.ignore_patterns("*.bin")  # the package's own cache is read whatever NUMBA_CACHE_DIR says
        shutil.copytree(Path(microseg.__file__).parent, Path(folder, "microseg"), ignore=uncompiled)
        seconds, _ = run(python, "-P", "-c", FIRST_CUT.format("microseg"), PYTHONPATH=folder, XDG_CACHE_HOME=folder)
        print(f"first-ever compilation: {seconds:.1f} s")
        path = write(Path(folder) / "posts.txt", JIEBA_MEGABYTES)
        run(COMMAND, "cut", path)
        os.sched_setaffinity(0, {min(cores)})
        jieba = theirs + (run(python, "-m", "jieba", path)[0] - theirs) * 100 / JIEBA_MEGABYTES
        seconds, memory = run(COMMAND, "cut", write(path, 100))
        print(f"microseg cut, 100 MB, one core: {jieba / seconds:.0f}x python -m jieba; {memory:.0f} MB")
        print(f"microseg cut, 1 GB, one core: {run(COMMAND, 'cut', write(path, 1000))[1]:.0f} MB")
        seconds, memory = run(COMMAND, "score", write_words(path, 14), path)
        print(f"microseg score, {path.stat().st_size / 1e6:.0f} MB: {seconds:.0f} s and {memory:.0f} MB")
    for unit in HOSTILE:
        small, large = (min(seconds_to_cut(unit * (size // len(unit))) for _ in range(2)) for size in (10**6, 10**7))
        print(f"a line of {unit!r}: {large:.2f} s for ten million characters, {large / small:.1f}x one million")


if __name__ == "__main__":
    main()
