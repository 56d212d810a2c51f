"""What 0.1.0 stored."""

import tarfile
from pathlib import Path

SHIPPING_COMMIT = "1b5e39b"  # of the weights in 0.1.0


def unpack_workspace(root):
    with tarfile.open(Path(__file__).with_name("compatibility") / "workspace-0.1.0.tar.xz") as archive:
        archive.extractall(root, filter="data")
    return root
