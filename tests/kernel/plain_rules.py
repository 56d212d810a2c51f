"""The rules as regular expressions and plain Python, for texts made of PIECES. Only the character table is shared.

Texts are short, so the limits on the length of a host, a mailbox and a name are left out.
"""

import regex

from microseg.runtime.kernel import characters as c
from microseg.runtime.kernel.characters import CUT, FREE, JOIN

PIECES = [
    *(
        "http://",
        "HTTPS://",
        "ftp://",
        "www.",
        "t.cn",
        ".com",
        ".ab/",
        "a@b.cd",
        "//@",
        "[哈]",
        "(≧▽",
        "[哈！_",
        "&amp;",
    ),
    *("&lt;", "<p", " />", "234", "0571-", "-12345", "a1", "@我", "一下", "@所有人", "阿-", "尔·"),
    *"=/?#@-[]()（）口╮╯～」^_><&ToODpawé|:：;'’.．,，。1３%‰…—好三阿尔·万千米月比们了",
    *" \r\n\0\x1e👍🏽🇨\u200b\u200d\u0301\ufe0f\u20e3𠮷",
]
# Once a mark has joined its base, it counts as a character of the base's class that has no role.
STAND_INS = {c.HAN: "好", c.NUMERAL: "三", c.STOP: "。", c.DIGIT: "٣", c.EMOJI: "👍", c.FLAG: "🇨", c.SIGN: "＆"}
STAND_INS |= {c.LOWER: "ｂ", c.UPPER: "Ｂ", c.LETTER: "ж", c.SYMBOL: "§"}
URL, EMAIL, MENTION, CODE, HTML, EMOTICON, NUMBER, MODEL, DOT = range(JOIN + 1, JOIN + 10)


def kind(char):
    return c.traits()[ord(char)] & c.CLASS if char else c.SPACE


def has(char, role):
    return bool(char and c.traits()[ord(char)] & role)


def one_of(test):
    return "[" + "".join(map(regex.escape, filter(test, {*"".join(PIECES), *STAND_INS.values()}))) + "]"


DIGIT = one_of(lambda char: kind(char) == c.DIGIT)
WORD = one_of(lambda char: kind(char) in (c.DIGIT, c.LOWER, c.UPPER, c.LETTER))
NAME = one_of(lambda char: kind(char) in (c.HAN, c.NUMERAL, c.DIGIT, c.LOWER, c.UPPER, c.LETTER))
LATIN = one_of(lambda char: kind(char) in (c.LOWER, c.UPPER))
IN_PACK = one_of(lambda char: c.HAN <= kind(char) <= c.LETTER or kind(char) == c.SYMBOL or char in "_-!?~&+ ～")
HAN = one_of(lambda char: kind(char) == c.HAN)
FOREIGN = one_of(lambda char: kind(char) == c.HAN and has(char, c.NAME))
NAME_DOT = one_of(lambda char: kind(char) != c.HAN and has(char, c.NAME))
IN_A_NAME = "|".join(
    [
        f"(?<={WORD}|{FOREIGN}){NAME_DOT}{NAME}",
        f"(?<={NAME}){NAME_DOT}(?:{WORD}|{FOREIGN})",
        f"(?<={FOREIGN}{HAN}{{0,2}}){NAME_DOT}{HAN}{{0,2}}{FOREIGN}",
        f"(?<={FOREIGN}{HAN}?)[-－]{HAN}?{FOREIGN}",
    ]
)
EYE, MOUTH = one_of(lambda char: has(char, c.EYE)), one_of(lambda char: has(char, c.MOUTH))
ARM = one_of(lambda char: has(char, c.ARM) and char != "～")
HOST, SCHEME = "[A-Za-z0-9-]", "(?i:https?|ftp)"
ENTITY = "&(?:#[A-Za-z0-9]{1,8}|[A-Za-z0-9]{2,8});"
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
        if after(f"(?<!=){SCHEME}://|(?!&(?i:amp)){ENTITY}", text, end):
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
    if not (end := after(r"[(（][^()（）\0\x1e]{0,18}[)）]", text, at)):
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


def number_end(text, at):
    if after(f"{DIGIT}++-", text, at):
        end = after(f"{DIGIT}+(?:-{DIGIT}+){{0,4}}", text, at)
        sizes = [len(group) for group in text[at:end].split("-")]
        has_area_code = sizes[0] in (3, 4) and max(sizes) >= (5 if text[at] == "0" else 7)
        return end if has_area_code or (len(sizes) >= 3 and max(sizes) >= 4) else None
    short = rf"{DIGIT}{{1,3}}(?!{DIGIT})"  # may have thousands, and then decimals or minutes
    grouped = rf"{short}(?:,{DIGIT}{{3}}(?!{DIGIT}))*(?:[.．]{DIGIT}+|[:：]{short})*"
    end = after(rf"{grouped}|{DIGIT}+(?:[.．]{DIGIT}+)*", text, at)
    is_bare = end == after(f"{DIGIT}+", text, at)
    suffixes = ["[%％‰]"]
    if not regex.search("[:：]", text[at:end]):
        suffixes += [f"w(?!{WORD})"] if is_bare else [f"w(?!{WORD})", "千?万{1,2}", "千(?!米)"]
    return after("|".join(suffixes), text, end) or (None if is_bare else end)


def model(text, at, earliest):
    start = before(f"(?:{LATIN}-?)+", text, at, earliest)
    digits = rf"(?>{DIGIT}+(?:[.．]{DIGIT}+)*)(?![%‰万月]|[-:：比]{DIGIT}{{1,2}}(?!{DIGIT}))"
    if start is not None and not is_word(text, start - 1) and (end := after(f"(?:-?(?:{digits}|{LATIN}))+", text, at)):
        return start, end


def settle_digits(text, at, earliest, gaps):
    """Returns the end of the span that the digits are in, or None."""
    if span := model(text, at, earliest):
        start, end = span
        gaps[start + 1 : end] = [MODEL] * (end - start - 1)
        for gap, neighbour in ((start, text[:start][-1:]), (end, text[end : end + 1])):
            gaps[gap] = CUT if kind(neighbour) in (c.SIGN, c.SYMBOL) else gaps[gap]
    elif end := number_end(text, at):
        gaps[at : end + 1] = [gaps[at] if is_word(text, at - 1) else CUT, *[NUMBER] * (end - at - 1), CUT]
        if at > earliest and text[at - 1] == "-":
            gaps[at - 1] = CUT
    return end


def mention(text, at):
    if not (end := after(rf"@(?:{NAME}|[-_]){{1,30}}", text, at)):
        return None
    if after("[:：]", text, end):
        return at, end
    verb = rf"@(?:我们?+)?一下|@我们?+(?:了|(?!{NAME}|[-_]))|(?<={HAN})@[我了](?:{NAME}|[-_])*+(?![@ \n])"
    return (at, at + 1) if after(verb, text, at) else (at, after("@所有人", text, at) or end)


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


def span_at(text, at, earliest, earliest_link, follows_a_mention):
    """The first kind of span that claims the punctuation at `at`."""
    smiley = rf"[:;][-']?(?:\)|[DpP](?!{WORD}))|[:;][-'][oO|](?!{WORD})|:[-']\(|:\((?![^()（）\0\x1e]{{0,28}}[)）])"
    candidates = [
        (url(text, at, earliest_link), URL),
        (host(text, at, earliest_link), URL),
        (email(text, at, earliest_link), EMAIL),
        (anchored(rf"\[(?:(?:{NAME}|_){{1,12}}|(?={NAME}{IN_PACK}*_){IN_PACK}{{1,40}})\]", text, at), CODE),
        (anchored(f"{ENTITY}|</?[a-z][A-Za-z0-9]{{0,7}}(?: ?/)?>", text, at), HTML),
        (kaomoji(text, at, earliest), EMOTICON),
        (at > earliest and face(text, at - 1), EMOTICON),
        (face(text, at), EMOTICON),
        (not (follows_a_mention and text[at] == ":") and anchored(smiley, text, at), EMOTICON),
        (mention(text, at), MENTION),
    ]
    return next(((*span, mark) for span, mark in candidates if span), None)


def between(left, right):
    if {left, right} & {c.SPACE, c.CONTROL, c.EMOJI, c.FLAG} or (left == c.STOP) != (right == c.STOP):
        return CUT
    return JOIN if {left, right} <= {c.LOWER, c.UPPER, c.LETTER} or left == right == c.DIGIT else FREE


def stands_between_words(text, at):
    is_dot_of_no_name = after(f"(?<={NAME}){NAME_DOT}{NAME}", text, at) and not after(IN_A_NAME, text, at)
    return is_dot_of_no_name or after(f"(?<={DIGIT})[-－]{DIGIT}", text, at)


def settle_punctuation(text, at, gaps):
    char = text[at]
    ends_a_sentence = after(rf"(?<={WORD})[.．]", text, at) and kind(text[at + 1 : at + 2]) == c.SPACE
    if has(char, c.ALONE) or ends_a_sentence or after("<[/a-z]", text, at):
        gaps[at] = gaps[at + 1] = CUT
    elif char in "…—":
        gaps[at + 1] = JOIN if text.startswith(char, at + 1) else CUT
    elif gaps[at] == FREE and stands_between_words(text, at):
        gaps[at] = gaps[at + 1] = CUT
    elif gaps[at] == FREE and after(IN_A_NAME, text, at):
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
        elif end := after(f"(?<={NAME})[\u200b\u200d]+(?={NAME})", text, at):
            outer = between(kinds[at - 1], kinds[end])
            gaps[at : end + 1] = [outer, *[JOIN] * (end - at - 1), outer]
            at = end - 1
        elif kinds[at] == c.DIGIT:
            end = settle_digits(text, at, earliest, gaps)
            at, earliest = (end or after(f"{DIGIT}+", text, at)) - 1, end or earliest
        elif kinds[at] == c.MARK and kinds[at - 1] not in (c.SPACE, c.CONTROL):
            kinds[at] = base = c.EMOJI if text[at] == "\u20e3" else kinds[at - 1]
            if text[at] == "\u20e3":  # a keycap starts a word, at its digit
                gaps[max(at - (2 if original[at - 1] == "\ufe0f" else 1), 0)] = CUT
            joins_emoji = text[at] == "\u200d" and base == kinds[at + 1] == c.EMOJI
            gaps[at], gaps[at + 1] = JOIN, JOIN if joins_emoji else between(base, kinds[at + 1])
            text = text[:at] + STAND_INS.get(base, text[at]) + text[at + 1 :]
        elif kinds[at] in (c.SIGN, c.SYMBOL):
            if span := span_at(text, at, earliest, earliest_link, at > 0 and gaps[at - 1] == MENTION):
                start, end, mark = span
                gaps[start : end + 1] = [CUT, *[mark] * (end - start - 1), CUT]
                at = earliest = end
                earliest_link = end if mark in (URL, EMAIL, MENTION, CODE, HTML) else earliest_link
                continue
            settle_punctuation(text, at, gaps)
        at += 1
    return [CUT, *gaps[1:]][: len(text)]
