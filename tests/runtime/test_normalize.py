"""What `normalize` replaces, and what it must leave alone."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import microseg
from microseg import Segmenter
from microseg.runtime.folding import fold
from microseg.runtime.glossary import Glossary
from microseg.runtime.rewriting import Rewriter

PHRASES = ["这是神马", "我社死了", "木有钱", "灰常好", "卧槽", "yyds", "我好稀饭你", "，", "《", "》", " ", "\n"]
POSTS = st.lists(st.sampled_from(PHRASES) | st.text(max_size=3), max_size=8).map("".join)


def rewritten(word, listed, met=None, **glossary):
    """What becomes of a word that a model is sure of. `met` has the log count of each of its readings."""
    priors = {word: met or dict.fromkeys(listed, 0.0)}
    return Rewriter(Glossary({word: listed}, priors, **glossary), ()).replacement([word], 0, paraphrase=True) or word


@pytest.mark.parametrize("paraphrase", [False, True])
def test_the_shared_standard_sentences_are_unchanged(data, paraphrase):
    cases = data.parent / "cases" / "unchanged.txt"
    if not cases.is_file():
        pytest.skip("needs cases/unchanged.txt beside the data folder")
    lines = cases.read_text("utf-8").splitlines()
    assert {line: new for line in lines if (new := microseg.normalize(line, paraphrase)) != line} == {}


def test_a_coinage_is_cut_whole_and_glossed_but_replaced_only_on_request():
    assert ("社死", 1, 3, True, "当众出丑") in microseg.tokenize("我社死了")
    assert microseg.normalize("这是神马，我社死了") == "这是什么，我社死了"
    assert microseg.normalize("这是神马，我社死了", paraphrase=True) == "这是什么，我当众出丑了"


@pytest.mark.parametrize("word", ["神马", "是神马"])
def test_nothing_is_rewritten_inside_a_user_word(word):
    assert Segmenter.load(user_words=[word]).normalize("这是神马，我木有钱", True) == "这是神马，我没有钱"


@pytest.mark.parametrize("kept", ["《这是神马》", "《灰常好》", "[神马]", "[灰常好]"])
def test_nothing_is_rewritten_inside_a_title_or_an_emoticon_code(kept):
    assert microseg.normalize(f"我木有看{kept}，灰常抱歉", True) == f"我没有看{kept}，非常抱歉"


@pytest.mark.parametrize("text", ["卧槽，太好看了", "尼玛，又下雨了", "真tmd难吃"])
def test_a_softened_curse_is_not_spelled_out(text):
    assert any(token.formal for token in microseg.tokenize(text))
    assert microseg.normalize(text) == microseg.normalize(text, paraphrase=True) == text


def test_only_the_users_own_pair_may_make_a_text_ruder():
    assert rewritten("沙比", ["傻逼"]) == "沙比"
    assert rewritten("沙比", ["傻逼"], own={"沙比": ["傻逼"]}) == "傻逼"
    assert rewritten("草作", ["操作"]) == "操作"


def test_a_text_keeps_its_script():
    assert microseg.normalize("這個問題是神馬意思") == "這個問題是什麼意思"
    assert microseg.normalize("這裡木有問題") == "這裡沒有問題"
    assert microseg.normalize("这里木有问题") == "这里没有问题"


def test_a_reading_that_is_unlisted_or_in_doubt_is_not_used():
    assert rewritten("lz", ["楼主", "老子"], {"楼主": 4.0, "老子": 0.0}) == "楼主"
    assert rewritten("lz", ["楼主", "老子"], {"楼主": 0.5, "老子": 0.0}) == "lz"
    assert rewritten("lz", ["老子"], {"楼主": 4.0, "老子": 0.0}) == "lz"
    assert rewritten("lz", [], {"楼主": 4.0}) == "lz"


@given(POSTS, st.booleans())
def test_it_changes_only_flagged_words_and_only_by_listed_pairs(text, paraphrase):
    segmenter, expected = Segmenter.load(), text
    flagged = [token[:3] for token in segmenter.tokenize(text) if token.informal]
    for token in reversed(segmenter.rewrites(text, paraphrase)):
        assert token[:3] in flagged
        assert fold(token.formal) in map(fold, segmenter.glossary.listed[fold(token.text)])
        expected = expected[: token.start] + token.formal + expected[token.end :]
    assert segmenter.normalize(text, paraphrase) == expected


def test_a_respelling_of_a_coinage_becomes_the_coinage_and_not_its_paraphrase():
    assert microseg.normalize("lz是个好人") == "楼主是个好人"


def test_a_plural_is_read_as_its_singular():
    whole = Segmenter.load(user_words=["帅锅们"]).tokenize("各位帅锅们早上好")
    assert ("帅锅们", 2, 5, True, "帅哥们") in whole
    assert Rewriter(Segmenter.load().glossary, ()).replacement(["帅锅们", "好"], 0, False) == "帅哥们"
    assert not any(token.informal for token in microseg.tokenize("我的家人都很好"))


def test_a_zero_width_character_does_not_hide_an_informal_word():
    assert microseg.normalize("这是神\u200b马") == "这是什么"


def test_it_replaces_just_what_rewrites_lists_wherever_a_listed_form_stands():
    segmenter = Segmenter.load()
    forms = [spelling for form in segmenter.glossary.listed for spelling in (form, f"{form.upper()}们")]
    changed = 0
    for text in (f"我觉得{form}真的可以" for form in forms):
        expected = text
        for token in reversed(segmenter.rewrites(text)):
            expected = expected[: token.start] + token.formal + expected[token.end :]
        assert segmenter.normalize(text) == expected
        changed += expected != text
    assert changed > 1000
