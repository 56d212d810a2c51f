"""Two ways from text to words and flags: the compiled model's kernel, and any other model under the same rules."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, pairwise
from typing import Any, Protocol

import numpy as np

from microseg.runtime.kernel.buckets import SCALE, sigmoid
from microseg.runtime.kernel.characters import FREE
from microseg.runtime.kernel.cutting import Cutter, Offsets, Rows, ScoredText
from microseg.runtime.kernel.overlaps import Overlapping, overlapping
from microseg.runtime.kernel.spans import settled_gaps
from microseg.runtime.kernel.tables import Tables
from microseg.runtime.kernel.userwords import UserWords
from microseg.runtime.kernel.word_hashes import word_hashes
from microseg.runtime.kernel.wordsets import CERTAIN, WordSet
from microseg.runtime.protocol import Labels, Model

Analysis = tuple[list[str], list[int]]  # the words, and which of them are flagged

WINDOW, MARGIN = 256, 32  # the characters that a model sees at a time, and those at each end that are only context


class Engine(Protocol):
    def label(self, texts: Sequence[str]) -> list[Labels]: ...
    def cut(self, text: str) -> list[str]: ...
    def cut_and_flag(self, text: str) -> Analysis: ...
    def analyse(self, texts: Sequence[str]) -> list[Analysis]: ...
    def cut_if_sure(self, text: str) -> Analysis: ...
    def cut_rows(self, data: Any, offsets: Offsets, flagged: bool, sure: bool = False) -> Rows: ...
    def overlapping(self, full: bool) -> Overlapping: ...


class CompiledModel:
    """The fast model, which the kernel runs."""

    def __init__(self, tables: Tables) -> None:
        self.tables, self._cutter = tables, Cutter(tables)

    def predict(self, texts: Sequence[str]) -> list[Labels]:
        scores = map(self._cutter.scores, texts)
        return [Labels(sigmoid(gaps / SCALE), sigmoid(words / SCALE)) for gaps, words in scores]

    def flagging_only(self, words: Iterable[str]) -> "CompiledModel":
        """A quicker model, which cuts alike and flags these words alike. Of the rest it may flag none."""
        return CompiledModel(self.tables.scoring_only(word_hashes(self.tables, words)))


class CompiledEngine(Cutter):
    def __init__(self, model: CompiledModel, user_words: UserWords, terms: WordSet | None = None) -> None:
        super().__init__(model.tables, user_words, terms)
        self._model = model

    def label(self, texts: Sequence[str]) -> list[Labels]:
        return self._model.predict(texts)

    def analyse(self, texts: Sequence[str]) -> list[Analysis]:
        return list(map(self.cut_and_flag, texts))

    def overlapping(self, full: bool) -> Overlapping:
        return overlapping(self._plan, full)


class GeneralEngine:
    def __init__(self, model: Model, user_words: UserWords, spans: bool = True, terms: WordSet | None = None) -> None:
        self._model, self._user_words, self._spans, self._terms = model, user_words if spans else None, spans, terms

    def label(self, texts: Sequence[str]) -> list[Labels]:
        labels = [Labels(np.ones(len(text), np.float32), np.zeros(len(text), np.float32)) for text in texts]
        windows = [(text, own, *window) for text, own in zip(texts, labels, strict=True) for window in _windows(text)]
        predicted = self._model.predict([text[seen] for text, _, seen, _ in windows]) if windows else []
        for (_, own, seen, kept), window in zip(windows, predicted, strict=True):
            for whole, values in zip(own, window, strict=True):
                whole[kept] = values[kept.start - seen.start : kept.stop - seen.start]
        return labels

    def cut(self, text: str) -> list[str]:
        return self.cut_and_flag(text)[0]

    def cut_and_flag(self, text: str) -> Analysis:
        return self.analyse([text])[0]

    def analyse(self, texts: Sequence[str]) -> list[Analysis]:
        return self._analyse(texts, self._terms)

    def cut_if_sure(self, text: str) -> Analysis:
        """Most of these models give only decisions, so each flag counts as sure."""
        return self._analyse([text], None)[0]

    def cut_rows(self, data: Any, offsets: Offsets, flagged: bool, sure: bool = False) -> Rows:
        texts = [bytes(data[start:end]).decode() for start, end in pairwise(offsets.tolist())]
        analyses = self._analyse(texts, None if sure else self._terms)
        row_starts = np.cumsum([0, *(len(words) for words, _ in analyses)], dtype=np.int32)
        sizes = (len(word.encode()) for words, _ in analyses for word in words)
        flags = np.zeros(row_starts[-1], np.bool_)
        for first, (_, indices) in zip(row_starts, analyses, strict=False):
            flags[first:][indices] = True
        return Rows(row_starts, np.cumsum([offsets[0], *sizes], dtype=np.int32), flags)

    def overlapping(self, full: bool) -> Overlapping:
        def words(text: str, starts: list[int] | None, has_starts: bool) -> list[str]:
            plan = self._scored(text, self.label([text])[0]).plan(self._user_words, self._terms)
            return overlapping(plan, full)(text, starts, has_starts)

        return words

    def _analyse(self, texts: Sequence[str], terms: WordSet | None) -> list[Analysis]:
        return [self._decide(text, labels, terms) for text, labels in zip(texts, self.label(texts), strict=True)]

    def _scored(self, text: str, labels: Labels) -> ScoredText:
        """The rules overrule the model, whose probabilities become the kernel's scores."""
        gaps = settled_gaps(text) if self._spans else np.full(len(text), FREE, np.int8)
        with np.errstate(divide="ignore"):
            logits = np.log(labels.boundary, dtype=np.float64) - np.log(1 - labels.boundary, dtype=np.float64)
        scores = np.round(SCALE * logits).clip(-CERTAIN, CERTAIN)
        return ScoredText(text, gaps, np.where(labels.boundary > 0.5, scores.clip(1), scores).astype(np.int16))

    def _decide(self, text: str, labels: Labels, terms: WordSet | None) -> Analysis:
        """A fine word is informal if its characters are, on average. A term of several is not."""
        scored = self._scored(text, labels)
        words = scored.cut(self._user_words, None)
        edges = _edges(words)
        running_total = np.append(0, labels.informal.cumsum(dtype=np.float64))
        flagged = np.flatnonzero(np.diff(running_total[edges]) / np.diff(edges) > 0.5).tolist()
        if terms:
            informal, words = {(edges[word], edges[word + 1]) for word in flagged}, scored.cut(self._user_words, terms)
            flagged = [word for word, span in enumerate(pairwise(_edges(words))) if span in informal]
        return words, flagged


def engine_for(model: Model, user_words: UserWords, spans: bool, terms: WordSet | None) -> Engine:
    if isinstance(model, CompiledModel) and spans:
        return CompiledEngine(model, user_words, terms)
    return GeneralEngine(model, user_words, spans, terms)


def _edges(words: list[str]) -> list[int]:
    return [0, *accumulate(map(len, words))]


def _windows(text: str) -> Iterator[tuple[slice, slice]]:
    """For each run without whitespace, overlapping windows: what the model sees, and the part that is kept."""
    end = 0
    for run in text.split():
        start = text.index(run, end)
        end = start + len(run)
        inner = range(start + WINDOW - MARGIN, end - MARGIN, WINDOW - 2 * MARGIN)
        for first, last in pairwise(chain([start], inner, [end])):
            yield slice(max(start, first - MARGIN), min(end, last + MARGIN)), slice(first, last)
