"""Training speed of the batched transition model against the plain one in the tests, by CPU time on one thread.

    python benchmarks/transition.py CORPUS.parquet

Both take the same Adam steps over the same pieces of a corpus table, from the same partly trained weights: an
untrained model loses gold within a few characters, which leaves the plain version little to do.
"""

import copy
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import torch

from microseg.models.inputs import Training, Weighted
from microseg.models.neural import transition
from microseg.models.neural.loop import batches_by_length, optimise
from microseg.models.neural.network import examples, optimisers, read_pieces

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from models.plain_transition import Sentence, gold_actions

WARM_SENTENCES = 2000
BATCHES = 12
TARGET = 10


def main(corpus: Path, scratch: Path) -> None:
    torch.set_num_threads(1)
    settings = transition.Settings(epochs=1, learning_rate=0.004, embedding_rate=0.01)
    data = Training(kind="joint", corpora=(Weighted(path=corpus),), sentences=WARM_SENTENCES)
    transition.fit(scratch, data, settings)
    model = transition.load(scratch)
    pieces = read_pieces(data, settings)
    lengths = pieces["text"].str.len_chars().to_numpy()
    batches = [pieces[rows] for rows in batches_by_length(lengths, settings.batch, np.random.default_rng(0))[:BATCHES]]
    characters = sum(batch["text"].str.len_chars().sum() for batch in batches)

    def batched(network: transition.Transition, batch: pl.DataFrame) -> torch.Tensor:
        return network.loss(*examples(batch, model.vocabulary, torch.device("cpu"))).mean()

    def plain(network: transition.Transition, batch: pl.DataFrame) -> torch.Tensor:
        losses = [
            Sentence(network, model.vocabulary, text).loss(gold_actions(words, flags, joint=True), settings.beam)
            for text, words, flags in batch.select("text", "words", "informal").iter_rows()
        ]
        return torch.stack(losses).mean()

    speeds = {}
    for loss in (batched, plain):
        network, name = copy.deepcopy(model.network), loss.__name__
        started = time.process_time()
        optimise(
            network,
            optimisers(network, settings),
            batches,
            partial(loss, network),
            scratch,
            label=name,
            clip=settings.clip,
        )
        speeds[name] = characters / (time.process_time() - started)
        print(f"{name:8} {speeds[name]:7,.0f} characters a second")
    ratio = speeds["batched"] / speeds["plain"]
    print(f"{ratio:.1f} times as fast, on {characters:,} characters; the target is {TARGET}")
    sys.exit(ratio < TARGET)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "model").mkdir()
        main(Path(sys.argv[1]), Path(folder) / "model")
