"""What a stored corpus holds, and how much of it was really substituted."""

from typing import NamedTuple

import polars as pl

from microseg.store.lineage import Artifact


class Tally(NamedTuple):
    sentences: int
    words: int
    informal: int
    rho: float | None  # None unless the corpus is a substituted one
    rate: float | None  # swaps for each word that could be swapped; None too where the inputs are gone


def tally(corpus: Artifact) -> Tally:
    flags = pl.col("informal").list
    table = pl.scan_parquet(corpus.folder / "corpus.parquet", glob=False)
    sentences, words, informal = table.select(pl.len(), words=flags.len().sum(), n=flags.sum().sum()).collect().row(0)
    rho = corpus.manifest["settings"].get("rho")
    return Tally(sentences, words, informal, rho, _rate(corpus, informal) if rho else rho)


def _rate(corpus: Artifact, informal: int) -> float | None:
    sources = corpus.inputs()
    pairs = sources.pop("pairs", None)
    if pairs is None or not all(path.is_file() for path in (pairs, *sources.values())):
        return None
    formal = pl.read_parquet(pairs, columns=["formal"], glob=False)["formal"]
    words = pl.scan_parquet(list(sources.values()), glob=False).select("words", "informal").explode("words", "informal")
    could = (pl.col("words").is_in(formal.implode()) & ~pl.col("informal")).sum()
    eligible, already = words.select(could, pl.sum("informal")).collect(engine="streaming").row(0)
    return (informal - already) / eligible if eligible else 0.0
