"""The segmenter: one interface over every model kind."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal, Self, get_args

from microseg.errors import MicrosegError
from microseg.runtime.content import content_test, without_site_text
from microseg.runtime.engines import Analysis, Engine, engine_for
from microseg.runtime.frequencies import Frequencies, frequencies_of
from microseg.runtime.installed import NEEDS_FILES
from microseg.runtime.kernel.buffer import LONGEST_TEXT, exact_string
from microseg.runtime.kernel.tagging import Tagger
from microseg.runtime.kernel.tokens import formal_tokens
from microseg.runtime.kernel.userwords import UserWords
from microseg.runtime.keywords import weigh_keywords
from microseg.runtime.loading import LoadedModel, Name, model_folder, shared_model
from microseg.runtime.protocol import Labels
from microseg.runtime.rewriting import Rewriter
from microseg.runtime.tagging import tagger_of
from microseg.runtime.token import Token

Grain = Literal["fine", "coarse"]


class Segmenter:
    """A model, a set of user words and a grain. Make one with `Segmenter.load`.

    It never changes, so threads may share it. A pickle of it holds the model, and cuts the same on any machine.
    """

    def __init__(self, loaded: LoadedModel, user_words: UserWords, spans: bool = True, grain: Grain = "fine") -> None:
        if grain not in get_args(Grain):
            raise ValueError(f'grain must be "fine" or "coarse", not {grain!r}')
        self._loaded, self._user_words, self._spans = loaded, user_words, spans
        self.folder, self.glossary, self.grain = loaded.folder, loaded.glossary, grain
        self._rewriter = Rewriter(self.glossary, user_words)
        self._engine = engine_for(loaded.model, user_words, spans, loaded.terms if grain == "coarse" else None)

    @classmethod
    def load(
        cls,
        model: Name = None,
        user_words: Iterable[str] = (),
        *,
        grain: Grain = "fine",
        storage: Name = None,
        spans: bool = True,
    ) -> Self:
        """Load a model.

        Args:
            model: "current", a registry id or a folder. The default is the shipped model.
            user_words: words to keep whole, in any letter case, width or script, unless that would break another word.
                A dict gives each word's tag too.
            grain: "fine" for the treebank's words, or "coarse", which joins them into terms, idioms and names.
            storage: the folder that holds the registry. The default is MICROSEG_STORAGE, then ./storage.
            spans: False gives the model's bare decisions, without protected spans or user words, for ablations.

        >>> Segmenter.load(user_words=["Visual Studio"]).cut("用Visual Studio写")
        ['用', 'Visual Studio', '写']
        >>> Segmenter.load().cut("清华大学"), Segmenter.load(grain="coarse").cut("清华大学")
        (['清华', '大学'], ['清华大学'])
        """
        loaded = shared_model(model_folder(model, storage))
        return cls(loaded, words_for(loaded, user_words), spans, grain)

    @property
    def user_words(self) -> tuple[str, ...]:
        """The words that are kept whole.

        >>> Segmenter.load(user_words=["C++"]).user_words
        ('C++',)
        """
        return tuple(self._user_words.tags)

    def user_tag(self, word: str) -> str | None:
        """The tag that was given with the user word `word`, in any letter case, width or script; or None.

        >>> Segmenter.load(user_words={"b站": "nz"}).user_tag("B站")
        'nz'
        """
        return self._user_words.tag_of(word)

    def with_words(self, user_words: Iterable[str]) -> Self:
        """A new segmenter with the same model and grain, that keeps `user_words` whole too.

        >>> Segmenter.load().with_words(["我们走"]).cut("我们走吧")
        ['我们走', '吧']
        """
        return type(self)(self._loaded, self._user_words.plus(user_words), self._spans, self.grain)

    def cut(self, text: str) -> list[str]:
        """Cut `text` into words. Joined, they are always the text.

        >>> Segmenter.load().cut("我们走")
        ['我们', '走']
        """
        if type(text) is not str or len(text) > LONGEST_TEXT:  # spares the usual text a call
            text = checked_text(text)
        return self._engine.cut(text)

    def tokenize(self, text: str) -> list[Token]:
        """Cut `text` into words with their offsets, and mark the informal ones. A joined term is never informal.

        >>> Segmenter.load().tokenize("这是神马")[-1]
        Token(text='神马', start=2, end=4, informal=True, formal='什么')
        """
        if type(text) is not str or len(text) > LONGEST_TEXT:
            text = checked_text(text)
        words, flagged = self._engine.cut_and_flag(text)
        return self._tokens(words, flagged) if flagged else formal_tokens(words)

    def tokenize_many(self, texts: Sequence[str]) -> list[list[Token]]:
        """`tokenize` each of `texts`. Neural models are much faster on many texts at once.

        >>> [len(tokens) for tokens in Segmenter.load().tokenize_many(["我们走", "这是神马"])]
        [2, 3]
        """
        return [self._tokens(*analysis) for analysis in self._analyse(texts)]

    def normalize(self, text: str, paraphrase: bool = False) -> str:
        """Replace the respellings, the dialect and the user's own pairs in `text`, wherever the model is sure.

        It reads the fine words, so the result is the same in both grains.

        Args:
            text: any string.
            paraphrase: replace coinages and abbreviations too.

        >>> Segmenter.load().normalize("这是神马"), Segmenter.load().normalize("我社死了", paraphrase=True)
        ('这是什么', '我当众出丑了')
        """
        if type(text) is not str or len(text) > LONGEST_TEXT:
            text = checked_text(text)
        words, sure = (self._engine if paraphrase else self._respelling_engine).cut_if_sure(text)
        if not (sure and (rewrites := self._rewriter.rewrites(words, sure, paraphrase))):
            return text
        for index, formal in rewrites.items():
            words[index] = formal
        return "".join(words)

    def rewrites(self, text: str, paraphrase: bool = False) -> list[Token]:
        """The fine words that `normalize` replaces, given the same arguments. Each one's `formal` takes its place.

        >>> Segmenter.load().rewrites("这是神马")
        [Token(text='神马', start=2, end=4, informal=True, formal='什么')]
        """
        words, sure = self._engine.cut_if_sure(checked_text(text))
        tokens, rewrites = formal_tokens(words), self._rewriter.rewrites(words, sure, paraphrase)
        return [Token(*tokens[index][:3], True, formal) for index, formal in rewrites.items()]

    def tag(self, text: str) -> list[tuple[str, str]]:
        """The coarse words of `text`, whatever this segmenter's grain, each with its tag from jieba's set.

        >>> Segmenter.load().tag("我爱北京")
        [('我', 'r'), ('爱', 'v'), ('北京', 'ns')]
        """
        return self.tag_words(self._coarse.cut(text))

    def tag_words(self, words: list[str]) -> list[tuple[str, str]]:
        """Tag the `words` of a text that is already cut. A user word that came with a tag has that one.

        >>> Segmenter.load(user_words={"北京": "city"}).tag_words(["我", "爱", "北京"])
        [('我', 'r'), ('爱', 'v'), ('北京', 'city')]
        """
        return self._user_words.retagged(self._tagger.tag(words))

    def content_words(self, text: str, stop_words: Iterable[str] = ()) -> list[str]:
        """The coarse words of the normalised text, less stop words, punctuation, links, @names and emoji.

        Args:
            text: any string.
            stop_words: more words to leave out, in any letter case, width or script.

        >>> Segmenter.load().content_words("@小明 我好稀饭你家的猫！")
        ['喜欢', '猫']
        """
        return list(filter(content_test(stop_words), self._plain_words(text)))

    def tagged_content(self, text: str, stop_words: Iterable[str] = ()) -> list[tuple[str, str]]:
        """`content_words`, with the same arguments, each with the tag that it has in the whole text.

        >>> Segmenter.load().tagged_content("我好稀饭你家的猫")
        [('喜欢', 'v'), ('猫', 'n')]
        """
        is_content = content_test(stop_words)
        return [pair for pair in self.tag_words(self._plain_words(text)) if is_content(pair[0])]

    def keywords(self, text: str, k: int | None = 20, stop_words: Iterable[str] = ()) -> list[tuple[str, float]]:
        """The content words that best say what a text is about, each with its weight, heaviest first.

        Args:
            text, stop_words: as for `content_words`.
            k: how many at most. None gives all.

        >>> [word for word, weight in Segmenter.load().keywords("今天的火锅真的好吃", k=1)]
        ['火锅']
        """
        if k is not None and k < 0:
            raise ValueError(f"k must be 0 or more, not {k}")
        return weigh_keywords(self.tag_words(self._plain_words(text)), content_test(stop_words), self.frequencies)[:k]

    @property
    def frequencies(self) -> Frequencies:
        """How rare the model holds each word to be.

        >>> Segmenter.load().frequencies.idf("火锅") > Segmenter.load().frequencies.idf("中国")
        True
        """
        return frequencies_of(self._loaded)

    def cut_column(self, column: Any, threads: int | None = None) -> Any:
        """Cut each row of a column into a list of words. The result is of the column's own sort.

        Args:
            column: strings, as a pyarrow array or chunked array, or a Polars Series or expression.
            threads: how many to use. The default is one for each core.

        >>> import polars as pl
        >>> Segmenter.load().cut_column(pl.Series(["我们走", None])).to_list()
        [['我们', '走'], None]
        """
        return _columns().cut_column(column, self._engine, None, threads)

    def tokenize_column(self, column: Any, threads: int | None = None) -> Any:
        """As `cut_column`, with the same arguments, but each word is a struct of `text`, `informal` and `formal`.

        >>> import pyarrow as pa
        >>> Segmenter.load().tokenize_column(pa.array(["这是神马"])).to_pylist()[0][-1]
        {'text': '神马', 'informal': True, 'formal': '什么'}
        """
        return _columns().cut_column(column, self._engine, self._rewriter, threads)

    def normalize_column(self, column: Any, threads: int | None = None, *, paraphrase: bool = False) -> Any:
        """`normalize` each row of a column. The arguments are those of `cut_column` and of `normalize`.

        >>> import polars as pl
        >>> Segmenter.load().normalize_column(pl.Series(["这是神马", None])).to_list()
        ['这是什么', None]
        """
        engine = self._engine if paraphrase else self._respelling_engine
        return _columns().normalize_column(column, engine, self._rewriter, paraphrase, threads)

    def label(self, texts: Sequence[str]) -> list[Labels]:
        """The model's own probabilities for each character of each of `texts`. User words play no part.

        >>> (Segmenter.load().label(["我们走"])[0].boundary > 0.5).tolist()
        [True, False, True]
        """
        return self._engine.label([checked_text(text) for text in texts])

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self._loaded, self._user_words.tags, self._spans, self.grain)

    def __deepcopy__(self, _: object) -> Self:
        return self

    @cached_property
    def _coarse(self) -> "Segmenter":
        return Segmenter(self._loaded, self._user_words, self._spans, "coarse")

    @cached_property
    def _respelling_engine(self) -> Engine:
        return engine_for(self._loaded.respelling_model, self._user_words, self._spans, None)

    @cached_property
    def _tagger(self) -> Tagger:
        return tagger_of(self._loaded)

    def _plain_words(self, text: str) -> list[str]:
        return self._coarse.cut(self.normalize(without_site_text(checked_text(text))))

    def _analyse(self, texts: Sequence[str]) -> list[Analysis]:
        return self._engine.analyse([checked_text(text) for text in texts])

    def _tokens(self, words: list[str], flagged: list[int]) -> list[Token]:
        tokens = formal_tokens(words)
        for index in flagged:
            tokens[index] = Token._make(tokens[index][:3] + self._rewriter.gloss_at(words, index))
        return tokens


def _columns() -> Any:
    if not find_spec("pyarrow"):
        raise MicrosegError(f"cutting a column {NEEDS_FILES}")
    from microseg.runtime import columns

    return columns


def words_for(loaded: LoadedModel, user_words: Iterable[str] = ()) -> UserWords:
    """All that a segmenter of this model keeps whole."""
    return UserWords(user_words, names=loaded.glossary.terms)


def _restore(model: LoadedModel | Path, user_words: Iterable[str], spans: bool, grain: Grain = "fine") -> Segmenter:
    """Stored pickles name this function. Those of 0.1.0 hold only a folder."""
    loaded = shared_model(model) if isinstance(model, Path) else model
    return Segmenter(loaded, words_for(loaded, user_words), spans, grain)


def checked_text(text: str) -> str:
    if not isinstance(text, str):
        hint = "; decode it first" if isinstance(text, bytes) else ""
        raise TypeError(f"text must be a str, not {type(text).__name__}{hint}")
    if len(text := exact_string(text)) > LONGEST_TEXT:
        raise ValueError(f"the text has {len(text):,} characters, over the limit of {LONGEST_TEXT:,}; split it")
    return text
