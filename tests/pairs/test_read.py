import gzip

import pytest

from microseg.pairs.read import dictionary_files, dictionary_lists, must_hold_files, read_entries


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "e [1]" / "dictionaries").mkdir(parents=True)
    return tmp_path / "e [1]" / "dictionaries"


def test_only_pair_files_are_listed(folder, capsys):
    for name in ("team.XLSX", "block.txt", "README.txt", "__init__.py", "~$team.xlsx", "must-hold.txt", "a.tsv.bak"):
        (folder / name).touch()
    packaged, own = dictionary_lists(folder.parent)
    assert [path.name for path in own] == ["block.txt", "team.XLSX"]
    assert "sound.tsv" in [path.name for path in packaged]
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize("name", ["must_hold.txt", "Must Hold.TXT", "MUSTHOLD.txt", "must-hold (1).txt", "must-hold"])
def test_any_spelling_names_the_must_hold_file(folder, name):
    (folder / name).touch()
    assert (must_hold_files(folder), dictionary_files(folder)) == ([folder / name], [])


@pytest.mark.parametrize("name", ["slang.docx", "slang", "must-hold.xlsx", "team/slang.tsv"])
def test_whatever_is_not_read_is_named(folder, capsys, name):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).touch()
    assert dictionary_lists(folder.parent)[1] == []
    assert f"{name.split('/')[0]}: not read; save it as" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("line", "pairs"),
    [
        ("尊嘟\t真的、真滴", [("尊嘟", "真的"), ("尊嘟", "真滴")]),
        ("yyds = 永远的神/永远滴神", [("yyds", "永远的神"), ("yyds", "永远滴神")]),
        ("尊嘟/尊都\t真的", [("尊嘟", "真的"), ("尊都", "真的")]),
        ("007\t24/7工作", [("007", "24/7工作")]),
        (">/<\t害羞", [(">/<", "害羞")]),
    ],
)
def test_a_cell_may_list_several_forms(folder, line, pairs):
    (folder / "a.tsv.gz").write_bytes(gzip.compress(line.encode()))
    assert read_entries(*dictionary_files(folder)).select("informal", "formal").rows() == pairs
