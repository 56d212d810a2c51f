import inspect
import io

import jieba as original
import pytest

import microseg
from microseg import jieba

NAMES = ["cut", "cut_for_search", "tokenize", "add_word", "del_word", "load_userdict"]
TEXT = "楼下新出的杨枝甘露真好喝"


@pytest.mark.parametrize("name", NAMES)
def test_the_signatures_are_jiebas(name):
    def parameters(module):
        return [(each.name, each.default) for each in inspect.signature(getattr(module, name)).parameters.values()]

    assert parameters(jieba) == parameters(original)


def test_every_form_of_cut_gives_microsegs_words():
    words = microseg.cut(TEXT)
    assert jieba.lcut(TEXT) == list(jieba.cut(TEXT, HMM=False)) == jieba.lcut(TEXT.encode()) == words
    assert list(jieba.tokenize(TEXT)) == [token[:3] for token in microseg.tokenize(TEXT)]
    assert next(jieba.cut(TEXT)) == words[0]


def test_search_and_full_modes_equal_jiebas_on_the_same_words():
    ours, theirs = jieba.Tokenizer(), original.Tokenizer()
    ours.add_word("中国科学院")
    assert ours.lcut_for_search("中国科学院") == theirs.lcut_for_search("中国科学院")
    assert list(ours.tokenize("在中国科学院", mode="search")) == list(theirs.tokenize("在中国科学院", mode="search"))
    assert ours.lcut("我来到北京清华大学", cut_all=True) == theirs.lcut("我来到北京清华大学", cut_all=True)


def test_words_are_added_and_deleted_in_one_tokenizer_only():
    tokenizer, before = jieba.Tokenizer(), jieba.lcut(TEXT)
    tokenizer.add_word("新出的")
    assert "新出的" in tokenizer.lcut(TEXT)
    tokenizer.add_word("真好喝", 5, "a")
    assert {"新出的", "真好喝"} <= set(tokenizer.lcut(TEXT))
    tokenizer.del_word("新出的")
    assert "新出的" not in tokenizer.lcut(TEXT) and "真好喝" in tokenizer.lcut(TEXT)
    assert jieba.lcut(TEXT) == before


def test_deleting_one_of_the_models_own_words_splits_it():
    tokenizer = jieba.Tokenizer()
    tokenizer.del_word("我们")
    assert tokenizer.lcut("我们走") == ["我", "们", "走"]
    tokenizer.add_word("我们")
    assert tokenizer.lcut("我们走") == ["我们", "走"]


def test_a_user_dictionary_loads_from_a_path_or_an_open_file(tmp_path):
    content = "\ufeff下新 3 n\r\n\r\nEdu Trust认证 2000\r\n露真 nz\r\n"
    path = tmp_path / "user.txt"
    path.write_bytes(content.encode())
    for source in (path, str(path), io.StringIO(content), io.BytesIO(content.encode())):
        tokenizer = jieba.Tokenizer()
        tokenizer.load_userdict(source)
        assert {"下新", "露真", "Edu Trust认证"} <= set(tokenizer.lcut(TEXT + "Edu Trust认证"))


@pytest.mark.parametrize(("name", "what"), [("posseg", "tagging"), ("analyse", "keyword")])
def test_what_is_not_offered_says_so(name, what):
    with pytest.raises(NotImplementedError, match=what):
        getattr(jieba, name)
