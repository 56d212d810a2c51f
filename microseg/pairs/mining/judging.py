"""How likely a statement is to give a true pair: by its wording, the tie between the forms, and their standing."""

import math
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import regex

from microseg.pairs.likeness import likeness
from microseg.pairs.mining.edges import LONGEST, Form, Words
from microseg.pairs.mining.wording import BESIDE, DIALECT_TALK, EQUALS, PERSON, POINTING, SHORT, SLANG_TALK, Cue
from microseg.pairs.standard import COMMON_COUNT, FUNCTION_WORDS, ORDINARY_COUNT, count, likeliest_cut

_HAN = regex.compile(r"\p{Han}")
_WORDLIKE = regex.compile(r"[\w+]+(?: [a-z0-9]+)*")


class Statement(NamedTuple):
    """Two lists of words that a cue links, each word with its possible edges."""

    informal: Words
    formal: Words
    cue: Cue
    distance: int = 0  # clauses between the two


class Found(NamedTuple):
    informal: str
    formal: str
    kind: str
    score: float


def best_pairs(statements: Iterable[Statement], sentence: str) -> list[Found]:
    """The best reading of each informal word that the statements of one sentence or entry speak of."""
    slangy = SLANG_TALK.search(sentence) is not None
    readings = [
        max(found, key=lambda pair: pair[0])
        for statement in statements
        for word in statement.informal
        if (found := list(_readings(word, statement, slangy)))
    ]
    chosen: list[Found] = []
    for odds, informal, formal in sorted(readings, key=lambda pair: -pair[0]):
        if not any(_overlap(informal, other.informal, formal, other.formal) for other in chosen):
            kind = likeness(informal, formal).kind
            kind = "dialect" if kind == "coinage" and DIALECT_TALK.search(sentence) else kind
            chosen.append(Found(informal, formal, kind, 1 / (1 + math.exp(-odds))))
    return chosen


def _overlap(informal: str, other: str, formal: str, other_formal: str) -> bool:
    """Whether two pairs are readings of the same words: reversed, or with other edges."""
    nested = (informal in other or other in informal) and (formal in other_formal or other_formal in formal)
    return informal in (other, other_formal) or (nested and formal != other_formal)


def _readings(word: list[Form], statement: Statement, slangy: bool) -> Iterator[tuple[float, str, str]]:
    for one in word:
        for rank, others in enumerate(statement.formal, statement.distance):
            for other in others:
                if not _is_worth_judging(one, other, statement.cue):
                    continue
                informal, formal = one, other
                if statement.cue.reversible and _is_more_standard(one.text, other.text):
                    informal, formal = other, one
                if _is_possible(informal, formal):
                    yield _odds(informal, formal, statement.cue, slangy) - 0.2 * rank, informal.text, formal.text


def _is_worth_judging(one: Form, other: Form, cue: Cue) -> bool:
    """Only a tie makes up for an unsure edge, and only a strong cue for two."""
    if one.sure and other.sure:
        return True
    if cue.tied <= EQUALS.tied and not (one.sure or other.sure):
        return False
    if cue is not SHORT and abs(len(one.text) - len(other.text)) > 1 and not re.search("[a-z]", one.text + other.text):
        return False
    return likeness(one.text, other.text).strength > 0 or (
        cue.reversible and likeness(other.text, one.text).strength > 0
    )


def _is_more_standard(one: str, other: str) -> bool:
    if one.isascii() != other.isascii():
        return other.isascii()
    clipped = [likeness(*pair) for pair in ((other, one), (one, other))]
    for is_one, (strength, kind) in zip((True, False), clipped, strict=True):
        if kind == "abbreviation" and strength > 0.5:
            return is_one
    return likeliest_cut(one)[0] + 1.5 < likeliest_cut(other)[0]


def _is_possible(informal: Form, formal: Form) -> bool:
    return bool(
        informal.text != formal.text
        and len(informal.text) <= 10
        and len(formal.text) <= LONGEST + 8 * formal.quoted
        and _HAN.search(formal.text)
        and _WORDLIKE.fullmatch(informal.text)
        and _WORDLIKE.fullmatch(formal.text.replace(",", ""))
    )


def _odds(informal: Form, formal: Form, cue: Cue, slangy: bool) -> float:
    tie, kind = likeness(informal.text, formal.text)
    if kind == "abbreviation" and cue.everyday and not _is_clipped(informal, formal):
        tie = 0.0
    if cue is BESIDE and kind == "latin" and informal.text.isascii() and informal.text.isalpha():
        tie /= 2  # a parenthesis often gives a word's pinyin
    # The log-odds that the pair would have with no tie between its forms, and with a clear one.
    context = 1.0 * informal.quoted + 0.4 * formal.quoted + 1.2 * slangy
    untied = cue.untied + context + _novelty(informal) + _plainness(formal)
    tied = cue.tied + 0.3 * context + 0.3 * max(-1, _plainness(formal)) + 0.1 * len(informal.text)
    if cue.everyday and count(informal.text) >= ORDINARY_COUNT:
        rival = kind == "abbreviation" or count(informal.text) >= max(COMMON_COUNT, count(formal.text) / 4)
        tied -= 2.5 if rival else 0.6
    odds = max(untied, untied + tie * (tied - untied))
    for form in (informal, formal):
        unsure_edge = 3.5 - 2.7 * tie + (len(form.text) == 1)
        odds -= 0 if form.sure else unsure_edge
        if POINTING.fullmatch(form.text) and not (tie > 0.6 and form is formal and kind != "abbreviation"):
            odds -= 0.7 if form.quoted and form is formal else 6
    return odds


def _is_clipped(informal: Form, formal: Form) -> bool:
    """A definition repeats the characters of its term, and so can look like the term's full form."""
    is_short = informal.quoted or len(likeliest_cut(formal.text)[1]) < 4
    return informal.sure and formal.sure and is_short and informal.text not in formal.text


def _novelty(form: Form) -> float:
    """An informal word is seldom a standard word, and seldom a phrase of them."""
    if not _HAN.search(form.text):
        return -1.2 if form.text.isdigit() else 0.4
    if count(form.text) >= ORDINARY_COUNT:
        return -0.6 if count(form.text) < COMMON_COUNT else -1.0
    words = likeliest_cut(form.text)[1]
    if not form.quoted and PERSON.fullmatch(form.text):
        return -1.0
    is_clause = len(form.text) > (2 if FUNCTION_WORDS.intersection(words) else 4)
    if is_clause and len(words) > 1 and not form.quoted:
        return -2.0
    return 0.9 if len(words) in (1, len(form.text)) else -0.2


def _plainness(form: Form) -> float:
    """A formal form is a standard word or a short phrase, and not a description."""
    words = likeliest_cut(form.text)[1]
    if len(words) == 1:
        return 0.6 if count(form.text) >= ORDINARY_COUNT else 0.3
    return 0.3 - 0.7 * (len(words) - 2) * (0.4 if form.quoted else 1) - 0.5 * ("的" in words)
