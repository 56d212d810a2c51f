"""How often `normalize` leaves alone what it should."""

import polars as pl
from peers import gold

import microseg


def main() -> None:
    formal = pl.concat(map(gold, ("gcdt-test", "ud-gsdsimp-test")))["text"]
    print(f"held-out formal sentences: {unchanged(formal)}")
    ordinary = pl.col("text").str.contains_any(list(microseg.Segmenter.load().glossary.listed))
    for name in ("validation", "scoring"):
        plain = gold(name).filter(~pl.col("informal").list.any(), ordinary)["text"]
        print(f"{name} posts that hold a dictionary form, but no informal word: {unchanged(plain)}")


def unchanged(texts: pl.Series) -> str:
    count = sum(microseg.normalize(text) == text for text in texts)
    return f"{count} of {len(texts)} unchanged ({count / len(texts):.1%})"


if __name__ == "__main__":
    main()
