"""Finding the edges of URLs, e-mail addresses, @names and [表情] codes.

Each finder starts at the character `at` that may betray its span, never reaches back before `earliest`, and returns
(start, end), which is empty where there is no such span.
"""

import numpy as np

from microseg.runtime.kernel.buffer import Text
from microseg.runtime.kernel.characters import CLASS, DIGIT, HAN, HOST, LETTER, MAILBOX, NUMERAL, TRAILING, URL
from microseg.runtime.kernel.native import kernel

LONGEST_HOST = 253
LONGEST_MAILBOX = 64
LONGEST_NAME = 30
LONGEST_CODE = 12


def _packed(words: str) -> tuple[int, ...]:
    return tuple(int.from_bytes(word.encode()) for word in words.split())


HTTP, HTTPS, FTP, WWW = _packed("http https ftp www")
# Without a scheme, "www." or a path, only these endings make a name a link.
ENDINGS = np.array(_packed("com cn net org edu gov io cc tv xyz info hk tw jp uk"))
AT, COLON, DOT, SLASH, EQUALS, OPEN, CLOSE, DASH, UNDERSCORE, CLOSE_CODE = map(ord, "@:./=()-_]")
QUERY, HASH, BANG, COMMA, SMALL_A, SMALL_Z = map(ord, "?#!,az")
LOWER_CASE = 0x20  # the bit by which an ASCII letter differs from its capital


@kernel
def in_word(text: Text, at: int) -> bool:
    """Whether this is a digit or a letter."""
    return bool(DIGIT <= text.traits[at] & CLASS <= LETTER)


@kernel
def in_name(text: Text, at: int) -> bool:
    return bool(HAN <= text.traits[at] & CLASS <= NUMERAL) or in_word(text, at)


@kernel
def _spelled(text: Text, start: int, end: int) -> int:
    """A few ASCII letters in lower case, packed into a number. 0 for anything else."""
    value = 0
    while start < end:
        letter = text.codes[start] | LOWER_CASE
        if not SMALL_A <= letter <= SMALL_Z or value >> 48:
            return 0
        value = value << 8 | letter
        start += 1
    return value


@kernel
def _scheme_start(text: Text, colon: int) -> int:
    """Where the scheme before :// starts, or `colon`."""
    if text.codes[colon] == COLON and text.codes[colon + 1] == SLASH and text.codes[colon + 2] == SLASH:
        for start in range(colon - 5, colon - 2):
            scheme = _spelled(text, start, colon)
            if scheme == HTTPS or scheme == HTTP or scheme == FTP:
                return start
    return colon


@kernel
def _link_end(text: Text, rest: int) -> int:
    """The end of a link that goes on at `rest`: before prose, a touching link or a retweet's //@."""
    end, depth, in_path = rest, 0, False
    while text.traits[end] & URL:
        code = text.codes[end]
        if code == COLON:
            start = _scheme_start(text, end)
            if rest <= start < end and text.codes[start - 1] != EQUALS:
                end = start
                break
        if code == SLASH and text.codes[end + 1] == SLASH and text.codes[end + 2] == AT:
            break
        in_path |= code == SLASH or code == QUERY or code == HASH
        depth += (code == OPEN) - (code == CLOSE)
        if depth < 0 or (not in_path and BANG <= code <= COMMA):  # a host holds no comma or bracket
            break
        end += 1
    while end > rest and text.traits[end - 1] & TRAILING:
        end -= 1
    return end


@kernel
def find_url(text: Text, at: int, earliest: int) -> tuple[int, int]:
    """At the colon after a scheme."""
    start = _scheme_start(text, at)
    if start == at or start < earliest:
        return at, at
    return start, _link_end(text, at + 3)


@kernel
def _label_end(text: Text, start: int) -> int:
    end = start
    while text.traits[end] & HOST and end - start < LONGEST_HOST:
        end += 1
    return end


@kernel
def find_host(text: Text, at: int, earliest: int) -> tuple[int, int]:
    """At a dot in a link with no scheme."""
    if at == earliest or not text.traits[at - 1] & text.traits[at + 1] & HOST:
        return at, at
    if at - 3 >= earliest and _spelled(text, at - 3, at) == WWW:
        return at - 3, _link_end(text, at + 1)
    end = _label_end(text, at + 1)
    ending = _spelled(text, at + 1, end)
    is_link = end - at == 3 and ending != 0 and text.codes[end] == SLASH
    for index in range(len(ENDINGS)):
        is_link |= ending == ENDINGS[index]
    if not is_link or text.codes[end] == AT:
        return at, at
    start = at
    while start > earliest and at - start < LONGEST_HOST:
        if not text.traits[start - 1 - (text.codes[start - 1] == DOT)] & HOST:
            break
        start -= 1
    return start, _link_end(text, end)


@kernel
def find_email(text: Text, at: int, earliest: int) -> tuple[int, int]:
    start = at
    while start > earliest and at - start < LONGEST_MAILBOX and text.traits[start - 1] & MAILBOX:
        start -= 1
    while start < at and not in_word(text, start):
        start += 1
    end, dot = at, _label_end(text, at + 1)
    while start < at < dot - 1 and dot - at < LONGEST_HOST and text.codes[dot] == DOT and text.traits[dot + 1] & HOST:
        label = dot + 1
        dot = _label_end(text, label)
        if _spelled(text, label, label + 2):  # an address ends in letters
            end = dot
    return (start, end) if end > at else (at, at)


@kernel
def find_mention(text: Text, at: int) -> tuple[int, int]:
    end = at + 1
    while end - at <= LONGEST_NAME and (in_name(text, end) or text.codes[end] == DASH or text.codes[end] == UNDERSCORE):
        end += 1
    return at, end if end > at + 1 else at


@kernel
def find_code(text: Text, at: int) -> tuple[int, int]:
    end = at + 1
    while end - at <= LONGEST_CODE and (in_name(text, end) or text.codes[end] == UNDERSCORE):
        end += 1
    return at, end + 1 if end > at + 1 and text.codes[end] == CLOSE_CODE else at
