"""The child process behind `own_server`.

It prints its address, then "ready" or what went wrong. It obeys "open" and "stop" on standard input, and ends at once
when that closes, as the OS sees to however the parent dies.
"""

import asyncio
import gc
import logging
import os
import socket
import sys
from pathlib import Path
from threading import Event, Thread

from filelock import FileLock

DATABASE = "prefect.db"
MIGRATED = "migrated"  # names the Prefect version for which the database is complete
SETTINGS = {
    "PREFECT_HOME": ".",
    "PREFECT_SERVER_DATABASE_CONNECTION_URL": f"sqlite+aiosqlite:///{DATABASE}",  # relative: any path is safe
    "PREFECT_SERVER_DATABASE_MIGRATE_ON_START": "false",
    "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
    "PREFECT_SERVER_MEMOIZE_BLOCK_AUTO_REGISTRATION": "false",
    "PREFECT_SERVER_UI_STATIC_DIRECTORY": "ui",
    "PREFECT_SERVER_UI_API_URL": "/api",
    "PREFECT_LOGGING_LEVEL": "WARNING",
}

opened, stopped = Event(), Event()


def main(folder: Path, port: int, lasting: bool) -> None:
    listener = socket.create_server(("127.0.0.1", port))
    address = f"http://127.0.0.1:{listener.getsockname()[1]}"
    print(address, flush=True)
    Thread(target=_obey, daemon=True).start()
    os.environ.pop("PREFECT_PROFILE", None)
    os.environ.update(SETTINGS, PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS=address, PREFECT_API_URL=f"{address}/api")
    os.environ["PREFECT_SERVER_UI_ENABLED"] = str(lasting)
    os.chdir(Path(__file__).parent)  # away from the workspace's settings, and not yet in storage

    gc.disable()  # a tenth of the start-up goes to collecting nothing
    import uvicorn
    from prefect.server.api.server import create_app

    opened.wait()
    os.chdir(folder)
    with Path("server.log").open("ab") as log:
        os.dup2(log.fileno(), sys.stderr.fileno())
    app = create_app(ephemeral=not lasting)
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False, timeout_graceful_shutdown=2))

    async def serve() -> None:
        await _migrate()
        gc.enable()
        serving = asyncio.create_task(server.serve([listener]))
        while not (server.started or serving.done()):
            await asyncio.sleep(0.02)
        print("ready" if server.started else "its services failed", flush=True)
        await asyncio.to_thread(stopped.wait)
        server.should_exit = True
        await serving

    asyncio.run(serve())


async def _migrate() -> None:
    """One server at a time. SQLite's migrations are not atomic, so a first one that was cut short begins again."""
    from prefect import __version__
    from prefect.server.database import provide_database_interface

    from microseg.files.atomic import replacing

    marker = Path(MIGRATED)
    with FileLock("migration.lock"):
        if not (marker.is_file() and Path(DATABASE).is_file()):
            for file in (marker, *Path().glob(f"{DATABASE}*")):
                file.unlink(missing_ok=True)
        elif marker.read_text() == __version__:
            return
        await provide_database_interface().create_db()
        with replacing(marker) as partial:
            partial.write_text(__version__)


def _obey() -> None:
    for order in sys.stdin:
        if order.strip() == "open":
            opened.set()
        elif opened.is_set():
            stopped.set()
        else:
            break
    os._exit(0)


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]), int(sys.argv[2]), "lasting" in sys.argv[3:])
    except Exception as error:
        print(os.strerror(error.errno) if isinstance(error, OSError) and error.errno else error, flush=True)
        logging.exception("the server failed")
    finally:
        os._exit(0)  # unloading Prefect takes a second
