"""The splits of the Weibo corpus of Qian et al."""

import hashlib
from pathlib import Path

from microseg.corpus.readers import parse_word
from microseg.corpus.schema import Word


def read_weibo(path: Path, split: str) -> list[list[Word]]:
    """Distinct sentences in the order of their text's SHA-256: 40% dev, whose last fifth is held out, then test."""
    by_digest: dict[bytes, list[Word]] = {}
    for line in path.read_text("utf-8").splitlines():
        if sentence := [parse_word(token.rsplit("_", 1)[0]) for token in line.split()]:
            by_digest.setdefault(hashlib.sha256("".join(text for text, _ in sentence).encode()).digest(), sentence)
    sentences = [by_digest[digest] for digest in sorted(by_digest)]
    dev = len(sentences) * 4 // 10
    train = dev * 4 // 5
    start, end = {"dev": (0, dev), "dev-train": (0, train), "dev-held": (train, dev), "test": (dev, None)}[split]
    return sentences[start:end]
