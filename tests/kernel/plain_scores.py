"""The fast model's scores in plain Python integers, from its tables alone. This is what a stored model means."""

from microseg.runtime.kernel.characters import CLASS, SPACE, traits

MASK = 2**64 - 1


def mix(key, salt):
    product = (key + salt) * 0x9E3779B97F4A7C15 & MASK
    return product ^ product >> 32


def look_up(table, hashed):
    """Six weights, and whether longer keys begin with this one."""
    bucket = table[(hashed >> 32) * len(table) >> 32]
    for weights, tag in zip(bucket["weights"].tolist(), bucket["tags"].tolist(), strict=True):
        if tag >> 1 == (hashed & 0xFFFF) >> 1:
            return weights, tag & 1
    return [0] * 6, 0


def unpacked(packed):
    return memoryview(packed.tobytes()).cast("b").tolist()[:6]


class PlainScorer:
    """For a text without combining marks."""

    def __init__(self, arrays, text):
        self.arrays, self.text = arrays, text

    def kind(self, at):
        return int(traits()[ord(self.text[at])]) & CLASS if 0 <= at < len(self.text) else SPACE

    def folded(self, at):
        if self.kind(at) == SPACE:
            return 0
        code = min(ord(self.text[at]), 0xFFFF)
        return (code + int(self.arrays["fold"][code])) & 0xFFFF

    def weights_at(self, at):
        """The next character's, the shape's, and those of each n-gram that the one before it leads to."""
        a, b, c, _ = chars = [self.folded(at + offset) for offset in range(4)]
        classes = self.kind(at) << 8 | self.kind(at + 1) << 4 | self.kind(at + 2)
        yield unpacked(self.arrays["characters"][b])
        yield unpacked(self.arrays["shapes"][classes << 3 | (a == b) << 2 | (b == c) << 1 | (a == c)])
        for size in (2, 3, 4):
            ngram = sum(char << 16 * index for index, char in enumerate(chars[:size]))
            weights, extends = look_up(self.arrays["ngrams"], mix(ngram, size << 45))
            yield weights
            if not extends:
                break

    def gap_score(self, gap):
        return sum(weights[lane] for lane in range(6) for weights in self.weights_at(gap + 1 - lane))

    def weights_of(self, start, end):
        """Those of a word, its sound, its first and last character, its shape, and perhaps its context."""
        if not self.folded(start):
            return
        size = min(end - start, 5)
        word, sound, shape = 0, 1 << 32, 4 << 32
        for at in range(start, end):
            word, sound = mix(word, self.folded(at)), mix(sound, int(self.arrays["sounds"][self.folded(at)]))
        for at in range(start, start + size):
            shape = mix(shape, self.kind(at))
        keys = [word, sound, shape, mix(self.folded(start), 2 << 32 | size << 16)]
        keys.append(mix(self.folded(end - 1), 3 << 32 | size << 16))
        if look_up(self.arrays["words"], word)[1]:
            nearby = [(3, at) for at in (*range(start - 4, start), *range(end, end + 4))]
            keys += [mix(word, salt << 32 | self.folded(at)) for salt, at in [(1, start - 1), (2, end), *nearby]]
        yield from (look_up(self.arrays["words"], key)[0] for key in keys)

    def word_scores(self, spans):
        scores = [0] * len(spans)
        for index, span in enumerate(spans):
            for weights in self.weights_of(*span):
                for target in range(max(index - 2, 0), min(index + 4, len(spans))):
                    scores[target] += weights[target - index + 2]
        return scores
