"""Real retraining of the starter recipe's fast model, from edits to a workspace's dictionaries/."""

import shutil

import pytest
from jobs import job_of

from microseg.corpus.lexicon import lexicon
from microseg.pipeline.promotion import promote_if_no_worse
from microseg.pipeline.workspace import Workspace
from microseg.runtime.segmenter import Segmenter

INVENTED = {
    "咕叽咕": ("肚子饿", "忙了一上午，现在{}了"),
    "扒拉酱": ("同事", "今天和{}一起去吃火锅"),
    "糯叽": ("喜欢", "我真的很{}这首歌"),
    "浮崽": ("孩子", "邻居家的{}又哭了一晚上"),
    "芝麻团": ("非常开心", "收到礼物以后我{}啊"),
    "蓝瓜": ("踌躇", "他在门口{}了半天才进去"),
    "qkbl": ("快来看看吧", "新出的电影太好看了{}"),
    "摸云": ("上班时间发呆", "老板不在，大家都在{}呢"),
    "呱唧兽": ("饕餮", "你简直就是一只{}"),
    "麻溜溜子": ("电脑", "我的{}昨天突然坏了"),
}
RECIPE = 'extends = "starter"\nmodels.joint = false\nevaluate.sets = ["validation"]\n'


def retrain(root, **options):
    with job_of(Workspace(root, root / "storage", offline=True), command="retrain") as job:
        promote_if_no_worse(job, **options)
    return job.run.gate


@pytest.fixture(scope="module")
def edited(tmp_path_factory):
    """A workspace, and its first retrain's outcome, after ten pairs were saved from Excel and one was blocked."""
    root = tmp_path_factory.mktemp("edited")
    (root / "recipe.toml").write_text(RECIPE)
    (root / "dictionaries").mkdir()
    rows = ["网络用语,正式词", *(f"{word},{formal}" for word, (formal, _) in INVENTED.items()), "果子,苹果公司"]
    (root / "dictionaries" / "新词.csv").write_bytes("\r\n".join(rows).encode("gbk"))
    (root / "dictionaries" / "blocked.txt").write_text("童鞋\n", "utf-8")
    return root, retrain(root)


def copied(edited, tmp_path):
    return shutil.copytree(edited[0], tmp_path / "copy")


def known(root):
    segmenter = Segmenter.load("current", storage=root / "storage")
    return {
        word
        for word, (formal, sentence) in INVENTED.items()
        if (word, True, formal) in [(t.text, t.informal, t.formal) for t in segmenter.tokenize(sentence.format(word))]
    }


def test_nine_of_ten_invented_pairs_are_learned_at_no_cost(edited):
    root, outcome = edited
    assert outcome["promoted"], outcome["reasons"]
    assert len(known(root)) >= 9, set(INVENTED) - known(root)
    assert max(check["loss"] for check in outcome["checks"] if check["metric"] == "f") < 0.2


def test_a_new_pair_is_rewritten_but_not_where_its_form_is_the_ordinary_word(edited):
    segmenter = Segmenter.load("current", storage=edited[0] / "storage")
    assert segmenter.glossary.listed["果子"][0] == "苹果公司"
    assert segmenter.normalize("树上的果子熟了") == segmenter.normalize("树上的果子熟了", True) == "树上的果子熟了"
    assert segmenter.normalize("果子发布了新手机") == "苹果公司发布了新手机"
    assert segmenter.normalize("我现在咕叽咕了") == "我现在肚子饿了"


def test_a_blocked_pair_that_the_base_knew_is_left_alone(edited):
    text = "各位童鞋早上好"
    assert Segmenter.load().normalize(text) == "各位同学早上好"
    assert not any(token.informal for token in Segmenter.load("current", storage=edited[0] / "storage").tokenize(text))


def test_a_removed_pair_is_forgotten(edited, tmp_path):
    root = copied(edited, tmp_path)
    (root / "dictionaries" / "新词.csv").write_bytes(b"")
    assert retrain(root)["faults"][0].startswith("新词.csv: this list is gone or empty")
    outcome = retrain(root, confirm_removal=True)
    assert outcome["promoted"], outcome["reasons"]
    assert outcome["pairs_removed"] == len(INVENTED) + 1
    assert known(root) == set()


def test_thousands_of_bad_pairs_do_not_replace_a_good_model(edited, tmp_path):
    root = copied(edited, tmp_path)
    words = lexicon().sort("count", "word", descending=True)["word"][:3000]
    phrases = [first + second for first in words[:55] for second in words[:55]]  # two common words, said to be one
    pairs = [f"{informal}\t{formal}\n" for informal, formal in zip(phrases, words, strict=False)]
    (root / "dictionaries" / "poison.tsv").write_text("".join(pairs), "utf-8")
    outcome = retrain(root)
    assert outcome["pairs_added"] > 2000
    assert not outcome["promoted"] and outcome["faults"]
    assert outcome["current"] == edited[1]["candidate"]
