import pytest

from microseg.pairs.read import dictionary_files, dictionary_lists, must_hold_files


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
