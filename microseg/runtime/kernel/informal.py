"""Deciding which words are informal.

Only a *form*, a word that the model knows may be informal, is scored: one bit dismisses most others. A form's score
adds the weights of its *cues*, and the product of its own row of weights with the word vectors around it. Most cues
come twice: once for the form, and once for its class, which is all that speaks for a form with few known uses.
"""

from typing import Any

import numpy as np

from microseg.runtime.kernel.buckets import SCALE, mix
from microseg.runtime.kernel.buffer import PAD, Text
from microseg.runtime.kernel.characters import CLASS, HIDDEN, SPACE
from microseg.runtime.kernel.gaps import fold_text
from microseg.runtime.kernel.maps import VALUES, may_have, prefetch_value, value_of
from microseg.runtime.kernel.native import Pointer, either, kernel, pointer, prefetch, signed, unsigned
from microseg.runtime.kernel.tables import (
    CLASS_BITS,
    CUE_SLOTS,
    CUES,
    FORM_FILTER,
    FORM_SLOTS,
    FORM_WEIGHTS,
    FORMS,
    SCORED_FILTER,
    VECTOR_SIZE,
    VECTORS,
    VOCABULARY,
    VOCABULARY_SLOTS,
)
from microseg.runtime.kernel.vectors import converted, lane_bits, lane_numbers, lane_sum, load, store

# A form's class is one of these groups, plus one of these shapes. A plain form has no ordinary use.
SHAPES = 5
RESPELLING, DIALECT, SLANG = range(0, 3 * SHAPES, SHAPES)
PLAIN, WORD, CHARACTER, LATIN, NUMBER = range(SHAPES)

SHARED_CUES = 12  # those that come twice. The first is the prior, which depends on no context
BROAD_CUES = (0, 7, 8, 9, 10, 11)  # those that name no neighbour, and so hold in many of a form's uses
NEAR = 4  # words on each side that are each a cue of the form, wherever they stand
CUE_COUNT = 2 * SHARED_CUES + 2 * NEAR
TOPIC = 10  # words on each side whose vectors are averaged
POST = 40  # words on each side, within the line, that tell its dialect and register
CONTEXT_SIZE = 3 * VECTOR_SIZE  # the word on the left, the word on the right, and the topic

LOGIT = 4096  # a cue's weight is stored in these units, and offset by ZERO
ZERO = (VALUES + 1) // 2
NEAR_OFFSET, VECTORS_OFFSET, NO_VECTOR = 1024, 1280, 1536  # in the scratch memory, past the cues and the context
NO_FORM = -1000  # the score of any other word
SURE = 35  # in real posts, 98 in 100 of the respellings that score more are informal
# A flag is held to 92 in 100. A respelling gets one on less evidence than slang does, on which readers differ more.
RESPELLING_FLAGGED, SLANG_FLAGGED = -20, 10
NEWLINE, TITLE_START, TITLE_END, EMOJI_STYLE, PLURAL = map(ord, "\n《》\ufe0f们")


@kernel
def score_words(model: Pointer, text: Text, count: int) -> None:
    """Fill `text.scores` for the words at `text.starts`. A score above 0 marks an informal word."""
    cues, context = pointer(text.scratch, np.uint64), pointer(text.scratch + 8 * CUE_COUNT, np.int32)
    for word in range(count):
        text.scores[word] = NO_FORM
    for candidate in range(find_forms(model, text, count)):
        word = signed(text.chosen[candidate])
        if text.offsets[word] >= 0 and may_have(model[SCORED_FILTER], form_hash(model, text, word)):
            weights = model[FORM_WEIGHTS] + (text.offsets[word] >> CLASS_BITS) * CONTEXT_SIZE
            prefetch(weights)
            prefetch(weights + CONTEXT_SIZE - 1)
            _fetch_use(model, text, word, count, cues)
            total = 0
            for index in range(CUE_COUNT):
                stored = value_of(model[CUES], model[CUE_SLOTS], cues[index])
                total += (stored - ZERO) * (stored >= 0)
            _read_vectors(text, context)
            for part in range(0, CONTEXT_SIZE, VECTOR_SIZE):
                total += lane_sum(load(context, part, VECTOR_SIZE) * load(pointer(weights, np.int8), part, VECTOR_SIZE))
            text.scores[word] = _centred(total * SCALE // LOGIT, text.offsets[word] & (1 << CLASS_BITS) - 1)


@kernel
def _centred(score: int, of_class: int) -> int:
    """Move a score that is not SURE so that its class is flagged from 0."""
    if score <= SURE:
        score = min(score - (SLANG_FLAGGED if of_class >= SLANG else RESPELLING_FLAGGED), SURE)
    return max(NO_FORM, min(score, -NO_FORM))


@kernel
def find_forms(model: Pointer, text: Text, count: int) -> int:
    """Put each word's hash in `text.hashes`, and its row and class, or -1, in `text.offsets`.

    Returns how many words may be forms. `text.chosen` lists them.
    """
    fold_text(model, text, text.starts[0] - 1, text.starts[count] + 1)
    candidates, form_filter = 0, model[FORM_FILTER]
    is_plain = _is_plain(text, text.starts[0], text.starts[count])
    for word in range(count):
        start, end = text.starts[word], text.starts[word + 1]
        text.hashes[word] = hashed = word_hash(text, start, end, is_plain)
        text.offsets[word], text.chosen[candidates] = -1, word  # the next word overwrites it, unless it belongs
        candidates += may_have(form_filter, hashed) | (text.folded[end - 1] == PLURAL)
    for candidate in range(candidates):
        prefetch_value(model[FORMS], model[FORM_SLOTS], text.hashes[text.chosen[candidate]])
    for candidate in range(candidates):
        word = signed(text.chosen[candidate])
        text.offsets[word] = value_of(model[FORMS], model[FORM_SLOTS], form_hash(model, text, word))
    return candidates


@kernel
def form_hash(model: Pointer, text: Text, word: int) -> Any:
    """A word's hash. A plural that is no form itself has its singular's, where that is one: 大佬们 has that of 大佬."""
    start, end, hashed = text.starts[word], text.starts[word + 1], text.hashes[word]
    if text.folded[end - 1] == PLURAL and end - start > 2 and value_of(model[FORMS], model[FORM_SLOTS], hashed) < 0:
        singular = word_hash(text, start, end - 1, False)
        if value_of(model[FORMS], model[FORM_SLOTS], singular) >= 0:
            return singular
    return hashed


@kernel
def _is_plain(text: Text, start: int, end: int) -> bool:
    """True only where each character here can be seen, and is told apart from the others by its folded form."""
    others = 0
    for i in range(start, end, PAD):
        codes = load(text.codes, i, PAD)
        others |= lane_bits((codes > 0xFFFF) | (codes == EMOJI_STYLE) | (load(text.traits, i, PAD) == HIDDEN))
    return not others


@kernel
def word_hash(text: Text, start: int, end: int, is_plain: bool) -> Any:
    """Nine words in ten have one or two characters, and are hashed without a branch. `is_plain` only saves time."""
    hashed = _extended(_extended(unsigned(0), text, start, end, is_plain), text, start + 1, end, is_plain)
    for i in range(start + 2, end):
        hashed = _extended(hashed, text, i, end, is_plain)
    return hashed


@kernel
def _extended(hashed: Any, text: Text, i: int, end: int, is_plain: bool) -> Any:
    """A hash with one more character in it, unless that is past the end or cannot be seen."""
    counts = (i < end) & (is_plain or (text.codes[i] != EMOJI_STYLE) & (text.traits[i] != HIDDEN))
    return either(counts, mix(hashed, signed(text.folded[i]) if is_plain else _character(text, i)), hashed)


@kernel
def describe(model: Pointer, text: Text, word: int, count: int, cues: Pointer, context: Pointer) -> None:
    """Write the cues and the context of one of a text's `count` words."""
    _fetch_use(model, text, word, count, cues)
    _read_vectors(text, context)


@kernel
def _fetch_use(model: Pointer, text: Text, word: int, count: int, cues: Pointer) -> None:
    """Write a word's cues, and start bringing in their weights and the vectors of the words near it."""
    start, stop = text.starts[word], text.starts[word + 1]
    low, high, in_title = _passage(text, word, count)
    near = pointer(text.scratch + NEAR_OFFSET, np.uint64)  # TOPIC hashes on the left, nearest first; then the right
    left = _neighbours(text, word, low - 1, -1, near)
    right = _neighbours(text, word, high, 1, pointer(text.scratch + NEAR_OFFSET + 8 * TOPIC, np.uint64))
    for place in range(2 * TOPIC):
        prefetch_value(model[VOCABULARY], model[VOCABULARY_SLOTS], near[place])
    dialect, slang = _survey(text, word, low, high)
    facts = (
        0,
        _character(text, start - 1),
        _character(text, stop),
        signed(near[0]),
        signed(near[TOPIC]),
        signed(mix(near[0], signed(near[1]))),
        signed(mix(near[TOPIC], signed(near[TOPIC + 1]))),
        left << 4 | right,
        signed(text.traits[start] & CLASS) << 4 | signed(text.traits[stop - 1] & CLASS),  # AI, Ai or ai
        min(dialect, 3),
        min(slang, 2),
        in_title,
    )
    form, of_class = form_hash(model, text, word), unsigned(text.offsets[word] & (1 << CLASS_BITS) - 1)
    for index in range(SHARED_CUES):
        cues[index] = cue(form, index, facts[index])
        cues[SHARED_CUES + index] = cue(of_class, index, facts[index])
    for index in range(NEAR):
        cues[2 * SHARED_CUES + index] = cue(form, SHARED_CUES, signed(near[index]))
        cues[2 * SHARED_CUES + NEAR + index] = cue(form, SHARED_CUES, signed(near[TOPIC + index]))
    for index in range(CUE_COUNT):
        prefetch_value(model[CUES], model[CUE_SLOTS], cues[index])
    _fetch_vectors(model, text, near)


@kernel
def cue(owner: Any, number: int, fact: int) -> Any:
    """The hash of one fact about a use. Its owner is a form's hash, or a class."""
    return mix(mix(owner, number + 1 << 32), fact)


@kernel
def _character(text: Text, at: int) -> int:
    """Folded, but with emoji told apart."""
    return signed(either(text.codes[at] > 0xFFFF, signed(text.codes[at]), signed(text.folded[at])))


@kernel
def _neighbours(text: Text, word: int, limit: int, step: int, hashes: Pointer) -> int:
    """Hash the words on one side, short of `limit` and less blanks; 0 pads. Returns the nearest character's class."""
    found, nearest, other = 0, SPACE, word + step
    while found < TOPIC and other != limit:
        kind = text.traits[text.starts[other + 1] - 1 if step < 0 else text.starts[other]] & CLASS
        if kind != SPACE:
            hashes[found], nearest = text.hashes[other], nearest if found else kind
            found += 1
        other += step
    for index in range(found, TOPIC):
        hashes[index] = 0
    return nearest


@kernel
def _ends_line(text: Text, word: int) -> bool:
    return bool(text.codes[text.starts[word + 1] - 1] == NEWLINE)


@kernel
def _passage(text: Text, word: int, count: int) -> tuple[int, int, int]:
    """The range of the POST words on each side that are in a word's line, and 1 where it is inside a 《title》."""
    first, last, marks, in_title = max(word - POST, 0), min(word + POST + 1, count), 0, 0
    for i in range(text.starts[first], text.starts[last], PAD):
        codes = load(text.codes, i, PAD)
        marks |= lane_bits((codes == NEWLINE) | (codes == TITLE_START))
    if not marks:  # as in most posts
        return first, last, in_title
    low, high = word, word + 1
    while low > first and not _ends_line(text, low - 1):
        low -= 1
    while high < last and not _ends_line(text, high):
        high += 1
    for other in range(low, word):
        code = text.codes[text.starts[other]]
        if code == TITLE_START or code == TITLE_END:
            in_title = int(code == TITLE_START)
    return low, high, in_title


@kernel
def _survey(text: Text, word: int, low: int, high: int) -> tuple[int, int]:
    """How many other words of a passage are plainly dialect, and how many plainly informal."""
    dialect = slang = 0
    for first in range(low, high, PAD):
        forms = load(text.offsets, first, PAD)
        is_other = (high - first > lane_numbers(forms)) & (forms > -1) & ((forms == text.offsets[word]) ^ 1)
        classes = forms & (1 << CLASS_BITS) - 1
        dialect += lane_sum(is_other & (classes == DIALECT + PLAIN))
        slang += lane_sum(is_other & ((classes == RESPELLING + PLAIN) | (classes == SLANG + PLAIN)))
    return dialect, slang


@kernel
def _fetch_vectors(model: Pointer, text: Text, near: Pointer) -> None:
    """Note in the scratch memory where each near word's vector is. An unknown word's is NO_VECTOR."""
    vectors, zeros = pointer(text.scratch + VECTORS_OFFSET, np.int64), text.scratch + NO_VECTOR
    for index in range(VECTOR_SIZE):
        pointer(zeros, np.int8)[index] = 0
    for place in range(2 * TOPIC):
        row = value_of(model[VOCABULARY], model[VOCABULARY_SLOTS], near[place])
        vectors[place] = either((row >= 0) & (near[place] != 0), model[VECTORS] + row * VECTOR_SIZE, zeros)
        prefetch(vectors[place])


@kernel
def _read_vectors(text: Text, context: Pointer) -> None:
    """The vectors of the two nearest words, and twice the mean vector of all that are near."""
    vectors, zeros, known = pointer(text.scratch + VECTORS_OFFSET, np.int64), text.scratch + NO_VECTOR, 0
    topic = _vector_at(zeros)
    for place in range(2 * TOPIC):
        topic, known = topic + _vector_at(vectors[place]), known + (vectors[place] != zeros)
    store(context, 0, _vector_at(vectors[0]))
    store(context, VECTOR_SIZE, _vector_at(vectors[TOPIC]))
    store(context, 2 * VECTOR_SIZE, topic * (2 * 256 // max(known, 2)) >> 8)


@kernel
def _vector_at(start: int) -> Any:
    return converted(load(pointer(start, np.int8), 0, VECTOR_SIZE), np.int32)
