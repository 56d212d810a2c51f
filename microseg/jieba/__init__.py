"""jieba's interface over a microseg model: `from microseg import jieba`. docs/jieba.md lists the differences."""

import os
import threading
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import Any, NoReturn

from microseg.files.userwords import parse_entries, read_entries
from microseg.runtime.kernel.userwords import checked_words
from microseg.runtime.loading import Name
from microseg.runtime.segmenter import Segmenter

LONGEST_LISTED = 16  # characters in the lexicon's longest word
NOT_OFFERED = {
    "posseg": "part-of-speech tagging",
    "analyse": "keyword extraction",
    "enable_paddle": "PaddlePaddle models",
    "enable_parallel": "a process pool (cut_column uses every core)",
    "disable_parallel": "a process pool",
    "set_dictionary": "a replaceable main dictionary (use load_userdict)",
    "suggest_freq": "word frequencies (use add_word or del_word)",
    "get_FREQ": "word frequencies",
    "get_DAG": "a word graph",
}


class NotOfferedError(AttributeError, NotImplementedError):
    """A part of jieba that microseg does not have."""


class Tokenizer:
    """An independent set of user words. `HMM`, `use_paddle`, and a word's count and tag change nothing."""

    def __init__(self, dictionary: Any = None, *, model: Name = None) -> None:
        self._model = model
        self._words: dict[str, None] = {}
        self._deleted: frozenset[str] = frozenset()
        self._pending: list[str] = []
        self._segmenter: Segmenter | None = None
        if dictionary is not None:
            self.load_userdict(dictionary)

    def initialize(self, dictionary: Any = None) -> None:
        """Load the model now rather than at the first cut."""
        if dictionary is not None:
            self.load_userdict(dictionary)
        self._current().cut("")

    def lcut(
        self, sentence: str | bytes, cut_all: bool = False, HMM: bool = True, use_paddle: bool = False
    ) -> list[str]:
        words = self._current().cut(sentence.decode() if isinstance(sentence, bytes) else sentence)
        if self._deleted:
            words = [part for word in words for part in (word if word in self._deleted else (word,))]
        return [word for word, _, _ in self._every_word(words)] if cut_all else words

    def cut(
        self, sentence: str | bytes, cut_all: bool = False, HMM: bool = True, use_paddle: bool = False
    ) -> Iterator[str]:
        return iter(self.lcut(sentence, cut_all))

    def lcut_for_search(self, sentence: str | bytes, HMM: bool = True) -> list[str]:
        return [word for word, _, _ in self._with_parts(self.lcut(sentence))]

    def cut_for_search(self, sentence: str | bytes, HMM: bool = True) -> Iterator[str]:
        return iter(self.lcut_for_search(sentence))

    def tokenize(
        self, unicode_sentence: str, mode: str = "default", HMM: bool = True
    ) -> Iterator[tuple[str, int, int]]:
        if not isinstance(unicode_sentence, str):
            raise ValueError("tokenize needs a str")  # jieba raises ValueError here too
        words = self.lcut(unicode_sentence)
        return _with_offsets(words) if mode == "default" else self._with_parts(words)

    def add_word(self, word: str, freq: int | None = None, tag: str | None = None) -> None:
        """Keep a word whole. As in jieba, a count of 0 deletes it."""
        self._update([(word, freq)])

    def del_word(self, word: str) -> None:
        """Never give this word: where the model would, give its characters."""
        self._update([(word, 0)])

    def load_userdict(self, f: str | os.PathLike[str] | Iterable[str] | Iterable[bytes]) -> None:
        """Read a path or an open file, with a word on each line, then perhaps its count and tag."""
        if isinstance(f, str | os.PathLike):
            self._update(read_entries(Path(f)))
        else:
            self._update(parse_entries(line.decode() if isinstance(line, bytes) else line for line in f))

    def _update(self, entries: list[tuple[str, int | None]]) -> None:
        checked_words(word for word, _ in entries)
        is_kept = {word: count is None or int(count) != 0 for word, count in entries if word}
        deleted = {word for word, kept in is_kept.items() if not kept}
        with _changing:
            if any(word in self._words for word in deleted):
                self._words, self._segmenter = {word: None for word in self._words if word not in deleted}, None
            added = [word for word, kept in is_kept.items() if kept and word not in self._words]
            self._words.update(dict.fromkeys(added))
            self._pending += added
            self._deleted = self._deleted.difference(added) | deleted

    def _current(self) -> Segmenter:
        """Changes wait until the next cut, so that a loop of `add_word` builds one table."""
        if (segmenter := self._segmenter) is None or self._pending:
            with _changing:
                if self._segmenter is None:
                    self._segmenter = Segmenter.load(self._model, self._words)
                elif self._pending:
                    self._segmenter = self._segmenter.with_words(self._pending)
                self._pending, segmenter = [], self._segmenter
        return segmenter

    def _is_listed(self, word: str) -> bool:
        return word in self._words or (word in _lexicon() and word not in self._deleted)

    def _with_parts(self, words: list[str]) -> Iterator[tuple[str, int, int]]:
        """Each word, after the listed words of two and three characters inside it."""
        for word, start, end in _with_offsets(words):
            for size in range(2, min(len(word), 4)):
                for at in range(len(word) - size + 1):
                    if self._is_listed(part := word[at : at + size]):
                        yield part, start + at, start + at + size
            yield word, start, end

    def _every_word(self, words: list[str]) -> list[tuple[str, int, int]]:
        """Every listed word in the text, the model's words of several characters, and the characters left over."""
        text, covered = "".join(words), set[int]()
        found = {(start, end) for word, start, end in _with_offsets(words) if len(word) > 1}
        for start in range(len(text)):
            for end in range(start + 2, min(start + LONGEST_LISTED, len(text)) + 1):
                if self._is_listed(text[start:end]):
                    found.add((start, end))
        covered.update(*(range(*span) for span in found))
        found.update((at, at + 1) for at in range(len(text)) if at not in covered)
        return [(text[start:end], start, end) for start, end in sorted(found)]

    def __getattr__(self, name: str) -> NoReturn:
        raise _missing(name)


_changing = threading.Lock()


def _with_offsets(words: list[str]) -> Iterator[tuple[str, int, int]]:
    edges = [0, *accumulate(map(len, words))]
    return zip(words, edges, edges[1:], strict=False)


@cache
def _lexicon() -> frozenset[str]:
    from microseg.corpus.lexicon import lexicon

    return frozenset(lexicon()["word"].to_list())


def _missing(name: str) -> AttributeError:
    if name in NOT_OFFERED:
        return NotOfferedError(f"microseg does not offer {NOT_OFFERED[name]}; for jieba.{name}, import jieba itself")
    return AttributeError(f"microseg's jieba interface has no {name!r}")


def __getattr__(name: str) -> NoReturn:
    raise _missing(name)


def setLogLevel(log_level: int) -> None:
    """microseg logs nothing, so there is no level to set."""


dt = Tokenizer()
cut, lcut, cut_for_search, lcut_for_search = dt.cut, dt.lcut, dt.cut_for_search, dt.lcut_for_search
tokenize, initialize = dt.tokenize, dt.initialize
add_word, del_word, load_userdict = dt.add_word, dt.del_word, dt.load_userdict
