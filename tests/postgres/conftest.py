"""Runs real PostgreSQL, built from the distribution's source package, on a simulated machine."""
import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture
def command(scratch):
    """The first words and the environment of a sweep. The build of PostgreSQL is kept beside contend's."""
    binary = Path(os.environ.get("CONTEND", ROOT / "build" / "contend")).resolve()
    cache = os.environ.get("CONTEND_TEST_CACHE") or str(ROOT / "build" / "cache")
    return ([str(binary), "pg", "--machine", "xeon-8354h-2s", "--jobs", "1"],
            {**os.environ, "TMPDIR": str(scratch), "XDG_CACHE_HOME": cache})


@pytest.fixture
def run(command, scratch, tmp_path):
    def run(*args, status=0):
        words, environment = command
        done = subprocess.run([*words, *map(str, args)], env=environment, cwd=tmp_path, capture_output=True,
                              text=True, timeout=1800, stdin=subprocess.DEVNULL)
        assert done.returncode == status, done.stdout + done.stderr
        assert not list(scratch.iterdir())
        return done

    return run


@pytest.fixture
def sweep(run, tmp_path):
    """Returns the points of one repeat by column and clients. `script` and `setup` are SQL."""
    def sweep(*args, script=None, setup=None, duration=None):
        for option, sql in (("script", script), ("setup", setup)):
            if sql:
                (tmp_path / f"{option}.sql").write_text(sql)
                args += (f"--{option}", f"{option}.sql")
        args += ("--duration", duration) if duration else ()
        result = json.loads(run(*args, "--repeats", 1, "--format", "json").stdout)
        return [point for column in result["columns"][1:] for point in result["points"]
                if point["column"] == column]

    return sweep
