"""Finding @names, and telling them from @ as a verb, as in 记得@我一下."""

from microseg.runtime.folding import code_points
from microseg.runtime.kernel.buffer import Text, is_edge
from microseg.runtime.kernel.characters import CLASS, HAN, SPACE
from microseg.runtime.kernel.links import AT, COLON, DASH, UNDERSCORE, in_name, is_among, narrow
from microseg.runtime.kernel.native import Pointer, kernel

LONGEST_NAME = 30
PRONOUNS, PLURALS, ASPECTS = map(code_points, ("我你他她您咱", "们們", "了过過"))
PARTICLES = code_points("了吧啊呀哦哈呗吗嗎呢干幹")  # and the 干 of 干嘛
ONCE, EVERYONE, ALL_MEMBERS = map(code_points, ("一下", "所有人", "全体成员"))


@kernel
def _reads(text: Text, start: int, word: Pointer, size: int) -> bool:
    same = 0
    while same < size and text.codes[start + same] == word[same]:
        same += 1
    return same == size


@kernel
def find_mention(text: Text, at: int) -> tuple[int, int]:
    """At an @. Where it is a verb, the span is the @ alone."""
    end = at + 1
    while end - at <= LONGEST_NAME and (in_name(text, end) or text.codes[end] == DASH or text.codes[end] == UNDERSCORE):
        end += 1
    if end == at + 1:
        return at, at
    if narrow(text.codes[end]) == COLON:  # as in a reply or a retweet
        return at, end
    if _reads(text, at + 1, EVERYONE, len(EVERYONE)):
        return at, at + 1 + len(EVERYONE)
    if _reads(text, at + 1, ALL_MEMBERS, len(ALL_MEMBERS)):
        return at, at + 1 + len(ALL_MEMBERS)
    return at, at + 1 if _is_verb(text, at, end) else end


@kernel
def _is_verb(text: Text, at: int, end: int) -> bool:
    """A name too may start with a pronoun, as @我是歌手 does, but then a blank or the next name usually ends it."""
    has_object = is_among(text.codes[at + 1], PRONOUNS)
    rest = at + 2 + is_among(text.codes[at + 2], PLURALS) if has_object else at + 1
    if _reads(text, rest, ONCE, len(ONCE)) or (has_object and (rest == end or is_among(text.codes[rest], PARTICLES))):
        return True
    is_closed = text.codes[end] == AT or (not is_edge(text, end) and text.traits[end] & CLASS == SPACE)
    is_in_a_sentence = text.traits[at - 1] & CLASS == HAN and not is_closed
    return is_in_a_sentence and (has_object or is_among(text.codes[at + 1], ASPECTS))
