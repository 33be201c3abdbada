"""`profile pg` must name what the real server waits for, in the server's own words."""
import json
import subprocess
from pathlib import Path

import jsonschema
import pytest

SCHEMA = json.loads((Path(__file__).parents[2] / "docs" / "schemas" / "profile.schema.json").read_text())
NEW_LOCK = Path(__file__).with_name("new_lock.patch")
COUNTERS = ("CREATE TABLE counters (id int PRIMARY KEY, n bigint DEFAULT 0);"
            "INSERT INTO counters SELECT generate_series(0, 999);")


@pytest.fixture
def contend(command, tmp_path):
    (binary, *_), environment = command

    def contend(*args):
        done = subprocess.run([binary, *map(str, args)], env=environment, cwd=tmp_path, capture_output=True,
                              text=True, timeout=1800, stdin=subprocess.DEVNULL)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return contend


@pytest.fixture
def profile(contend, command, tmp_path):
    """Returns a profile for each column, and leaves the text in printed.txt."""
    def profile(*args, script=None):
        if script:
            (tmp_path / "script.sql").write_text(script)
            (tmp_path / "setup.sql").write_text(COUNTERS)
            args += ("--script", "script.sql", "--setup", "setup.sql")
        (tmp_path / "printed.txt").write_text(contend("profile", *command[0][1:], *args, "--out", "p.json"))
        document = json.loads((tmp_path / "p.json").read_text())
        jsonschema.Draft202012Validator(SCHEMA).validate(document)
        for run in document["profiles"]:
            assert sum(event["share"] for event in run["wait_events"]) == pytest.approx(1, abs=0.002)
        return document["profiles"]

    return profile


def named(items, name):
    return next(item for item in items if item["name"] == name)


def test_a_profile_is_the_first_run_of_the_sweep(profile, sweep, contend, tmp_path):
    [point] = sweep("--workload", "tpcb", "--clients", 4, duration="5ms")
    [run] = profile("--workload", "tpcb", "--clients", 4, "--duration", "5ms", "--folded", "p.folded")
    assert run["tps"] == point["tps"]
    for event, share in point["wait_events"].items():
        if event != "CPU":
            assert named(run["wait_events"], event)["share"] == pytest.approx(share, abs=0.01)
    stacks = (tmp_path / "p.folded").read_text()
    assert "PostgresMain;" in stacks and ";heap_update;" in stacks and ";[stalled on memory] " in stacks
    assert ";XactLockTableWait;" in stacks and ";Lock:transactionid;[asleep on a lock] " in stacks
    assert contend("show", "p.json") == (tmp_path / "printed.txt").read_text()


def test_evictions_are_blamed_on_the_buffer_mapping(profile):
    [run] = profile("--set", "shared_buffers=4MB", "--clients", 48, "--duration", "1ms")
    lock = run["locks"][0]
    assert lock["name"] == "LWLock:BufferMapping" and lock["hold_ns"]["p50"] > 0
    assert lock["callers"][0]["name"] == "BufferAlloc"
    assert "BufferAlloc" in [holder["function"] for holder in lock["holders"]]
    reads = [wait["object"] for wait in run["statements"] if wait["event"] == "IO:DataFileRead"]
    assert reads[0] == "pgbench_accounts"
    root = next(line for line in run["lines"] if "root of" in line["name"])
    assert root["name"].startswith("BufferDescriptors[root of pgbench_accounts_pkey].")
    assert root["sources"] and not root["false_sharing"]


@pytest.mark.parametrize("script, events, subject, statement", [
    ("BEGIN;\nSELECT pg_advisory_xact_lock(7);\nSELECT 1;\nCOMMIT;", ["Lock:advisory"], "key 7",
     "SELECT pg_advisory_xact_lock(?)"),
    ("UPDATE counters SET n = n + 1 WHERE id = 42;", ["Lock:tuple", "Lock:transactionid"], "counters",
     "UPDATE counters SET n = n + ? WHERE id = ?"),
    ("BEGIN;\nLOCK counters;\nCOMMIT;", ["Lock:relation"], "counters", "LOCK counters"),
    ("NOTIFY parcels, 'secret';", ["Lock:object"], "object 0 of pg_database", "NOTIFY parcels, ?"),
    ("SELECT pg_sleep(0.002);", ["Timeout:PgSleep"], None, "SELECT pg_sleep(?)")])
def test_a_wait_has_its_statement_and_its_table(profile, script, events, subject, statement):
    [run] = profile("--clients", 16, "--duration", "4ms", script=script)
    for event in events:
        wait = next(wait for wait in run["statements"] if wait["event"] == event)
        assert (wait["object"], wait["statement"]) == (subject, statement)
    assert run["statements"][0]["event"] in events
    assert any(statement in finding for finding in run["findings"])


def test_what_a_patch_adds_has_its_name(profile):
    _, patched = profile("--patch", NEW_LOCK, "--clients", 8, "--duration", "3ms")
    lock = patched["locks"][0]
    assert lock["name"] == "Meter.turnstile" and lock["holders"][0]["function"] == "commit_with_meter"
    assert lock["spin_delays"] > 0
    assert "Meter.turnstile" in patched["comparison"]["finding"]
    for side in ("share_before", "share_after"):
        assert sum(change[side] for change in patched["comparison"]["changes"]) == pytest.approx(1, abs=0.002)
    assert named(patched["lines"], "Tallies[0..7]")["false_sharing"]


def test_halving_the_lock_that_bounds_the_server_nearly_doubles_it(profile):
    plain, patched = profile("--patch", NEW_LOCK, "--clients", 8, "--duration", "2ms", "--what-if")
    assert patched["what_if"][0]["lock"] == "Meter.turnstile" and 1.5 < patched["what_if"][0]["gain"] < 2.3
    assert all(tried["gain"] < 1.1 for tried in plain["what_if"])


def test_backends_that_reconnect_are_their_clients_time(profile):
    [run] = profile("--set", "reconnect=on", "--clients", 2, "--duration", "20ms")
    assert "InitPostgres" in [frame["name"] for frame in run["frames"]]


def test_many_keys_of_one_statement_add_up(profile):
    script = ("\\set key random(1, 300)\nBEGIN;\nSELECT pg_advisory_xact_lock(:key);\n"
              "SELECT pg_sleep(0.001);\nCOMMIT;")
    [run] = profile("--clients", 90, "--duration", "100ms", script=script)
    waits = [wait for wait in run["statements"] if wait["event"] == "Lock:advisory"]
    assert waits[0]["object"] is None and len(waits) > 50
    assert sum(wait["share"] for wait in waits) == pytest.approx(
        named(run["wait_events"], "Lock:advisory")["share"], rel=0.02)
