import os
from pathlib import Path

import pytest
from hypothesis import settings
from releases import unpack_workspace

settings.register_profile("quick", max_examples=100, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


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
