import pytest

from microseg.files.atomic import replacing


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o664])
def test_a_replaced_file_keeps_its_mode_and_is_never_more_open(tmp_path, mode):
    (path := tmp_path / "out.csv").touch()
    path.chmod(mode)
    with replacing(path) as partial:
        partial.write_text("new")
        assert partial.stat().st_mode & 0o777 & ~mode == 0
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", mode)


def test_a_private_file_is_private_whatever_it_replaces(tmp_path):
    (path := tmp_path / "secret").touch()
    path.chmod(0o644)
    with replacing(path, private=True) as partial:
        partial.write_text("new")
    assert path.stat().st_mode & 0o777 == 0o600
