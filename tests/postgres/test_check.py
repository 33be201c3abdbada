"""`contend check pg` on the distribution's PostgreSQL, unchanged and with mistakes."""
import json
import shlex
import subprocess
import tarfile
from functools import cache
from pathlib import Path

import pytest

from mistakes import BAD_VERSION, BUFMGR, HIDDEN_MISTAKES, MISTAKES, patch_for


@pytest.fixture
def check(command, scratch, tmp_path):
    def check(*args, status):
        words, environment = command
        done = subprocess.run([words[0], "check", "pg", "--jobs", "1", "--format", "json", *map(str, args)],
                              env=environment, cwd=tmp_path, capture_output=True, text=True, timeout=1800,
                              stdin=subprocess.DEVNULL)
        assert done.returncode == status, done.stdout + done.stderr
        assert not list(scratch.iterdir())
        return done.stderr if status == 2 else json.loads(done.stdout)

    return check


@cache
def edited_files(cache_folder):
    wanted = {"src/backend/" + edit[0]
              for edits in [*MISTAKES.values(), *HIDDEN_MISTAKES.values(), BAD_VERSION] for edit in edits}
    with tarfile.open(next(Path(cache_folder).glob("contend/postgres/package-*/files/*.tar.*"))) as source:
        return {path: source.extractfile(member).read().decode() for member in source
                if (path := member.name.partition("/")[2]) in wanted}


@pytest.fixture
def patched(command, tmp_path):
    def patched(edits):
        files = edited_files(command[1]["XDG_CACHE_HOME"])
        if "GetVictimBuffer" in files["src/backend/" + BUFMGR]:
            pytest.skip("the mistakes are written for PostgreSQL 15")
        (tmp_path / "mistake.patch").write_text(patch_for(edits, files.get))
        return "--patch", "mistake.patch"

    return patched


@pytest.mark.parametrize("name, verdict, words", [
    ("no-second-try", "deadlock", "which nobody holds"),
    ("no-release-ok", "deadlock", "which nobody holds"),
    ("held-mapping", "deadlock", "WALBufMapping"),
    ("early-write", "invariant", ""),
    ("lock-order", "deadlock", "BufferMapping"),
    ("pinned-victim", "invariant", ""),
    ("shared-exit", "invariant", ""),
    ("late-sleeper", "deadlock", "a lost wake-up"),
])
def test_a_mistake_is_found_and_replays(check, patched, name, verdict, words):
    found = check(*patched(MISTAKES[name]), status=1)
    assert found["verdict"] == verdict and words in found["message"]
    assert found["unpatched_fails"] is False
    assert all(task["stack"] for task in found["tasks"])
    again = check(*shlex.split(found["replay"])[3:], status=1)
    for key in ("message", "tasks", "steps"):
        assert again[key] == found[key]
    if name == "late-sleeper":
        both = check(*patched(MISTAKES[name]), "--patch", "again=mistake.patch", status=1)
        assert any(remark.startswith("again was not checked") for remark in both["remarks"])
    if name == "lock-order":
        waiting = [task for task in found["tasks"] if "BufferMapping" in task["state"] and task["holds"]]
        assert sum("BufferMapping" in task["holds"][0] for task in waiting) >= 2
        assert all(task["stack"][2].startswith("BufferAlloc at bufmgr.c:") for task in waiting)
        assert any(step["source"].startswith("lwlock.c:") for step in found["steps"])


@pytest.mark.parametrize("name, words", [("no-broadcast", "sleeps in IPC:BufferIO"),
                                         ("busy-worker", "which nobody holds")])
def test_a_lost_wake_up_is_found_before_a_later_one_hides_it(check, patched, name, words):
    found = check(*patched(HIDDEN_MISTAKES[name]), status=1)
    assert "a lost wake-up" in found["message"] and words in found["message"]


def test_a_pass_names_the_lines_of_the_patch_that_never_ran(check, patched, tmp_path):
    addition = '\tif (blockNum == 123456789)\n\t\telog(LOG, "far");\n\tnewHash = '
    passed = check(*patched([(BUFMGR, "BufferAlloc", r"\tnewHash = ", addition)]), "--schedules", 2, status=0)
    start = int((tmp_path / "mistake.patch").read_text().split("@@ -")[1].split(",")[0])
    remarks = "\n".join(passed["remarks"])
    assert "adds 2 lines" in remarks and f"1 never ran:\n  src/backend/{BUFMGR}:{start + 4}\n" in remarks
    assert "sequentially consistent" in remarks and passed["schedules"] == 2


def test_the_built_in_workloads_pass(check):
    assert check("--workload", "tpcb,select-only,insert-10", "--schedules", 1, status=0)["verdict"] == "ok"


@pytest.fixture
def own_sql(tmp_path):
    def own_sql(script):
        (tmp_path / "setup.sql").write_text("CREATE TABLE t (id, n) AS VALUES (1, 0), (2, 0);")
        (tmp_path / "script.sql").write_text(script)
        return "--setup", "setup.sql", "--script", "script.sql", "--schedules", 1

    return own_sql


def test_a_deadlock_that_the_server_resolves_is_no_finding(check, own_sql):
    script = ("\\set id random(1, 2)\nBEGIN;\nUPDATE t SET n = n + 1 WHERE id = :id;\n"
              "SELECT pg_sleep(0.01);\nUPDATE t SET n = n + 1 WHERE id = 3 - :id;\nCOMMIT;\n")
    assert check(*own_sql(script), status=0)["verdict"] == "ok"


def test_a_race_in_the_users_script_is_found(check, own_sql):
    script = ("SELECT n FROM t WHERE id = 1 \\gset\n"
              "UPDATE t SET n = n + 1 WHERE id = 1 RETURNING 1 / (n = :n + 1)::int;\n")
    found = check(*own_sql(script), status=1)
    assert "division by zero" in found["message"] and "unpatched_fails" not in found
    assert any(frame.startswith("int4div") for task in found["tasks"] for frame in task["stack"])


def test_a_script_that_cannot_run_is_bad_input(check, own_sql):
    assert "create them with --setup" in check(*own_sql("SELECT * FROM missing;"), status=2)


def test_a_finding_stands_if_the_script_needs_the_patch(check, patched, own_sql):
    found = check(*patched(BAD_VERSION), *own_sql("SELECT version() AS v \\gset\nSELECT 1 / :v;\n"), status=1)
    assert "division by zero" in found["message"] and "unpatched_fails" not in found
    assert "The unpatched source cannot run" in found["remarks"][0]


def test_a_crash_while_loading_is_a_finding(check, patched, tmp_path):
    (tmp_path / "setup.sql").write_text("BEGIN; SELECT version(); COMMIT;")
    found = check(*patched(BAD_VERSION), "--setup", "setup.sql", status=1)
    assert "IsTransactionBlock" in found["message"] and found["unpatched_fails"] is False


def test_the_users_tables_may_have_the_names_of_the_default_workloads(check, tmp_path):
    (tmp_path / "setup.sql").write_text("CREATE TABLE accounts (name text);")
    (tmp_path / "reset.sql").write_text("TRUNCATE accounts;")
    passed = check("--setup", "setup.sql", "--reset", "reset.sql", "--schedules", 1, status=0)
    assert passed["verdict"] == "ok"


def test_a_backend_that_polls_for_ever_is_found(check, own_sql):
    script = "DO 'BEGIN WHILE :client_id = 0 LOOP PERFORM pg_sleep(0.5); END LOOP; END';\n"
    found = check(*own_sql(script), status=1)
    assert found["verdict"] == "livelock" and "keeps sleeping" in found["message"]


def test_a_lock_that_is_kept_between_transactions_is_no_deadlock(check, own_sql):
    script = "SELECT pg_advisory_unlock_all();\nSELECT pg_advisory_lock(1);\n"
    assert check(*own_sql(script), status=0)["verdict"] == "ok"


def test_a_slow_queue_is_no_deadlock(check, own_sql):
    script = "BEGIN;\nUPDATE t SET n = n + 1 WHERE id = 1;\nSELECT pg_sleep(20);\nCOMMIT;\n"
    assert check(*own_sql(script), status=0)["verdict"] == "ok"


def test_timeouts_are_no_finding(check):
    assert check("--set", "lock_timeout=1ms", "--schedules", 3, status=0)["verdict"] == "ok"


@pytest.mark.parametrize("setting", ["wal_level=minimal", "shared_preload_libraries=missing"])
def test_settings_with_which_the_server_cannot_start_are_bad_input(check, setting):
    assert "refuses to start" in check("--set", setting, status=2)
