"""Runs the binary as a user would."""
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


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
