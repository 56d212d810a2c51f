import polars as pl
import pytest

from microseg import MicrosegError, Segmenter
from microseg.corpus.readers import parse_word
from microseg.corpus.schema import corpus_table
from microseg.models.distillation import label as labelling
from microseg.models.distillation.teacher import Settings
from microseg.models.inputs import Training, Weighted
from microseg.models.train import train

transformers = pytest.importorskip("transformers", reason="needs the teacher extra")

LINES = ["麻麻|妈妈 吃饭 去 了", "我 好 稀饭|喜欢 你", "早饭 喝 稀饭", "真的 yyds|永远的神"]
TEXTS = ["".join(parse_word(token)[0] for token in line.split()) for line in LINES]


@pytest.fixture(scope="module")
def teacher(tmp_path_factory):
    """A tiny random BERT, fine-tuned on LINES."""
    folder = tmp_path_factory.mktemp("teacher")
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted(set("".join(TEXTS))), "##y", "##d", "##s"]
    transformers.BertTokenizer(vocab={token: number for number, token in enumerate(tokens)}).save_pretrained(
        folder / "bert"
    )
    config = transformers.BertConfig(
        vocab_size=len(tokens), hidden_size=32, num_hidden_layers=1, num_attention_heads=2, intermediate_size=64
    )
    transformers.BertModel(config).save_pretrained(folder / "bert")
    corpus_table([[parse_word(token) for token in line.split()] for line in LINES], "own").write_parquet(folder / "own")
    corpus_table([[(char, None) for char in TEXTS[2]]], "other").write_parquet(folder / "other")
    corpora = [Weighted(path=folder / "own"), Weighted(path=folder / "other", standard="characters")]
    (folder / "model").mkdir()
    settings = Settings(pretrained=str(folder / "bert"), epochs=100, learning_rate=0.01)
    train(folder / "model", data=Training(kind="teacher", corpora=corpora), settings=settings)
    return folder / "model"


def test_it_overfits_its_own_word_standard_and_survives_saving(teacher):
    sentences = Segmenter.load(teacher).tokenize_many(TEXTS)
    assert [" ".join(f"{t.text}|{t.formal}" if t.informal else t.text for t in tokens) for tokens in sentences] == LINES


@pytest.mark.parametrize("text", ["", " ", "İß𠮷👨‍👩‍👧\0 [CLS]ＡＢ\u0301", "早饭喝稀饭" * 300])
def test_tokens_stay_aligned_with_any_text(teacher, text):
    tokens = Segmenter.load(teacher).tokenize(text)
    assert "".join(text[token.start : token.end] for token in tokens) == text


def test_a_texts_labels_do_not_depend_on_its_batch(teacher):
    segmenter = Segmenter.load(teacher)
    assert segmenter.label(TEXTS)[2].boundary == pytest.approx(segmenter.label(TEXTS[2:3])[0].boundary, abs=1e-4)


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::UserWarning")
@pytest.mark.parametrize("int8", [False, True])
def test_labelling_resumes_after_a_failure(teacher, tmp_path, monkeypatch, int8):
    pl.DataFrame({"text": TEXTS}).write_parquet(tmp_path / "text.parquet")
    (out := tmp_path / "out").mkdir()
    labelled, table = [], labelling.labels_table

    def fails_once(texts, labels):
        labelled.append(texts.to_list())
        if len(labelled) == 2:
            raise KeyboardInterrupt
        return table(texts, labels)

    monkeypatch.setattr(labelling, "PIECES_PER_CHECKPOINT", 2)
    monkeypatch.setattr(labelling, "labels_table", fails_once)
    with pytest.raises(KeyboardInterrupt):
        labelling.label(out, model=teacher, text=tmp_path / "text.parquet", int8=int8)
    labelling.label(out, model=teacher, text=tmp_path / "text.parquet", int8=int8)
    assert labelled == [TEXTS[:2], TEXTS[2:], TEXTS[2:]]
    labels = pl.read_parquet(out / "labels.parquet")
    assert labels["text"].to_list() == TEXTS
    assert [value > 127 for value in labels["boundary"][0]] == [True, False, True, False, True, True]


def test_a_pretrained_model_that_cannot_be_had_is_named(tmp_path):
    corpus_table([[("好", None)]], "own").write_parquet(tmp_path / "own")
    data = Training(kind="teacher", corpora=[Weighted(path=tmp_path / "own")])
    with pytest.raises(MicrosegError, match="cannot load"):
        train(tmp_path, data=data, settings=Settings(pretrained=str(tmp_path / "no" / "such")))
