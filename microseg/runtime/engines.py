"""Two ways from text to words and flags: the compiled model's kernel, and any other model under the same rules."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, pairwise
from typing import Any, NamedTuple, Protocol

import numpy as np
import numpy.typing as npt

from microseg.runtime.kernel.buckets import SCALE, sigmoid
from microseg.runtime.kernel.characters import CUT, FREE
from microseg.runtime.kernel.cutting import cut_rows, cut_string, find_words, flag_words
from microseg.runtime.kernel.native import address_of
from microseg.runtime.kernel.spans import settled_gaps
from microseg.runtime.kernel.tables import Tables
from microseg.runtime.kernel.userwords import UserWords
from microseg.runtime.protocol import Labels, Model

Offsets = npt.NDArray[np.int32]
Analysis = tuple[list[str], list[int]]  # the words, and which of them are flagged

WINDOW, MARGIN = 256, 32


class Rows(NamedTuple):
    """A column's words, as offsets into the column's own bytes."""

    row_starts: Offsets  # each row's first word, and then the number of words
    starts: Offsets  # each word's first byte, and then the end of the last
    flags: npt.NDArray[Any]  # empty unless asked for


class Engine(Protocol):
    def label(self, texts: Sequence[str]) -> list[Labels]: ...
    def cut(self, text: str) -> list[str]: ...
    def analyse(self, texts: Sequence[str]) -> list[Analysis]: ...
    def cut_rows(self, data: Any, offsets: Offsets, flagged: bool) -> Rows: ...


class CompiledModel:
    def __init__(self, tables: Tables) -> None:
        self.tables = tables

    def predict(self, texts: Sequence[str]) -> list[Labels]:
        labels = []
        for text in texts:
            gaps, flags = np.empty((2, len(text)), np.int16)
            words = cut_string()(
                find_words(), self.tables.address, 0, text, address_of(gaps), flag_words(), address_of(flags)
            )
            flags = np.repeat(flags[: len(words)], np.fromiter(map(len, words), np.intp, len(words)))
            labels.append(Labels(sigmoid(gaps / SCALE), sigmoid(flags / SCALE)))
        return labels


class CompiledEngine:
    def __init__(self, model: CompiledModel, user_words: UserWords) -> None:
        self.label = model.predict
        self._user_words = user_words  # which keeps its table alive, as `label` does the model's
        self._addresses = find_words(), model.tables.address, user_words.address
        self._cut = partial(cut_string(), *self._addresses)

    def cut(self, text: str) -> list[str]:
        return self._cut(text, 0, 0, 0)

    def analyse(self, texts: Sequence[str]) -> list[Analysis]:
        analyses = []
        for text in texts:
            scores = np.empty(len(text), np.int16)
            words = self._cut(text, 0, flag_words(), address_of(scores))
            analyses.append((words, (scores[: len(words)] > 0).nonzero()[0].tolist()))
        return analyses

    def cut_rows(self, data: Any, offsets: Offsets, flagged: bool) -> Rows:
        most = int(offsets[-1] - offsets[0]) + 1  # pages that stay unwritten cost nothing
        rows = Rows(np.empty(len(offsets), np.int32), np.empty(most, np.int32), np.empty(most * flagged, np.int16))
        outputs = (
            address_of(rows.row_starts),
            address_of(rows.starts),
            flag_words() if flagged else 0,
            address_of(rows.flags),
        )
        longest = int(np.diff(offsets).max(initial=0))
        count = cut_rows()(*self._addresses, data.address, address_of(offsets), len(offsets) - 1, longest, *outputs)
        if count < 0:
            raise MemoryError
        rows.starts.resize(count + 1, refcheck=False)
        return rows._replace(flags=rows.flags[:count] > 0)


class GeneralEngine:
    def __init__(self, model: Model, user_words: UserWords, spans: bool = True) -> None:
        self._model, self._user_words, self._spans = model, user_words, spans

    def label(self, texts: Sequence[str]) -> list[Labels]:
        labels = [Labels(np.ones(len(text), np.float32), np.zeros(len(text), np.float32)) for text in texts]
        windows = [(text, own, *window) for text, own in zip(texts, labels, strict=True) for window in _windows(text)]
        predicted = self._model.predict([text[seen] for text, _, seen, _ in windows]) if windows else []
        for (_, own, seen, kept), part in zip(windows, predicted, strict=True):
            for whole, values in zip(own, part, strict=True):
                whole[kept] = values[kept.start - seen.start : kept.stop - seen.start]
        return labels

    def cut(self, text: str) -> list[str]:
        return self.analyse([text])[0][0]

    def analyse(self, texts: Sequence[str]) -> list[Analysis]:
        analyses = []
        for text, labels in zip(texts, self.label(texts), strict=True):
            cuts = labels.boundary > 0.5
            if self._spans:
                gaps = settled_gaps(text, self._user_words)
                cuts = (gaps == CUT) | ((gaps == FREE) & cuts)
            cuts[:1] = True
            edges = np.append(np.flatnonzero(cuts), len(text))
            informal = np.diff(np.append(0, labels.informal.cumsum(dtype=np.float64))[edges]) / np.diff(edges)
            analyses.append(
                ([text[start:end] for start, end in pairwise(edges)], np.flatnonzero(informal > 0.5).tolist())
            )
        return analyses

    def cut_rows(self, data: Any, offsets: Offsets, flagged: bool) -> Rows:
        analyses = self.analyse([data[start:end].to_pybytes().decode() for start, end in pairwise(offsets.tolist())])
        row_starts = np.cumsum([0, *(len(words) for words, _ in analyses)], dtype=np.int32)
        sizes = (len(word.encode()) for words, _ in analyses for word in words)
        flags = np.zeros(row_starts[-1], np.bool_)
        flags[[first + index for first, (_, found) in zip(row_starts, analyses, strict=False) for index in found]] = (
            True
        )
        return Rows(row_starts, np.cumsum([offsets[0], *sizes], dtype=np.int32), flags)


def _windows(text: str) -> Iterator[tuple[slice, slice]]:
    """For each run without whitespace, overlapping windows: what the model sees, and the part that is kept."""
    end = 0
    for run in text.split():
        start = text.index(run, end)
        end = start + len(run)
        inner = range(start + WINDOW - MARGIN, end - MARGIN, WINDOW - 2 * MARGIN)
        for first, last in pairwise(chain([start], inner, [end])):
            yield slice(max(start, first - MARGIN), min(end, last + MARGIN)), slice(first, last)
