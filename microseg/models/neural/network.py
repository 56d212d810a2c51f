"""How a network over the character encoder is trained, stored and run."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl
import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from microseg.errors import MicrosegError
from microseg.models.inputs import Training
from microseg.models.kinds import Input
from microseg.models.neural.embeddings import SIZE, Embeddings, read_embeddings
from microseg.models.neural.encoder import Encoder, Marks, Texts, look_up
from microseg.models.neural.loop import optimise
from microseg.models.neural.passes import Batch, Passes
from microseg.models.neural.row_adam import RowAdam
from microseg.models.neural.stopping import Stopping, dev_scores
from microseg.models.neural.vocabulary import EDGE, FIRST_UNIT, Vocabulary, spelling
from microseg.runtime.protocol import Labels
from microseg.settings import StrictSettings

PREDICTION_BATCH = 64
TAKES: tuple[Input, ...] = ("embeddings", "a dev set", "fresh draws")


class NeuralSettings(StrictSettings):
    epochs: PositiveFloat = 2.0  # with a dev set, at most
    patience: PositiveInt = 2  # passes in a row that do not improve on the dev set, after which training ends
    slowdown: float = Field(0.5, gt=0, le=1)  # each such pass multiplies the rates by this
    batch: PositiveInt = 32
    piece: PositiveInt = 12  # see split_clauses
    learning_rate: PositiveFloat = 1e-3
    embedding_rate: PositiveFloat = 1e-3
    warmup: float | None = Field(None, ge=0, le=1)  # if given, the rates rise over this share of the steps, then fall
    clip: PositiveFloat = 16.0
    l2: NonNegativeFloat = 1e-6
    dropout: float = Field(0.1, ge=0, lt=1)
    bigram_dropout: float = Field(0.1, ge=0, lt=1)


class Network(nn.Module, ABC):
    def __init__(self, vocabulary: Vocabulary, settings: NeuralSettings) -> None:
        super().__init__()
        self.encoder = Encoder(len(vocabulary.units), settings.dropout, settings.bigram_dropout)

    @abstractmethod
    def loss(self, texts: Texts, gold: Marks) -> Tensor:
        """[B]"""

    @abstractmethod
    def decode(self, texts: Texts) -> Marks: ...


@contextmanager
def _one_thread() -> Iterator[None]:
    """A step's matrices are so small that more threads spend longer waiting for each other than they save."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


@_one_thread()
def train(out: Path, data: Training, settings: NeuralSettings, build: Callable[[Embeddings], Network]) -> None:
    """Train the network that `build` makes, and save its weights and vocabulary."""
    passes = Passes(data, epochs=settings.epochs, piece=settings.piece, size=settings.batch)
    if not passes.batches:
        raise MicrosegError(f"the {data.kind} model has no sentence to learn from; check its corpora and their weights")
    embeddings = _starting_embeddings(data.embeddings, passes.texts)
    vocabulary = embeddings.vocabulary
    torch.manual_seed(data.seed)
    network = build(embeddings)
    network.encoder.units.weight.data[FIRST_UNIT : FIRST_UNIT + len(embeddings.units)] = torch.tensor(embeddings.units)

    def loss(batch: Batch) -> Tensor:
        return network.loss(*examples(passes.pieces(batch), vocabulary)).mean()

    run = partial(optimise, label=data.kind, clip=settings.clip, warmup=settings.warmup)
    if data.dev:
        dev = pl.concat(pl.read_parquet(path, glob=False) for path in data.dev).filter(pl.col("text") != "")

        def score(candidate: Network) -> list[float]:
            return dev_scores(NeuralModel(vocabulary, candidate), dev)

        stopping = Stopping(network, passes.ends, score, settings.patience, settings.slowdown)
        run(stopping, optimisers(network, settings), passes.batches, loss, out, pace=stopping.pace)
        stopping.write_curve(out)
        network = stopping.best
    else:
        run(network, optimisers(network, settings), passes.batches, loss, out)
    vocabulary.save(out)
    save_file({name: value.half() for name, value in network.state_dict().items()}, out / "weights.safetensors")


def optimisers(network: Network, settings: NeuralSettings) -> list[torch.optim.Optimizer]:
    """Adam for everything. A step touches only the embeddings that its batch used."""
    dense = [parameter for name, parameter in network.named_parameters() if name != "encoder.units.weight"]
    return [
        torch.optim.Adam(dense, settings.learning_rate, weight_decay=settings.l2, fused=True),
        RowAdam(network.encoder.units.parameters(), settings.embedding_rate),
    ]


def examples(corpus: pl.DataFrame, vocabulary: Vocabulary) -> tuple[Texts, Marks]:
    texts = look_up(vocabulary, corpus["text"].to_list())
    # For so few rows, lists are faster than Polars.
    words, flags = (chain.from_iterable(corpus[name].to_list()) for name in ("words", "informal"))
    lengths = np.fromiter(map(len, words), np.int64)
    places, (starts, informal) = np.flatnonzero(texts.inside), np.zeros((2, *texts.units.shape[:2]), np.bool_)
    starts.put(places[lengths.cumsum() - lengths], True)
    informal.put(places, np.fromiter(flags, np.bool_).repeat(lengths))
    return texts, Marks(torch.from_numpy(starts), torch.from_numpy(informal))


def _starting_embeddings(folder: Path | None, texts: Sequence[str]) -> Embeddings:
    """The pretrained vocabulary and then, with no vectors, the units that recur in the corpus, as slang does."""
    nothing = np.zeros((0, SIZE), np.float32)
    pretrained = read_embeddings(folder) if folder else Embeddings(Vocabulary([], []), nothing, nothing)
    text = EDGE + EDGE.join(texts) + EDGE
    counts = Counter(text) + Counter(map(str.__add__, text, text[1:]))
    units = dict.fromkeys([*pretrained.vocabulary.units, *(unit for unit, count in counts.items() if count > 2)])
    return pretrained._replace(vocabulary=Vocabulary(list(units), pretrained.vocabulary.words))


@dataclass(frozen=True)
class NeuralModel:
    vocabulary: Vocabulary
    network: Network

    def predict(self, texts: Sequence[str]) -> list[Labels]:
        labels = {}
        order = sorted(range(len(texts)), key=lambda index: len(texts[index]))
        for first in range(0, len(order), PREDICTION_BATCH):
            batch = order[first : first + PREDICTION_BATCH]
            with torch.inference_mode():
                found = look_up(self.vocabulary, [spelling(texts[index]) for index in batch])
                starts, informal = (marks.float().numpy() for marks in self.network.decode(found))
            for row, index in enumerate(batch):
                labels[index] = Labels(starts[row, : len(texts[index])], informal[row, : len(texts[index])])
        return [labels[index] for index in range(len(texts))]


def restore(folder: Path, build: Callable[[Vocabulary, dict[str, Tensor]], Network]) -> NeuralModel:
    """Load what `train` saved into the network that `build` makes to fit those weights."""
    vocabulary, weights = Vocabulary.load(folder), load_file(folder / "weights.safetensors")
    with torch.device("meta"):  # no time spent on first weights, and no draw from the generator that training uses
        network = build(vocabulary, weights)
    network.load_state_dict({name: value.float() for name, value in weights.items()}, assign=True)
    return NeuralModel(vocabulary, network.eval())
