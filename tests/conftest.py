import shutil
import tempfile
from pathlib import Path

import pytest


@pytest.fixture
def scratch():
    """A TMPDIR that the servers' user can enter, which pytest's own folders are not."""
    folder = Path(tempfile.mkdtemp(prefix="pg-test-", dir="/tmp"))
    folder.chmod(0o755)
    yield folder
    shutil.rmtree(folder)
