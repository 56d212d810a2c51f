"""What a flow run knows of the `microseg serve` that started it."""

import gc
import os
import time
from functools import cache
from threading import Thread

from prefect.runtime import flow_run

SERVE_PID = "MICROSEG_SERVE_PID"
SCHEDULED_TAG = "auto-scheduled"  # Prefect's scheduler gives it to each tick


def is_scheduled() -> bool:
    return SCHEDULED_TAG in flow_run.get_tags()


@cache
def follow_serve() -> None:
    """An orphan of a killed `microseg serve` has no server, and must not keep the next run from its locks."""

    def end_with(parent: int) -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    if SERVE_PID in os.environ and os.name == "posix":
        gc.freeze()  # searching the imported libraries for garbage at exit is an eighth of an unchanged tick
        Thread(target=end_with, args=[int(os.environ[SERVE_PID])], daemon=True).start()
