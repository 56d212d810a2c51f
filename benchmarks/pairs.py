"""The quality of mining, cleaning and discovery, and the commands' cost on 100 MB. Needs MICROSEG_DATA.

python benchmarks/pairs.py [mining] [cleaning] [discovery] [scale]
"""

import os
import random
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from samples import comments, files_of

from microseg.corpus.published import excerpt
from microseg.files.posts import read_posts
from microseg.pairs.clean import CleanSettings, clean
from microseg.pairs.discovery.discover import discover
from microseg.pairs.mining.mine import merge, mine_posts
from microseg.pairs.read import dictionary_files, read_entries
from microseg.pairs.schema import ACCEPT
from microseg.runtime.folding import fold
from microseg.runtime.segmenter import Segmenter

ROOT = Path(__file__).parents[1]
DICTIONARIES = dictionary_files(ROOT / "dictionaries")
MICROSEG = Path(sys.executable).with_name("microseg")
TAIL = 601  # the published dictionary's lines before this give away the test split
TIMER = """
import resource, subprocess, sys
subprocess.run(sys.argv[2:], stdout=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(f"{sys.argv[1]}: {used.ru_utime + used.ru_stime:.1f} s of CPU, {used.ru_maxrss >> 10} MB")
"""


def mining(_: Path) -> None:
    glossary = Path(os.environ["MICROSEG_DATA"]) / "glossary"
    prose = ROOT / "tests/pairs/prose.tsv"
    written = pl.read_csv(prose, separator="\t")["pairs"].drop_nulls().str.split(" ").explode()
    for file, gold in (
        (glossary / "entries.md", set(read_entries(glossary / "pairs.tsv").select("informal", "formal").rows())),
        (prose, {tuple(pair.split(">")) for pair in written}),
    ):
        pairs = merge(mine_posts(read_posts(file), file.name)).filter(pl.col("score") >= ACCEPT)
        right = len(gold.intersection(pairs.select("informal", "formal").rows()))
        print(f"{file.name}: precision {right / len(pairs):.2f}, recall {right / len(gold):.2f} of {len(gold)} pairs")


def cleaning(folder: Path) -> None:
    """tail-labels.tsv counts lines from the start of the tail. A line is kept if any of its pairs is."""
    excerpt(folder, file=files_of("published")[0], first=TAIL, last=10**6)
    tail = folder / "published.txt"
    settings = CleanSettings(untrusted=(tail.name,))
    clean(folder, dictionaries=[*DICTIONARIES, tail], user_dictionaries=[], mined=[], settings=settings)
    pairs = pl.read_parquet(folder / "pairs.parquet")
    kept, lines = set(pairs.select("informal", "formal").rows()), tail.read_text("utf-8").splitlines()
    outcomes = defaultdict(list)
    for number, label in pl.read_csv(ROOT / "benchmarks/tail-labels.tsv", separator="\t").rows():
        informal, formals = lines[number - 1].split(maxsplit=1)
        outcomes[label].append(any((informal, formal) in kept for formal in formals.split("|")))
    for label, flags in outcomes.items():
        print(f"{label}: kept {sum(flags)} of {len(flags)} ({sum(flags) / len(flags):.0%})")
    print(f"the whole tail: kept {len(pairs.filter(source=tail.name)):,} pairs from {len(lines):,} lines")


def planted(posts: list[list[str]], pairs: list[tuple[str, str | None]], rng: random.Random) -> pl.Series:
    """Each word 10 to 30 times: in place of its formal form where that occurs, and otherwise between two words."""
    posts, places = [list(words) for words in posts], defaultdict(list)
    for words in posts:
        for index, word in enumerate(words):
            places[word].append((words, index))
    for informal, formal in pairs:
        times, spots = rng.randint(10, 30), places[formal]
        for words, index in rng.sample(spots, min(times, len(spots))):
            words[index] = informal
        for words in rng.sample(posts, max(0, times - len(spots))):
            words[rng.randrange(len(words))] += informal
    return pl.Series(["".join(words) for words in posts])


def discovery(_: Path) -> None:
    """The model has learned the dictionary's words even once they are removed. It has never seen the held-out ones."""
    segmenter, known = Segmenter.load(), pl.concat(map(read_entries, DICTIONARIES))
    posts = [segmenter.cut(post) for post in comments()]
    slang = known.filter(~pl.col("ordinary"), pl.col("informal").str.len_chars() > 1)
    folder = ROOT / "microseg/corpus/posts"
    glosses = dict(re.findall(r"(\S+)\|(\S+)", (folder / "scoring.txt").read_text("utf-8")))
    pools = {
        "removed from the dictionary": slang.unique("informal", maintain_order=True)
        .select("informal", "formal")
        .rows(),
        "held out": [
            pair for pair in glosses.items() if fold(pair[0]) not in segmenter.glossary.priors and pair[0][1:]
        ],
    }
    for name, pool in pools.items():
        found, proposed = [], []
        for seed in range(100, 103):
            rng = random.Random(seed)
            chosen = dict(rng.sample(pool, min(len(pool), 50)))
            rest = known.filter(~pl.col("informal").is_in(list(chosen)))
            top = discover([planted(posts, list(chosen.items()), rng)], tokenize=segmenter.tokenize_many, known=rest)
            proposals = dict(top.select("informal", "formal").rows())
            found.append(sum(fold(word) in proposals for word in chosen))
            proposed += [
                proposals[fold(word)] == formal for word, formal in chosen.items() if proposals.get(fold(word))
            ]
        print(f"{name}: {found} of {len(chosen)} in the top 200; {sum(proposed)} of {len(proposed)} formal forms right")


def write_posts(file: Path, megabytes: int) -> None:
    """Posts put together from the comments' clauses at random, so that no post repeats."""
    rng = random.Random(0)
    clauses = [clause for post in comments() for clause in re.findall(r"\w+\W*", " ".join(post.split()))]
    with file.open("wb") as stream:
        while stream.tell() < megabytes * 10**6:
            stream.write(("".join(rng.choices(clauses, k=rng.randint(2, 7))) + "\n").encode())


def measure(label: str, *command: str | Path) -> None:
    """A child's peak memory starts at its parent's, so a small process stands between."""
    subprocess.run([sys.executable, "-Sc", TIMER, label, *command], check=True)


def scale(folder: Path) -> None:
    Segmenter.load().tokenize("编译")  # so that no command pays for compiling the kernel
    for megabytes in (10, 100):
        write_posts(folder / "posts.txt", megabytes)
        for command in ("mine", "discover"):
            measure(f"{command}, {megabytes} MB", MICROSEG, command, folder / "posts.txt")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (mining, cleaning, discovery, scale)}
    for name in sys.argv[1:] or parts:
        with TemporaryDirectory() as scratch:
            parts[name](Path(scratch))
