"""Text to time the segmenter on."""

import os
import random
import re
from pathlib import Path
from pydoc_data.topics import topics

from microseg.corpus.download import Fetcher
from microseg.corpus.sources import source_files
from microseg.files.posts import read_posts


def fetcher() -> Fetcher:
    data = os.environ.get("MICROSEG_DATA")
    return Fetcher(Path("storage/downloads"), Path(data) if data else None, bool(os.environ.get("MICROSEG_OFFLINE")))


def comments() -> list[str]:
    """37,480 Weibo and Zhihu comments."""
    return [post for file in source_files("comments", fetcher()) for batch in read_posts(file) for post in batch]


def latin_heavy(posts: list[str]) -> list[str]:
    """The start of each post, then English from Python's own manual, a link, an @name and a number: 85% ASCII."""
    rng, words = random.Random(0), re.findall(r"[A-Za-z]+[,.]?", " ".join(topics.values()))
    return [
        f"{post[:15]} {' '.join(words[at : at + 8])} https://t.cn/A{at:x} @user_{at % 999} {at / 100}%"
        for post in posts[::2]
        for at in [rng.randrange(len(words))]
    ]
