import os
from pathlib import Path

import pytest
from hypothesis import settings
from releases import unpack_workspace
from startup import sitecustomize

settings.register_profile("quick", max_examples=100, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

startup_folder = os.fspath(Path(sitecustomize.__file__).parent)
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [startup_folder, os.environ.get("PYTHONPATH")]))

# These start first, so that no worker ends alone.
SLOWEST_GROUPS = ("server", "test_wheel.py", "test_retraining.py", "test_walkthroughs.py")


def group_of(test):
    """Tests that share a costly fixture go to one worker: those of one file, or all that use the flows' first run."""
    return "server" if "first_run" in test.fixturenames else test.path.name


@pytest.hookimpl(tryfirst=True)  # before xdist reads the marks
def pytest_collection_modifyitems(items):
    for test in items:
        test.add_marker(pytest.mark.xdist_group(group_of(test)))
    rank = {group: place for place, group in enumerate(SLOWEST_GROUPS)}
    items.sort(key=lambda test: rank.get(group_of(test), len(rank)))


@pytest.fixture(scope="session")
def data():
    """The folder of real data sets."""
    if not os.environ.get("MICROSEG_DATA"):
        pytest.skip("needs real data: set MICROSEG_DATA")
    return Path(os.environ["MICROSEG_DATA"])


@pytest.fixture(scope="session")
def format_1(tmp_path_factory):
    """The folder of a small fast model that 0.1.0 trained."""
    return next(unpack_workspace(tmp_path_factory.mktemp("release")).glob("storage/models/fast-*"))
