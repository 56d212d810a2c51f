"""JSON objects, in an array or one after another, streamed and kept as they were written."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from types import NoneType
from typing import Any

import pyarrow as pa

from microseg.errors import MicrosegError
from microseg.files.decoding import LINE_LIMIT, text_chunks
from microseg.files.tables import Batch, text_column

_START = re.compile(r"[^\s,\[\]\ufeff]")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


def record_batches(path: Path, column: str | None, encoding: str | None) -> Iterator[Batch]:
    """The text field may be null or absent in some objects."""
    name, text, line, unclosed = None, "", 1, 0
    for chunk in chain(text_chunks(path, encoding), ["\n"]):
        written, records, end = _objects(path, line, text := text + chunk)
        if records:
            fields = list(dict.fromkeys(chain.from_iterable(records)))
            wordy = (key for record in records for key, value in record.items() if isinstance(value, str))
            name = text_column(path, fields, set(wordy), column) if name is None else name
            texts = [record.get(name) for record in records]
            if wrong := [one for one, post in zip(written, texts, strict=True) if type(post) not in (str, NoneType)]:
                line += text.count("\n", 0, text.index(wrong[0]))
                raise MicrosegError(f'{path}:{line}: "{name}" is not text; quote it, or give --column')
            yield Batch(pa.table({name: pa.array(texts, pa.large_string())}), name, written, records, fields)
        unclosed += _brackets(text[:end]) - _brackets("".join(written))
        text, line = text[end:], line + text.count("\n", 0, end)
        if len(text) > LINE_LIMIT:
            raise MicrosegError(f"{path}:{line}: an object is over the limit of {LINE_LIMIT:,} characters; split it")
    if text or unclosed:
        raise MicrosegError(f"{path}:{line - (not text)}: not JSON (it breaks off); export it again")


def _objects(path: Path, line: int, text: str) -> tuple[list[str], list[dict[str, Any]], int]:
    """The whole objects in a `text` that starts on `line`, as written and as read, and where the rest begins."""
    decode, has_surrogates = json.JSONDecoder().raw_decode, _SURROGATE.search(text)
    written, records, end = list[str](), list[dict[str, Any]](), 0
    try:
        while match := _START.search(text, end):
            record, end = decode(text, start := match.start())
            if type(record) is not dict:
                raise ValueError('not an object such as {"text": "…"}')
            if has_surrogates and _SURROGATE.search(text, start, end):
                json.dumps(record, ensure_ascii=False).encode()  # fails on the half that a cut-off emoji leaves
            written.append(text[start:end])
            records.append(record)
    except (ValueError, RecursionError) as error:
        if isinstance(error, json.JSONDecodeError) and "\n" not in text[error.pos :]:
            return written, records, start  # it goes on in the next chunk
        line += text.count("\n", 0, start)
        cause = getattr(error, "msg", getattr(error, "reason", error))
        raise MicrosegError(f"{path}:{line}: not JSON of posts ({cause}); mend it, or export it again") from None
    return written, records, len(text)


def _brackets(text: str) -> int:
    return text.count("[") - text.count("]")


def record_table(batch: Batch, as_text: Collection[str]) -> pa.Table:
    """A column for each field. Those `as_text`, and those that no one type holds unchanged, are spelled as written."""
    columns, spelled = {}, list[dict[str, Any]]()
    for field in batch.fields:
        values = [record.get(field) for record in batch.records]
        with suppress(pa.ArrowException, OverflowError):
            typed = pa.array(values)
            as_is = field not in as_text and "struct<>" not in str(typed.type)  # Parquet has no empty object
            columns[field] = typed.cast(pa.string()) if not as_is or typed.type == pa.null() else typed
            if as_is or typed.type in (pa.string(), pa.int64(), pa.null()):
                continue
        spelled = spelled or list(map(json.JSONDecoder(parse_int=str, parse_float=str).decode, batch.objects))
        cells = zip((record.get(field) for record in spelled), values, strict=True)
        texts = [one if isinstance(one, str | None) else json.dumps(value, ensure_ascii=False) for one, value in cells]
        columns[field] = pa.array(texts, pa.string())
    return pa.table(columns)
