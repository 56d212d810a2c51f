"""The child process behind `own_server`.

It prints its address, then "ready" or what went wrong. On standard input it expects a line of JSON with its folder and
secret, and later "stop". It ends at once when that input closes, as the OS sees to however the parent dies.
"""

import asyncio
import gc
import json
import logging
import os
import socket
import sys
from concurrent.futures import Future
from contextlib import ExitStack, redirect_stderr
from pathlib import Path
from threading import Event, Thread
from typing import TYPE_CHECKING

from filelock import FileLock

from microseg.flows.server.local import LOG

if TYPE_CHECKING:
    import uvicorn

DATABASE = "prefect.db"
MIGRATED = "migrated"  # names the Prefect version for which the database is complete
UPKEEP_SECONDS = 5
UNHURRIED_SERVICES = ("LATE_RUNS", "PAUSE_EXPIRATIONS", "CLEANUP_RECONCILER", "REPOSSESSOR")  # they poll while idle
SETTINGS = {
    "PREFECT_HOME": ".",
    "PREFECT_SERVER_DATABASE_CONNECTION_URL": f"sqlite+aiosqlite:///{DATABASE}",  # relative: any path is safe
    "PREFECT_SERVER_DATABASE_MIGRATE_ON_START": "false",
    "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
    "PREFECT_SERVER_MEMOIZE_BLOCK_AUTO_REGISTRATION": "false",
    "PREFECT_SERVER_UI_STATIC_DIRECTORY": "ui",
    "PREFECT_SERVER_UI_API_URL": "/api",
    "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
    "PREFECT_LOGGING_LEVEL": "WARNING",
    **{f"PREFECT_SERVER_SERVICES_{service}_LOOP_SECONDS": "60" for service in UNHURRIED_SERVICES},
}

opening: Future[dict[str, str]] = Future()
stopped = Event()


def main(port: int, lasting: bool) -> None:
    listener = socket.create_server(("127.0.0.1", port))
    url = f"http://127.0.0.1:{listener.getsockname()[1]}/api"
    print(url, flush=True)
    Thread(target=_obey, daemon=True).start()
    os.environ.update(SETTINGS, PREFECT_API_URL=url, PREFECT_SERVER_UI_ENABLED=str(lasting))
    os.chdir(Path(__file__).parent)  # away from the workspace's settings, and not yet in storage
    os.umask(0o077)

    gc.disable()  # a tenth of the start-up goes to collecting nothing
    import uvicorn
    from prefect.server.api.server import create_app

    from microseg.flows.server.guard import Guard

    order = opening.result()
    os.chdir(order["home"])
    with Path(LOG).open("ab") as log:
        os.dup2(log.fileno(), sys.stderr.fileno())
    app = Guard(create_app(ephemeral=not lasting), order["secret"], order["ticket"])
    config = uvicorn.Config(app, log_level="warning", access_log=False, timeout_graceful_shutdown=2)
    asyncio.run(_serve(uvicorn.Server(config), listener, lasting))


async def _serve(server: "uvicorn.Server", listener: socket.socket, lasting: bool) -> None:
    await _migrate()
    gc.freeze()
    gc.enable()
    serving = asyncio.create_task(server.serve([listener]))
    while not server.started:
        if serving.done():
            raise RuntimeError("its services failed")
        await asyncio.sleep(0.02)
    await _keep_up(serve_is_new=lasting)
    print("ready", flush=True)
    while not await asyncio.to_thread(stopped.wait, UPKEEP_SECONDS):
        await _keep_up()
    server.should_exit = True
    await serving


async def _keep_up(*, serve_is_new: bool = False) -> None:
    from microseg.flows.server.crashes import mark_killed_runs
    from microseg.flows.server.history import forget_old_runs, rotate_log

    try:
        rotate_log(Path(LOG))
        await mark_killed_runs(Path(), serve_is_new=serve_is_new)
        await forget_old_runs()
    except Exception:  # a busy database or a full disk must not end the server
        logging.exception("upkeep failed, and will be tried again")


async def _migrate() -> None:
    """One server at a time. SQLite's migrations are not atomic, so a first one that was cut short begins again."""
    from prefect import __version__
    from prefect.server.database import provide_database_interface

    from microseg.files.atomic import replacing
    from microseg.store.locks import waiting_for

    marker = Path(MIGRATED)
    with ExitStack() as stack:
        with redirect_stderr(sys.stdout):  # to the parent, which tells the user
            stack.enter_context(waiting_for(FileLock("migration.lock"), "another run to set up Prefect's database"))
        if not (marker.is_file() and Path(DATABASE).is_file()):
            for file in (marker, *Path().glob(f"{DATABASE}*")):
                file.unlink(missing_ok=True)
        elif marker.read_text() == __version__:
            return
        await provide_database_interface().create_db()
        with replacing(marker) as partial:
            partial.write_text(__version__)


def _obey() -> None:
    for line in sys.stdin:
        if line.strip() != "stop":
            opening.set_result(json.loads(line))
        elif opening.done():
            stopped.set()
        else:
            break
    os._exit(0)


if __name__ == "__main__":
    try:
        main(int(sys.argv[1]), "lasting" in sys.argv[2:])
    except Exception as error:
        print(os.strerror(error.errno) if isinstance(error, OSError) and error.errno else error, flush=True)
        logging.exception("the server failed")
    finally:
        os._exit(0)  # unloading Prefect takes a second
