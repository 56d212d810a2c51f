"""Marking killed runs as Crashed, since they cannot say so themselves. This runs inside our server."""

import asyncio
from pathlib import Path

import sqlalchemy as sa
from prefect.server.database import provide_database_interface
from prefect.server.database.orm_models import Flow, FlowRun, TaskRun
from prefect.server.models.flow_runs import set_flow_run_state
from prefect.server.models.task_runs import set_task_run_state
from prefect.server.schemas.states import Crashed, StateType

from microseg.flows.server.address import SERVE_LOCK, is_held
from microseg.flows.server.liveness import lock_of
from microseg.flows.server.plugin import FLOW_NAME

UNDER_WAY = (StateType.PENDING, StateType.RUNNING, StateType.CANCELLING)
MESSAGE = "Its process was killed, or lost its server. The next run goes on from the finished stages."
RUNS_UNDER_WAY = (
    sa.select(FlowRun.id, FlowRun.deployment_id, FlowRun.context)
    .join(Flow, Flow.id == FlowRun.flow_id)
    .where(Flow.name == FLOW_NAME, FlowRun.state_type.in_(UNDER_WAY), FlowRun.work_queue_id.is_(None))
)
TASKS_OF_CRASHED_RUNS = (
    sa.select(TaskRun.id)
    .join(FlowRun, FlowRun.id == TaskRun.flow_run_id)
    .where(TaskRun.state_type.in_(UNDER_WAY), FlowRun.state_type == StateType.CRASHED)
)


async def mark_killed_runs(home: Path, *, serve_is_new: bool) -> None:
    """Mark each run whose lock is free, and its tasks. Other servers may be using the same database.

    A command's run has a lock of its own. A deployment's run cannot outlive `microseg serve`, whose lock stands for it:
    if it dies alone, Prefect's runner marks it. `serve_is_new` says that the lock's holder has started no run yet.
    """
    database = provide_database_interface()
    async with database.session_context() as session:
        runs = (await session.execute(RUNS_UNDER_WAY)).all()
        tasks = (await session.scalars(TASKS_OF_CRASHED_RUNS)).all()

    killed = []
    for run in runs:
        if run.deployment_id:
            if serve_is_new or not await asyncio.to_thread(is_held, home / SERVE_LOCK):
                killed.append(run.id)
        elif not await asyncio.to_thread(is_held, lock := lock_of(home, run.context)):
            killed.append(run.id)
            lock.unlink(missing_ok=True)

    if killed or tasks:
        async with database.session_context(begin_transaction=True, with_for_update=True) as session:
            # Read again: a run may have ended, and let go of its lock, since the first look.
            for run_id in (await session.scalars(RUNS_UNDER_WAY.where(FlowRun.id.in_(killed)))).all():
                await set_flow_run_state(session, run_id, Crashed(message=MESSAGE), force=True)
            for task_id in (await session.scalars(TASKS_OF_CRASHED_RUNS)).all():
                await set_task_run_state(session, task_id, Crashed(message=MESSAGE), force=True)
