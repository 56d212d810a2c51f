"""What is settled about a text's gaps before any model is asked: graphemes, Latin words, numbers, protected spans.

Only digits, punctuation, symbols and marks start a rule, so plain text costs one comparison a character. Every search
is bounded, or consumes what it reads, so time is linear in any text.
"""

import numpy as np

from microseg.runtime.kernel.buffer import PAD, Text, clear, text_at
from microseg.runtime.kernel.characters import (
    ALONE,
    CLASS,
    CONTROL,
    CUT,
    DIGIT,
    EMOJI,
    EYE,
    FLAG,
    FREE,
    GAP_RULES,
    HAN,
    JOIN,
    LOWER,
    MARK,
    NAME,
    SIGN,
    SPACE,
    STOP,
    SYMBOL,
)
from microseg.runtime.kernel.compiling import subroutine
from microseg.runtime.kernel.faces import find_face, find_kaomoji, find_smiley
from microseg.runtime.kernel.invisible import ANY_HIDDEN, hide_run
from microseg.runtime.kernel.links import (
    AMPERSAND,
    AT,
    COLON,
    DASH,
    DOT,
    LESS,
    OPEN,
    SEMICOLON,
    SLASH,
    find_code,
    find_email,
    find_entity,
    find_host,
    find_tag,
    find_url,
    in_name,
    in_word,
    narrow,
)
from microseg.runtime.kernel.mentions import find_mention
from microseg.runtime.kernel.native import address, kernel, pointer, trailing_zeros
from microseg.runtime.kernel.numbers import digits_end, find_model, find_number
from microseg.runtime.kernel.vectors import lane_bits, load

SPAN_KINDS = ("url", "email", "mention", "code", "html", "emoticon", "number", "model", "dot")
IN_URL, IN_EMAIL, IN_MENTION, IN_CODE, IN_HTML, IN_EMOTICON, IN_NUMBER, IN_MODEL, AT_DOT = range(
    JOIN + 1, JOIN + 1 + len(SPAN_KINDS)
)

OPEN_CODE, ELLIPSIS, LONG_DASH, APOSTROPHE, CURLY_APOSTROPHE = map(ord, "[…—'’")
EIGHT_CUTS = CUT * 0x0101010101010101
LONGEST_NAME_PART = 8
FAR = 4  # characters from a middle dot or a hyphen
RETURN, NEWLINE, JOINER, KEYCAP = 0xD, 0xA, 0x200D, 0x20E3


@subroutine
def settle_gaps(memory: int, capacity: int, length: int, traits_address: int) -> int:
    """Fill in `text.traits`, and `text.gaps` from 0 to `length`."""
    text, traits = text_at(memory, capacity), pointer(traits_address, np.int16)
    clear(text, length)
    clear(text, -PAD)
    previous, triggers = 0, 0
    for i in range(length):
        text.traits[i] = found = traits[text.codes[i]]
        kind = found & CLASS
        text.gaps[i] = GAP_RULES[previous << 4 | kind]
        previous = kind
        triggers |= kind
    pointer(address(text.gaps, length), np.int64)[0] = EIGHT_CUTS
    text.gaps[ANY_HIDDEN] = False
    if triggers >= DIGIT:
        _apply_rules(text, length)
        text.gaps[0] = text.gaps[length] = CUT
    return 0


@kernel
def _triggers(text: Text, at: int) -> int:
    """Of PAD characters, a bit for each digit, and for each of class SIGN or later."""
    kinds = load(text.traits, at, PAD) & CLASS
    return int(lane_bits((kinds == DIGIT) | (kinds > SIGN - 1)))


@kernel
def _apply_rules(text: Text, length: int) -> None:
    # A span starts after the last one, but a link may swallow a number or a face that was found inside it.
    at, earliest, earliest_link = 0, 0, 0
    while at < length:
        triggers = _triggers(text, at)
        if not triggers:
            at += PAD
            continue
        at += trailing_zeros(triggers)
        kind = text.traits[at] & CLASS
        if kind == DIGIT:
            at, earliest = _join_digits(text, at, earliest)
        elif kind >= EMOJI:
            end = hide_run(text, at) if kind >= MARK else at
            at = end if end > at else _join_grapheme(text, at)
        else:
            start, end, inside = _find_span(text, at, earliest, earliest_link)
            if end <= at:
                _join_or_cut(text, at)
                at += 1
                continue
            _join(text, start, end, inside)
            text.gaps[start] = text.gaps[end] = CUT
            at = earliest = end
            earliest_link = end if inside < IN_EMOTICON else earliest_link


@kernel
def _join(text: Text, start: int, end: int, inside: int) -> None:
    for i in range(start + 1, end):
        text.gaps[i] = inside


@kernel
def _is_sign(text: Text, at: int) -> bool:
    return bool(SIGN <= text.traits[at] & CLASS <= SYMBOL)


@kernel
def _join_digits(text: Text, at: int, earliest: int) -> tuple[int, int]:
    """At the first digit of a run. Returns where to go on, and where the last span ends."""
    bare_end = digits_end(text, at)
    if text.traits[at - 1] & CLASS <= STOP and text.traits[bare_end] & CLASS <= STOP:  # most stand among Chinese
        return bare_end, earliest
    start, end = find_model(text, at, earliest)
    if end > at:
        _join(text, start, end, IN_MODEL)
        if _is_sign(text, start - 1):  # beside Chinese the model decides, for such words as A4纸
            text.gaps[start] = CUT
        if _is_sign(text, end):
            text.gaps[end] = CUT
        return end, end
    end = find_number(text, at, bare_end)
    if end == bare_end:
        return end, earliest
    _join(text, at, end, IN_NUMBER)
    if not in_word(text, at - 1):
        text.gaps[at] = CUT
    if at > earliest and text.codes[at - 1] == DASH:  # as in the range 5-8w
        text.gaps[at - 1] = CUT
    text.gaps[end] = CUT
    return end, end


@kernel
def _find_span(text: Text, at: int, earliest: int, earliest_link: int) -> tuple[int, int, int]:
    """The first kind of span that the punctuation at `at` belongs to: its start, its end, and its inner gaps' mark."""
    code = narrow(text.codes[at])
    start, end, inside = at, at, IN_URL
    if code == COLON:
        start, end = find_url(text, at, earliest_link)
    elif code == DOT:
        start, end = find_host(text, at, earliest_link)
    elif code == AT:
        (start, end), inside = find_email(text, at, earliest_link), IN_EMAIL
    elif code == OPEN_CODE:
        (start, end), inside = find_code(text, at), IN_CODE
    elif code == OPEN:
        (start, end), inside = find_kaomoji(text, at, earliest), IN_EMOTICON
    elif text.codes[at] == AMPERSAND:
        (start, end), inside = find_entity(text, at), IN_HTML
    elif text.codes[at] == LESS:
        (start, end), inside = find_tag(text, at), IN_HTML
    for eye in range(at - (at > earliest), at + 1):
        if end == start and text.traits[eye] & EYE:  # which spares most punctuation two calls
            (start, end), inside = find_face(text, eye), IN_EMOTICON
    starts_a_reply = code == COLON and at > 0 and text.gaps[at - 1] == IN_MENTION
    if end == start and (text.codes[at] == COLON or text.codes[at] == SEMICOLON) and not starts_a_reply:
        (start, end), inside = find_smiley(text, at), IN_EMOTICON
    if end == start and code == AT:
        (start, end), inside = find_mention(text, at), IN_MENTION
    return start, end, inside


@kernel
def _join_or_cut(text: Text, at: int) -> None:
    """Punctuation outside any span."""
    code = narrow(text.codes[at])
    ends_a_sentence = code == DOT and in_word(text, at - 1) and text.traits[at + 1] & CLASS == SPACE
    opens_a_tag = code == LESS and (text.traits[at + 1] & CLASS == LOWER or text.codes[at + 1] == SLASH)
    if text.traits[at] & ALONE or ends_a_sentence or opens_a_tag:
        text.gaps[at] = text.gaps[at + 1] = CUT
    elif code == ELLIPSIS or code == LONG_DASH:
        text.gaps[at + 1] = JOIN if text.codes[at + 1] == code else CUT
    elif text.gaps[at] != FREE:
        return
    elif code == DASH and text.traits[at - 1] & CLASS == text.traits[at + 1] & CLASS == DIGIT:
        text.gaps[at] = text.gaps[at + 1] = CUT  # a score or a range, whose dash belongs to neither number
    elif text.traits[at] & NAME and in_name(text, at - 1) and in_name(text, at + 1):
        if in_word(text, at - 1) or in_word(text, at + 1) or _is_inside_name(text, at):
            _join_name(text, at)
        else:  # as in Weibo's place tags: 北京·海淀
            text.gaps[at] = text.gaps[at + 1] = CUT
    elif code == DASH and max(_foreign_distance(text, at, -1), _foreign_distance(text, at, 1)) <= 2:
        _join_name(text, at)  # sports news writes 凯文-杜兰特
    elif (code == APOSTROPHE or code == CURLY_APOSTROPHE) and in_word(text, at - 1) and in_word(text, at + 1):
        text.gaps[at] = text.gaps[at + 1] = JOIN


@kernel
def _foreign_distance(text: Text, at: int, step: int) -> int:
    """How far from `at`, through Chinese characters, one that spells foreign names is. FAR at most."""
    for distance in range(1, FAR):
        found = text.traits[at + step * distance]
        if found & CLASS != HAN:
            break
        if found & NAME:
            return distance
    return FAR


@kernel
def _is_inside_name(text: Text, dot: int) -> bool:
    """Whether a character that spells foreign names touches a middle dot, or is near it on both sides."""
    left, right = _foreign_distance(text, dot, -1), _foreign_distance(text, dot, 1)
    return min(left, right) == 1 or max(left, right) < FAR


@kernel
def _join_name(text: Text, dot: int) -> None:
    """Join a dot or hyphen to its neighbours, and them to all that is surely of the name. The model finds the rest."""
    text.gaps[dot] = text.gaps[dot + 1] = AT_DOT
    start, end, reach = dot - 1, dot + 2, dot + 2
    while dot - start < LONGEST_NAME_PART and text.traits[start - 1] & (NAME | CLASS) == NAME | HAN:
        text.gaps[start] = JOIN
        start -= 1
    while reach - dot <= LONGEST_NAME_PART and text.traits[reach] & CLASS == HAN:
        reach += 1
    is_middle_name = text.traits[reach] & NAME and text.traits[reach] & CLASS != HAN and text.traits[reach - 1] & NAME
    while end < reach and (
        text.traits[end] & NAME or (is_middle_name and text.traits[end - 1] & text.traits[end + 1] & NAME)
    ):
        text.gaps[end] = JOIN
        end += 1


@kernel
def _join_grapheme(text: Text, at: int) -> int:
    """At an emoji, a flag, a mark or a control character. Returns where to go on."""
    kind, code = text.traits[at] & CLASS, text.codes[at]
    if (code == RETURN and text.codes[at + 1] == NEWLINE) or (kind == FLAG and text.traits[at + 1] & CLASS == FLAG):
        text.gaps[at + 1] = JOIN
        return at + 2
    base = text.traits[at - 1] & CLASS
    if kind == MARK and base != SPACE and base != CONTROL:
        if code == KEYCAP:
            base = EMOJI
            text.gaps[at - 1 - (text.codes[at - 1] == 0xFE0F)] = CUT
        following = text.traits[at + 1] & CLASS
        text.traits[at] = base  # so that a word goes on after its accent
        text.gaps[at] = JOIN
        text.gaps[at + 1] = JOIN if code == JOINER and base == following == EMOJI else GAP_RULES[base << 4 | following]
    return at + 1
