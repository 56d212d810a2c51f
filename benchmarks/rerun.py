"""The wall time of `microseg run`, server start included: once, and then again with everything cached.

    python benchmarks/rerun.py [RECIPE] [STORAGE]

The recipe defaults to smoke, and the storage to an empty one. Name a full one to time only reruns.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

RUNS = 4


def main(recipe: str, storage: str) -> None:
    for _ in range(RUNS):
        started = time.monotonic()
        command = [Path(sys.executable).with_name("microseg"), "run", recipe, "--json", "--storage", storage]
        stages = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)["stages"]
        built = sum(not stage["cached"] for stage in stages)
        print(f"{recipe}: {time.monotonic() - started:.1f} s, with {built} of {len(stages)} stages built", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as empty:
        main(*sys.argv[1:], *["smoke", empty][len(sys.argv) - 1 :])
