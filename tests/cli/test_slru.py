"""Transaction status and subtransactions: the counts of real PostgreSQL, and the cliff after an overflow.

The measured values are per transaction, from pg_stat_wal, the insert position and pg_stat_slru, with one
pgbench client, prepared statements and no autovacuum. They were taken on 15.18, 17.10 and 18.6.
"""
import pytest
from pytest import approx

from sweeping import NOTEBOOK, QUICK, settings, sweep


def points(contend, release, workload, *arguments):
    return sweep(contend, "release", "--variants", release, "--workload", workload, "--repeats", 1,
                 *arguments)["points"]


def counts(contend, release, workload, *assignments, duration="300ms"):
    return points(contend, release, workload, *NOTEBOOK, "--clients", 1, "--duration", duration,
                  *settings(*assignments))[0]["per_transaction"]


# Scale 1, with no checkpoint, after every row had been updated six times: only then does each update stay
# on its page. Each savepoint is released after its update.
@pytest.mark.parametrize("release, workload, savepoints, records, size", [
    ("pg17", "tpcb", 0, 6.01, 410), ("pg18", "tpcb", 0, 6.01, 410),
    ("pg17", "simple-update", 0, 4.00, 261), ("pg18", "simple-update", 0, 4.00, 261),
    ("pg17", "savepoints", 10, 21.0, 1495), ("pg18", "savepoints", 10, 21.0, 1488),
    ("pg17", "savepoints", 70, 142.0, 10444), ("pg18", "savepoints", 70, 142.0, 10379)])
def test_wal_of_real_postgres(contend, release, workload, savepoints, records, size):
    found = counts(contend, release, workload, "scale=1", f"savepoints={max(savepoints, 1)}")
    assert (found["wal_records"], found["wal_bytes"]) == approx((records, size), rel=0.05)
    assert (found["subtrans_hits"], found["subtrans_reads"], found["xact_reads"]) == (savepoints, 0, 0)


# pgbench -S at scale 10, after 200,000 single-row updates beside a transaction with 60 or 70 savepoints.
# Each value is the mean of 10,000 transactions, and has a standard error of about 0.007.
@pytest.mark.parametrize("release, pool, savepoints, parent_hits, parent_reads, status_hits", [
    ("pg14", "512MB", 60, 0, 0, 0.177), ("pg14", "512MB", 70, 0.260, 0.133, 0.177),  # measured on 15
    ("pg17", "128MB", 60, 0, 0, 0.188), ("pg17", "128MB", 70, 0.261, 0.134, 0.176),
    ("pg18", "128MB", 60, 0, 0, 0.182), ("pg18", "128MB", 70, 0.269, 0.132, 0.177),
    ("pg17", "512MB", 70, 0.407, 0, 0.180), ("pg18", "512MB", 70, 0.381, 0, 0.170)])
def test_status_caches_of_real_postgres(contend, release, pool, savepoints, parent_hits, parent_reads,
                                        status_hits):
    found = counts(contend, release, "select-only", "scale=10", f"shared_buffers={pool}",
                   "long_transaction=200000", f"long_transaction_savepoints={savepoints}", duration="3s")
    assert (found["subtrans_hits"], found["subtrans_reads"]) == approx((parent_hits, parent_reads), rel=0.1)
    assert (found["xact_hits"], found["xact_reads"]) == approx((status_hits, 0), rel=0.1)


# pgbench -N's update and select on 15.18, as the mean of the last 400,000 of 800,000 transactions. The cache
# has four pages. The real table has grown by updates that left their pages, so it is not quite the engine's.
def test_pruning_looks_up_the_last_update_of_the_page(contend):
    found = counts(contend, "pg14", "simple-update", "scale=30", "shared_buffers=16MB",
                   "synchronous_commit=off", duration="1s")
    assert found["xact_hits"] + found["xact_reads"] == approx(1.838 + 0.176, rel=0.05)
    assert 0.176 / 1.5 < found["xact_reads"] < 0.176 * 1.5


def test_each_larger_cache_of_pg_xact_misses_less(contend):
    reads = [counts(contend, release, "simple-update", "scale=1000", "shared_buffers=2GB",
                    "synchronous_commit=off", duration="100ms")["xact_reads"]
             for release in ("pg9.5", "pg9.6", "pg17")]
    assert reads[0] > 0.5 and 0.05 < reads[1] < 0.2 and reads[2] < 0.01


def test_a_backend_overflows_with_its_65th_subtransaction(contend):
    lookups = [counts(contend, "pg17", "select-only", "scale=1", "long_transaction=50000",
                      f"long_transaction_savepoints={savepoints}", duration="5ms")["subtrans_hits"]
               for savepoints in (64, 65)]
    assert lookups[0] == 0 and lookups[1] > 0.5


def test_savepoints_need_a_long_transaction_to_belong_to(contend):
    done = contend("sweep", "snapshot", *NOTEBOOK, "--set", "long_transaction_savepoints=70", status=2)
    assert "--set long_transaction=N" in done.stderr


@pytest.mark.parametrize("machine", ["native", "i7-1165g7"])
def test_overflowing_writers_that_meet_on_rows_pass_the_audit(contend, machine):
    result = sweep(contend, "slru", "--machine", machine, "--clients", 6, "--repeats", 1,
                   "--duration", "100ms", "--workload", "savepoints@1,tpcb@3",
                   *settings("scale=1", "savepoints=200", "savepoint_share=50", "shared_buffers=32MB",
                             "work=1us", "subtransaction_buffers=256kB", "transaction_buffers=128kB"))
    assert all(point["per_transaction"]["subtrans_reads"] > 0 for point in result["points"])


def test_one_overflowed_backend_causes_a_cliff_that_17s_cache_removes(contend):
    result = sweep(contend, "slru", "--machine", "xeon-8354h-2s", "--clients", 144, *QUICK,
                   "--workload", "select-only", "--set", "long_transaction_savepoints=64,65")
    tps = dict(zip(result["columns"], result["rows"][0]))
    column = "{} long_transaction_savepoints={}".format
    kept = {name: tps[column(name, 65)] / tps[column(name, 64)] for name in ("single", "banked")}
    assert kept["single"] < 0.2 and kept["banked"] > 0.8
