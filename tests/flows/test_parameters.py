"""What the plugin and the deployments make of their arguments."""

import socket

import pytest
from workspaces import call

from microseg.errors import MicrosegError
from microseg.flows.server.address import Address, claimed, served_address


@pytest.fixture(autouse=True)
def _own_prefect_home(tmp_path, monkeypatch):
    monkeypatch.setenv("PREFECT_HOME", str(tmp_path))
    monkeypatch.setenv("DO_NOT_TRACK", "1")


@pytest.mark.parametrize(
    ("given", "completed"),
    [
        ("deployment run train", "deployment run microseg/train"),
        ("deployment run --watch train", "deployment run --watch microseg/train"),
        ("deployment run --tag train retrain", "deployment run --tag train microseg/retrain"),
        ("deployment run other/train --tag train", None),
        ("deployment run backup", None),
        ("deployment delete train", None),
    ],
)
def test_only_our_bare_names_are_completed(given, completed):
    from microseg.flows.server.plugin import complete_name

    assert complete_name(given.split()) == (completed or given).split()


@pytest.mark.parametrize("recipe", ["../x.toml", "/x.toml", "a/../../x.toml", "link/x.toml", "notes.txt", "x\0.toml"])
def test_a_recipe_parameter_stays_in_the_workspace(tmp_path, recipe):
    from microseg.flows.session import confined

    (root := tmp_path / "workspace").mkdir()
    (root / "link").symlink_to(tmp_path)
    assert confined("sub/x.toml", root) == "sub/x.toml"
    with pytest.raises(MicrosegError, match="inside the workspace"):
        confined(recipe, root)


def test_the_address_of_a_dead_server_is_not_used(tmp_path):
    address = Address("http://127.0.0.1:4200/api", "secret")
    with claimed(tmp_path) as [folder]:
        address.save(folder)
        assert served_address(tmp_path) == address
    address.save(folder)  # as a kill leaves it
    assert served_address(tmp_path) is None


def test_serve_names_a_taken_port(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert f"cannot listen on port {port}" in call(tmp_path, "microseg", "serve", "--port", port, status=1)[1]


def test_a_faulty_schedule_is_named():
    from microseg.flows.deployments import deployments

    with pytest.raises(MicrosegError, match='--cron: "often" is no cron schedule'):
        deployments("often")
