"""From a collector's file to clean posts.

Marks find their post by a hash of its text, so a change to these rules loses labels.
"""

import csv
import io
import json
from collections.abc import Callable, Iterable

import polars as pl

Layout = Callable[[str], list[str]]  # from a file's content to its posts; a file in another layout is a ValueError

LINK, ANY_LINK = r"https?://[!-~]+", "https://example.com/a"
MENTION, ANY_MENTION = r"@[\p{L}\p{N}_-]+", "@某人"
CONTACT = "|".join(
    (
        r"\d{7}",  # a telephone or QQ number
        r"[A-Za-z0-9_.]@[A-Za-z0-9]+\.[A-Za-z]",  # an email address
        r"[A-Za-z0-9+/]{7}=",  # either in Base64, as is the custom on V2EX
        r"(?i:微信|vx|wx|qq|电话|邮箱)号?\s*[:：]",
    )
)
MAX_CHARACTERS = 1000


def json_records(*fields: str) -> Layout:
    """A JSON array of objects, with a post in each of these fields."""

    def posts(content: str) -> list[str]:
        if not isinstance(records := json.loads(content), list):
            raise ValueError
        return _strings(record.get(field) for record in records if isinstance(record, dict) for field in fields)

    return posts


def json_column(field: str) -> Layout:
    """A JSON object of lists, with the posts in this one."""

    def posts(content: str) -> list[str]:
        if not (isinstance(columns := json.loads(content), dict) and isinstance(columns.get(field), list)):
            raise ValueError
        return _strings(columns[field])

    return posts


def csv_column(field: str) -> Layout:
    """CSV with a header, with the posts in this column."""

    def posts(content: str) -> list[str]:
        try:
            return _strings([row[field] for row in csv.DictReader(io.StringIO(content, newline=""))])
        except (KeyError, csv.Error):
            raise ValueError from None

    return posts


def spaced_turns(content: str) -> list[str]:
    """Lines of words separated by spaces, with a tab between turns. Each turn is a post, without the spaces."""
    return content.replace(" ", "").split("\t")


def clean_posts(posts: list[str]) -> pl.Series:
    """Each line of the posts, with single spaces and masked links and @names, named `text`.

    A line is dropped if it has no Chinese character, looks like contact details, or is very long.
    """
    lines = [" ".join(line.split()) for post in posts for line in post.splitlines()]
    texts = pl.Series("text", lines, pl.String).str.replace_all(LINK, ANY_LINK)
    texts = texts.filter(~texts.str.contains(CONTACT)).str.replace_all(MENTION, ANY_MENTION)
    return texts.filter(texts.str.contains("[一-鿿]") & (texts.str.len_chars() <= MAX_CHARACTERS))


def _strings(values: Iterable[object]) -> list[str]:
    """Those that are text, less any half of an emoji that a site cut in two."""
    return [value.encode(errors="ignore").decode() for value in values if isinstance(value, str)]
