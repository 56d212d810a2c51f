"""Prefect's runner, which starts a process for each run of a deployment, made to skip the ticks that it missed."""

import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any, Self
from uuid import uuid4

from prefect.client.schemas.objects import FlowRun
from prefect.exceptions import ObjectNotFound
from prefect.runner import Runner

from microseg.flows.server.served import SCHEDULED_TAG

POLL_SECONDS = 2


class SkippingRunner(Runner):
    """A server schedules an hour of ticks ahead. After a kill or a suspend they are all due, and one is enough."""

    def __init__(self) -> None:
        super().__init__("microseg", query_seconds=POLL_SECONDS, prefetch_seconds=0)
        # Prefect's choice is inside a folder that only the first account to use it can write.
        self._tmp_dir = Path(tempfile.gettempdir()) / f"microseg-{uuid4()}"

    async def __aenter__(self) -> Self:
        await super().__aenter__()
        client = self._client
        read_due = client.get_scheduled_flow_runs_for_deployments

        async def read_due_less_missed(**query: Any) -> list[FlowRun]:
            due = await read_due(**query)
            missed = missed_ticks(due)
            for run in missed:
                with suppress(ObjectNotFound):
                    await client.delete_flow_run(run.id)
            return [run for run in due if run not in missed]

        # The runner has no hook between its poll and the start of a run, and a loop beside it would race the poll.
        client.get_scheduled_flow_runs_for_deployments = read_due_less_missed  # type: ignore[assignment]
        return self


def missed_ticks(due: list[FlowRun]) -> list[FlowRun]:
    """Of the runs that are due, earliest first, the scheduled ones whose work a later one would repeat."""
    ticks = [run for run in due if SCHEDULED_TAG in run.tags]
    work = [(run.deployment_id, run.parameters) for run in ticks]
    return [run for place, run in enumerate(ticks) if work[place] in work[place + 1 :]]
