"""Pairs whose formal form is itself listed as informal: chains and cycles."""

from collections import defaultdict

import polars as pl

from microseg.pairs.standard import count


def closes_cycle(pairs: pl.DataFrame) -> list[int]:
    """The `order` of each pair that must go so that no form leads back to itself.

    Pairs are admitted by `rank`, and then by how much more standard their formal form is than their informal one.
    """
    key, formal = pl.col("key"), pl.col("formal_key")
    links = pairs.filter(formal.is_in(key.implode()) & key.is_in(formal.implode()))
    rows = links.select("rank", "key", "formal_key", "order").rows()
    leads: defaultdict[str, list[str]] = defaultdict(list)
    closing = []
    for _, informal, target, order in sorted(rows, key=lambda row: (row[0], count(row[1]) - count(row[2]), row[3])):
        reached, waiting = {target}, [target]
        while waiting:
            ahead = [form for form in leads[waiting.pop()] if form not in reached]
            reached.update(ahead)
            waiting += ahead
        if informal in reached:
            closing.append(order)
        else:
            leads[informal].append(target)
    return closing


def follow_chains(pairs: pl.DataFrame, is_paraphrase: pl.Expr) -> pl.DataFrame:
    """Give each pair the formal form at the end of its chain. The pairs must hold no cycle.

    A chain stops at an ordinary word, which is a fine formal form, and before a pair that `is_paraphrase`: lz is 楼主.
    A trusted pair follows only trusted ones.
    """
    while True:
        links = pairs.filter(~pl.col("ordinary")).unique("key", keep="first", maintain_order=True)
        links = links.filter(~is_paraphrase)
        onward = links.select(pl.col("formal", "formal_key", "trusted").name.prefix("next_"), formal_key="key")
        joined = pairs.join(onward, on="formal_key", how="left", maintain_order="left")
        follows = pl.col("next_formal").is_not_null() & (pl.col("next_trusted") | ~pl.col("trusted"))
        if joined.filter(follows).is_empty():
            return pairs
        ends = (pl.when(follows).then(f"next_{name}").otherwise(name).alias(name) for name in ("formal", "formal_key"))
        pairs = joined.with_columns(ends).select(pairs.columns)
