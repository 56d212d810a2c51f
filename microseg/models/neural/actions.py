"""The transition system's actions, and the layers that score them.

With the next character at i and the last word starting at j, every action's layer is linear in fwd[i], bwd[i],
fwd[i-1] - fwd[j-1] and bwd[j] - bwd[i-1]. Its character part is therefore ahead[i] + behind[j], computed once for
each position and shared by every state of the search.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, linear, pad

from microseg.models.neural.embeddings import SIZE
from microseg.models.neural.encoder import HIDDEN, Marks, quick_products, tanh
from microseg.models.neural.vocabulary import FIRST_WORD
from microseg.runtime.kernel.beams import APP, APP_UNITS, SEP_F, SEP_IF, SEP_UNITS

LAYER_SIZES = (APP_UNITS, SEP_UNITS, SEP_UNITS)


def oracle(marks: Marks, actions: int) -> Tensor:
    """[B, T]: the actions that give this segmentation. With two actions every word is formal."""
    return (marks.starts * (SEP_F + marks.informal.long())).clamp(max=actions - 1)


def word_starts(paths: Tensor) -> Tensor:
    """[..., T]: for each character, where its word starts."""
    return ((paths != APP) * torch.arange(paths.shape[-1])).cummax(-1).values


def marks_of(paths: Tensor) -> Marks:
    return Marks(paths != APP, paths.gather(-1, word_starts(paths)) == SEP_IF)


class Positions(NamedTuple):
    """What the scores need to know of a batch. Row b * T + i is character i of text b."""

    ahead: Tensor  # [B * T, all layers' units]
    behind: Tensor  # [B * T, all layers' units]
    words: Tensor  # [B * T, LONGEST_WORD + 2]: as Vocabulary.word_rows, but rows of `word_gates`
    word_gates: Tensor  # [words, 4 * HIDDEN]: each word's part of the word LSTM's gates, the informal one's first


class Scorer(nn.Module):
    word_vectors: Tensor

    def __init__(self, actions: int, word_vectors: Tensor) -> None:
        super().__init__()
        self.actions = actions
        self.sizes = LAYER_SIZES[:actions]
        self.register_buffer("word_vectors", word_vectors)  # [rows, SIZE], fixed
        self.informal_word = nn.Parameter(torch.zeros(SIZE))
        self.word_lstm = nn.LSTM(SIZE, HIDDEN, batch_first=True)
        # The actions' layers lie side by side, so that one product serves them all.
        self.from_characters = nn.Linear(2 * HIDDEN, sum(self.sizes))
        self.from_span = nn.Linear(2 * HIDDEN, sum(self.sizes), bias=False)
        self.from_words = nn.Linear(HIDDEN, sum(self.sizes[SEP_F:]), bias=False)
        self.scoring = nn.Parameter(torch.empty(sum(self.sizes)).uniform_(-0.1, 0.1))

    def positions(self, forward: Tensor, backward: Tensor, words: Tensor) -> Positions:
        """From the character LSTMs' states, [B, T, HIDDEN], and the texts' word rows."""
        # Before the first character fwd is zero and bwd repeats, so that the empty span there is zero.
        rows = torch.arange(forward.shape[0] * forward.shape[1])
        row_before = rows - (rows % forward.shape[1] > 0).long()
        of_forward, of_backward = self.from_span.weight.chunk(2, 1)
        with quick_products(self):
            left = linear(pad(forward[:, :-1], (0, 0, 1, 0)).flatten(0, 1), of_forward)  # [B * T, units]
            right = linear(backward.flatten(0, 1), of_backward)
            own = self.from_characters(torch.cat([forward, backward], 2).flatten(0, 1))
        left, right = left.float(), right.float()
        ahead, behind = (own + left).sub_(right.index_select(0, row_before)), right - left

        # In a model of 0.1.0, the words past the last vector share it.
        distinct, numbers = words.flatten(0, 1).clamp(max=len(self.word_vectors) - 1).unique(return_inverse=True)
        vectors = self.informal_word[None], embedding(distinct, self.word_vectors)  # only the first has a gradient
        of_input, _, input_bias, hidden_bias = self.word_lstm.parameters()
        gates = torch.cat([linear(each, of_input, input_bias + hidden_bias) for each in vectors])
        return Positions(ahead, behind, numbers + 1, gates)

    def scores(self, positions: Positions, counts: list[int], i: Tensor, j: Tensor, after_last_word: Tensor) -> Tensor:
        """[N]: the scores of N actions, each in a state of its own.

        Args:
            counts: how many of them are APP, then SEP_F, then SEP_IF. They come in that order.
            i, j: [N], the rows of each state's next character and of its last word's first.
            after_last_word: [SEP actions, HIDDEN], the word LSTM's output.
        """
        ahead, behind = (table.split(self.sizes, 1) for table in (positions.ahead, positions.behind))
        outputs, from_words = after_last_word.split(counts[SEP_F:]), self.from_words.weight.split(SEP_UNITS)
        scores = []
        for action, scoring in enumerate(self.scoring.split(self.sizes)):
            nexts, starts = i.split(counts)[action], j.split(counts)[action]
            layer = ahead[action].index_select(0, nexts) + behind[action].index_select(0, starts)
            if action != APP:
                layer = layer.addmm_(outputs[action - SEP_F], from_words[action - SEP_F].T)
            scores.append(tanh(layer) @ scoring)
        return torch.cat(scores)


def word_table(pretrained: Tensor) -> Tensor:
    """The pretrained vectors, after a row of zeros for unknown words."""
    return pad(pretrained, (0, 0, FIRST_WORD, 0))
