"""Loaded data is kept between commands, and is shared only where that cannot change a result."""
import hashlib
import json

import pytest

from mock_source import answer_diff, diff

QUICK = ["--clients", "1", "--duration", "50ms", "--warmup", "0", "--repeats", "1"]


@pytest.fixture
def run(pg, tmp_path):
    return lambda *args, env=None: pg(*args, *QUICK, cwd=tmp_path,
                                      env={"XDG_CACHE_HOME": str(tmp_path / "cache"), **(env or {})})


def test_builds_share_data_unless_a_patch_changes_its_format(run, source, tmp_path):
    (tmp_path / "code.patch").write_text(answer_diff(1, 2))
    (tmp_path / "format.patch").write_text(
        diff("src/program.sh", "exec",
             '[ "${0##*/} $1" = "initdb -D" ] && set -- "$@" --wal-segsize=8\nexec'))
    (tmp_path / "check.sql").write_text(
        "SELECT 1 / (current_setting('wal_segment_size') = current_setting('my.size'))::int;\n")
    done = run("--source", source, "--patch", "code.patch", "--patch", "format.patch",
               "--set", "pg15:my.size=16MB", "--set", "code:my.size=16MB", "--set", "format:my.size=8MB",
               "--script", "check.sql", "--format", "mail")
    assert [line for line in done.stderr.splitlines() if "loading" in line] == [
        "pg15: loading scale 1", "format: loading scale 1"]
    assert hashlib.sha256((tmp_path / "code.patch").read_bytes()).hexdigest() in done.stdout
    assert "release 15.99" in done.stdout

    again = run("--source", source, "--define", "SLOTS=9", "--set", "shared_buffers=64MB")
    assert "loading" not in again.stderr and "#define SLOTS 9" in again.stdout
    assert "loading scale 2" in run("--source", source, "--set", "scale=2").stderr


def test_a_run_does_not_change_the_cached_data_and_a_result_holds_no_setup(run, tmp_path):
    setup = "CREATE TABLE private AS SELECT 1 AS n;\n"
    (tmp_path / "setup.sql").write_text(setup)
    words = ["--workload", "insert-10", "--setup", "setup.sql", "--reset", "reset.sql", "--format", "json"]
    (tmp_path / "reset.sql").write_text(
        "UPDATE private SET n = n + 1;\n\\copy (SELECT n FROM private) TO PROGRAM 'cat >>seen'\n")
    first, second = run(*words), run(*words)
    assert "running --setup" in first.stderr and "running --setup" not in second.stderr
    assert (tmp_path / "seen").read_text().split().count("2") == 2
    assert "private" not in second.stdout.replace(str(tmp_path), "")
    assert json.loads(second.stdout)["scripts"]["--setup"] == (
        f"setup.sql, SHA-256 {hashlib.sha256(setup.encode()).hexdigest()}")
    (tmp_path / "setup.sql").write_text(setup.replace("1", "5"))
    assert "running --setup" in run(*words).stderr


def test_a_setup_that_reads_a_file_is_run_every_time(run, tmp_path):
    (tmp_path / "setup.sql").write_text("CREATE TABLE t (n int);\n\\copy t FROM rows.txt\n")
    for value in (1, 2):
        (tmp_path / "rows.txt").write_text(f"{value}\n")
        (tmp_path / "check.sql").write_text(f"SELECT 1 / (n = {value})::int FROM t;\n")
        done = run("--setup", "setup.sql", "--script", "check.sql")
        assert "not cached, because --setup has `\\copy`" in done.stderr


def test_it_runs_without_a_usable_cache(run, tmp_path):
    (tmp_path / "file").touch()
    done = run("--format", "json", env={"XDG_CACHE_HOME": str(tmp_path / "file")})
    assert "set XDG_CACHE_HOME" in done.stderr and json.loads(done.stdout)["rows"][0][1] > 0
