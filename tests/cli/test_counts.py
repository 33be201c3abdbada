"""The engine does per transaction what real PostgreSQL was counted doing."""
import pytest
from pytest import approx

from sweeping import settings, sweep


def counts(contend, workload, *assignments, machine="i7-1165g7", duration="300ms"):
    result = sweep(contend, "retag", "--variants", "two-lock", "--machine", machine, "--clients", 1,
                   "--repeats", 1, "--duration", duration, "--workload", workload, *settings(*assignments))
    return result["points"][0]["per_transaction"]


@pytest.mark.parametrize("machine", ["native", "i7-1165g7"])
class TestCountsOfRealPostgres:
    def test_select_only_in_memory(self, contend, machine):
        found = counts(contend, "select-only", "scale=1", machine=machine, duration="20ms")
        assert (found["snapshots"], found["buffer_accesses"], found["buffer_misses"]) == (2, 3, 0)
        assert found["lwlock_acquisitions"] == approx(13, rel=0.15)

    def test_select_only_with_misses(self, contend, machine):
        found = counts(contend, "select-only", "work=0", machine=machine)
        assert found["buffer_accesses"] == 4
        assert found["buffer_misses"] == approx(1.67, abs=0.03)
        assert found["lwlock_acquisitions"] == approx(18.5, rel=0.15)

    def test_insert_1000(self, contend, machine):
        found = counts(contend, "insert-1000", machine=machine, duration="50ms")
        assert (found["wal_records"], found["wal_bytes"]) == approx((1001, 64228), rel=0.01)
        assert (found["lwlock_acquisitions"], found["buffer_accesses"]) == approx((3073, 1016), rel=0.15)

    def test_insert_10(self, contend, machine):
        found = counts(contend, "insert-10", machine=machine, duration="50ms")
        assert (found["wal_records"], found["wal_bytes"]) == approx((11, 682), rel=0.01)

    def test_tpcb(self, contend, machine):
        found = counts(contend, "tpcb", "scale=10", machine=machine)
        assert (found["wal_records"], found["wal_bytes"]) == approx((6.02, 414), rel=0.05)
        assert found["snapshots"] == 10

    def test_partition_scan(self, contend, machine):
        found = counts(contend, "partition-scan", machine=machine, duration="30ms")
        assert (found["relation_locks"], found["fast_path_locks"]) == (501, 16)
        assert found["lwlock_acquisitions"] == approx(521, rel=0.05)


@pytest.mark.parametrize("scale, pool, misses", [(10, "256MB", 0), (100, "1GB", 0.37), (100, "2GB", 0)])
def test_misses_follow_the_pool(contend, scale, pool, misses):
    found = counts(contend, "select-only", f"scale={scale}", f"shared_buffers={pool}")
    assert (found["buffer_accesses"], found["buffer_misses"]) == (4, approx(misses, abs=0.03))


def test_a_checkpoint_brings_page_images(contend):
    found = counts(contend, "tpcb", "scale=10", "checkpoint_timeout=20ms")
    assert found["wal_bytes"] > 5000 and found["wal_image_bytes"] > 0.9 * found["wal_bytes"]


def tpcb_counts(contend, releases, scale, clients):
    result = sweep(contend, "release", "--variants", releases, "--machine", "i7-1165g7", "--clients", clients,
                   "--repeats", 1, "--duration", "50ms", "--workload", "tpcb",
                   *settings(f"scale={scale}", "wal_sink=memory"))
    return [point["per_transaction"] for point in result["points"]]


def test_an_update_reads_its_row_again_from_release_14(contend):
    old, new = tpcb_counts(contend, "pg13,pg15", scale=1, clients=1)
    assert new["buffer_accesses"] - old["buffer_accesses"] == approx(3, abs=0.05)


def test_a_writer_that_had_to_wait_logs_a_row_lock(contend):
    (alone,), (queued,) = (tpcb_counts(contend, "pg15", scale=1, clients=clients) for clients in (1, 8))
    assert queued["wal_records"] > alone["wal_records"] + 0.8
