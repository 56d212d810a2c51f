"""Starting a job as a flow does, but with no Prefect."""

from microseg.pipeline.job import Job, recorded
from microseg.pipeline.plan import make_plan


def job_of(workspace, changes=None, command="run", recipe=None):
    return recorded(Job(make_plan(command, recipe, workspace, changes), workspace.store.build, print))
