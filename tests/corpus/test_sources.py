from collections import Counter

import polars as pl
import pytest

from microseg.corpus import load as loading
from microseg.corpus.load import load, read_source
from microseg.corpus.people_daily import convert, read_people_daily
from microseg.corpus.published import excerpt
from microseg.corpus.raw import gather
from microseg.corpus.schema import CORPUS, character_labels, corpus_table
from microseg.corpus.sources import source_files
from microseg.errors import MicrosegError


@pytest.mark.parametrize(
    ("tagged", "words"),
    [
        ("王/nr 小明/nr 李/nr 华/nr 来/v", "王小明 李华 来"),
        ("同学/n 们/k 好/a", "同学们 好"),
        ("北京/ns 人/n", "北京人"),
        ("三十/m 多/m 个/q", "三十多 个"),
        ("跑/v 完/v 了/u", "跑完 了"),
        ("想/v 去/v", "想 去"),
        ("一个/m 这个/r 这种/r", "一 个 这个 这 种"),
        ("不能/v 买不起/v", "不 能 买 不 起"),
        ("一月/t 上级/n", "一月 上级"),
        ("高速公路/n 社会主义/n 莫名其妙/l", "高速 公路 社会主义 莫名其妙"),
    ],
)
def test_peoples_daily_moves_toward_the_weibo_standard(tagged, words):
    counts = Counter(dict.fromkeys(["高速", "公路", "社会", "主义"], 9))
    assert convert([tuple(token.split("/")) for token in tagged.split()], counts) == words.split()


def test_a_paragraph_is_cut_into_sentences_after_closing_quotes(tmp_path):
    (tmp_path / "a.txt").write_text("“/w 好/a ！/w ”/w 走/v 。/w 嗯/e\n", "utf-8")
    (paragraph,) = read_people_daily(tmp_path / "a.txt")
    assert ["".join(word for word, _ in sentence) for sentence in paragraph] == ["“好！”", "走。", "嗯"]


def test_the_end_of_peoples_daily_is_held_out(tmp_path):
    (tmp_path / "a.txt").write_text("".join(f"{number}/m\n" for number in range(502)), "utf-8")
    train, test = (
        list(read_source(name, tmp_path / "a.txt", None, None)) for name in ("people-daily", "people-daily-test")
    )
    assert train == [[("0", None)], [("1", None)]]
    assert (len(test), test[0]) == (500, [("2", None)])


def test_files_become_one_table_numbered_across_batches(tmp_path, monkeypatch):
    monkeypatch.setattr(loading, "BATCH_SENTENCES", 2)
    (tmp_path / "a.txt").write_text("好 吧\n嗯\n", "utf-8")
    (tmp_path / "b.txt").write_text("神马|什么/r 呀/y\n", "utf-8")
    load(tmp_path, name="mine", files=[tmp_path / "a.txt", tmp_path / "b.txt"])
    table = pl.read_parquet(tmp_path / "corpus.parquet")
    assert table.schema == CORPUS
    assert table.row(2) == (2, "mine", 0.0, "神马呀", ["神马", "呀"], [True, False], ["什么", None])


def test_an_empty_corpus_is_refused(tmp_path):
    (tmp_path / "a.txt").write_text("\n \n")
    with pytest.raises(MicrosegError, match=r"a\.txt: the corpus is empty"):
        load(tmp_path, name="mine", files=[tmp_path / "a.txt"])


def test_character_labels_run_end_to_end():
    starts, informal = character_labels(corpus_table([[("神马", "什么"), ("呀", None)], [("🍉好", None)]], "a"))
    assert starts.tolist() == [True, False, True, True, False]
    assert informal.tolist() == [True, True, False, False, False]


def test_raw_text_is_cut_at_spaces_and_punctuation_into_distinct_pieces(tmp_path):
    (tmp_path / "a.txt").write_text(f"你好 世界\n你好\n{'长' * 100}。{'短' * 50}\n{'哈' * 130}\n", "utf-8")
    gather(tmp_path, files=[tmp_path / "a.txt"])
    expected = ["你好", "世界", "长" * 100 + "。", "短" * 50, "哈" * 128, "哈哈"]
    assert pl.read_parquet(tmp_path / "text.parquet")["text"].to_list() == expected


def test_an_excerpt_counts_lines_from_one(tmp_path):
    (tmp_path / "a.txt").write_text("a\nb\nc\nd\n")
    excerpt(tmp_path, file=tmp_path / "a.txt", first=2, last=3)
    assert (tmp_path / "published.txt").read_text() == "b\nc\n"


@pytest.mark.parametrize(
    ("names", "size"),
    [(["gcdt", "gcdt-test"], 1919), (["ud-gsdsimp", "ud-gsdsimp-test", "ud-cfl"], 1451), (["ud-hk"], 1004)],
)
def test_the_parts_of_a_public_corpus_are_apart_and_add_up(data, tmp_path, names, size):
    files = [file for name in names for file in source_files(name, data)]
    assert len(set(files)) == len(files)
    assert sum(len(list(read_source(names[0], file, None, None))) for file in files) == size
