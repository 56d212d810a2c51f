"""Which informal words `normalize` replaces, and by what."""

import re
from collections.abc import Callable, Container, Sequence
from functools import cache
from typing import NamedTuple

from microseg.runtime.folding import fold
from microseg.runtime.glossary import Glossary
from microseg.runtime.kernel.characters import ZERO_WIDTH
from microseg.runtime.latin import REACH, is_plain_latin

SURE_READING = 0.85  # the least probability of a formal form, among a word's several
NEARBY = 40  # words on each side in which a title's brackets, and the text's script, are sought
PLURAL = "们"
REMEMBERED = 1 << 16  # flagged words whose entries are kept
UNSEEN = dict.fromkeys(map(ord, ZERO_WIDTH + "\ufe0f"))  # the last only asks for an emoji in colour
ACRONYM = re.compile("[A-Z]{1,3}")  # any such word is also some brand, product or unit
RUDE = re.compile(
    "[肏屄屌婊屎贱骚]|(?<![节体早情贞曹])操(?![作心场练控纵])|逼(?![迫近真])|妈的|[他你尼]妈|尼玛|[我卧][靠草槽日擦]|傻[子叉瓜屄]"
    "|鸡[巴吧]|脑残|智障|弱智|白痴|畜生|混蛋|王八|滚(?![动轮烫])|去死|死全家|奶奶的|他娘|放屁|狗日"
    "|脑瘫|废物|色鬼|[意卖]淫|淫[乱荡]|鸡鸡|阴道|屁眼|奶子|[强轮]奸"
)


Gloss = tuple[bool, str | None]  # whether a word is informal, and its formal form


class Entry(NamedTuple):
    """What the glossary says of a flagged word, wherever it stands."""

    singular: str
    suffix: str
    form: str  # the singular, as the glossary spells it
    gloss: Gloss | None  # None where it depends on the neighbours
    is_replaceable: tuple[bool, bool]  # whether any reading could take its place: without paraphrases, and with them


class Rewriter:
    """A model's glossary, applied to the words that the model flagged."""

    def __init__(self, glossary: Glossary, user_words: Container[str]) -> None:
        self._glossary, self._user_words = glossary, user_words
        self._silenced = frozenset(glossary.silenced)
        self._entries: dict[str, Entry] = {}

    def entry(self, word: str) -> Entry:
        """It settles most words with one look-up."""
        if (entry := self._entries.get(word)) is None:
            if len(self._entries) >= REMEMBERED:
                self._entries.clear()
            entry = self._entries[word] = self._new_entry(word)
        return entry

    def is_replaceable(self, word: str, paraphrase: bool) -> bool:
        """Whether a word could ever have a `replacement`."""
        return self.entry(word).is_replaceable[bool(paraphrase)]

    def gloss(self, word: str, before: Sequence[str], after: Sequence[str]) -> Gloss:
        """Of a flagged word. Neighbours come nearest first."""
        return self._gloss(self.entry(word), before, after)

    def gloss_at(self, words: Sequence[str], index: int) -> Gloss:
        entry = self.entry(words[index])
        return entry.gloss or self._gloss(entry, *_neighbours(words, index))

    def replacement(self, words: Sequence[str], index: int, paraphrase: bool) -> str | None:
        """What takes the place of a word that is surely informal, if anything does. It reads the NEARBY words."""
        if not self.is_replaceable(words[index], paraphrase):
            return None
        entry = self.entry(words[index])
        formal, probability = self._reading(entry.form, *_neighbours(words, index))
        is_free = words[index] not in self._user_words and entry.singular not in self._user_words
        if not (formal and is_free and self._may_replace(entry.singular, entry.form, formal, probability, paraphrase)):
            return None
        before, after = "".join(words[max(index - NEARBY, 0) : index]), "".join(words[index : index + NEARBY])
        if _is_in_title(before, after):
            return None
        return _in_script_of(before + after, _with_suffix(formal, entry.suffix))

    def rewrites(self, words: Sequence[str], sure: Sequence[int], paraphrase: bool) -> dict[int, str]:
        """By index, the replacement of each word that the model is `sure` is informal, where it has one."""
        return {index: formal for index in sure if (formal := self.replacement(words, index, paraphrase))}

    def _new_entry(self, word: str) -> Entry:
        singular, suffix = self._as_singular(word)
        form = self._form(singular)
        listed = self._glossary.listed.get(form, ())
        plainly, by_paraphrase = (
            any(self._may_replace(singular, form, formal, 1, paraphrase) for formal in listed)
            for paraphrase in (False, True)
        )
        entry = Entry(singular, suffix, form, None, (plainly, by_paraphrase))
        needs_neighbours = form.isascii() or len(self._glossary.priors.get(form, ())) > 1
        return entry if needs_neighbours else entry._replace(gloss=self._gloss(entry, (), ()))

    def _gloss(self, entry: Entry, before: Sequence[str], after: Sequence[str]) -> Gloss:
        formal, probability = self._reading(entry.form, before, after)
        if formal is None:
            return probability > 0 and entry.singular.isalnum() and entry.form not in self._silenced, None
        return True, formal and _with_suffix(formal, entry.suffix)

    def _form(self, word: str) -> str:
        form = fold(word)
        return form if form in self._glossary.priors else form.translate(UNSEEN)

    def _as_singular(self, word: str) -> tuple[str, str]:
        """A word and its plural suffix, unless the plural is listed or silenced itself."""
        form, listed = self._form(word), self._glossary.listed
        if form.endswith(PLURAL) and form not in listed and form not in self._silenced and form[:-1] in listed:
            return word[:-1], PLURAL
        return word, ""

    def _reading(self, form: str, before: Sequence[str], after: Sequence[str]) -> tuple[str | None, float]:
        """The formal form, if one is known, and its probability, which is 0 for a word that is plain Latin here."""
        if is_plain_latin(form, before, after):
            return None, 0.0
        left, right = fold(before[0]) if before else "", fold(after[0]) if after else ""
        formal, probability = self._glossary.formal(form, left, right)
        is_outranked = probability < SURE_READING or formal in self._glossary.paraphrases.get(form, ())
        if is_outranked and form in self._glossary.own:
            formal = self._glossary.own[form][0]
        return formal, probability

    def _may_replace(self, word: str, form: str, formal: str, probability: float, paraphrase: bool) -> bool:
        """Only by a listed pair. Unless it is the user's own, the reading must be sure, no ruder, and of no acronym."""
        if formal not in self._glossary.listed.get(form, ()):
            return False
        if formal in self._glossary.paraphrases.get(form, ()) and not paraphrase:
            return False
        if formal in self._glossary.own.get(form, ()):
            return True
        is_ruder = any(rude not in form for rude in RUDE.findall(fold(formal)))
        return probability >= SURE_READING and not is_ruder and not ACRONYM.fullmatch(word)


def respelled_words(glossary: Glossary) -> list[str]:
    """All that may be replaced without paraphrases, folded, with their plurals."""
    paraphrases = glossary.paraphrases
    forms = [form for form, formals in glossary.listed.items() if not set(formals) <= set(paraphrases.get(form, ()))]
    return [*forms, *(form + PLURAL for form in forms)]


def _with_suffix(formal: str, suffix: str) -> str:
    return formal.removesuffix(suffix) + suffix


def _neighbours(words: Sequence[str], index: int) -> tuple[Sequence[str], Sequence[str]]:
    return words[max(index - REACH, 0) : index][::-1], words[index + 1 : index + 1 + REACH]


def _is_in_title(before: str, after: str) -> bool:
    """A title that is cut off, as the end of a post often is, still counts."""
    return before.count("《") > before.count("》") or "》" in after.partition("《")[0]


def _in_script_of(text: str, formal: str) -> str:
    """Traditional or simplified, as more of the text's characters are. Where none tells, as the dictionary has it."""
    simplified_text = _converter("t2s")(text)
    if simplified_text == text and _converter("t2s")(formal) == formal:
        return formal
    traditional = sum(ours != theirs for ours, theirs in zip(text, simplified_text, strict=False))
    simplified = sum(ours != theirs for ours, theirs in zip(text, _converter("s2tw")(text), strict=False))
    return formal if traditional == simplified else _converter("s2tw" if traditional > simplified else "t2s")(formal)


@cache
def _converter(direction: str) -> Callable[[str], str]:
    import opencc

    convert = opencc.OpenCC(direction).convert
    return lambda text: str(convert(re.sub("[\0\ud800-\udfff]", " ", text)))
