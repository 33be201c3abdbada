"""Runs the binary as a user would."""
import json
import os
import subprocess
from pathlib import Path

import pytest

from mock_source import write_source
from result_files import valid
from servers import processes_in

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Keeps compiled subjects out of the user's cache. CONTEND_TEST_CACHE keeps them between runs."""
    os.environ["XDG_CACHE_HOME"] = os.environ.get("CONTEND_TEST_CACHE") or str(
        tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def binary():
    return Path(os.environ.get("CONTEND", ROOT / "build" / "contend")).resolve()


@pytest.fixture(scope="module")
def contend(binary):
    def run(*args, status=0, input=None, cwd=None, env=None, timeout=120):
        done = subprocess.run([binary, *map(str, args)], input=input or "", cwd=cwd, timeout=timeout,
                              env={**os.environ, **(env or {})}, capture_output=True, text=True)
        assert status in (None, done.returncode), done.stdout + done.stderr
        return done

    return run


@pytest.fixture
def pg(contend, scratch):
    def run(*args, env=None, **options):
        done = contend("pg", *args, env={"TMPDIR": str(scratch), **(env or {})}, **options)
        assert not processes_in(scratch) and not list(scratch.rglob("contend-pg-*"))
        return done

    return run


@pytest.fixture
def source(tmp_path):
    return write_source(tmp_path / "source")


@pytest.fixture
def build(pg, tmp_path):
    """Builds the columns in a cache of the test's own. The shard has no runs, so no server starts."""
    def run(*args, status=0, env=None, **options):
        done = pg(*args, "--clients", 1, "--repeats", 1, "--shard", "2/2", "--out", "built.json", "--force",
                  env={"XDG_CACHE_HOME": str(tmp_path / "cache"), **(env or {})}, status=status, cwd=tmp_path,
                  **options)
        return json.loads((tmp_path / "built.json").read_text()) if status == 0 else None, done.stderr

    return run


@pytest.fixture
def table(contend):
    """Imports a text, and returns the result."""
    return lambda text, *options: valid(contend("import", "--format", "json", *options, input=text).stdout)
