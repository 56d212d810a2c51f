"""Retraining's turn, and putting its candidate through the gate into the registry."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl
from filelock import Timeout

from microseg.models.kinds import KINDS
from microseg.pipeline.gate import VERDICT, judge
from microseg.pipeline.job import Job
from microseg.runtime.card import SHIPPED, read_card
from microseg.runtime.checksums import file_hash
from microseg.runtime.registry import State, read_state, resolve
from microseg.store import registry
from microseg.store.artifacts import Store
from microseg.store.keys import digest

MOST_LISTED = 20  # pairs or sentences in a run's record; the gate's artifact has them all


@contextmanager
def retraining_turn(store: Store, *, wait: bool, say: Callable[[str], None]) -> Iterator[bool]:
    """One retrain at a time on a storage. Yields False where another is under way and we are not to wait."""
    lock = store.lock("retrain")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        say("Another retrain is under way; " + ("waiting for it to end" if wait else "this one is dropped"))
        if wait:
            lock.acquire()
    try:
        yield lock.is_locked
    finally:
        lock.release()


def promote_if_no_worse(job: Job) -> None:
    """Train the recipe's gated model, register it, and promote it if it passes. The outcome goes into the record."""
    name, storage = job.recipe.gated_model(), job.workspace.storage
    [trained, *_] = job.train([name])
    [candidate] = job.register([trained])
    must_hold = job.workspace.must_hold
    inputs = digest([candidate, job.recipe.gate.model_dump(), must_hold and file_hash(must_hold)])
    state = read_state(storage)
    outcome: dict[str, Any] = {"promoted": False, "candidate": candidate, "current": state.current}
    job.run.gate = outcome

    sets = {name: job.source(name) for name in job.recipe.gate.sets if name not in job.unscored}
    if candidate == state.current:
        outcome["reasons"] = ["The candidate is the current model already."]
        _settle(storage, state, inputs, outcome)
    elif inputs == state.judged:  # which is how a rollback holds
        earlier = state.faults or ["It passed then, and another model has since been chosen with `microseg models`."]
        outcome["reasons"] = ["Nothing has changed since the gate last saw this candidate.", *earlier]
    elif not sets:
        outcome["reasons"] = ["There is nothing to validate on; name a set that is here in the recipe's gate.sets."]
    else:
        current = resolve(storage, "current") if state.current else None
        base = job.base(name) or SHIPPED
        models = {"candidate": trained.folder, "current": current or SHIPPED, "base": base}
        kinds = tuple(sorted({KINDS[read_card(folder).kind] for folder in models.values()}))
        folder = job.runner.stage("gate", judge, kinds)(
            **models, sets=sets, must_hold=must_hold, require=job.recipe.gate.must_hold, margins=job.recipe.gate.margins
        )
        outcome |= _read_outcome(folder)
        _settle(storage, state, inputs, outcome)
    job.say(f"{candidate}: {'promoted' if outcome['promoted'] else 'not promoted'}. {outcome['reasons'][0]}")


def _settle(storage: Path, seen: State, inputs: str, outcome: dict[str, Any]) -> None:
    with registry.changing(storage) as state:
        if state.history != seen.history:
            outcome["reasons"] = ["The current model changed meanwhile; the next retrain compares with the new one."]
        else:
            state.judged, state.faults = inputs, outcome.get("faults", [])
            if outcome.get("passed"):
                state.promote(outcome["candidate"])
                outcome["promoted"] = True
        outcome["current"] = state.current


def _read_outcome(folder: Path) -> dict[str, Any]:
    verdict = json.loads((folder / VERDICT).read_bytes())
    pairs = pl.read_parquet(folder / "pairs.parquet", glob=False)
    sets = " and ".join(dict.fromkeys(check["set"] for check in verdict["checks"]))
    cases = f", and passes the {verdict['must_hold']} must-hold case(s)" if verdict["must_hold"] else ""
    return {
        **verdict,
        "reasons": verdict["faults"] or [f"It is within the margins of the current and base models on {sets}{cases}."],
        **{
            change: pairs.filter(change=change).drop("change").head(MOST_LISTED).to_dicts()
            for change in ("added", "removed")
        },
        "changed": pl.read_parquet(folder / "sentences.parquet", glob=False).head(MOST_LISTED).to_dicts(),
        "artifact": folder.name,
    }
