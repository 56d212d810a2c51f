"""Finding emoticons and kaomoji by their shape, so that new ones need no list. Finders return as in links.py."""

from microseg.runtime.kernel.buffer import Text, is_edge
from microseg.runtime.kernel.characters import ARM, CLASS, EYE, FACE, FACE_LETTER, HAN, MOUTH, NUMERAL, SPACE, STOP
from microseg.runtime.kernel.links import BLANK, CLOSE, COLON, DASH, LOWER_CASE, OPEN, SLASH, in_word
from microseg.runtime.kernel.native import kernel

LONGEST_FACE = 20
LONGEST_ARM = 7
LONGEST_MOUTH = 6
LONGEST_ASIDE = 30
WIDE_OPEN, WIDE_CLOSE, CARET, TEAR, BIG_O, SMALL_O, TILDE, CORNER = map(ord, "（）^'Oo～」")
BIG_D, SMALL_P, BAR = map(ord, "Dp|")


@kernel
def _closer(text: Text, at: int, reach: int) -> int:
    """The closing bracket within reach, or `at`."""
    for end in range(at + 1, at + reach):
        code = text.codes[end]
        if code == CLOSE or code == WIDE_CLOSE:
            return end
        if is_edge(text, end) or code == OPEN or code == WIDE_OPEN:
            break
    return at


@kernel
def _is_arm(text: Text, at: int) -> bool:
    return bool(text.traits[at] & ARM and text.codes[at] != TILDE)


@kernel
def find_kaomoji(text: Text, at: int, earliest: int) -> tuple[int, int]:
    """At an opening bracket: (≧▽≦) and ╮(╯▽╰)╭, but not (注), (1) or (a_b)."""
    end = _closer(text, at, LONGEST_FACE)
    features = 0
    for i in range(at + 1, end):
        code, traits = text.codes[i], text.traits[i]
        if traits & FACE:
            features += 1 if HAN <= traits & CLASS <= NUMERAL else 2
        elif in_word(text, i):
            is_text = code < 0x80 and not traits & FACE_LETTER
            if is_text or (in_word(text, i - 1) and not text.traits[i - 1] & FACE):
                return at, at
        elif traits & CLASS <= STOP and code != (BLANK if traits & CLASS == SPACE else CORNER):
            return at, at
    if features < 2 or (end - at < 3 and not text.traits[at - 1] & ARM):
        return at, at
    start, end = at, end + 1
    while start > earliest and at - start < LONGEST_ARM and _is_arm(text, start - 1):
        start -= 1
    closed = end
    while end - closed < LONGEST_ARM and _is_arm(text, end):
        if text.codes[end] == text.codes[end + 1] == SLASH:  # a retweet's //
            break
        end += 1
    has_fists = text.codes[end] == text.codes[start - 1] and text.codes[end] | LOWER_CASE == SMALL_O
    if has_fists and start > earliest and not in_word(text, start - 2) and not in_word(text, end + 1):
        return start - 1, end + 1
    return start, end


@kernel
def find_face(text: Text, start: int) -> tuple[int, int]:
    """At a left eye: ^_^, T_T, >﹏< and ^^."""
    eye, mouth = text.codes[start], text.codes[start + 1]
    if not text.traits[start + 1] & MOUTH:
        return start, start
    if eye == mouth:
        return start, start + 2 if eye == CARET and not text.traits[start + 2] & MOUTH else start
    end = start + 2
    while text.codes[end] == mouth and end - start <= LONGEST_MOUTH:
        end += 1
    # Eyes such as >< and ≧≦ lie side by side in Unicode, as do o and O but for one bit.
    other = text.codes[end]
    is_pair = text.traits[end] & EYE and (-2 <= other - eye <= 2 or other ^ eye == LOWER_CASE)
    has_letters = in_word(text, start) or in_word(text, start + 1) or eye == DASH
    if not is_pair or (has_letters and (in_word(text, start - 1) or in_word(text, end + 1))):
        return start, start
    return start, end + 1


@kernel
def find_smiley(text: Text, at: int) -> tuple[int, int]:
    """At a colon or semicolon: :) ;-) :'( :D and :P."""
    nose = text.codes[at + 1] == DASH or text.codes[at + 1] == TEAR
    end = at + 1 + nose
    mouth = text.codes[end]
    if mouth == CLOSE:
        is_face = True
    elif mouth == OPEN:
        is_face = text.codes[at] == COLON and (nose or _closer(text, end, LONGEST_ASIDE) == end)
    else:
        letter = mouth | LOWER_CASE
        is_mouth = mouth == BIG_D or letter == SMALL_P or (nose and (letter == SMALL_O or mouth == BAR))
        is_face = is_mouth and not in_word(text, end + 1)
    return at, end + 1 if is_face else at
