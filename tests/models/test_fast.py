import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from microseg import Segmenter
from microseg.corpus.readers import parse_word
from microseg.corpus.schema import corpus_table
from microseg.models.distillation.label import label
from microseg.models.fast import model as fast
from microseg.models.fast.gap_head import FIRST_NGRAM, gap_features
from microseg.models.fast.hash_tables import extend_table, fill_table
from microseg.models.inputs import Training, Weighted
from microseg.models.train import train
from microseg.pairs.clean import PACKAGED_FOLDER, CleanSettings, clean
from microseg.pairs.read import dictionary_files
from microseg.runtime.card import SHIPPED
from microseg.runtime.kernel.buckets import LANES, SCALE
from microseg.runtime.kernel.characters import FREE
from microseg.runtime.kernel.features import look_up, read
from microseg.runtime.kernel.gaps import FIRST_LANE
from microseg.runtime.loading import shared_model

LINES = [
    "麻麻|妈妈 吃饭 去 了",
    "我 好 稀饭|喜欢 你",
    "早饭 喝 稀饭",
    "今天 的 天气 灰常|非常 好",
    "他 是 个 lz|楼主",
    "lz|老子 不 干 了",
]
SETTINGS = fast.Settings(epochs=30, word_epochs=30, lexicon=False)


def corpus(folder, lines, name="corpus", **options):
    corpus_table([[parse_word(token) for token in line.split()] for line in lines], name).write_parquet(folder / name)
    return Weighted(path=folder / name, **options)


def trained(folder, name="model", settings=SETTINGS, **data):
    (folder / name).mkdir()
    train(folder / name, data=Training(kind="fast", **data), settings=settings)
    return Segmenter.load(folder / name)


def marked(segmenter, line):
    tokens = segmenter.tokenize("".join(parse_word(token)[0] for token in line.split()))
    return " ".join(f"{token.text}|{token.formal or ''}" if token.informal else token.text for token in tokens)


def test_it_overfits_a_few_sentences_and_the_same_seed_gives_the_same_bytes(tmp_path):
    corpora = [corpus(tmp_path, LINES * 4)]
    first, second = (trained(tmp_path, name, corpora=corpora) for name in "ab")
    assert [marked(first, line) for line in LINES] == LINES
    assert (first.folder / "model.json").read_bytes() == (second.folder / "model.json").read_bytes()


@pytest.mark.parametrize(("weights", "expected"), [((5, 1), ["甲乙", "丙"]), ((1, 5), ["甲", "乙丙"])])
def test_the_heavier_corpus_wins(tmp_path, weights, expected):
    corpora = [
        corpus(tmp_path, [line], line, weight=weight)
        for line, weight in zip(["甲乙 丙", "甲 乙丙"], weights, strict=True)
    ]
    assert trained(tmp_path, corpora=corpora).cut("甲乙丙") == expected


def test_another_word_standard_does_not_overrule_the_main_one(tmp_path):
    corpora = [corpus(tmp_path, ["甲乙 丙"] * 3), corpus(tmp_path, ["甲 乙丙"] * 6, "other", standard="other")]
    assert trained(tmp_path, corpora=corpora).cut("甲乙丙") == ["甲乙", "丙"]


def test_it_learns_from_answers_about_single_gaps(tmp_path):
    pl.DataFrame({"text": "子丑寅卯", "gap": [1, 2, 3], "boundary": [False, False, True]}).write_parquet(
        tmp_path / "answers"
    )
    segmenter = trained(tmp_path, corpora=[corpus(tmp_path, LINES)], answers=[tmp_path / "answers"])
    assert segmenter.cut("子丑寅卯") == ["子丑寅", "卯"]


def test_a_student_learns_what_only_its_teacher_shows(tmp_path):
    text = "这个周末我们一起去博物馆看神马展览"
    pl.DataFrame({"text": [text] * 6}).write_parquet(tmp_path / "text.parquet")
    (out := tmp_path / "labels").mkdir()
    label(out, model=SHIPPED, text=tmp_path / "text.parquet", shard=1, shards=2)
    assert pl.read_parquet(out / "labels.parquet").height == 3
    student = trained(tmp_path, corpora=[corpus(tmp_path, LINES)], labels=[Weighted(path=out / "labels.parquet")])
    assert [token[:4] for token in student.tokenize(text)] == [token[:4] for token in Segmenter.load().tokenize(text)]


def test_rehearsal_teaches_a_base_its_new_pairs_and_nothing_else(tmp_path):
    base = Segmenter.load()
    lines = [f"{left} 咕噜叭|高兴 {right}" for left in ("我 很", "大家 都", "真") for right in ("啊", "极 了", "。")]
    clean(
        tmp_path,
        dictionaries=dictionary_files(PACKAGED_FOLDER),
        user_dictionaries=[],
        mined=[],
        settings=CleanSettings(),
    )
    pairs = pl.read_parquet(tmp_path / "pairs.parquet")
    new_pair = pairs.filter(informal="神马").with_columns(
        informal=pl.lit("咕噜叭"), formal=pl.lit("高兴"), ordinary=False
    )
    pairs = pl.concat([pairs.filter(pl.col("informal") != "神马"), new_pair])
    pairs.write_parquet(tmp_path / "pairs")
    corpora = [corpus(tmp_path, [*lines, *["今 天天 气"] * 20], "posts")]
    tuned = trained(
        tmp_path, settings=fast.Settings(rehearse=("posts",)), corpora=corpora, pairs=tmp_path / "pairs", base=SHIPPED
    )
    assert tuned.normalize("他今天特别咕噜叭地走了") == "他今天特别高兴地走了"
    others = ["我很好啊", "大家都稀饭。", "真香极了", "我很表啊"]
    for ours, theirs in zip(tuned.label(others), base.label(others), strict=True):
        assert ours.informal == pytest.approx(theirs.informal, abs=0.05)
    assert tuned.cut("今天天气") == base.cut("今天天气")
    assert tuned.normalize("这是神马") == "这是神马" != base.normalize("这是神马")


@given(st.text("我们喜欢神马今天的了，。a1 ", min_size=1, max_size=40))
def test_the_kernel_equals_a_plain_sum_of_the_features_that_training_sees(text):
    tables = shared_model(SHIPPED).model.tables
    reading = read(tables, f"      {text}      ")
    direct = np.concatenate([tables.arrays["characters"], tables.arrays["shapes"]]).view(np.int8).reshape(-1, 8)
    expected = np.zeros(len(reading.gaps) + LANES)
    for position, features in enumerate(gap_features(reading, tables.arrays["ngrams"])):
        for feature in features[features >= 0]:
            entry = divmod(feature - FIRST_NGRAM, 4)
            weights = direct[feature, :LANES] if feature < FIRST_NGRAM else tables.arrays["ngrams"]["weights"][entry]
            expected[position + FIRST_LANE : position + FIRST_LANE + LANES] += weights
    free = (reading.gaps == FREE)[6:-6]
    probabilities = fast.CompiledModel(tables).predict([text])[0].boundary
    assert probabilities[free] == pytest.approx(1 / (1 + np.exp(-expected[6 : 6 + len(text)][free] / SCALE)), abs=1e-5)


def test_a_full_table_keeps_its_entries_of_most_priority_and_can_take_new_ones():
    hashes = np.random.default_rng(0).integers(2**64, size=4_020, dtype=np.uint64)
    old = pl.DataFrame(
        {"hash": hashes[:4_000], "priority": np.arange(4_000.0)[::-1], "extends": np.arange(4_000) % 2 == 0}
    )
    table = fill_table(old, 500)
    entries, extends = look_up(table, hashes[:100])
    assert len(set(entries) - {-1}) == 100 and extends.tolist() == [True, False] * 50
    table["weights"] = 50
    grown = extend_table(table, pl.DataFrame({"hash": hashes[4_000:], "priority": 1.0, "extends": True}))
    assert look_up(grown, hashes[4_000:])[1].all() and (look_up(grown, hashes[:100])[0] == entries).all()


def test_a_new_entry_takes_the_place_of_one_that_weighs_nothing():
    hashes = np.random.default_rng(0).integers(2**64, size=5, dtype=np.uint64)
    candidates = pl.DataFrame({"hash": hashes, "priority": [5.0, 4.0, 3.0, 2.0, 1.0], "extends": False})
    table = fill_table(candidates[:4], 1)
    table["weights"][0, [0, 2, 3]] = 5
    assert look_up(extend_table(table, candidates[4:]), hashes)[0].tolist() == [0, -1, 2, 3, 1]
