"""jieba's interface over a microseg model: `from microseg import jieba`. docs/jieba.md lists the differences."""

import os
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import Any, NoReturn

from microseg.files.userwords import parse_entries, read_entries
from microseg.runtime.installed import installed_file
from microseg.runtime.kernel.userwords import checked_words
from microseg.runtime.loading import Name
from microseg.runtime.once import SETUP_LOCK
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
    """An independent set of user words. `HMM`, `use_paddle`, and a word's count and tag change nothing.

    Args:
        dictionary: a file of user words, as for `load_userdict`.
        model: as for `Segmenter.load`.

    >>> Tokenizer().lcut("我们走")
    ['我们', '走']
    """

    _without_words: Segmenter | None = None  # loaded once, so that a change of words never changes the model

    def __init__(self, dictionary: Any = None, *, model: Name = None) -> None:
        self._model = model
        self._words: dict[str, None] = {}
        self._deleted: frozenset[str] = frozenset()
        self._pending: list[str] = []
        self._segmenter: Segmenter | None = None
        if dictionary is not None:
            self.load_userdict(dictionary)

    def initialize(self, dictionary: Any = None) -> None:
        """Load the model now rather than at the first cut, and add the user words in the file `dictionary`.

        >>> Tokenizer().initialize()
        """
        if dictionary is not None:
            self.load_userdict(dictionary)
        self._current()

    def lcut(
        self, sentence: str | bytes, cut_all: bool = False, HMM: bool = True, use_paddle: bool = False
    ) -> list[str]:
        """Cut a text into a list of words.

        Args:
            sentence: a string, or UTF-8.
            cut_all: give every dictionary word in the text too, even those that overlap.

        >>> lcut("清华大学"), lcut("清华大学", cut_all=True)
        (['清华', '大学'], ['清华', '清华大学', '华大', '大学'])
        """
        words = self._current().cut(sentence.decode() if isinstance(sentence, bytes) else sentence)
        if self._deleted:
            words = [piece for word in words for piece in (word if word in self._deleted else (word,))]
        return self._every_word(words) if cut_all else words

    def cut(
        self, sentence: str | bytes, cut_all: bool = False, HMM: bool = True, use_paddle: bool = False
    ) -> Iterator[str]:
        """`lcut`, with the same arguments, as an iterator.

        >>> "/".join(cut("我们走"))
        '我们/走'
        """
        return iter(self.lcut(sentence, cut_all))

    def lcut_for_search(self, sentence: str | bytes, HMM: bool = True) -> list[str]:
        """Cut `sentence` for a search index: each word comes after the shorter dictionary words inside it.

        >>> lcut_for_search("科学院")
        ['科学', '学院', '科学院']
        """
        return [word for word, _, _ in self._with_inner_words(self.lcut(sentence))]

    def cut_for_search(self, sentence: str | bytes, HMM: bool = True) -> Iterator[str]:
        """`lcut_for_search`, with the same arguments, as an iterator.

        >>> next(cut_for_search("科学院"))
        '科学'
        """
        return iter(self.lcut_for_search(sentence))

    def tokenize(
        self, unicode_sentence: str, mode: str = "default", HMM: bool = True
    ) -> Iterator[tuple[str, int, int]]:
        """Each word with its start and end.

        Args:
            unicode_sentence: a string.
            mode: "default" for the words of `lcut`, or "search" for those of `lcut_for_search`.

        >>> list(tokenize("我们走"))
        [('我们', 0, 2), ('走', 2, 3)]
        """
        if not isinstance(unicode_sentence, str):
            raise ValueError("tokenize needs a str")  # jieba raises ValueError here too
        words = self.lcut(unicode_sentence)
        return _with_offsets(words) if mode == "default" else self._with_inner_words(words)

    def add_word(self, word: str, freq: int | None = None, tag: str | None = None) -> None:
        """Keep `word` whole. As in jieba, a `freq` of 0 deletes it.

        >>> tokenizer = Tokenizer()
        >>> tokenizer.add_word("我们走")
        >>> tokenizer.lcut("我们走吧")
        ['我们走', '吧']
        """
        self._update([(word, freq)])

    def del_word(self, word: str) -> None:
        """Never give `word`: where the model would, give its characters.

        >>> tokenizer = Tokenizer()
        >>> tokenizer.del_word("我们")
        >>> tokenizer.lcut("我们走")
        ['我', '们', '走']
        """
        self._update([(word, 0)])

    def load_userdict(self, f: str | os.PathLike[str] | Iterable[str] | Iterable[bytes]) -> None:
        """Add the words of `f`, a path or an open file, with a word on each line, then perhaps its count and tag.

        >>> tokenizer = Tokenizer()
        >>> tokenizer.load_userdict(["我们走 3 v"])
        >>> tokenizer.lcut("我们走吧")
        ['我们走', '吧']
        """
        if isinstance(f, str | os.PathLike):
            self._update(read_entries(Path(f)))
        else:
            self._update(parse_entries(line.decode() if isinstance(line, bytes) else line for line in f))

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the model, not only its name."""
        self._current()
        return self.__dict__

    def _update(self, entries: list[tuple[str, int | None]]) -> None:
        checked_words(word for word, _ in entries)
        is_kept = {word: count is None or int(count) != 0 for word, count in entries if word}
        deleted = {word for word, kept in is_kept.items() if not kept}
        with SETUP_LOCK:
            if any(word in self._words for word in deleted):
                self._words, self._segmenter = {word: None for word in self._words if word not in deleted}, None
            added = [word for word, kept in is_kept.items() if kept and word not in self._words]
            self._words.update(dict.fromkeys(added))
            self._pending += added
            self._deleted = self._deleted.difference(added) | deleted

    def _current(self) -> Segmenter:
        """Changes wait until the next cut, so that a loop of `add_word` builds one table."""
        if (segmenter := self._segmenter) is None or self._pending:
            with SETUP_LOCK:
                if self._segmenter is None:
                    self._without_words = self._without_words or Segmenter.load(self._model)
                    self._segmenter = self._without_words.with_words(self._words)
                elif self._pending:
                    self._segmenter = self._segmenter.with_words(self._pending)
                self._pending, segmenter = [], self._segmenter
        return segmenter

    def _is_listed(self, word: str) -> bool:
        return word in self._words or (word in _lexicon() and word not in self._deleted)

    def _with_inner_words(self, words: list[str]) -> Iterator[tuple[str, int, int]]:
        """Each word, after the listed words of two and three characters inside it."""
        for word, start, end in _with_offsets(words):
            for size in range(2, min(len(word), 4)):
                for at in range(len(word) - size + 1):
                    if self._is_listed(inner := word[at : at + size]):
                        yield inner, start + at, start + at + size
            yield word, start, end

    def _every_word(self, words: list[str]) -> list[str]:
        """Every listed word in the text, the model's words of several characters, and the characters left over."""
        text, covered = "".join(words), set[int]()
        found = {(start, end) for word, start, end in _with_offsets(words) if len(word) > 1}
        for start in range(len(text)):
            for end in range(start + 2, min(start + LONGEST_LISTED, len(text)) + 1):
                if self._is_listed(text[start:end]):
                    found.add((start, end))
        covered.update(*(range(*span) for span in found))
        found.update((at, at + 1) for at in range(len(text)) if at not in covered)
        return [text[start:end] for start, end in sorted(found)]

    def __getattr__(self, name: str) -> NoReturn:
        raise _missing(name)


def _with_offsets(words: list[str]) -> Iterator[tuple[str, int, int]]:
    edges = [0, *accumulate(map(len, words))]
    return zip(words, edges, edges[1:], strict=False)


@cache
def _lexicon() -> frozenset[str]:
    """The words of jieba's dictionary, which has a word, its count and its tag on each line."""
    with installed_file("jieba", "dict.txt").open(encoding="utf-8") as lines:
        return frozenset(line.partition(" ")[0] for line in lines)


def _missing(name: str) -> AttributeError:
    if name in NOT_OFFERED:
        return NotOfferedError(f"microseg does not offer {NOT_OFFERED[name]}; for jieba.{name}, import jieba itself")
    return AttributeError(f"microseg's jieba interface has no {name!r}")


def __getattr__(name: str) -> NoReturn:
    raise _missing(name)


def setLogLevel(log_level: int) -> None:
    """Accept a `log_level` and ignore it, since microseg logs nothing.

    >>> setLogLevel(20)
    """


dt = Tokenizer()
cut, lcut, cut_for_search, lcut_for_search = dt.cut, dt.lcut, dt.cut_for_search, dt.lcut_for_search
tokenize, initialize = dt.tokenize, dt.initialize
add_word, del_word, load_userdict = dt.add_word, dt.del_word, dt.load_userdict
