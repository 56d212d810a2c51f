"""jieba's interface to part-of-speech tags: `import microseg.jieba.posseg as pseg`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from microseg import jieba
from microseg.runtime.kernel.tokens import as_objects


@dataclass(slots=True, unsafe_hash=True, order=True, repr=False)
class pair:
    """A `word` and its tag, which jieba calls its `flag`. It unpacks into the two.

    >>> word, flag = pair("北京", "ns")
    >>> print(pair(word, flag))
    北京/ns
    """

    word: str
    flag: str

    def __iter__(self) -> Iterator[str]:
        return iter((self.word, self.flag))

    def __repr__(self) -> str:
        return f"pair({self.word!r}, {self.flag!r})"

    def __str__(self) -> str:
        return f"{self.word}/{self.flag}"

    def encode(self, arg: str) -> bytes:
        return str(self).encode(arg)


class POSTokenizer:
    """Tags the words of a `Tokenizer`, whose other methods, such as `add_word`, it offers too.

    Args:
        tokenizer: the default is a new one, with no user words.

    >>> POSTokenizer(jieba.Tokenizer(["北京 city"])).lcut("去北京")
    [pair('去', 'v'), pair('北京', 'city')]
    """

    def __init__(self, tokenizer: jieba.Tokenizer | None = None) -> None:
        self.tokenizer = tokenizer or jieba.Tokenizer()

    def lcut(self, sentence: str | bytes, HMM: bool = True, use_paddle: bool = False) -> list[pair]:
        """The words that the tokenizer's `lcut` gives for `sentence`, each with its tag.

        >>> lcut("我爱北京")
        [pair('我', 'r'), pair('爱', 'v'), pair('北京', 'ns')]
        """
        return as_objects(self.tokenizer._current().tag_words(self.tokenizer.lcut(sentence)), pair)

    def cut(self, sentence: str | bytes, HMM: bool = True, use_paddle: bool = False) -> Iterator[pair]:
        """`lcut`, with the same arguments, as an iterator.

        >>> [word for word, flag in cut("我爱北京") if flag == "ns"]
        ['北京']
        """
        return iter(self.lcut(sentence))

    def __getattr__(self, name: str) -> Any:
        if name in ("cut_for_search", "lcut_for_search", "tokenize"):  # jieba refuses these too
            raise jieba.NotOfferedError(f"{name} gives no tags; call the Tokenizer's own")
        if name == "tokenizer" or name.startswith("_"):  # pickle looks for such names before there is a tokenizer
            raise AttributeError(name)
        return getattr(self.tokenizer, name)


dt = POSTokenizer(jieba.dt)
cut, lcut, initialize = dt.cut, dt.lcut, jieba.dt.initialize
