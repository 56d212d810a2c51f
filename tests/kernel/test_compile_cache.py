"""Whatever state the compile cache is in, it only costs time."""

from pathlib import Path

import pytest
from numba.core.event import install_recorder

from microseg import MicrosegError
from microseg.runtime.kernel import compiling


def double(number: int) -> int:
    return 2 * number


@pytest.fixture
def folders(tmp_path, monkeypatch):
    folders = [tmp_path / "package", tmp_path / "user"]
    monkeypatch.setattr(compiling, "cache_folders", lambda: folders)
    monkeypatch.setattr(compiling, "_compilers", [])
    return folders


def compiles():
    """Whether a new process would have to compile."""
    with install_recorder("numba:compile") as compilations:
        assert compiling.entry_point()(double)()(21) == 42
    return bool(compilations.buffer)


@pytest.mark.parametrize(
    "damage", [lambda _: b"", lambda code: code[:-100], lambda code: code[:500] + bytes(100) + code[600:]]
)
def test_a_damaged_file_is_replaced(folders, damage):
    assert compiles() and not compiles()
    (file,) = folders[0].iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert compiles() and not compiles()


def test_a_file_that_can_be_neither_read_nor_replaced_is_passed_over(folders):
    compiles()
    (file,) = folders[0].iterdir()
    file.unlink()
    file.mkdir()  # which stops even root
    assert compiles() and not compiles()


def test_with_no_folder_to_write_each_process_compiles(folders):
    for folder in folders:
        folder.touch()
    assert compiles() and compiles()


def test_a_read_only_folder_is_still_read(folders, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError

    compiles()
    for method in ("mkdir", "write_bytes", "unlink"):
        monkeypatch.setattr(Path, method, refuse)
    assert not compiles()


def test_a_change_to_any_of_the_kernels_source_compiles_again(folders, monkeypatch):
    compiles()
    monkeypatch.setattr(compiling, "SOURCES_HASH", "another")
    assert compiles()


def test_with_numba_turned_off_the_error_names_the_variable(folders, monkeypatch):
    monkeypatch.setattr("numba.config.DISABLE_JIT", True)
    with pytest.raises(MicrosegError, match="NUMBA_DISABLE_JIT"):
        compiles()
