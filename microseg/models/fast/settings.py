"""The fast model's settings."""

from pydantic import Field

from microseg.corpus.sources import SourceName
from microseg.pairs.schema import PairKind
from microseg.settings import StrictSettings


class Settings(StrictSettings):
    # The gap head.
    epochs: int = Field(4, ge=1)
    learning_rate: float = Field(0.25, gt=0)
    ngram_buckets: int = Field(280_000, ge=1, le=1 << 24)  # of 32 bytes and four entries
    lexicon: bool = True
    answer_weight: float = Field(5.0, gt=0)

    # The informal head.
    word_epochs: int = Field(4, ge=1)  # of 30 steps of L-BFGS each
    word_rate: float = Field(0.25, gt=0)  # how freely context may move a form from its prior
    word_buckets: int = Field(32_000, ge=1, le=1 << 24)  # at most four times as many cues are kept
    informal_weight: float = Field(2.0, gt=0)  # of an informal use against an ordinary one, in the loss
    slang_weight: float = Field(1.0, gt=0)  # the same for coinages and abbreviations, on which readers differ more
    caution: float = Field(
        1.2, ge=0
    )  # logits against a form with an ordinary use, if no real informal use of it is known

    # With a base model.
    rehearse: tuple[SourceName, ...] = ()  # sources that teach only the pairs that are new to it
    reteach: tuple[PairKind, ...] = ()  # kinds of pair whose plain forms those sources teach again
    keep_known: bool = False  # whether only the n-grams that it lacks may learn, but for informal words
