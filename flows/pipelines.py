"""The flows. Each step that a flow needs is a cached task, so any flow can run first.

text, wikis, search ─ mine ─┐
dictionaries/ ──────────────┴ clean ─ substitute at each ρ ─ train ─ evaluate ─ promote
segmented corpora ───────────────────────┘                           └ report
"""

from prefect import flow
from prefect.client.schemas.objects import State
from prefect.states import Cancelled, Completed, Failed

from microseg.flows.server.plugin import FLOW_NAME
from microseg.flows.server.served import is_scheduled
from microseg.flows.session import plan, request, session, workspace
from microseg.flows.tasks import say
from microseg.pipeline.schedule import note_retrain, retraining_turn, unchanged_outcome
from microseg.store.runs import Run


class RefusedError(Exception):
    """The gate refused a retrain's candidate. The run itself ended well."""

    def __init__(self, reason: str, run: Run) -> None:
        super().__init__(reason, run)
        self.run = run


@flow(name=FLOW_NAME, flow_run_name="run", persist_result=False)
def run(recipe: str | None = None) -> Run:
    """The whole pipeline."""
    with session(plan("run", recipe)) as job:
        job.build_all("clean")
        job.build_corpora()
        job.train()
        job.score()
        job.build_all("cut")
        job.report()
    return job.run


@flow(name=FLOW_NAME, flow_run_name="retrain", persist_result=False)
def retrain(recipe: str | None = None, confirm_removal: bool = False) -> Run | State[None]:
    """Rebuild whatever changed, and promote the fast model if it passes the gate."""
    store = workspace().store
    with retraining_turn(store, wait=not is_scheduled(), say=say) as is_mine:
        if not is_mine:
            return Cancelled(name="Dropped", message="Another retrain is under way.")
        if is_scheduled() and (last := unchanged_outcome(store.root, request(recipe))):
            return Completed(name="Unchanged", message=f"Nothing has changed since the last retrain. {last}")

        from microseg.pipeline.promotion import promote_if_no_worse

        with session(plan("retrain", recipe)) as job:
            gate = promote_if_no_worse(job, confirm_removal=confirm_removal)
            job.build_all("clean")
            job.build_corpora()
            job.register(job.train())
            job.score()
            job.build_all("cut")
            job.report()
        note_retrain(store.root, request(recipe), job.plan.stamps, job.run, gate["reasons"][0])
    if gate.get("faults"):
        return Failed(name="Refused", message=gate["faults"][0], data=RefusedError(gate["faults"][0], job.run))
    return job.run


@flow(name=FLOW_NAME, flow_run_name="mine-pairs", persist_result=False)
def mine_pairs(recipe: str | None = None) -> Run:
    """Mine pairs, and clean them into one dictionary."""
    with session(plan("mine-pairs", recipe)) as job:
        job.build_all("clean")
    return job.run


@flow(name=FLOW_NAME, flow_run_name="build-corpus", persist_result=False)
def build_corpus(recipe: str | None = None, rhos: list[float] | None = None) -> Run:
    """Build a corpus at each substitution rate: the recipe's, or these."""
    changes = None if rhos is None else {"corpus": {"rhos": rhos}}
    with session(plan("build-corpus", recipe, changes)) as job:
        job.build_corpora()
    return job.run


@flow(name=FLOW_NAME, flow_run_name="train", persist_result=False)
def train(recipe: str | None = None, models: list[str] | None = None) -> Run:
    """Train and register the recipe's models, or only these."""
    with session(plan("train", recipe)) as job:
        job.register(job.train(models))
    return job.run


@flow(name=FLOW_NAME, flow_run_name="evaluate", persist_result=False)
def evaluate(recipe: str | None = None, models: list[str] | None = None) -> Run:
    """Score the recipe's models, or only these, beside the peers."""
    with session(plan("evaluate", recipe)) as job:
        job.score(models)
        job.report()
    return job.run
