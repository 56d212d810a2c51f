"""Beam search over a batch, and the global loss with early update.

B is the number of texts, K the beam's width, T the longest text's length and A the number of actions.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import pad

from microseg.models.neural.actions import APP, SEP_IF, Positions, Scorer, word_starts
from microseg.models.neural.encoder import HIDDEN


class Beam(NamedTuple):
    paths: Tensor  # [B, K, T]: each state's actions, the best state first
    scores: Tensor  # [B, K]: minus infinity where a slot is empty
    steps: Tensor  # [B]: how many actions each state has taken


@torch.no_grad()
def search(scorer: Scorer, positions: Positions, lengths: Tensor, width: int, gold: Tensor | None = None) -> Beam:
    """The beam after the last character.

    Given gold actions [B, T], the beam *before* the step at which gold falls off it, or else before the last step.
    """
    device, batch = lengths.device, len(lengths)
    longest = len(positions.ahead) // batch
    first_slot = torch.arange(batch, device=device)[:, None] * width  # [B, 1]
    i = torch.arange(batch, device=device).repeat_interleave(width) * longest  # [B * K], rows of `positions`
    j, informal = i, torch.zeros_like(i, dtype=torch.bool)
    before = after = (positions.ahead.new_zeros(batch * width, HIDDEN),) * 2  # the word LSTM, around the last word
    scores = pad(positions.ahead.new_zeros(batch, 1), (0, width - 1), value=-torch.inf)
    beam = Beam(lengths.new_zeros(batch, width, longest), scores, torch.zeros_like(lengths))
    is_gold = scores == 0  # [B, K]

    for step in range(longest):
        if step:
            after = scorer.read_word(scorer.last_word(positions, i, j, informal), before)
        expanded = beam.scores[..., None] + scorer.scores(positions, i, j, after[0]).view(batch, width, -1)
        if not step:
            expanded[..., APP] = -torch.inf
        scores, best = expanded.flatten(1).topk(width)  # [B, K]
        parents, actions = (first_slot + best // scorer.actions).flatten(), best % scorer.actions
        going = step < lengths  # [B]
        if gold is not None:
            is_gold = is_gold.take(parents).view_as(actions) & (actions == gold[:, step, None])
            going = is_gold.any(1) & (step < lengths - 1)
            if not going.any():
                break
        paths = beam.paths.flatten(0, 1).index_select(0, parents).view_as(beam.paths)
        paths[..., step] = actions
        beam = Beam(
            paths.where(going[:, None, None], beam.paths), scores.where(going[:, None], beam.scores), beam.steps + going
        )
        appends = actions.flatten() == APP
        j, informal = j[parents].where(appends, i), informal[parents].where(appends, actions.flatten() == SEP_IF)
        source = parents + ~appends * len(parents)  # APP keeps the state before the last word, SEP takes the one after
        before = (torch.cat([before[0], after[0]])[source], torch.cat([before[1], after[1]])[source])
        i = i + 1
    return beam


def global_loss(scorer: Scorer, positions: Positions, beam: Beam, gold: Tensor) -> Tensor:
    """[B]: gold's negative log-probability among all the expansions of the beam that `search` stopped at."""
    batch, width, longest = beam.paths.shape
    position = torch.arange(longest, device=gold.device)
    live = beam.scores.isfinite()  # [B, K]
    taken = position < beam.steps[:, None, None]  # [B, 1, T]
    pending = position == beam.steps[:, None, None]
    wrong = (beam.paths != gold[:, None]) & taken & live[..., None]  # [B, K, T]
    # The actions that all the states share add the same to each score, so they cancel and need no rescoring.
    diverged = wrong.any(1, keepdim=True).cumsum(2) > 0
    needed = (diverged & taken | pending) & live[..., None]
    scores = _rescore(scorer, positions, beam.paths, taken, pending, needed)  # [B, K, T, A]

    so_far = (scores.gather(3, beam.paths[..., None])[..., 0] * taken).sum(2)  # [B, K]
    expanded = so_far[..., None] + (scores * pending[..., None]).sum(2)  # [B, K, A]
    appends_first = (beam.steps == 0)[:, None, None] & (torch.arange(scorer.actions, device=gold.device) == APP)
    expanded = expanded.masked_fill(~live[..., None] | appends_first, -torch.inf)
    gold_slot = (live & ~wrong.any(2)).int().argmax(1)
    target = gold_slot * scorer.actions + gold.gather(1, beam.steps[:, None])[:, 0]
    return torch.nn.functional.cross_entropy(expanded.view(batch, width * scorer.actions), target, reduction="none")


def _rescore(
    scorer: Scorer, positions: Positions, paths: Tensor, taken: Tensor, pending: Tensor, needed: Tensor
) -> Tensor:
    """[B, K, T, A]: with gradients, each action's score at the needed steps of each path, and zero at the others."""
    batch, width, longest = paths.shape
    first_row = torch.arange(batch, device=paths.device)[:, None, None] * longest
    i = (first_row + torch.arange(longest, device=paths.device)).expand_as(paths)
    start = pad(word_starts(paths)[..., :-1], (1, 0))  # of the last word, before each step
    j, informal = first_row + start, paths.gather(2, start) == SEP_IF

    closes = ((paths != APP) & taken | pending) & (i > j)  # the steps at which the word LSTM reads a word
    read = closes.cumsum(2)  # [B, K, T]
    filled = torch.arange(max(int(read.max()), 1), device=paths.device) < read[..., -1:]  # [B, K, words]
    words = scorer.last_word(positions, i[closes], j[closes], informal[closes])
    words = words.new_zeros(*filled.shape, words.shape[1]).index_put((filled,), words)
    outputs = pad(scorer.word_lstm(words.flatten(0, 1))[0], (0, 0, 1, 0))  # [B * K, 1 + words, HIDDEN]
    first_output = torch.arange(batch * width, device=paths.device).view(batch, width, 1) * outputs.shape[1]
    after_last_word = outputs.flatten(0, 1).index_select(0, (first_output + read)[needed])

    scores = scorer.scores(positions, i[needed], j[needed], after_last_word)
    return scores.new_zeros(*paths.shape, scorer.actions).index_put((needed,), scores)
