"""The clean stage: one dictionary from all the pair lists and mined pairs."""

from collections.abc import Sequence
from importlib import resources
from pathlib import Path

import polars as pl
from pydantic import Field

from microseg.corpus.hidden_rows import PUBLISHED_PAIRS
from microseg.pairs.chains import closes_cycle, follow_chains
from microseg.pairs.listed import described, score_listed
from microseg.pairs.mining.mine import merge
from microseg.pairs.own import write_own
from microseg.pairs.read import ENTRIES, IS_NAME, read_entries, read_mined
from microseg.pairs.schema import ACCEPT, PAIRS, RESPELLINGS, WORD_LIMIT, folded
from microseg.pairs.standard import is_ordinary
from microseg.settings import StrictSettings

USER, PACKAGED, UNTRUSTED = range(3)  # ranks
PACKAGED_FOLDER = Path(str(resources.files("microseg.dictionaries")))
REVIEWED = ("doubtful", "mass-produced", "ordinary word", "outranked")
_KEYS = {"key": "informal", "formal_key": "formal"}
_PAIR = pl.struct(*_KEYS)


class CleanSettings(StrictSettings):
    accept: float = Field(ACCEPT, ge=0, le=1)  # the score from which a mined or untrusted pair is kept
    review: float = Field(0.5, ge=0, le=1)  # and from which one that is not kept is worth a look
    review_rows: int = Field(500, ge=0)
    untrusted: tuple[str, ...] = ()  # names of dictionary files to score like mined pairs
    encoding: str | None = None


def clean(
    out: Path,
    *,
    dictionaries: Sequence[Path],
    user_dictionaries: Sequence[Path],
    mined: Sequence[Path],
    settings: CleanSettings,
) -> None:
    """Write pairs.parquet, rejected.parquet, blocked.parquet and review.parquet, and `write_own`'s tables.

    A block list outranks the user's pairs, those the packaged ones, and those the mined and untrusted ones.
    """
    entries = _entries(dictionaries, user_dictionaries, settings)
    blocks = entries.filter("blocked").unique(list(_KEYS), keep="first", maintain_order=True)
    found = merge(pl.concat([PAIRS.to_frame(), *map(read_mined, mined)]))
    judged = _judge(_candidates(entries.filter(~pl.col("blocked"), ~IS_NAME), found), blocks, settings.accept)

    is_paraphrase = (pl.col("rank") == PACKAGED) & ~pl.col("kind").is_in(RESPELLINGS)
    resolved = follow_chains(judged.filter(pl.col("reason").is_null()), is_paraphrase).filter(_PAIR.is_first_distinct())
    resolved = resolved.with_columns(reason=pl.when(_is_blocked(blocks)).then(pl.lit("blocked")))
    kept = resolved.filter(pl.col("reason").is_null())
    dropped = pl.concat([judged, resolved]).drop_nulls("reason")
    rejected = dropped.select(*PAIRS, "reason")
    queue = rejected.filter(pl.col("reason").is_in(REVIEWED), pl.col("score") >= settings.review)
    queue = queue.sort("score", descending=True, maintain_order=True).head(settings.review_rows)

    kept.select(PAIRS.names()).rechunk().write_parquet(out / "pairs.parquet")
    rejected.rechunk().write_parquet(out / "rejected.parquet")
    blocks.select("informal", "formal").rechunk().write_parquet(out / "blocked.parquet")
    shown = ("informal", "formal", "score", "reason", "kind", "source", "evidence")
    queue.select(shown).rechunk().write_parquet(out / "review.parquet")
    write_own(out, entries.filter("own"), pl.concat([dropped, kept]), _is_blocked(blocks))


def _with_keys(pairs: pl.DataFrame) -> pl.DataFrame:
    return pairs.with_columns(folded(pl.col(form)).str.replace_all(r"\s", "").alias(key) for key, form in _KEYS.items())


def _entries(dictionaries: Sequence[Path], user_dictionaries: Sequence[Path], settings: CleanSettings) -> pl.DataFrame:
    tables = [ENTRIES.to_frame().with_columns(rank=USER, own=True)]
    for rank, paths in ((USER, user_dictionaries), (PACKAGED, dictionaries)):
        for path in paths:
            trusted = path.name not in settings.untrusted
            table = read_entries(path, settings.encoding, strict=trusted)
            is_supplied = path.parent == PACKAGED_FOLDER or path.name == PUBLISHED_PAIRS
            is_own = rank == USER or not is_supplied  # a recipe's `files` are the user's too
            tables.append(table.with_columns(rank=rank if trusted else UNTRUSTED, own=is_own))
    return _with_keys(pl.concat(tables))


def _candidates(entries: pl.DataFrame, found: pl.DataFrame) -> pl.DataFrame:
    """Every distinct pair with its score, in order of preference."""
    entries = entries.with_columns(pl.col("formal", "formal_key").fill_null(""))
    trusted = entries.filter(pl.col("rank") < UNTRUSTED)
    listed = score_listed(entries.filter(rank=UNTRUSTED), trusted)
    unkinded = described(trusted.filter(pl.col("kind").is_null())).unique(list(_KEYS)).select(*_KEYS, "tie_kind")
    trusted = trusted.join(unkinded, on=list(_KEYS), how="left", maintain_order="left")
    trusted = trusted.with_columns(pl.col("kind").fill_null(pl.col("tie_kind")), score=1.0)
    found = _with_keys(found).with_columns(rank=UNTRUSTED, ordinary=pl.lit(None, pl.Boolean))
    pairs = pl.concat([trusted, found, listed], how="diagonal").select(*PAIRS, *_KEYS, "rank", "doubt")
    pairs = pairs.sort("rank", "score", descending=[False, True], maintain_order=True)
    said_ordinary = pl.col("ordinary").drop_nulls().first().over("key")
    return (
        pairs.with_columns(
            ordinary=said_ordinary.fill_null(is_ordinary(pl.col("key"))), trusted=pl.col("rank") < UNTRUSTED
        )
        .filter(_PAIR.is_first_distinct())
        .with_row_index("order")
    )


def _is_blocked(blocks: pl.DataFrame) -> pl.Expr:
    words = blocks.filter(pl.col("formal").is_null())["key"]
    return pl.col("key").is_in(words.implode()) | _PAIR.is_in(blocks.select(_PAIR).to_series().implode())


def _judge(pairs: pl.DataFrame, blocks: pl.DataFrame, accept: float) -> pl.DataFrame:
    """Add the `reason` for which each pair is rejected: that of the first rule that it breaks."""
    key, formal, untrusted = pl.col("key"), pl.col("formal_key"), ~pl.col("trusted")
    blocked = _is_blocked(blocks)
    rules = {
        "blocked": blocked,
        "no formal form": formal == "",
        "same as its formal form": key == formal,
        "holds a blank": pl.col("informal").str.contains(r"\s"),
        "too long": pl.max_horizontal(key.str.len_chars(), formal.str.len_chars()) > WORD_LIMIT,
        "not a word": untrusted & (key.str.contains(r"[^\w+]") | ~formal.str.contains(r"\p{Han}")),
    }
    reason = pl.coalesce(
        *(pl.when(rule).then(pl.lit(name)) for name, rule in rules.items()),
        pl.when(untrusted & (pl.col("score") < accept)).then(pl.col("doubt").fill_null("doubtful")),
        pl.when(untrusted & (pl.col("trusted") & ~blocked).any().over("key")).then(pl.lit("outranked")),
        # Such a pair would relabel a great many ordinary words, so a person decides.
        pl.when(untrusted & (key.str.len_chars() == 1)).then(pl.lit("ordinary word")),
    )
    judged = pairs.with_columns(reason=reason)
    closing = closes_cycle(judged.filter(pl.col("reason").is_null()))
    return judged.with_columns(
        reason=pl.when(pl.col("order").is_in(closing)).then(pl.lit("closes a cycle")).otherwise("reason")
    )
