"""The ways in which prose and glossaries say that one word stands for another."""

import re
from collections.abc import Iterator

from microseg.pairs.edges import Form, forms_after, forms_before, without_asides
from microseg.pairs.judging import ALIAS, BESIDE, CALLED, EQUALS, MEANS, NICKNAME, PUN, REFERS, SHORT, Cue, Statement
from microseg.pairs.standard import COMMON_COUNT, count

_PUN = "谐音|谐称|音译|变体|变音|误写|误读|讹写|连读|连音|合音|空耳|变形|变读|谐写"
_SHORT = "缩写|简称|简写|缩略|略称|首字母|省略"
_MEANS = "意思|含义|说法|写法|叫法|读法|发音|读音|别称|戏称|昵称|俗称|代称|爱称|蔑称|别名|代名词|同义词"
_QUALIFIER = "汉语|中文|英文|英语|拼音|首字母|字母|数字|网络|方言|口音|普通话|一种|另一种|快速|近似|换字|委婉|卖萌|最?常见|最?常用|最?通用|口语|..话|粤语|闽南语|台湾腔"
_ASIDE = "(?:这个词语?|这个说法|这个梗|这个缩写|这句话|这[两三四几]个字母?|一词|[二两三四]?字)?"
_WHERE = "(?:在[^,“”]{1,10}?[里中上]面?)?"
_ADVERBS = "(?:其实|实际上|实际|也|就|都|正|则|便|又|还|常常|经常|通常|一般|往往|常|多|大概|大致|原本|本来|现在|有时候?|主要|均|亦|分别|可以|会|只|不过|无非)*"
_SUBJECT_END = re.compile(f"{_ASIDE},?(?:[它其]的?)?{_WHERE},?{_ADVERBS}(?:被[^,“”]{{0,6}}?)?{_ADVERBS}$")
_NAMING = "(?:写|打|说|读|念|叫|称|唤|拼|敲)(?:成|作|做|为)了?"
_DOUBT = re.compile(f"(?:[不没未非别勿]|是否|难道|以为|不能|不要|不可|不会|不该|如果){_ADVERBS}$")

# Y, then the noun that says how X relates to it.
_NOUN = re.compile(
    f"(?:一词|[二两三四几]?个?字)?(?:的(?:{_QUALIFIER})*(?:(?P<pun>{_PUN})|(?P<short>{_SHORT})|{_MEANS})"
    f"|(?:{_QUALIFIER})+(?:的(?<!用的))?(?:(?P<pun2>{_PUN})|(?P<short2>{_SHORT}))|之意(?![义思外见])|(?P<pun3>{_PUN}|缩写|缩略)(?:而来|而成))"
)
_COPULA = re.compile(
    "即是?|[乃为]?是指?|[源来取出]自于?|来?源于|表示|表达|代表|指的是|指|(?<![因认以作成称行])为|(?<![自理])由"
)
# Verbs with a word on each side, and whether the informal word is the first.
_VERBS: list[tuple[re.Pattern[str], Cue, bool]] = [
    (re.compile(pattern), cue, informal_first)
    for pattern, cue, informal_first in (
        ("的?(?:意思|含义)(?:其实|也|就|大概)*(?:是指?|为|即)|意为|意即|意指", MEANS, True),
        ("的?(?:全称|全拼|原词|本字|完整说法)(?:就?是|为|叫)?|谐音自", SHORT, True),
        ("指的就?是|说的就?是|是指|代指|指代|(?:用来|用于)?(?:表示|代表)|相当于|等同于|指", REFERS, True),
        (f"的(?:{_QUALIFIER})*(?:{_PUN})(?:就?是|为|叫)|谐音(?:成|为|作|写作|写成)", PUN, False),
        (f"(?:的(?:{_QUALIFIER})*)?(?:{_SHORT}|缩)(?:就?是|为|成|作|叫)了?|简称", SHORT, False),
        (f"(?:戏称|昵称|谑称|调侃|笑称)(?:为|作|成)|戏称|的(?:网络|方言)(?:{_MEANS})(?:就?是|为)", NICKNAME, False),
        (f"俗称为?|{_NAMING}", CALLED, False),
        (f"(?:也|又|亦|还)(?:可以|常|被)*(?:{_NAMING}|称之为|称|叫|作|名)", ALIAS, False),
        ("谐音", Cue(-1.3, 3.5, reversible=True), True),
        ("也?就是|即是?|等于|[=→]", EQUALS, True),
        ("是(?=“)", BESIDE, True),
    )
]
_BA = re.compile(
    f"[把将管]([^,;把]{{1,24}}?)(?:故意|直接|都|也|亲切地)*(?:({_PUN}|戏称|昵称)[成为作]|({_SHORT}|缩)[成为作]?|{_NAMING}|称之为|叫)了?"
)
_USE = re.compile("[用以拿]([^,;用]{1,24}?)来?(?:代替|替代|表示|指代|代指|表达|称呼|代表)")
_PARENTHESIS = re.compile(
    r"\((即|也就是|就是|意为|意思是|指|[也又]称|[也又]作|[也又]写作|俗称|简称)?([^()]{1,24}?)(的意思|的谐音|的缩写)?\)"
)
# A post without any of these holds no statement, so most posts never reach Python.
TRIGGER = (
    f"{_PUN}|{_SHORT}|{_MEANS}|{_NAMING}|意[为即指]|之意|全[称拼]|原词|本字|[也又亦还]被?[称叫作名]|管.{{1,12}}叫|谑称|笑称|调侃[为成]|缩[成为]"
    r"|指|表示|表达|代表|代替|替代|称呼|相当于|等同?于|就是|即|[=→]|是 ?[“「\"*]|\(.{1,24}\)"
)


def prose_statements(sentence: str) -> Iterator[Statement]:
    """Statements in one sentence of running text."""
    if re.search(r"(?:吗|什么意思|啥意思)\W*$", sentence) and "“" not in sentence[-5:]:
        return
    for match in _PARENTHESIS.finditer(sentence):
        outside, inside = forms_before(sentence[: match.start()])[-1:], _whole(forms_after(match[2]))
        if match[1] in ("俗称", "简称"):
            yield Statement(inside, outside, CALLED)
        elif re.fullmatch(r"[\w“”/、 ]+", match[2]):
            yield Statement(outside, inside, MEANS if match[3] else ALIAS if match[1] else BESIDE)
    text = without_asides(sentence)
    for noun in _NOUN.finditer(text):
        clause = max(text.rfind(mark, 0, noun.start()) for mark in ",;") + 1
        for copula in _COPULA.finditer(text, clause, noun.start()):
            yield Statement(
                _subject(text[: copula.start()]), forms_before(text[copula.end() : noun.start()]), _noun_cue(noun)
            )
    for pattern, cue, informal_first in _VERBS:
        for verb in pattern.finditer(text):
            sides = _subject(text[: verb.start()]), _object(text[verb.end() :])
            yield Statement(sides[not informal_first], sides[informal_first], cue)
    for match in _BA.finditer(text):
        if not _DOUBT.search(text[: match.start()][-8:]):
            cue = NICKNAME if match[2] else SHORT if match[3] else CALLED
            yield Statement(forms_after(text[match.end() :]), forms_before(_SUBJECT_END.sub("", match[1], 1)), cue)
    for match in _USE.finditer(text):
        yield Statement(forms_before(match[1]), _object(text[match.end() :]), CALLED)


def gloss_statements(heads: list[list[Form]], gloss: str) -> Iterator[Statement]:
    """Statements in the body of a glossary entry, whose subject is its head words."""
    if not (heads := [forms for forms in heads if forms]):
        return
    text = without_asides(gloss)
    clauses = re.findall(r"(?:“[^“”]*”|[^,;.!?:])+", text)[:4]
    explained = re.search(f"{_PUN}|{_SHORT}", text) is not None
    for rank, clause in enumerate(clauses):
        lead = re.match(
            f"{_WHERE}{_ADVERBS}(?:意思就?是|意为|意指|意即|全称[是为]?|{_COPULA.pattern}|谐音自?|代指|等于|同(?=“))?",
            clause,
        )
        rest = clause[lead.end() if lead and not lead[0].endswith(tuple(_ADVERBS)) else 0 :]
        if noun := _NOUN.search(rest):
            own_subject = re.search("”就?是|是“", rest[: noun.start()])
            cue, forms = _noun_cue(noun), [] if own_subject else forms_before(rest[: noun.start()])
        elif rest != clause:
            cue, forms = MEANS if re.search("意|即|全称|谐音", clause[: -len(rest)]) else REFERS, _object(rest)
        else:
            translates = rank == 1 and re.search("[a-z]{3}", clauses[0]) and not re.match("[源来出常多用表指]", clause)
            cue = (PUN if explained else REFERS) if rank == 0 else MEANS if translates and explained else BESIDE
            forms = _whole(forms_after(clause)) if re.fullmatch(r"[\w“”/、 ]+", clause) else []
            if (
                cue is PUN
                and forms
                and count(heads[0][0].text) >= COMMON_COUNT
                and count(forms[0][0].text) < COMMON_COUNT / 5
            ):
                yield Statement(forms, heads, cue)  # an entry under the standard word, which lists its nicknames
                continue
        yield Statement(heads, forms, cue._replace(untied=cue.untied - 0.2 * rank, reversible=False))
    if alias := re.search(f"现在?多用|[也又亦](?:可以?|常)?(?:{_NAMING}|作|称|叫)", text):
        yield from gloss_statements(forms_after(text[alias.end() :]), text[: alias.start()])


def _noun_cue(noun: re.Match[str]) -> Cue:
    return {"pun": PUN, "short": SHORT}.get((noun.lastgroup or "").rstrip("23"), MEANS)


def _whole(words: list[list[Form]]) -> list[list[Form]]:
    return [[forms[-1]._replace(sure=True)] for forms in words if forms]


def _subject(text: str) -> list[list[Form]]:
    """The words that a verb at the end of the text speaks of. A denied or doubted verb has none."""
    text = text[-120:]
    if _DOUBT.search(text[-8:]):
        return []
    tail = _SUBJECT_END.search(text, max(0, len(text) - 30))
    subject = text[: tail.start()] if tail else text
    # In "X是网络用语，意为Y" the subject is in the clause before.
    if text[len(subject) :].startswith(",") and (
        earlier := re.search("(?:是|作为)[^,]*$|,(?:网络|流行|[源来出]自)[^,]*$", subject)
    ):
        return _subject(subject[: earlier.start()])
    return forms_before(subject)


def _object(text: str) -> list[list[Form]]:
    text = re.sub("^[,:]?(?:(?:普通话|标准语|我们|大家)[^,“”]{0,4}?的)?", "", text[:120])
    noun = _NOUN.search(text.partition(",")[0])
    return [] if noun else forms_after(text)
