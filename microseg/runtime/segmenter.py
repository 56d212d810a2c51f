"""The segmenter: one interface over every model kind."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from microseg.runtime.engines import Analysis, CompiledEngine, CompiledModel, Engine, GeneralEngine
from microseg.runtime.folding import fold
from microseg.runtime.kernel.tokens import formal_tokens
from microseg.runtime.kernel.userwords import UserWords
from microseg.runtime.latin import REACH, is_plain_latin
from microseg.runtime.loading import Name, model_folder, shared_model
from microseg.runtime.protocol import Labels
from microseg.runtime.token import Token

LONGEST_TEXT = 1 << 28


class Segmenter:
    """A model and a set of user words. It never changes, so threads may share it, and it can be pickled."""

    def __init__(self, folder: Path, user_words: UserWords, spans: bool = True) -> None:
        self.folder, self._user_words, self._spans = folder, user_words, spans
        model, self.glossary = shared_model(folder)
        self._engine: Engine
        if isinstance(model, CompiledModel) and spans:
            self._engine = CompiledEngine(model, user_words)
        else:
            self._engine = GeneralEngine(model, user_words, spans)

    @classmethod
    def load(
        cls, model: Name = None, user_words: Iterable[str] = (), *, storage: Name = None, spans: bool = True
    ) -> Self:
        """Load the shipped model, "current", a registry id or a folder.

        `storage` holds the registry; it defaults to MICROSEG_STORAGE, then ./storage. `spans=False` gives the model's
        bare decisions, without protected spans or user words, for ablations.
        """
        return cls(model_folder(model, storage), UserWords(user_words), spans)

    @property
    def user_words(self) -> tuple[str, ...]:
        return self._user_words.words

    def with_words(self, user_words: Iterable[str]) -> Self:
        """A segmenter that keeps these words whole too."""
        return type(self)(self.folder, self._user_words.plus(user_words), self._spans)

    def cut(self, text: str) -> list[str]:
        """The words, which joined are the text."""
        if type(text) is not str or len(text) > LONGEST_TEXT:
            _check(text)
        return self._engine.cut(text)

    def tokenize(self, text: str) -> list[Token]:
        """The words with their offsets, and which of them are informal."""
        return self._tokens(*self._engine.analyse((_check(text),))[0])

    def tokenize_many(self, texts: Sequence[str]) -> list[list[Token]]:
        """`tokenize` for each text. Neural models are much faster on many texts at once."""
        return [self._tokens(*analysis) for analysis in self._analyse(texts)]

    def normalize(self, text: str) -> str:
        """The text with each informal word replaced by its formal form, where one is known."""
        ((words, flagged),) = self._analyse((text,))
        for index, (_, formal) in self._glosses(words, flagged):
            words[index] = formal or words[index]
        return "".join(words)

    def cut_column(self, column: Any, threads: int | None = None) -> Any:
        """A pyarrow array, Polars Series or expression of strings, as lists of words. Uses all cores by default."""
        from microseg.runtime.columns import map_column

        return map_column(column, self._engine, None, threads)

    def tokenize_column(self, column: Any, threads: int | None = None) -> Any:
        """As `cut_column`, with a struct of `text`, `informal` and `formal` for each word."""
        from microseg.runtime.columns import map_column

        return map_column(column, self._engine, self._gloss, threads)

    def label(self, texts: Sequence[str]) -> list[Labels]:
        """The model's own probabilities for each character, before protected spans and user words."""
        return self._engine.label([_check(text) for text in texts])

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self.folder, self.user_words, self._spans)

    def _analyse(self, texts: Sequence[str]) -> list[Analysis]:
        return self._engine.analyse([_check(text) for text in texts])

    def _tokens(self, words: list[str], flagged: list[int]) -> list[Token]:
        tokens = formal_tokens(words)
        for index, gloss in self._glosses(words, flagged):
            tokens[index] = Token(*tokens[index][:3], *gloss)
        return tokens

    def _glosses(self, words: list[str], flagged: list[int]) -> list[tuple[int, tuple[bool, str | None]]]:
        return [
            (at, self._gloss(words[at], words[max(at - REACH, 0) : at][::-1], words[at + 1 : at + 1 + REACH]))
            for at in flagged
        ]

    def _gloss(self, word: str, before: Sequence[str], after: Sequence[str]) -> tuple[bool, str | None]:
        """Whether a word that the model flagged is informal, and its formal form. Neighbours come nearest first."""
        folded = fold(word)
        if is_plain_latin(folded, before, after):
            return False, None
        left, right = fold(before[0]) if before else "", fold(after[0]) if after else ""
        if (formal := self.glossary.formal(folded, left, right)) is not None:
            return True, formal
        return word.isalnum() and folded not in self._silenced, None

    @cached_property
    def _silenced(self) -> frozenset[str]:
        return frozenset(self.glossary.silenced)


def _restore(folder: Path, user_words: tuple[str, ...], spans: bool) -> Segmenter:
    return Segmenter(folder, UserWords(user_words), spans)


def _check(text: str) -> str:
    if not isinstance(text, str):
        hint = "; decode it first" if isinstance(text, bytes) else ""
        raise TypeError(f"text must be a str, not {type(text).__name__}{hint}")
    if len(text) > LONGEST_TEXT:
        raise ValueError(f"the text has {len(text):,} characters, over the limit of {LONGEST_TEXT:,}; split it")
    return text
