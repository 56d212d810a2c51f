import json

import numpy as np
import polars as pl
import pytest
from models import tiny
from typer.testing import CliRunner

from microseg.cli.annotate import ask
from microseg.cli.main import app
from microseg.errors import MicrosegError
from microseg.models.active.answers import Answer, append_answer, read_answers
from microseg.models.active.questions import collect, questions, simulate
from microseg.models.crf import model as crf
from microseg.models.train import train
from microseg.runtime.protocol import Labels

DOUBTS = {"神马": 0.5, "神馬": 0.49, "木有": 0.6, "妹纸": 0.2, "吃饭": 0.01, "纸 ": 0.5, "cn": 0.5}
GOLD = ["蓝瘦 香菇 的 人", "蓝瘦 的 猫", "他 很 给力"]


def label(texts):
    boundaries = [
        np.array([1] + [DOUBTS.get(text[i : i + 2], 1) for i in range(len(text) - 1)], np.float32) for text in texts
    ]
    return [Labels(boundary, 0 * boundary) for boundary in boundaries]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("crf")
    train(folder, data=tiny.training(tmp_path_factory.mktemp("corpus"), "crf"), settings=crf.Settings())
    return folder


def test_the_least_certain_gaps_come_first_and_no_context_twice():
    posts = [pl.Series(["吃饭 看妹纸 了", "是神馬"]), pl.Series(["木有神马", "神马啊"])]
    assert questions(posts, label, 9, set()) == [("木有神马", 3), ("木有神马", 1), ("看妹纸", 2), ("吃饭", 1)]
    assert questions(posts, label, 2, {"神马"}) == [("木有神马", 1), ("看妹纸", 2)]
    assert questions([], label, 2, set()) == []


def test_a_gap_in_a_protected_span_is_never_asked_about():
    assert questions([pl.Series(["木有http://t.cn/a"])], label, 9, set()) == [("木有http://t.cn/a", 1)]


def test_a_question_keeps_only_the_text_near_its_gap():
    assert questions([pl.Series(["啊" * 99 + "神马" + "吧" * 99])], label, 1, set()) == [
        ("啊" * 29 + "神马" + "吧" * 29, 30)
    ]


def simulated(folder, model, share, choice, seed=0):
    tiny.table(GOLD).write_parquet(folder / "gold.parquet")
    simulate(folder, model=model, corpus=folder / "gold.parquet", share=share, choice=choice, seed=seed)
    return pl.read_parquet(folder / "answers.parquet").rows()


def test_gold_answers_a_share_of_the_gaps(tmp_path, model):
    everything = simulated(tmp_path, model, 1, "random")
    assert "".join("|" if cut else "+" for _, _, cut in everything) == "+|+||" + "+||" + "||+"
    some = simulated(tmp_path, model, 0.3, "random")
    assert len(some) == 3
    assert set(some) < set(everything)
    assert some == simulated(tmp_path, model, 0.3, "random") != simulated(tmp_path, model, 0.3, "random", seed=1)
    assert len(simulated(tmp_path, model, 1, "uncertain")) == 10  # 蓝瘦 comes twice

    doubt = {(text, gap): abs(crf.load(model).predict([text])[0].boundary[gap] - 0.5) for text, gap, _ in everything}
    ((text, gap, _),) = simulated(tmp_path, model, 0.1, "uncertain")
    assert doubt[text, gap] == min(doubt.values())


def test_each_answer_and_undo_is_saved_before_the_next_key(tmp_path):
    path, saved = tmp_path / "new/answers.jsonl", []

    def keys():
        for key in "ynu?syyu":
            yield key
            saved.append([answer.boundary for answer in read_answers(path)])

    ask([("神马", 1), ("木有", 1), ("妹纸", 1)], path, keys())
    done = [True, None, True]
    assert saved == [[True], [True, False], [True], [True], [True, None], done, done, [True, None]]


def test_a_second_sitting_asks_new_questions(tmp_path, model):
    posts, answers = tmp_path / "posts.txt", tmp_path / "answers.jsonl"
    posts.write_text("蓝瘦香菇\n蓝瘦\x1b[2J\n", "utf-8")

    def annotate(keys):
        result = CliRunner().invoke(
            app, ["annotate", str(posts), "--model", str(model), "--answers", str(answers)], keys
        )
        assert result.exit_code == 0, result.output
        return result.output

    assert "Saved 2 answers" in annotate("uY\nn\nq\ny")
    assert "\x1b" not in annotate("y" * 20)
    contexts = [text[gap - 1 : gap + 1] for text, gap, _ in read_answers(answers)]
    assert len(set(contexts)) == len(contexts)
    assert {"蓝瘦", "瘦香", "香菇"} <= set(contexts)
    assert "Nothing to ask" in annotate("y")


def test_collecting_keeps_the_last_answer_to_a_gap_and_drops_skips(tmp_path):
    path = tmp_path / "answers.jsonl"
    path.write_text('\ufeff{"format": 1, "text": "神马", "gap": 1, "boundary": true}', "utf-8")
    for answer in [Answer("木有", 1, None), Answer("好\u2028的", 2, True), Answer("神马", 1, False)]:
        append_answer(path, answer)
    collect(tmp_path, file=path)
    assert pl.read_parquet(tmp_path / "answers.parquet").rows() == [("神马", 1, False), ("好\u2028的", 2, True)]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (b'{"format": 1, "te', "not a line of JSON"),
        (b'"\xff"', "not a line of JSON"),
        (b"[1]", "not an answer"),
        ({"format": 2}, "upgrade microseg"),
        ({"text": 5}, '"text" is not a text'),
        ({"gap": 2}, "from 1 to 1"),
        ({"gap": True}, '"gap" is outside'),
        ({"boundary": "yes"}, "write true, false"),
    ],
)
def test_a_bad_line_is_named(tmp_path, change, cause):
    good = {"format": 1, "text": "神马", "gap": 1, "boundary": False}
    bad = change if isinstance(change, bytes) else json.dumps(good | change).encode()
    (tmp_path / "answers.jsonl").write_bytes(json.dumps(good).encode() + b"\n\n" + bad)
    with pytest.raises(MicrosegError, match=f"answers.jsonl:3: .*{cause}"):
        collect(tmp_path, file=tmp_path / "answers.jsonl")
