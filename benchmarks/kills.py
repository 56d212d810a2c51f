"""SIGKILL `microseg run` at random moments, and check what it leaves.

    python benchmarks/kills.py [KILLS] [SEED]

After each kill, every process that the run started must end by itself, every artifact must be whole, and no lock may
be held. Runs go on in one storage until one finishes; its tables must equal an undisturbed run's. A fifth of the kills
fall anywhere in the start-up, and the rest among the stages.
"""

import random
import shutil
import sys
import tempfile
import time
from pathlib import Path

from filelock import FileLock

from microseg.store.manifests import is_whole

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from workspaces import call, fill, finish, kill, start, tables, until

COMMAND = ("microseg", "run", "tiny.toml", "--json")


def main(root: Path, kills: int = 50, seed: int = 0) -> None:
    storage, chance = root / "storage", random.Random(seed)
    started = time.time()
    expected = tables(call(root, *COMMAND)[0])
    start_up = min(path.stat().st_mtime for path in (storage / "artifacts").iterdir()) - started
    shutil.rmtree(storage)

    def artifacts() -> list[Path]:
        return list((storage / "artifacts").glob("*"))

    killed = amid = finished = 0
    while killed < kills or storage.exists():
        run, enough = start(root, *COMMAND), len(artifacts()) + chance.randrange(1, 6)
        if killed < kills:
            if chance.random() < 0.2:
                time.sleep(chance.uniform(0, start_up))
            else:
                until(lambda run=run, enough=enough: run.poll() is not None or len(artifacts()) >= enough, 0.005)
                time.sleep(chance.expovariate(10))
        if killed < kills and run.poll() is None:
            kill(run)
            killed, amid = killed + 1, amid + any((storage / "work").glob("*"))
            assert all(map(is_whole, artifacts())), "a partial artifact"
            for lock in [*storage.glob("locks/*"), *storage.glob("prefect/*.lock")]:
                with FileLock(lock, timeout=5):  # a dead process may have threads that are still ending
                    pass
        else:
            assert tables(finish(run)[0]) == expected, "the results differ"
            finished += 1
            shutil.rmtree(storage)
        print(f"{killed} kills, {amid} inside a stage; {finished} finished runs equal the undisturbed one", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(fill(Path(folder)), *map(int, sys.argv[1:]))
