"""The character LSTMs that the transition model and the factorial CRF share."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from microseg.models.neural.embeddings import SCALE, SIZE
from microseg.models.neural.vocabulary import FIRST_UNIT, UNKNOWN_BIGRAM, Vocabulary

HIDDEN = 100


class Texts(NamedTuple):
    """A padded batch of B texts of at most T characters."""

    lengths: Tensor  # [B]
    units: Tensor  # [B, T, 4], as Vocabulary.unit_rows
    words: Tensor  # [B, T, LONGEST_WORD + 2], as Vocabulary.word_rows

    @property
    def inside(self) -> Tensor:
        """[B, T]: false at the padding."""
        return torch.arange(self.units.shape[1], device=self.units.device) < self.lengths[:, None]


class Marks(NamedTuple):
    """A segmentation of a batch."""

    starts: Tensor  # [B, T], true where a word starts
    informal: Tensor  # [B, T], true throughout an informal word


def look_up(vocabulary: Vocabulary, spellings: Sequence[str], device: torch.device) -> Texts:
    arrays = ([len(text) for text in spellings], vocabulary.unit_rows(spellings), vocabulary.word_rows(spellings))
    return Texts(*(torch.as_tensor(array, device=device) for array in arrays))


class Encoder(nn.Module):
    def __init__(self, units: int, dropout: float, bigram_dropout: float) -> None:
        super().__init__()
        self.units = nn.Embedding(FIRST_UNIT + units, SIZE, sparse=True)
        nn.init.normal_(self.units.weight, std=SCALE / 3)
        self.rightward = nn.LSTM(3 * SIZE, HIDDEN, batch_first=True)
        self.leftward = nn.LSTM(3 * SIZE, HIDDEN, batch_first=True)
        self.dropout = nn.Dropout(dropout)
        self.bigram_dropout = bigram_dropout

    def forward(self, texts: Texts) -> tuple[Tensor, Tensor]:
        """The forward and the backward state at each character, both [B, T, HIDDEN]."""
        rows = texts.units
        if self.training and self.bigram_dropout:
            # Nearly every bigram of the corpus is known, and many of a post are not.
            hidden = torch.rand(rows.shape[0], rows.shape[1] + 1, device=rows.device) < self.bigram_dropout
            bigrams = rows[..., 2:].masked_fill(hidden.unfold(1, 2, 1), UNKNOWN_BIGRAM)
            rows = torch.cat([rows[..., :2], bigrams], 2)
        own, left, right = self.dropout(self.units(rows)).flatten(2).split([2 * SIZE, SIZE, SIZE], 2)
        forward, _ = self.rightward(torch.cat([own, left], 2))
        backward, _ = self.leftward(_reverse(torch.cat([own, right], 2), texts.lengths))
        return forward, _reverse(backward, texts.lengths)


def _reverse(values: Tensor, lengths: Tensor) -> Tensor:
    """Reverse each row of [B, T, size] and leave its padding at the end. On a CPU this is far faster than packing."""
    batch, width, _ = values.shape
    mirrored = (lengths[:, None] - 1 - torch.arange(width, device=values.device)) % width  # [B, T]
    offsets = torch.arange(batch, device=values.device)[:, None] * width
    return values.flatten(0, 1).index_select(0, (mirrored + offsets).flatten()).view_as(values)
