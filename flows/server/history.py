"""Keeping our server's database and log from growing for ever. This runs inside the server."""

import os
import shutil
from pathlib import Path

import sqlalchemy as sa
from prefect.server.database import provide_database_interface
from prefect.server.database.orm_models import Event, EventResource, FlowRun
from prefect.server.schemas.states import TERMINAL_STATES
from prefect.server.services import db_vacuum

IDLE_STATES = ("Unchanged", "Dropped")
IDLE_RUNS_KEPT = 5
RUNS_KEPT = 100
BATCH = 20  # runs deleted at a time, so that a long history does not hold the database up
LOG_BYTES = 1_000_000

# Runs are counted by deployment and state, so that a tick which fails every time does not push out the good runs.
RANKED = (
    sa.select(
        FlowRun.id,
        sa.case((FlowRun.state_name.in_(IDLE_STATES), IDLE_RUNS_KEPT), else_=RUNS_KEPT).label("kept"),
        sa.func.row_number()
        .over(
            partition_by=(FlowRun.flow_id, FlowRun.deployment_id, FlowRun.state_name),
            order_by=FlowRun.state_timestamp.desc(),
        )
        .label("rank"),
    )
    .where(FlowRun.state_type.in_(TERMINAL_STATES))
    .subquery()
)
OLD_RUNS = sa.select(RANKED.c.id).where(RANKED.c.rank > RANKED.c.kept).limit(BATCH)


async def forget_old_runs() -> None:
    """Delete a batch of the runs beyond those kept, with their tasks, events, logs and artifacts.

    Prefect's own vacuum goes by age alone. It deletes any other event after a week.
    """
    database = provide_database_interface()
    async with database.session_context() as session:
        old = (await session.scalars(OLD_RUNS)).all()
    if not old:
        return
    resources = [f"prefect.flow-run.{run_id}" for run_id in old]
    events = sa.select(EventResource.event_id).where(EventResource.resource_id.in_(resources))
    async with database.session_context(begin_transaction=True, with_for_update=True) as session:
        for deletion in (
            sa.delete(Event).where(Event.id.in_(events)),
            sa.delete(EventResource).where(EventResource.event_id.in_(events)),
            sa.delete(FlowRun).where(FlowRun.id.in_(old)),  # states and tasks follow by cascade
        ):
            await session.execute(deletion.execution_options(synchronize_session=False))
    await db_vacuum.vacuum_orphaned_logs(db=database)
    await db_vacuum.vacuum_orphaned_artifacts(db=database)
    await db_vacuum.vacuum_stale_artifact_collections(db=database)


def rotate_log(log: Path) -> None:
    """Move a long log's lines to <log>.1. It is copied and emptied, since several servers may be appending to it."""
    if log.is_file() and log.stat().st_size > LOG_BYTES:
        shutil.copy(log, f"{log}.1")
        os.truncate(log, 0)
