"""The stage in which a teacher labels raw text."""

from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa

from microseg.files.atomic import replacing
from microseg.models.kinds import kind_named
from microseg.progress import progress
from microseg.runtime.card import verify
from microseg.runtime.protocol import Labels
from microseg.store.checkpoints import checkpoint_folder

PIECES_PER_CHECKPOINT = 5_000


def label(out: Path, *, model: Path, text: Path, shard: int = 0, shards: int = 1, int8: bool = False) -> None:
    """Write labels.parquet for one shard of the text: two probabilities for each character, from 0 to 255."""
    kind = kind_named(verify(model).kind)
    teacher = kind.load(model)
    if int8 and kind.quantise:
        kind.quantise(teacher)
    texts = pl.scan_parquet(text, glob=False).select("text").gather_every(shards, shard).collect()["text"]
    parts = []
    with progress("labelling", len(texts)) as advance:
        for first in range(0, max(len(texts), 1), PIECES_PER_CHECKPOINT):
            batch = texts.slice(first, PIECES_PER_CHECKPOINT)
            parts.append(checkpoint_folder(out) / f"{first}.parquet")
            if not parts[-1].exists():
                with replacing(parts[-1]) as partial:
                    labels_table(batch, teacher.predict(batch.to_list())).write_parquet(partial)
            advance(len(batch))
    pl.scan_parquet(parts, glob=False).sink_parquet(out / "labels.parquet")


def labels_table(texts: pl.Series, labels: list[Labels]) -> pl.DataFrame:
    offsets = np.append(0, texts.str.len_chars().to_numpy().cumsum()).astype(np.int64)
    columns = {"text": texts}
    for name in Labels._fields:
        values = np.concatenate([np.empty(0, np.float32), *(getattr(each, name) for each in labels)])
        columns[name] = pl.Series(pa.LargeListArray.from_arrays(offsets, np.rint(values * 255).astype(np.uint8)))
    return pl.DataFrame(columns)
