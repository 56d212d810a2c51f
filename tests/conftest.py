import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=100, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    """The folder of real data sets."""
    if not os.environ.get("MICROSEG_DATA"):
        pytest.skip("needs real data: set MICROSEG_DATA")
    return Path(os.environ["MICROSEG_DATA"])
