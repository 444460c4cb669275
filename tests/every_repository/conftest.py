"""Mounts a disk that ignores case."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.scratch import wait_until

LIBRARY = Path(__file__).parents[2] / ".tools" / "conda" / "lib" / "libfuse3.so"


@pytest.fixture
def folding_disk(tmp_path):
    """A folder in which case and Unicode form are ignored. The test skips where nothing can be mounted."""
    folder = tmp_path / "disk"
    folder.mkdir()
    if (tmp_path / "DISK").exists():
        yield folder
        return
    if not os.access("/dev/fuse", os.R_OK | os.W_OK):
        pytest.skip("this machine offers no FUSE")
    library = {"FUSE_LIBRARY_PATH": str(LIBRARY)} if LIBRARY.exists() else {"FUSE_LIBRARY_NAME": "fuse3"}
    command = [sys.executable, Path(__file__).with_name("folding_disk.py"), tmp_path / "store", folder]
    log = tmp_path / "fuse.log"
    with log.open("w") as errors:
        server = subprocess.Popen(command, env=os.environ | library, stdin=subprocess.PIPE, stderr=errors)
    try:
        wait_until(lambda: server.poll() is not None or folder.is_mount())
        if server.poll() is not None:
            pytest.skip(f"FUSE could not mount: {log.read_text()[-300:]}")
        yield folder
    finally:
        server.communicate(timeout=60)
    assert not folder.is_mount()
