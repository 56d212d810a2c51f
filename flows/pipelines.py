"""The flows. Each step that a flow needs is a cached task, so any flow can run first.

text, wikis, search ─ mine ─┐
dictionaries/ ──────────────┴ clean ─ substitute at each ρ ─ train ─ evaluate ─ promote
segmented corpora ───────────────────────┘                           └ report
"""

from prefect import flow
from prefect.client.schemas.objects import State
from prefect.states import Cancelled

from microseg.flows.server.plugin import FLOW_NAME
from microseg.flows.server.served import is_scheduled
from microseg.flows.session import plan, session, workspace
from microseg.flows.tasks import say
from microseg.pipeline.promotion import promote_if_no_worse, retraining_turn
from microseg.store.runs import Run


@flow(name=FLOW_NAME, flow_run_name="run", persist_result=False)
def run(recipe: str | None = None) -> Run:
    """The whole pipeline."""
    with session(plan("run", recipe)) as job:
        job.dictionary()
        job.corpora()
        job.score(job.train())
        job.cut()
        job.report()
    return job.run


@flow(name=FLOW_NAME, flow_run_name="retrain", persist_result=False)
def retrain(recipe: str | None = None) -> Run | State[None]:
    """Rebuild whatever changed, and promote the fast model if it passes the gate."""
    with retraining_turn(workspace().store, wait=not is_scheduled(), say=say) as is_mine:
        if not is_mine:
            return Cancelled(name="Dropped", message="Another retrain is under way.")
        with session(plan("retrain", recipe)) as job:
            job.dictionary()
            promote_if_no_worse(job)
            job.corpora()
            models = job.train()
            job.score(models)
            job.register(models)
            job.cut()
            job.report()
    return job.run


@flow(name=FLOW_NAME, flow_run_name="mine-pairs", persist_result=False)
def mine_pairs(recipe: str | None = None) -> Run:
    """Mine pairs, and clean them into one dictionary."""
    with session(plan("mine-pairs", recipe)) as job:
        job.runner.each(job.dictionary, job.recipe.dictionaries)
    return job.run


@flow(name=FLOW_NAME, flow_run_name="build-corpus", persist_result=False)
def build_corpus(recipe: str | None = None, rhos: list[float] | None = None) -> Run:
    """Build a corpus at each substitution rate: the recipe's, or these."""
    with session(plan("build-corpus", recipe, None if rhos is None else {"corpus": {"rhos": rhos}})) as job:
        job.corpora()
    return job.run


@flow(name=FLOW_NAME, flow_run_name="train", persist_result=False)
def train(recipe: str | None = None, models: list[str] | None = None) -> Run:
    """Train and register the recipe's models, or only these."""
    with session(plan("train", recipe).of(models)) as job:
        job.register(job.train(models))
    return job.run


@flow(name=FLOW_NAME, flow_run_name="evaluate", persist_result=False)
def evaluate(recipe: str | None = None, models: list[str] | None = None) -> Run:
    """Score the recipe's models, or only these, beside the peers."""
    with session(plan("evaluate", recipe).of(models)) as job:
        job.score(job.train(models))
        job.report()
    return job.run
