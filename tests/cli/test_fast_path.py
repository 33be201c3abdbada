"""The lock manager's fast path, and the memory of its hash tables."""
import pytest

from sweeping import NOTEBOOK, QUICK, settings, sweep

TWO_SOCKETS = ["--machine", "xeon-8354h-2s", "--repeats", 1, "--warmup", "3ms", "--duration", "5ms"]


def locks(contend, release, *assignments, workload="partition-scan", clients=1):
    result = sweep(contend, "release", "--variants", release, *NOTEBOOK, "--clients", clients, "--repeats", 1,
                   "--duration", "20ms", "--workload", workload, *settings(*assignments))
    return result["points"][0]["per_transaction"]


# Counted in pg_locks on PostgreSQL 17.10 and 18.6 with their defaults, after a cached plan had run.
# The counts include the lock on pg_locks itself, which was taken last.
@pytest.mark.parametrize("release, children, indexes, on_fast_path, off_fast_path", [
    ("pg17", 500, 0, 16, 486), ("pg18", 500, 0, 64, 438),
    ("pg17", 40, 1, 16, 66), ("pg18", 40, 1, 64, 18),
    ("pg17", 10, 0, 12, 0), ("pg18", 10, 0, 12, 0)])
def test_locks_on_and_off_the_fast_path_are_those_of_real_servers(contend, release, children, indexes,
                                                                  on_fast_path, off_fast_path):
    found = locks(contend, release, f"children={children}", f"child_indexes={indexes}")
    fast, shared = found["fast_path_locks"], found["relation_locks"] - found["fast_path_locks"]
    with_pg_locks = (fast, shared + 1) if shared else (fast + 1, 0)
    assert with_pg_locks == (on_fast_path, off_fast_path)


@pytest.mark.parametrize("release, assignments, slots",
                         [("pg19", [], 128), ("pg17", ["fast_path_slots=16384"], 501)])
def test_the_setting_sizes_the_fast_path(contend, release, assignments, slots):
    assert locks(contend, release, *assignments)["fast_path_locks"] == slots


@pytest.mark.parametrize("slots", [8, 48, 32768])
def test_a_bad_number_of_slots_is_refused(contend, slots):
    done = contend("sweep", "release", "--set", f"fast_path_slots={slots}", status=2)
    assert "fast_path_slots" in done.stderr


def gain_of_18(contend, children):
    _, pg17, pg18 = sweep(contend, "release", "--variants", "pg17,pg18", "--machine", "xeon-8354h-2s",
                          "--clients", 72, "--workload", "partition-scan",
                          *settings(f"children={children}", "scale=1"))["rows"][0]
    return pg18 / pg17


def test_18_beats_17_only_where_16_slots_are_too_few(contend):
    assert gain_of_18(contend, 40) > 1.05
    assert gain_of_18(contend, 10) == pytest.approx(1, abs=0.01)


def test_a_strong_locker_visits_every_connection(contend):
    def acquisitions(idle):
        found = locks(contend, "pg18", "ddl_interval=1", f"idle={idle}", workload="partition-ddl")
        return found["lwlock_acquisitions"]

    assert acquisitions(100) - acquisitions(0) == 100


def test_a_rare_strong_locker_pushes_queries_off_the_fast_path(contend):
    found = locks(contend, "pg18", "children=20", "ddl_interval=20", workload="partition-ddl", clients=8)
    queries = (found["relation_locks"] - 1) / 20  # the share of the transactions that take 21 locks
    assert 0 < found["fast_path_locks"] < 21 * queries - 0.01


@pytest.mark.parametrize("release, assignments", [("pg19", []), ("pg18", ["hash_spare_entries=0"])])
def test_without_spare_memory_a_table_has_to_borrow(contend, release, assignments):
    def run(variant, status):
        return contend("sweep", "release", "--variants", f"{release}+freelist={variant}", *NOTEBOOK,
                       "--clients", 2, *QUICK, *settings("scale=10", *assignments), status=status)

    run("partitioned", 0)
    message = run("no-borrow", 1).stderr
    assert "out of shared memory" in message and "hash_growth=on" in message
