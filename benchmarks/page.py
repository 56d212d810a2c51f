"""How long the data owner's page takes to answer, with a million posts and 50,000 entries.

    MICROSEG_DATA=... python benchmarks/page.py

The posts are made of the social sources' lines, and the entries are invented. Times are the process's CPU time, for
the first request and for the same request again. Discovery is left out: docs/results.md has its cost.
"""

import os
import random
import resource
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import polars as pl
from starlette.testclient import TestClient

import microseg
from microseg.corpus.lexicon import lexicon
from microseg.pipeline.workspace import Workspace
from microseg.review.app import create_app

POSTS, ENTRIES = 1_000_000, 50_000


def fill(root):
    lines = pl.read_parquet(Path(os.environ["MICROSEG_DATA"]) / "social" / "*.parquet", columns=["text"])["text"]
    first, second = (lines.sample(POSTS, with_replacement=True, seed=seed) for seed in (0, 1))
    (root / "posts").mkdir()
    (first + "。" + second).to_frame("内容").write_csv(root / "posts" / "posts.csv")
    words, rng = lexicon().filter(pl.col("word").str.len_chars() > 1)["word"].sample(ENTRIES, seed=0), random.Random(0)
    (root / "dictionaries").mkdir()
    rows = "".join(f"{chr(rng.randrange(0x4E00, 0x9FA5))}{word}\t{word}\n" for word in words)
    (root / "dictionaries" / "slang.tsv").write_text(f"informal\tformal\n{rows}", "utf-8")
    return [row.split()[0] for row in rows.splitlines()[:2]]


def seconds(request):
    start = time.process_time()
    while (reply := request()).status_code == 202:
        time.sleep(1)
    reply.raise_for_status()
    return time.process_time() - start


def main():
    microseg.normalize("这是神马")  # loads the kernel
    with TemporaryDirectory() as folder:
        listed = fill(root := Path(folder))
        page = TestClient(create_app(Workspace(root, root / "storage"), SimpleNamespace(latest=lambda: None)))
        new = iter(["咕叽咕", "糯叽"])
        requests = {
            "open the page": lambda: page.get("/api/status"),
            "read the posts": lambda: page.get("/api/posts"),
            "try a sentence": lambda: page.post("/api/try", json={"text": "这是神马东西"}),
            "search the dictionary": lambda: page.get("/api/words", params={"query": "人"}),
            "accept a word": lambda: page.post(
                "/api/words", json={"word": next(new), "verdict": "slang", "formals": ["好"]}
            ),
            "delete an entry of the long list": lambda: page.post(
                "/api/words", json={"word": listed.pop(), "verdict": "forget"}
            ),
            "compare two models on the posts": lambda: page.get("/api/models/shipped/changes"),
        }
        for name, request in requests.items():
            print(f"{name:34}{seconds(request):6.2f} s, then {seconds(request):5.2f} s", flush=True)
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MB")


if __name__ == "__main__":
    main()
