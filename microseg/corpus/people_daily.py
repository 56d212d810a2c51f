"""People's Daily, converted by its part-of-speech tags from Peking University's word standard toward Weibo's."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from microseg.corpus.readers import read_tagged
from microseg.corpus.schema import Word

Tagged = tuple[str, str]

DETERMINER = "一|这|那|哪|每|各|某|此|该|几|两|半|多|下|上|整"
MEASURE = "个|种|次|位|项|件|条|天|年|月|日|周|场|家|批|名|些许|份|张|本|篇|届|类|级|阵|刻|部|句|座|笔|段"
KEPT_WHOLE = {"这个", "那个", "哪个", "整个", "多种", "多次", "半天", "下场", "上场", "上级", "下级", "每年", "一月"}
# Modal verbs and the copula are words of their own after an adverb, and so is what follows a free negation.
SPLITS = re.compile(
    rf"({DETERMINER})({MEASURE})"
    r"|(不)(要|好|够|会|能|是|可|许|怕|得|行|快|大|敢|肯|愿|想|到)"
    r"|(真|就|正|而|也|都|又|却|才)(是)"
    r"|(还|只|就|才)(要|能|会)"
    r"|(还)(有)|(没)(什么)|(早)(就)|(有)(人|事)|(很|最|更|太)(快|大|好|高|小|难|低|新)"
    r"|(我|你|他|她)(家|俩|会)|(打)(电话)|(请)(勿|问)"
)
RESULTS = set("到完成出进给死走回起来去住掉开好满入往为下上醒光透坏破碎倒懂")
NOT_RESULT_TAKERS = set("是有要会能可想来去让使请该应得敢愿没无在像如于")
POTENTIAL = re.compile(r"([买看听吃睡受找想忍记做赶走用拿跑说算离谈站坐放靠达])([不得])([起到住了着懂完见上开清出动])")
SENTENCE_ENDS = set("。！？")
CLOSERS = set("”’』」）》")


def read_people_daily(path: Path) -> Iterator[list[list[Word]]]:
    """Each paragraph, as its converted sentences."""
    paragraphs = list(read_tagged(path, "word/pos", "utf-8"))
    counts = Counter(word for paragraph in paragraphs for word, _ in paragraph)
    for paragraph in paragraphs:
        yield _sentences(convert(paragraph, counts))


def convert(tagged: list[Tagged], counts: Counter[str]) -> list[str]:
    """`counts` tells which halves of a compound are words."""
    words: list[str] = []
    last_tag = ""
    for word, tag in _join_names(tagged):
        if words and _joins(words[-1], last_tag, word, tag):
            words[-1] += word
            last_tag = ""
        else:
            words += _split(word, tag, counts)
            last_tag = tag
    return words


def _join_names(tagged: list[Tagged]) -> Iterator[Tagged]:
    """A family name and the given name after it are one word. A run of several names stays several."""
    for tag, group in groupby(tagged, key=lambda item: item[1]):
        run = [word for word, _ in group]
        while run:
            size = 2 if tag == "nr" and len(run) > 1 and len(run[0]) <= 2 and len(run[1]) <= 2 else 1
            yield "".join(run[:size]), tag
            del run[:size]


def _joins(left: str, left_tag: str, right: str, right_tag: str) -> bool:
    if right == "们":
        return left_tag != "w"
    if right == "人" and left_tag == "ns":
        return len(left) <= 3
    if left_tag == "m" and right_tag == "m" and right in ("多", "余"):
        return True
    is_result = right in RESULTS and right_tag in ("v", "a", "p")
    return is_result and left_tag == "v" and len(left) == 1 and left not in NOT_RESULT_TAKERS and left != right


def _split(word: str, tag: str, counts: Counter[str]) -> list[str]:
    is_name = tag in ("nr", "ns", "t") or (tag == "n" and word[0] in "上下一多")
    if not is_name and word not in KEPT_WHOLE and (match := SPLITS.fullmatch(word) or POTENTIAL.fullmatch(word)):
        return [part for part in match.groups() if part]
    if len(word) == 4 and tag in ("n", "l", "nt", "nz") and min(counts[word[:2]], counts[word[2:]]) >= 5:
        return [word] if word.endswith("主义") or word[:2] == word[2:] else [word[:2], word[2:]]
    return [word]


def _sentences(words: list[str]) -> list[list[Word]]:
    sentences: list[list[Word]] = [[]]
    ended = False
    for word in words:
        if ended and word not in CLOSERS and word not in SENTENCE_ENDS:
            sentences.append([])
            ended = False
        sentences[-1].append((word, None))
        ended = ended or word in SENTENCE_ENDS
    return sentences
