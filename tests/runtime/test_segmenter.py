import json
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import numpy as np
import opencc
import pytest
from hypothesis import given
from hypothesis import strategies as st

import microseg
from microseg import MicrosegError, Segmenter, Token
from microseg.corpus.load import read_source
from microseg.corpus.schema import corpus_table
from microseg.corpus.sources import source_files
from microseg.evaluate.metrics import score
from microseg.evaluate.stage import predict
from microseg.runtime.card import SHIPPED
from microseg.runtime.engines import GeneralEngine
from microseg.runtime.kernel.userwords import UserWords
from microseg.runtime.loading import load_model
from microseg.runtime.protocol import Labels

PIECES = [
    "神马",
    "我们",
    "喜欢",
    "http://",
    "t.cn/",
    "@",
    "[",
    "]",
    "(",
    ")",
    "^_",
    ".",
    ":",
    "1",
    "a",
    " ",
    "\0",
    "\ud800",
    "𠮷",
]
TEXTS = st.text(max_size=40) | st.lists(st.sampled_from(PIECES), max_size=25).map("".join)


@given(TEXTS)
def test_nothing_is_lost_and_offsets_index_the_original(text):
    tokens = microseg.tokenize(text)
    assert [token.text for token in tokens] == microseg.cut(text)
    assert "".join(token.text for token in tokens) == text
    assert all(token.text and text[token.start : token.end] == token.text for token in tokens)


def test_slang_is_cut_flagged_and_normalised():
    assert microseg.cut("我那个是神马玩意") == ["我", "那个", "是", "神马", "玩意"]
    assert microseg.tokenize("我那个是神马玩意")[3] == Token("神马", 4, 6, True, "什么")
    assert microseg.normalize("这场演出真的YYDS！") == "这场演出真的永远的神！"


def test_a_form_that_is_also_an_ordinary_word_is_read_by_its_context():
    assert microseg.normalize("早饭喝稀饭") == "早饭喝稀饭"
    assert microseg.normalize("我好稀饭你") == "我好喜欢你"


@pytest.mark.parametrize(
    "text",
    [
        "I think it is good, thank you so much",
        "The party was crazy and low",
        "用the new iPhone Pro Max拍的",
        "长度是5mm",
        "厚 3 mm",
    ],
)
def test_english_and_units_are_not_slang(text):
    assert microseg.normalize(text) == text


def test_latin_slang_is_still_found_in_chinese_and_beside_more_of_it():
    assert microseg.normalize("今天的电影xswl") == "今天的电影笑死我了"
    assert microseg.normalize("这场演出 xswl yyds") == "这场演出 笑死我了 永远的神"


@pytest.mark.parametrize("word", ["栓Q", "u1s1", "小P孩"])
def test_the_model_may_join_scripts(word):
    assert word in microseg.cut(f"他说{word}，然后就走了")


def test_a_long_text_is_cut_like_its_lines():
    lines = ["今天天气真不错我们一起去公园散步吧" * n for n in range(1, 150, 7)]
    assert microseg.cut("\n".join(lines)) == [word for line in lines for word in ["\n", *microseg.cut(line)]][1:]


@pytest.mark.parametrize("unit", ["哈", "a", "1", "@", "[", "http://", "a.", "1,", "(", "\u0301", "a@", "www."])
def test_a_million_repeats_of_anything_are_cut(unit):
    text = unit * (1_000_000 // len(unit))
    assert "".join(microseg.cut(text)) == text


@given(TEXTS)
def test_the_kernel_and_the_general_engine_apply_the_same_rules(text):
    text, words = "".join(text.split()), ["们喜", "a1"]
    general = GeneralEngine(load_model(SHIPPED), UserWords(words))
    assert general.cut(text) == Segmenter.load(user_words=words).cut(text)


@pytest.mark.parametrize("length", [1, 255, 256, 257, 448, 449, 1000])
def test_any_model_gets_long_text_in_windows(length):
    class CutsBeforeJia:
        def predict(self, texts):
            assert all(0 < len(text) <= 256 and " " not in text for text in texts)
            return [
                Labels(np.float32([char == "甲" for char in text]), np.zeros(len(text), np.float32)) for text in texts
            ]

    run = ("甲乙丙" * length)[:length]
    words = [run[start : start + 3] for start in range(0, length, 3)]
    assert GeneralEngine(CutsBeforeJia(), UserWords()).cut(f"{run} {run}") == [*words, " ", *words]


@pytest.mark.parametrize("method", [microseg.cut, microseg.tokenize, microseg.normalize])
@pytest.mark.parametrize("value", [None, 3, b"bytes", ["a"], float("nan")])
def test_what_is_not_text_is_refused(method, value):
    with pytest.raises(TypeError, match=f"must be a str, not {type(value).__name__}"):
        method(value)


def test_cutting_leaks_no_references():
    microseg.tokenize("我们好")
    single = microseg.cut("我，")[0]
    before = sys.getrefcount(single), sys.getallocatedblocks()
    for _ in range(5_000):
        microseg.tokenize("我，我们喜欢" * 50)
    assert sys.getrefcount(single) == before[0] and sys.getallocatedblocks() < before[1] + 500


def test_instances_are_independent_and_work_in_threads_and_processes():
    plain, custom = Segmenter.load(), Segmenter.load(user_words=["那个是"])
    texts = [f"我那个是神马玩意{n}" for n in range(200)]
    expected = [custom.cut(text) for text in texts]
    assert "那个是" in expected[0] and "那个是" not in plain.cut(texts[0])
    assert pickle.loads(pickle.dumps(custom)).cut(texts[0]) == expected[0]
    with ThreadPoolExecutor(4) as threads, ProcessPoolExecutor(1, get_context("spawn")) as processes:
        assert list(threads.map(custom.cut, texts)) == expected
        assert list(processes.map(custom.cut, texts, chunksize=100)) == expected


def test_cutting_prints_nothing_and_imports_no_heavy_library():
    code = (
        "import microseg, sys; microseg.normalize('神马'); assert not {'torch', 'prefect', 'polars'} & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(SHIPPED, tmp_path / "模 型")


@pytest.mark.parametrize("name", ["weights.safetensors", "glossary.json", "model.json"])
def test_a_damaged_model_is_refused_by_name(copy, name):
    assert Segmenter.load(copy).cut("你好") == microseg.cut("你好")
    (copy / name).write_bytes((copy / name).read_bytes()[:-40])
    with pytest.raises(MicrosegError, match=f"{name}.*damaged"):
        Segmenter.load(copy)


def test_a_newer_or_missing_model_is_refused(copy, tmp_path):
    card = json.loads((copy / "model.json").read_text("utf-8"))
    (copy / "model.json").write_text(json.dumps(card | {"format": 99}))
    with pytest.raises(MicrosegError, match="newer model"):
        Segmenter.load(copy)
    with pytest.raises(MicrosegError, match='no model "absent"'):
        Segmenter.load("absent", storage=tmp_path)


def test_the_shipped_model_has_at_most_twenty_megabytes():
    assert sum(file.stat().st_size for file in SHIPPED.iterdir()) <= 20_000_000


def to_full_width(text):
    return "".join(chr(ord(char) + 0xFEE0) if "!" <= char <= "~" else char for char in text)


@pytest.mark.parametrize("script", ["s2t", "s2tw", "s2hk", "full-width"])
def test_other_scripts_are_cut_within_a_point_of_simplified(data, script):
    convert = to_full_width if script == "full-width" else opencc.OpenCC(script).convert
    sentences = list(read_source("weibo-dev", source_files("weibo-dev", data)[0], None, None))
    gold = corpus_table(sentences, "dev")
    converted = corpus_table([[(convert(word), formal) for word, formal in each] for each in sentences], "dev")
    plain, other = (
        score(table, predict(Segmenter.load(), table["text"].to_list()))["f"] for table in (gold, converted)
    )
    assert other > plain - 1
