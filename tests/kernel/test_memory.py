"""No caller, column or model file can lead the kernel outside the memory that it owns."""

import copy
import gc
import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import load_file, save_file

import microseg
from microseg import MicrosegError, Segmenter, Token
from microseg.jieba.posseg import pair
from microseg.runtime.card import SHIPPED, write_card
from microseg.runtime.kernel.adagrad import Examples, run_pass
from microseg.runtime.kernel.buckets import BUCKET
from microseg.runtime.kernel.cutting import Cutter
from microseg.runtime.kernel.features import describe_words, look_up, read, values_of
from microseg.runtime.kernel.maps import make_map
from microseg.runtime.kernel.spans import settled_gaps
from microseg.runtime.kernel.tables import WEIGHTS, Tables
from microseg.runtime.kernel.tokens import as_objects
from microseg.runtime.kernel.userwords import UserWords
from microseg.runtime.kernel.views import write_views
from microseg.runtime.kernel.word2vec import Word2Vec
from microseg.runtime.kernel.wordsets import WordSet
from microseg.runtime.once import once

TEXT = "我那个是神马玩意" * 500


def python(code):
    """Python's debug allocator overwrites freed memory, and notices a write past the end."""
    done = subprocess.run([sys.executable, "-c", code], env=os.environ | {"PYTHONMALLOC": "debug"}, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()


def test_threads_may_race_to_the_first_cut():
    python("""
import microseg
from concurrent.futures import ThreadPoolExecutor
def cut(index):
    segmenter = microseg.Segmenter.load(user_words=["走"]) if index % 2 else microseg
    return [token.text for token in segmenter.tokenize("我们走")]
assert list(ThreadPoolExecutor(4).map(cut, range(100))) == [["我们", "走"]] * 100
assert list(ThreadPoolExecutor(2).map(microseg.cut, ["我们走"] * 100)) == [["我们", "走"]] * 100
""")


def test_a_text_may_end_anywhere_in_a_vector_or_a_block():
    python("""
import microseg, polars
from microseg import jieba
jieba.add_word("那个是")
texts = [("我那个是神马玩意" * 40)[:length] for length in range(300)]
for text, row in zip(texts, microseg.cut_column(polars.Series(texts)).to_list()):
    assert [token.text for token in microseg.tokenize(text)] == row and "".join(row) == text
    assert "".join(word for word, _ in microseg.tag(text)) == text
    assert set("".join(jieba.lcut(text, cut_all=True))) == set("".join(jieba.lcut_for_search(text))) == set(text)
""")


def test_racing_threads_all_get_the_one_result_of_a_set_up():
    everyone = threading.Barrier(4)
    shared = once(lambda: np.sort(np.random.default_rng(0).random(1_000_000)))  # it releases the GIL

    def ask(_):
        everyone.wait()
        return shared()

    with ThreadPoolExecutor(4) as threads:
        assert len(set(map(id, list(threads.map(ask, range(4)))))) == 1


def test_a_fork_waits_for_another_threads_set_up():
    python("""
import os, signal, threading
from microseg.runtime.once import once
started, forking = threading.Event(), threading.Event()
os.register_at_fork(before=forking.set)
slow = once(lambda: (started.set(), forking.wait(), "done")[-1])
threading.Thread(target=slow).start()
started.wait()
if not (child := os.fork()):
    signal.alarm(60)
    os._exit(slow() != "done")
assert os.waitpid(child, 0)[1] == 0
""")


@pytest.mark.parametrize("claimed", [0, 1, 10**6])
def test_a_string_that_lies_about_its_length_is_read_as_it_is(claimed):
    class Liar(str):
        def __len__(self):
            return claimed

    for segmenter in (Segmenter.load(), Segmenter.load(spans=False)):
        assert segmenter.cut(Liar(TEXT)) == segmenter.cut(TEXT)
        assert segmenter.tokenize(Liar(TEXT)) == segmenter.tokenize(TEXT)
        assert np.array_equal(segmenter.label([Liar(TEXT)]), segmenter.label([TEXT]))
    assert "那个是" in Segmenter.load(user_words=[Liar("那个是")]).cut(TEXT)
    tables = Tables.load(SHIPPED)
    assert len(settled_gaps(Liar(TEXT))) == len(read(tables, Liar(TEXT)).gaps) == len(TEXT)
    assert len(Cutter(tables).scores(Liar(TEXT))[0]) == len(TEXT)


def test_what_only_claims_to_be_a_string_is_refused():
    for function in (microseg.cut, microseg.tokenize, Cutter(Tables.load(SHIPPED)).cut, lambda word: UserWords([word])):
        with pytest.raises(TypeError):
            function(Mock(spec=str))


def test_a_token_hashes_like_an_equal_one():
    tokens = microseg.tokenize("我们走吧")
    assert list(map(hash, tokens)) == [hash(Token(*token)) for token in tokens]


def test_copies_and_cutters_outlive_what_they_were_made_from():
    arrays = {name: array.copy() for name, array in Tables.load(SHIPPED).arrays.items()}
    cutter = copy.deepcopy(Cutter(Tables(arrays), UserWords(["那个是"])))
    for array in arrays.values():
        array.resize(0, refcheck=False)
    gc.collect()
    assert cutter.cut(TEXT) == Segmenter.load(user_words=["那个是"]).cut(TEXT)


def test_a_cutter_that_has_no_name_lives_until_its_call_returns():
    words = Cutter(Tables.load(SHIPPED)).cut(TEXT)  # an assert would hold the cutter
    assert words == microseg.cut(TEXT)


def unchecked(kind, offsets, data):
    """An array, and a dictionary of it, whose offsets were changed after Arrow looked at them."""
    stored = np.zeros(len(offsets), np.int32 if kind == pa.string() else np.int64)
    array = pa.Array.from_buffers(kind, len(offsets) - 1, [None, pa.py_buffer(stored), pa.py_buffer(data)])
    dictionary = pa.DictionaryArray.from_arrays([0, 1], array)
    stored[:] = offsets
    return array, dictionary


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string()])
@pytest.mark.parametrize("offsets", [[0, 2**30, 6], [0, 3, 2**30], [-(2**30), 3, 6], [0, 6, 3], [0, -5, 6]])
def test_offsets_that_leave_their_buffer_are_refused(kind, offsets):
    for column in unchecked(kind, offsets, b"abcdef"):
        with pytest.raises(MicrosegError, match="not a valid Arrow array"):
            microseg.cut_column(column)
    with pytest.raises(ValueError, match="offsets"):
        Cutter(Tables.load(SHIPPED)).cut_rows(b"abcdef", np.int32(offsets), flagged=True)
    with pytest.raises(ValueError, match="offsets"):
        write_views(b"abcdef", np.int32(offsets), bytearray(32))


def test_a_user_word_that_spells_the_end_of_one_row_and_the_next_rows_joins_none_of_them():
    rows = ["天", "地", "", "人"]
    segmenter = Segmenter.load(user_words=["".join(row + "\x1e" * 4 for row in rows)])
    assert segmenter.cut_column(pa.array(rows)).to_pylist() == [["天"], ["地"], [], ["人"]]


def test_only_tuples_that_fill_the_slots_of_a_plain_class_become_objects():
    assert as_objects([("我", "r")], pair) == [pair("我", "r")]
    for rows, kind in (([("我",)], pair), ([["我", "r"]], pair), ([()], int), ([()], object)):
        with pytest.raises((TypeError, IndexError, SystemError)):
            as_objects(rows, kind)


def test_views_and_indices_that_point_nowhere_are_refused():
    buffers = [None, pa.py_buffer(np.int32([100, 0, 0, 2**30])), pa.py_buffer(bytes(100))]
    views = pa.Array.from_buffers(pa.string_view(), 1, buffers)
    for column in (views, pa.DictionaryArray.from_arrays([9], ["好"], safe=False)):
        with pytest.raises(MicrosegError, match="not a valid Arrow array"):
            microseg.cut_column(column)


@given(st.lists(st.binary(max_size=12), min_size=1, max_size=4))
def test_bytes_that_are_not_utf8_come_back_as_they_went_in(rows):
    words = microseg.cut_column(pa.array(rows).view(pa.string()))
    assert list(map(b"".join, words.view(pa.list_(pa.binary())).to_pylist())) == rows


def test_bytes_that_are_not_utf8_are_refused_where_they_must_be_read():
    with pytest.raises(MicrosegError, match="not UTF-8"):
        Segmenter.load(spans=False).cut_column(pa.array([b"\xff"]).view(pa.string()))


@pytest.mark.parametrize(
    "changes",
    [
        {"ngrams": np.zeros((0, 32), np.uint8)},
        {"words": np.zeros((5, 32), np.uint8)},
        {"forms": np.zeros(0, np.int64)},
        {"forms": np.int64([0, 2**24 - 1])},
        {"cues": np.zeros(3, np.int64)},
        {"cues": np.ones(4, np.int64)},
        {"vocabulary": np.int64([0, -1])},
        {"form_weights": np.zeros((1, 96), np.int8)},
        {"form_weights": np.zeros(95, np.int8)},
        {"vectors": np.zeros((0, 32), np.int8)},
        {"fold.values": np.int16([0]), "fold.runs": np.int32([100])},
        {"fold.values": np.int16([0, 0]), "fold.runs": np.int32([-1, 65_537])},
        {"fold.values": np.int16([0] * 5), "fold.runs": np.int64([2**62] * 4 + [65_536])},
        {"shapes.values": np.int64([0]), "shapes.runs": np.float32([32_768])},
    ],
)
def test_tables_of_the_wrong_size_are_refused_though_their_checksum_is_right(tmp_path, changes):
    assert_refused(shutil.copytree(SHIPPED, tmp_path / "model"), changes)


@pytest.mark.parametrize(
    "changes",
    [
        {"words": np.zeros((5, 31), np.uint8)},
        {"sounds.values": np.zeros(10**6, np.int16), "sounds.runs": np.int32([65_536])},
    ],
)
def test_so_are_those_of_format_1(tmp_path, format_1, changes):
    assert_refused(shutil.copytree(format_1, tmp_path / "model"), changes)


def assert_refused(folder, changes):
    save_file(load_file(folder / WEIGHTS) | changes, folder / WEIGHTS)
    write_card(folder, "fast", False, {})
    with pytest.raises(MicrosegError, match=f"{WEIGHTS}.*damaged"):
        Segmenter.load(folder)


@pytest.mark.parametrize(("name", "limit"), [("forms", 3 * 16), ("vocabulary", 2)])
def test_a_map_may_name_the_last_row_and_none_beyond(name, limit):
    shipped = Tables.load(SHIPPED)
    hashes = describe_words(shipped, ["神马", "玩意"]).hashes
    arrays = shipped.arrays | dict.fromkeys(["forms", "vocabulary"], make_map(hashes, np.zeros(2)))
    arrays |= {"form_weights": np.full((3, 96), -128), "vectors": np.full((2, 32), -128)}
    words, flagged = Cutter(Tables(arrays | {name: make_map(hashes, np.full(2, limit - 1))})).cut_and_flag(TEXT)
    assert "".join(words) == TEXT and flagged
    with pytest.raises(ValueError, match="not a map"):
        Tables(arrays | {name: make_map(hashes, np.full(2, limit))})


@pytest.mark.parametrize("name", ["forms", "cues", "vocabulary"])
def test_a_map_of_noise_is_refused_or_scores_within_bounds(name):
    arrays, rng = Tables.load(SHIPPED).arrays, np.random.default_rng(0)
    noise = np.frombuffer(rng.bytes(arrays[name].nbytes), np.int64)
    with pytest.raises(ValueError, match="not a map"):
        Tables(arrays | {name: noise})
    for slots in (rng.permutation(arrays[name]), np.where(arrays[name] == 0, 0, arrays[name] ^ noise << 24)):
        assert abs(Cutter(Tables(arrays | {name: slots})).scores(TEXT)[1]).max() <= 1000


@pytest.mark.parametrize("word", ["", "好" * 256, "好" * 12])
def test_a_word_set_takes_no_word_that_it_has_no_room_for(word):
    with pytest.raises(ValueError, match="no room"):
        WordSet(10 if len(word) == 12 else 1000).add_word(word)


def test_training_refuses_indices_outside_its_arrays():
    ones = np.ones(9, np.float32)
    examples = Examples(np.full((9, 1), 5, np.int32), ones, ones, np.array([[0, 9]]), np.int32([0]), -1)
    state, groups = np.zeros((1, 5, 2, 8), np.float32), np.full((5, 1), -1, np.int32)
    for faulty in (
        lambda: run_pass(state, groups, examples, np.arange(1), ones[:5]),
        lambda: run_pass(state, groups, examples._replace(features=examples.features - 1), np.arange(1), ones[:4]),
        lambda: Word2Vec(2, 4, np.ones(2), np.random.default_rng(0)).learn(np.int32([[2]]), np.int32([0]), 0.1, 0),
        lambda: describe_words(Tables.load(SHIPPED), ["我们"], np.array([1])),
        lambda: describe_words(Tables.load(SHIPPED), ["我们"], np.array([-1])),
        lambda: describe_words(Tables.load(SHIPPED), ["我们", ""]),
        lambda: values_of(np.ones(2, np.int64), np.uint64([1])),
        lambda: look_up(np.zeros(0, BUCKET), np.uint64([1])),
    ):
        with pytest.raises(ValueError):
            faulty()
