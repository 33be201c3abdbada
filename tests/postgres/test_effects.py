"""What the real server does must show in the simulated figures."""
from pathlib import Path

import pytest

FAULTS = Path(__file__).with_name("faults.patch")
COUNTERS = ("CREATE TABLE counters (id int PRIMARY KEY, n bigint DEFAULT 0);"
            "INSERT INTO counters SELECT generate_series(0, 999);")


def share(point, *prefixes):
    return sum(part for event, part in point["wait_events"].items() if event.startswith(prefixes))


def instructions(point):
    return point["per_transaction"]["server_instructions"]


def test_reads_scale_and_settle(sweep):
    one, many = sweep("--clients", "1,8")
    assert 6 < many["tps"] / one["tps"] < 8.5
    assert one["steady"] and many["steady"]
    assert one["per_transaction"]["buffer_accesses"] == pytest.approx(3, abs=0.1)
    assert one["wait_events"].keys() == {"CPU", "Client:ClientRead"}


def test_a_retried_compare_and_swap_usually_succeeds(sweep):
    """Every reader pins the root page. If a retry lost the cache line, nearly every attempt would fail."""
    [point] = sweep("--clients", 144, "--counters", duration="3ms")
    assert 0.5 < point["counters"]["simulated.failed_cas"] < 8


def test_a_patch_pays_for_its_computing(sweep):
    plain, patched = sweep("--patch", FAULTS, "--set", "test.fault=compute", "--clients", 1, duration="5ms")
    added = instructions(patched) - instructions(plain)
    assert 40000 < added < 70000  # a loop of four to six instructions, 10,000 times
    assert patched["tps"] < 0.8 * plain["tps"]


def test_a_macro_in_a_header_takes_effect(sweep):
    """A buffer that cannot earn a usage count above 1 is evicted as soon as one that was read once."""
    forgetful, usual = sweep("--define", "BM_MAX_USAGE_COUNT=1,5", "--set", "shared_buffers=4MB",
                             "--clients", 2, duration="60ms")
    assert forgetful["per_transaction"]["buffer_misses"] > 1.03 * usual["per_transaction"]["buffer_misses"]


def test_fsync_waits_for_the_device(sweep):
    off, on = sweep("--workload", "insert-10", "--set", "fsync=off,on", "--clients", 1,
                    "--set", "machine.wal_latency_us=1000", duration="50ms")
    assert 900 < on["tps"] < 1000 and off["tps"] > 10000
    assert share(on, "IO:WALSync", "IO:WalSync") > 0.9 and share(off, "IO:WALSync", "IO:WalSync") == 0


def test_an_unlogged_table_waits_for_no_flush(sweep):
    [point] = sweep("--set", "fsync=on", "--clients", 8, setup=COUNTERS.replace("TABLE", "UNLOGGED TABLE"),
                    script="\\set id random(0, 999)\nUPDATE counters SET n = n + 1 WHERE id = :id;",
                    duration="4ms")
    assert share(point, "IO:WALSync", "IO:WalSync") < 0.01


def test_a_rate_is_held(sweep):
    [point] = sweep("--rate", 2000, "--clients", 4, duration="500ms")
    assert point["tps"] == pytest.approx(2000, rel=0.1)
    assert share(point, "Client:ClientRead") > 0.98


def test_reconnecting_costs_a_process(sweep):
    kept, new = sweep("--set", "reconnect=off,on", "--clients", 2, duration="40ms")
    assert 100 < new["tps"] < kept["tps"] / 20


def test_idle_connections_make_a_snapshot_longer(sweep):
    few, many = sweep("--workload", "simple-update", "--set", "idle=0,100", "--clients", 1, duration="5ms")
    assert instructions(many) > instructions(few) + 500


def test_a_parallel_query_is_faster_with_its_workers(sweep):
    alone, parallel = sweep(
        "--set", "max_parallel_workers_per_gather=0,2", "--set", "parallel_setup_cost=0", "--clients", 1,
        script="SELECT sum(aid::numeric * aid) FROM pgbench_accounts;", duration="100ms")
    assert 1.5 < parallel["tps"] / alone["tps"] < 3


@pytest.mark.parametrize("script", ["SELECT pg_sleep(0.002);", "SELECT 1;\n\\sleep 2 ms"])
def test_a_sleep_takes_virtual_time(sweep, script):
    [point] = sweep("--clients", 4, script=script, duration="100ms")
    assert 300 < point["tps"] / 4 <= 500


@pytest.mark.parametrize("script, lock", [
    ("BEGIN;\nSELECT pg_advisory_xact_lock(7);\nSELECT 1;\nCOMMIT;", ("Lock:advisory",)),
    ("UPDATE counters SET n = n + 1 WHERE id = 42;", ("Lock:tuple", "Lock:transactionid")),
    ("NOTIFY parcels;", ("Lock:object",))])
def test_clients_that_queue_for_one_lock_do_not_scale(sweep, script, lock):
    one, many = sweep("--clients", "1,32", script=script, setup=COUNTERS, duration="10ms")
    assert many["tps"] < 4 * one["tps"]
    assert share(many, *lock) > 0.5


def test_clients_with_their_own_rows_wait_for_none(sweep):
    [point] = sweep("--clients", 16, script="UPDATE counters SET n = n + 1 WHERE id = :client_id;",
                    setup=COUNTERS, duration="4ms")
    assert share(point, "Lock:tuple", "Lock:transactionid") == 0


def test_a_timer_of_the_server_fires(sweep):
    [point] = sweep("--clients", 1, "--set", "lock_timeout=1s", duration="200ms", script=(
        "SET statement_timeout = '10ms';\n"
        "DO $$ BEGIN LOOP END LOOP; EXCEPTION WHEN query_canceled THEN NULL; END $$;"))
    assert point["tps"] == pytest.approx(100, rel=0.06)


def test_a_preloaded_extension_takes_part(sweep):
    bare, loaded = sweep("--set", "shared_preload_libraries=plpgsql,pg_stat_statements", "--clients", 1,
                         duration="3ms")
    assert instructions(loaded) > instructions(bare) + 300


def test_messages_larger_than_a_sockets_buffer_arrive(sweep, tmp_path):
    (tmp_path / "rows.txt").write_text("".join(f"{n}\t0\n" for n in range(1000, 100000)))
    (tmp_path / "reset.sql").write_text("\\copy counters FROM rows.txt")
    [point] = sweep("--clients", 1, "--reset", "reset.sql", setup=COUNTERS, duration="20ms",
                    script="SELECT repeat('x', 1000000) FROM counters WHERE id = 99999;")
    assert 100 < point["tps"] < 5000


def test_more_wal_than_the_device_can_write_is_not_steady(sweep):
    [point] = sweep("--workload", "insert-10", "--set", "fsync=on", "--set", "synchronous_commit=off",
                    "--set", "machine.wal_mb_per_s=5", "--clients", 1, duration="5ms")
    assert "the device writes 5" in point["runs"][0]["unsteady_because"]


def test_a_rare_branch_is_not_steady(sweep):
    [point] = sweep("--clients", 2, duration="5ms", script=(
        "-- \\if is no branch here\n\\if random(1, 100000) = 1\nSELECT 1;\n\\else\nSELECT 2;\n\\endif"))
    assert not point["steady"]
    assert "the branch in line 2 of script.sql was never taken" in point["runs"][0]["unsteady_because"]


def test_a_drained_queue_is_not_steady(sweep):
    [point] = sweep("--clients", 4, "--warmup", "100ms", duration="5ms", setup=COUNTERS, script=(
        "DELETE FROM counters WHERE id = "
        "(SELECT id FROM counters ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED);"))
    assert "as if its rows had run out" in point["runs"][0]["unsteady_because"]
