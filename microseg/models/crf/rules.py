"""The masking step and the seven rules of Fang et al. (SIGHAN 2012), which stand before and after the CRF."""

from collections.abc import Collection, Iterator
from typing import Literal, get_args

import regex

from microseg.runtime.kernel.spans import find_spans

# In the paper's order. Where two rules decide the same gap, PRECEDENCE says which has the last word.
Rule = Literal["punctuation", "repeats", "dots", "emoticons", "links", "units", "affixes"]
RULES: tuple[Rule, ...] = get_args(Rule)
PRECEDENCE: tuple[Rule, ...] = ("punctuation", "repeats", "units", "dots", "affixes", "emoticons", "links")

NUMERALS = "零〇一二两三四五六七八九十百千万亿"
MEASURE_WORDS = "个只条本张件位名次遍斤吨元块岁天家辆台份杯瓶碗双套部篇首层颗棵座场届所间枚项支句封趟顿"
UNITS = "千克|千米|公斤|公里|厘米|毫米|毫升|平方米|小时|分钟|美元|(?<!千)[克米]|[升秒]|(?:[kcm]?m|[km]?g|ml)(?![a-z])"

_MASKS = [
    (regex.compile(pattern), symbol)
    for pattern, symbol in ((r"\p{Latin}", "L"), (r"\d", "0"), (f"[{NUMERALS}]", "N"), (r"\p{P}", "P"))
]
_NUMBER = rf"[\d{NUMERALS}]"
_LONE_MARK = regex.compile(r"(?<=\p{Han})\p{P}(?=\p{Han})")
_REPEATED_MARK = regex.compile(r"([\p{P}~])\1+")
_DECIMAL = regex.compile(r"\d+(?:\.\d+)+")
_UNIT = regex.compile(rf"(?<={_NUMBER})(?!(?<=(?<!{_NUMBER})一)个)(?:{UNITS}|[{MEASURE_WORDS}])")
_AFFIXED = regex.compile(rf"第{_NUMBER}+|\d%")


def mask(folded: str) -> str:
    """One class symbol for each Latin letter, digit, Chinese numeral and punctuation mark, so offsets are kept."""
    for pattern, symbol in _MASKS:
        folded = pattern.sub(symbol, folded)
    return folded


def decide(text: str, folded: str, rules: Collection[Rule]) -> dict[int, bool]:
    """The gaps that the rules decide: whether a word starts at each of these characters."""
    decided: dict[int, bool] = {}
    for rule in PRECEDENCE:
        if rule in rules:
            for decisions in _apply(rule, text, folded):
                decided |= decisions
    return {gap: cut for gap, cut in decided.items() if 0 < gap < len(text)}


def _apply(rule: Rule, text: str, folded: str) -> Iterator[dict[int, bool]]:
    match rule:
        case "punctuation":
            yield from (_word(*found.span()) for found in _LONE_MARK.finditer(folded))
        case "repeats":
            yield from (_word(*found.span()) for found in _REPEATED_MARK.finditer(folded))
        case "dots":
            yield from (_joined(*span) for span in _spans(text, "dot"))
            yield from (_joined(*found.span()) for found in _DECIMAL.finditer(folded))
        case "emoticons":
            yield from (_word(*span) for span in _spans(text, "emoticon"))
        case "links":
            yield from (_word(*span) for span in _spans(text, "url"))
        case "units":
            yield from ({found.start(): True} for found in _UNIT.finditer(folded))
        case "affixes":
            yield from (_joined(*found.span()) for found in _AFFIXED.finditer(folded))


def _spans(text: str, kind: str) -> list[tuple[int, int]]:
    return [(span.start, span.end) for span in find_spans(text) if span.kind == kind]


def _joined(start: int, end: int) -> dict[int, bool]:
    return dict.fromkeys(range(start + 1, end), False)


def _word(start: int, end: int) -> dict[int, bool]:
    return {start: True, **_joined(start, end), end: True}
