"""Glossary entries: head words, and a gloss whose subject they are."""

import re
from collections.abc import Iterator

import polars as pl

from microseg.pairs.mining import wording
from microseg.pairs.mining.edges import Form, Words, forms_after, forms_before, tidy, whole_forms, without_asides
from microseg.pairs.mining.judging import Statement
from microseg.pairs.mining.prose import objects
from microseg.pairs.mining.wording import ADVERBS, COPULA, NAMING, NOUN, PUN_NOUNS, SHORT_NOUNS, WHERE
from microseg.pairs.standard import COMMON_COUNT, count

_BULLET = r"(?:[-*•·]\s|\d{1,3}(?:[.)]\s?|、))?"
ENTRY = rf"^{_BULLET}\s*([^\s:,.。;!?|=][^:,。;!?|=]{{0,40}}?)\s*(?::|—+|\s[-–]+\s|=|→|\t)\s*(\S.*)"
_LEAD = re.compile(
    f"{WHERE}(?:{ADVERBS}(意思就?是|意[为指即]|全称[是为]?|谐音自?|{COPULA.pattern}|代指|等于|同(?=“)))?"
)
_VARIANT = re.compile(f"现在?多用|[也又亦](?:可以?|常)?(?:{NAMING}|[作称叫])")


def as_entries(line: pl.Expr) -> pl.Expr:
    """Each line, with a table row, a 【head】 or a heading and the line below it rewritten as `**head**：gloss`."""
    heading = line.shift(1).str.extract(r"^#+ +(?:\d+[.、] *)?\**([^*]{1,24})\**$")
    row = line.str.replace(r"^\|(?: *\d\d? *\|)?[ *]*([^|*]+?)[ *]*\| *([^|]+)\|?", "**$1**：$2，")
    bracketed = row.str.replace(r"^(?:【([^】]{1,10})】\s*|\*\*([^*]{1,10})\*\*\s+)([\w“「])", "**$1$2**：$3")
    is_gloss = heading.is_not_null() & ~line.str.contains(r"^[#|]|^.{1,24}[:：]")
    return pl.when(is_gloss).then("**" + heading + "**：" + line).otherwise(bracketed)


def entry_statements(entry: str) -> Iterator[Statement]:
    if match := re.match(ENTRY, entry):
        head = tidy(match[1])
        variants = re.split("[/、“”]|或", re.sub(r"\([也又亦](?:写?作|称|叫)([^()]*)\)|\([^()]*\)", r"/\1", head))
        heads = [[Form(word, head.startswith("“"), True)] for variant in variants if (word := variant.strip())]
        gloss = without_asides(tidy(match[2]))
        yield from _gloss_statements(heads, gloss)
        if variant := _VARIANT.search(gloss):
            yield from _gloss_statements(forms_after(gloss[variant.end() :]), gloss[: variant.start()])


def _gloss_statements(heads: Words, gloss: str) -> Iterator[Statement]:
    clauses = re.findall(r"(?:“[^“”]*”|[^,;.!?:])+", gloss)[:4]
    explained = re.search(f"{PUN_NOUNS}|{SHORT_NOUNS}", gloss) is not None
    for rank, clause in enumerate(clauses):
        lead = _LEAD.match(clause)
        verb, rest = (lead[1], clause[lead.end() :]) if lead else (None, clause)
        if noun := NOUN.search(rest):
            has_own_subject = re.search("”就?是|是“", rest[: noun.start()])
            cue, formals = wording.noun_cue(noun[0]), [] if has_own_subject else forms_before(rest[: noun.start()])
        elif verb:
            cue, formals = wording.MEANS if re.search("意|即|全称|谐音", verb) else wording.REFERS, objects(rest)
        elif rank == 0:
            cue, formals = wording.PUN if explained else wording.GLOSSED, whole_forms(rest)
            if explained and _usage(heads) >= COMMON_COUNT > 5 * _usage(formals):
                yield Statement(formals, heads, cue)  # an entry under the standard word, which gives its nickname
                continue
        else:
            translates = rank == 1 and re.search("[a-z]{3}", clauses[0]) and not re.match("[源来出常多用表指]", clause)
            cue, formals = wording.MEANS if translates and explained else wording.MENTIONED, whole_forms(rest)
        yield Statement(heads, formals, cue, rank)


def _usage(words: Words) -> int:
    return max((count(form.text) for forms in words for form in forms), default=0)
