import copy
import json
import pickle
import shutil
from multiprocessing.reduction import ForkingPickler

import numpy as np
import pytest

from microseg import MicrosegError, Segmenter, jieba
from microseg.runtime.card import SHIPPED, write_card
from microseg.runtime.kernel.tables import Tables
from microseg.runtime.segmenter import _restore

TEXT = "我那个是神马玩意"
WORDS = ["我", "那个是", "神马", "玩意"]


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(SHIPPED, tmp_path / "model")


def forget_everything(folder):
    Tables({name: np.zeros_like(array) for name, array in Tables.load(folder).arrays.items()}).save(folder)
    write_card(folder, "fast", False, {})
    assert Segmenter.load(folder).cut(TEXT) == [TEXT]


@pytest.mark.parametrize("dumps", [pickle.dumps, ForkingPickler.dumps])
@pytest.mark.parametrize("change", [shutil.rmtree, forget_everything])
def test_a_pickle_cuts_like_its_segmenter_whatever_became_of_the_folder(folder, change, dumps):
    segmenter = Segmenter.load(folder, ["那个是"])
    earlier = pickle.dumps(segmenter)
    change(folder)
    for restored in map(pickle.loads, (earlier, dumps(segmenter), dumps(pickle.loads(earlier)))):
        assert restored.cut(TEXT) == WORDS and restored.normalize(TEXT) == "我那个是什么玩意"
        assert restored.with_words(["玩意"]).cut(TEXT) == WORDS


def test_a_process_pool_is_sent_only_the_folders_name(folder):
    segmenter = Segmenter.load(folder, ["那个是"])
    (folder / "notes.txt").touch()
    sent = ForkingPickler.dumps(segmenter.cut)
    assert len(sent) < 1000 and pickle.loads(sent)(TEXT) == WORDS


def test_a_deep_copy_costs_nothing():
    segmenter = Segmenter.load()
    assert copy.deepcopy(segmenter) is segmenter


def test_a_jieba_tokenizer_takes_its_model_along(folder):
    tokenizer = jieba.Tokenizer(["我那个"], model=folder)
    stored = pickle.dumps(tokenizer)
    shutil.rmtree(folder)
    restored = pickle.loads(stored)
    restored.del_word("我那个")
    restored.add_word("那个是")
    assert restored.lcut(TEXT) == WORDS


def test_a_pickle_from_0_1_0_opens_its_folder(folder):
    class Old:
        def __reduce__(self):
            return _restore, (folder, ("那个是",), True)

    stored = pickle.dumps(Old())
    assert pickle.loads(stored).cut(TEXT) == WORDS
    shutil.rmtree(folder)
    with pytest.raises(MicrosegError, match="not a model folder"):
        pickle.loads(stored)


def test_a_card_may_not_name_a_file_outside_its_folder(folder):
    card = json.loads((folder / "model.json").read_bytes())
    card["files"]["../model/glossary.json"] = card["files"]["glossary.json"]
    (folder / "model.json").write_text(json.dumps(card))
    with pytest.raises(MicrosegError, match=r"model\.json.*damaged"):
        Segmenter.load(folder)
