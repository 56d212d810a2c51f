import polars as pl
import pytest

from microseg.corpus.schema import corpus_table
from microseg.models.glossary import build_glossary
from microseg.models.inputs import Training, Weighted
from microseg.runtime.glossary import Glossary

BASE = Glossary(
    listed={"lz": ["楼主", "老子"], "表": ["不要"], "神马": ["什么"]},
    priors={"lz": {"楼主": 1.0, "老子": 0.0}, "表": {"不要": 1.0, "婊": 0.0}, "神马": {"什么": 0.0}},
)


@pytest.mark.parametrize(
    ("block", "left", "silenced"),
    [
        (("LZ", "樓主"), ["老子"], []),
        (("表", "不要"), ["婊"], []),
        (("尊嘟", "嘴巴"), [], []),
        (("神马", "什么"), [], ["神马"]),
        (("lz", None), [], ["lz"]),
    ],
)
def test_blocking_a_pair_leaves_the_words_other_readings(tmp_path, block, left, silenced):
    form, schema = block[0].lower(), {"informal": pl.String, "formal": pl.String}
    blocked = {"樓主": "楼主"}.get(block[1], block[1])
    rows = [(word, formal) for word, formals in BASE.listed.items() for formal in formals]
    kept = [(word, formal) for word, formal in rows if word != form or blocked not in (None, formal)]
    pairs = pl.DataFrame(kept, schema, orient="row").with_columns(kind=pl.lit("sound"), source=pl.lit("pairs.tsv"))
    pairs.write_parquet(tmp_path / "pairs")
    pl.DataFrame([block], schema, orient="row").write_parquet(tmp_path / "blocked")
    corpus_table([[("好", None)]], "own").write_parquet(tmp_path / "corpus")
    BASE.save(tmp_path)
    paths = {name: tmp_path / name for name in ("pairs", "blocked")}
    glossary = build_glossary(
        Training(kind="fast", corpora=[Weighted(path=tmp_path / "corpus")], base=tmp_path, **paths)
    )
    assert (list(glossary.priors.get(form, {})), glossary.silenced) == (left, silenced)
