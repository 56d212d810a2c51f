"""The rules as regular expressions and plain Python, for texts made of PIECES. Only the character table is shared.

Texts are short, so the limits on the length of a host, a mailbox and a name are left out.
"""

import regex

from microseg.runtime.kernel import characters as c
from microseg.runtime.kernel.characters import CUT, FREE, JOIN

PIECES = [
    *("http://", "HTTPS://", "ftp://", "www.", "t.cn", ".com", ".ab/", "a@b.cd", "//@", "=", "/", "?", "#", "@", "-"),
    *(
        "[",
        "]",
        "[哈]",
        "(",
        ")",
        "（",
        "）",
        "(≧▽",
        "口",
        "╮",
        "╯",
        "～",
        "」",
        "^",
        "_",
        ">",
        "<",
        "T",
        "o",
        "O",
        "D",
    ),
    *("p", "a", "é", "|", ":", "：", ";", "'", "’", ".", "．", ",", "，", "。", "1", "３", "234", "%", "‰", "…", "—"),
    *(
        "好",
        "三",
        "阿",
        "尔",
        "·",
        " ",
        "\r",
        "\n",
        "\0",
        "👍",
        "🏽",
        "🇨",
        "\u200d",
        "\u0301",
        "\ufe0f",
        "\u20e3",
        "𠮷",
    ),
]
# Once a mark has joined its base, it counts as a character of the base's class that has no role.
STAND_INS = {c.HAN: "好", c.NUMERAL: "三", c.STOP: "。", c.DIGIT: "٣", c.EMOJI: "👍", c.FLAG: "🇨", c.SIGN: "＆"}
STAND_INS |= {c.LOWER: "ж", c.UPPER: "ж", c.LETTER: "ж", c.SYMBOL: "§"}
URL, EMAIL, MENTION, CODE, EMOTICON, NUMBER, DOT = range(JOIN + 1, JOIN + 8)


def kind(char):
    return c.traits()[ord(char)] & c.CLASS if char else c.SPACE


def has(char, role):
    return bool(char and c.traits()[ord(char)] & role)


def one_of(test):
    return "[" + "".join(map(regex.escape, filter(test, {*"".join(PIECES), *STAND_INS.values()}))) + "]"


DIGIT = one_of(lambda char: kind(char) == c.DIGIT)
WORD = one_of(lambda char: kind(char) in (c.DIGIT, c.LOWER, c.UPPER, c.LETTER))
NAME = one_of(lambda char: kind(char) in (c.HAN, c.NUMERAL, c.DIGIT, c.LOWER, c.UPPER, c.LETTER))
HAN = one_of(lambda char: kind(char) == c.HAN)
FOREIGN = one_of(lambda char: kind(char) == c.HAN and has(char, c.NAME))
NAME_DOT = one_of(lambda char: kind(char) != c.HAN and has(char, c.NAME))
EYE, MOUTH = one_of(lambda char: has(char, c.EYE)), one_of(lambda char: has(char, c.MOUTH))
ARM = one_of(lambda char: has(char, c.ARM) and char != "～")
HOST, SCHEME = "[A-Za-z0-9-]", "(?i:https?|ftp)"
ENDING = "(?i:com|cn|net|org|edu|gov|io|cc|tv|xyz|info|hk|tw|jp|uk)"


def after(pattern, text, at):
    """Where a match that starts at `at` ends, or None."""
    found = regex.match(pattern, text, pos=at)
    return found and found.end()


def before(pattern, text, at, earliest=0):
    """Where the longest match that ends at `at` starts, or None."""
    found = regex.match(f"(?r){pattern}", text, pos=earliest, endpos=at)
    return found and found.start()


def is_word(text, at):
    return at >= 0 and after(WORD, text, at) is not None


def link_end(text, rest):
    end, depth = rest, 0
    while has(char := text[end : end + 1], c.URL) and not text.startswith("//@", end):
        if after(f"(?<!=){SCHEME}://", text, end):
            break
        depth += (char == "(") - (char == ")")
        if depth < 0 or ("!" <= char <= "," and not regex.search("[/?#]", text[rest : end + 1])):
            break
        end += 1
    return rest + len(text[rest:end].rstrip(".,;:!?'*~#@("))


def url(text, at, earliest):
    start = before(SCHEME, text, at)
    if text.startswith("://", at) and start is not None and start >= earliest:
        return start, link_end(text, at + 3)


def host(text, at, earliest):
    if at == earliest or not after(rf"(?<={HOST})\.{HOST}", text, at):
        return None
    if (start := before("(?i:www)", text, at, earliest)) is not None:
        return start, link_end(text, at + 1)
    if end := after(rf"\.(?:{ENDING}(?!{HOST}|@)|[A-Za-z]{{2}}(?=/))", text, at):
        return max(before(rf"(?:{HOST}\.?)+", text, at), earliest), link_end(text, end)


def email(text, at, earliest):
    start = before("[A-Za-z0-9][A-Za-z0-9._%+-]{0,63}", text, at, earliest)
    end = after(rf"@(?:{HOST}++\.)+[A-Za-z]{{2}}{HOST}*", text, at)
    return (start, end) if start is not None and end else None


def kaomoji(text, at, earliest):
    if not (end := after(r"[(（][^()（）\0]{0,18}[)）]", text, at)):
        return None
    features = 0
    for index in range(at + 1, end - 1):
        char = text[index]
        if has(char, c.FACE):
            features += 1 if kind(char) in (c.HAN, c.NUMERAL) else 2
        elif is_word(text, index):
            follows_a_letter = is_word(text, index - 1) and not has(text[index - 1], c.FACE)
            if follows_a_letter or (char.isascii() and not has(char, c.FACE_LETTER)):
                return None
        elif kind(char) in (c.SPACE, c.HAN, c.NUMERAL, c.STOP) and char not in " 」":
            return None
    if features < 2 or (end - at == 3 and not has(text[:at][-1:], c.ARM)):
        return None
    start, end = before(f"{ARM}{{0,7}}", text, at, earliest), after(f"(?:(?!//){ARM}){{0,7}}", text, end)
    fists = text[start - 1] + text[end : end + 1] if start > earliest else ""
    if fists in ("oo", "OO") and not is_word(text, start - 2) and not is_word(text, end + 1):
        return start - 1, end + 1
    return start, end


def number(text, at, earliest):
    if (start := before(f"{DIGIT}+", text, at, earliest)) is None:
        return None
    rest = rf"(?:[.．]{DIGIT}+)*"
    if at - start <= 3:  # thousands, and then decimals or minutes
        rest = rf"(?:,{DIGIT}{{3}}(?!{DIGIT}))*(?:[.．]{DIGIT}+|[:：]{DIGIT}{{1,3}}(?!{DIGIT}))*"
    end = after(f"{rest}[%％‰]?", text, at)
    return (start, end) if end > at else None


def face(text, start):
    if end := after(rf"\^\^(?!{MOUTH})", text, start):
        return start, end
    found = regex.match(rf"({EYE})(?!\1)({MOUTH})\2{{0,5}}+({EYE})", text, pos=start)
    if not found:
        return None
    left, right = ord(found[1]), ord(found[3])
    has_letters = is_word(text, start) or is_word(text, start + 1) or found[1] == "-"
    is_in_a_word = has_letters and (is_word(text, start - 1) or is_word(text, found.end()))
    return found.span() if (abs(left - right) <= 2 or left ^ right == 0x20) and not is_in_a_word else None


def anchored(pattern, text, at):
    return (at, end) if (end := after(pattern, text, at)) else None


def span_at(text, at, earliest, earliest_link):
    """The first kind of span that claims the punctuation at `at`."""
    smiley = rf"[:;][-']?(?:\)|[DpP](?!{WORD}))|[:;][-'][oO|](?!{WORD})|:[-']\(|:\((?![^()（）\0]{{0,28}}[)）])"
    candidates = [
        (url(text, at, earliest_link), URL),
        (host(text, at, earliest_link), URL),
        (email(text, at, earliest_link), EMAIL),
        (anchored(rf"\[(?:{NAME}|_){{1,12}}\]", text, at), CODE),
        (kaomoji(text, at, earliest), EMOTICON),
        (number(text, at, earliest), NUMBER),
        (at > earliest and face(text, at - 1), EMOTICON),
        (face(text, at), EMOTICON),
        (anchored(smiley, text, at), EMOTICON),
        (anchored(rf"@(?:{NAME}|[-_]){{1,30}}", text, at), MENTION),
    ]
    return next(((*span, mark) for span, mark in candidates if span), None)


def between(left, right):
    if {left, right} & {c.SPACE, c.CONTROL, c.EMOJI, c.FLAG} or (left == c.STOP) != (right == c.STOP):
        return CUT
    return JOIN if {left, right} <= {c.LOWER, c.UPPER, c.LETTER} or left == right == c.DIGIT else FREE


def settle_punctuation(text, at, gaps):
    char = text[at]
    if has(char, c.ALONE) or (after(rf"(?<={WORD})[.．]", text, at) and kind(text[at + 1 : at + 2]) == c.SPACE):
        gaps[at] = gaps[at + 1] = CUT
    elif char in "…—":
        gaps[at + 1] = JOIN if text.startswith(char, at + 1) else CUT
    elif gaps[at] == FREE and after(f"(?<={NAME}){NAME_DOT}{NAME}", text, at):
        start = before(f"{FOREIGN}{{0,7}}", text, at - 1)
        # A middle name, which ends at another dot, may also hold one unusual character between two usual ones.
        is_middle = after(f"{HAN}{{0,7}}+(?<={FOREIGN}){NAME_DOT}", text, at + 2)
        unusual = f"|(?<={FOREIGN}){HAN}(?={FOREIGN}|{NAME_DOT})" if is_middle else ""
        end = after(f"(?:{FOREIGN}{unusual}){{0,7}}", text, at + 2)
        gaps[start + 1 : end] = [JOIN] * (at - start - 1) + [DOT, DOT] + [JOIN] * (end - at - 2)
    elif gaps[at] == FREE and after(f"(?<={WORD})['’]{WORD}", text, at):
        gaps[at] = gaps[at + 1] = JOIN


def plain_gaps(text):
    original, kinds = text, [*map(kind, text), c.SPACE]  # the last also stands before the first
    gaps = [between(kinds[at - 1], kinds[at]) for at in range(len(text) + 1)]
    at = earliest = earliest_link = 0
    while at < len(text):
        if text.startswith("\r\n", at) or kinds[at] == kinds[at + 1] == c.FLAG:
            at += 1
            gaps[at] = JOIN
        elif kinds[at] == c.MARK and kinds[at - 1] not in (c.SPACE, c.CONTROL):
            kinds[at] = base = c.EMOJI if text[at] == "\u20e3" else kinds[at - 1]
            if text[at] == "\u20e3":  # a keycap starts a word, at its digit
                gaps[max(at - (2 if original[at - 1] == "\ufe0f" else 1), 0)] = CUT
            joins_emoji = text[at] == "\u200d" and base == kinds[at + 1] == c.EMOJI
            gaps[at], gaps[at + 1] = JOIN, JOIN if joins_emoji else between(base, kinds[at + 1])
            text = text[:at] + STAND_INS.get(base, text[at]) + text[at + 1 :]
        elif kinds[at] in (c.SIGN, c.SYMBOL):
            if span := span_at(text, at, earliest, earliest_link):
                start, end, mark = span
                keeps_its_word = mark == NUMBER and is_word(text, start - 1)
                gaps[start : end + 1] = [gaps[start] if keeps_its_word else CUT, *[mark] * (end - start - 1), CUT]
                at = earliest = end
                earliest_link = end if mark in (URL, EMAIL, MENTION, CODE) else earliest_link
                continue
            settle_punctuation(text, at, gaps)
        at += 1
    return [CUT, *gaps[1:]][: len(text)]
