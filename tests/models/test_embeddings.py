import os
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from models import tiny

from microseg.errors import MicrosegError
from microseg.models.neural.embeddings import Settings, embed, read_embeddings
from microseg.models.neural.lexicon_facts import UNIT_FACTS, spelled_lexicon, unit_facts, word_facts

EMBED = """
import sys; from pathlib import Path; from microseg.models.neural.embeddings import Settings, embed
embed(Path(sys.argv[1]), corpora=[Path(sys.argv[2])], texts=[], settings=Settings(min_count=1, lexicon=9), seed=3)
"""


def test_raw_text_is_cut_and_folded_and_rare_units_are_left_out(tmp_path):
    tiny.table(["麻麻* 吃饭", "麻麻* 来 了"]).write_parquet(tmp_path / "corpus.parquet")
    pl.DataFrame({"text": ["电脑 很好", "買電腦", None, " "]}).write_parquet(tmp_path / "raw.parquet")
    settings = Settings(min_count=2, lexicon=0)
    embed(tmp_path, corpora=[tmp_path / "corpus.parquet"], texts=[tmp_path / "raw.parquet"], settings=settings, seed=0)
    vocabulary, units, words = read_embeddings(tmp_path)
    assert sorted(vocabulary.words) == ["电脑", "麻麻"]
    assert {unit for unit in vocabulary.units if " " not in unit} == {"麻", "麻麻", "电", "脑", "电脑"}
    assert (units.shape, words.shape) == ((len(vocabulary.units), 50), (2, 50))


def test_bigrams_inside_words_lie_nearer_each_other_than_to_bigrams_across_words(tmp_path):
    words = ["吃饭", "天气", "出门", "玩意", "成立", "电脑"]
    tiny.table([f"{a} {b} {c}" for a in words for b in words for c in words]).write_parquet(tmp_path / "c.parquet")
    embed(tmp_path, corpora=[tmp_path / "c.parquet"], texts=[], settings=Settings(lexicon=0), seed=0)
    vocabulary, units, _ = read_embeddings(tmp_path)
    units = units[:, :-UNIT_FACTS]
    vectors = {unit: vector / (vector @ vector) ** 0.5 for unit, vector in zip(vocabulary.units, units, strict=True)}
    inside = min(vectors["吃饭"] @ vectors[word] for word in words[1:])
    assert inside > max(vectors["吃饭"] @ vectors[a[1] + b[0]] for a in words for b in words)


def test_another_process_writes_the_same_bytes(tmp_path):
    corpus, here, there = tmp_path / "corpus.parquet", tmp_path / "here", tmp_path / "there"
    tiny.table().write_parquet(corpus)
    here.mkdir()
    there.mkdir()
    embed(here, corpora=[corpus], texts=[], settings=Settings(min_count=1, lexicon=9), seed=3)
    subprocess.run([sys.executable, "-c", EMBED, there, corpus], env=os.environ | {"PYTHONHASHSEED": "7"}, check=True)
    assert tiny.contents(here) == tiny.contents(there)


def test_no_text_is_refused(tmp_path):
    with pytest.raises(MicrosegError, match="no text to learn from"):
        embed(tmp_path, corpora=[], texts=[], settings=Settings(), seed=0)


KNOWN = pl.DataFrame({"word": ["难过", "难", "过年", "好难过啊"], "count": [20, 7, 5, 2]})


def test_a_unit_has_its_counts_as_a_whole_word_and_at_the_start_the_end_and_inside():
    facts = unit_facts(["难", "过", "难过", "过好"], KNOWN)
    counts = [[7, 20, 0, 2], [0, 5, 20, 2], [20, 0, 0, 2], [0, 0, 0, 0]]
    assert np.expm1(4 * facts[:, :4]).round().tolist() == counts
    assert (facts[:, 4:] == (np.array(counts) > 0)).all()


def test_a_word_has_its_count_and_its_length():
    assert np.allclose(word_facts(["难过", "过"], KNOWN), [[np.log(21) / 4, 1, 1], [0, 0, 0.5]])


def test_the_lexicon_is_spelled_as_the_models_read_text():
    words = spelled_lexicon()["word"]
    assert words.is_unique().all() and "t恤" in words and "T恤" not in words


def test_listed_words_that_no_text_has_differ_only_in_their_facts(tmp_path):
    tiny.table().write_parquet(tmp_path / "c.parquet")
    embed(tmp_path, corpora=[tmp_path / "c.parquet"], texts=[], settings=Settings(epochs=1, lexicon=200), seed=0)
    vocabulary, _, words = read_embeddings(tmp_path)
    china, economy = (words[vocabulary.words.index(word)] for word in ("中国", "经济"))
    assert (china != economy).nonzero()[0].tolist() == [47]
