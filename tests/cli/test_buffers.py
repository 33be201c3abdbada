"""Buffers, pruning and LWLocks behave as in the release that is asked for. Simulated runs are exact."""
import json
import re

from pytest import approx

from sweeping import NOTEBOOK, settings, sweep
from workload_files import write_workload

SMALL = settings("scale=1", "shared_buffers=32MB")
TPCB = ["--workload", "tpcb", *SMALL]
SERVER = ("--machine", "xeon-8354h-2s", "--duration", "1ms", "--warmup", "1ms")


def counts(contend, variants, *args, duration="5ms"):
    result = sweep(contend, "release", "--variants", variants, *NOTEBOOK, "--clients", 1, "--repeats", 1,
                   "--duration", duration, *args)
    return [point["per_transaction"] for point in result["points"]]


def profiles(contend, variants, *args):
    done = contend("profile", "release", "--variants", variants, *args, "--format", "json")
    document = json.loads(done.stdout)
    return document.get("profiles", [document])


def header_locks(profile):
    taken = sum(lock["acquisitions"] for lock in profile["locks"] if lock["name"] == "buf_hdr_lock")
    return taken / profile["transactions"]


def test_only_18_locks_a_header_to_read_a_leaf(contend):
    found = profiles(contend, "pg17,pg18,pg19", *NOTEBOOK, "--clients", 1, "--duration", "5ms", *SMALL)
    assert [header_locks(profile) for profile in found] == approx([0, 1, 0], abs=0.02)


def test_a_tpcb_transaction_locks_a_header_only_to_prune(contend):
    [profile] = profiles(contend, "pg16", *NOTEBOOK, "--clients", 1, "--duration", "30ms", *TPCB)
    assert header_locks(profile) == approx(1, abs=0.2)


def test_tellers_and_branches_are_pruned_when_nearly_full(contend):
    # There are six records with the account's pruning. The other two pages fill after 194 and 203 updates.
    [found] = counts(contend, "pg16", *TPCB, *settings("synchronous_commit=off", "work=0"), duration="50ms")
    assert found["wal_records"] == approx(6 + 1 / 194 + 1 / 203, abs=0.003)


def test_readers_alone_prune_nothing(contend):
    [found] = counts(contend, "pg19", *SMALL)
    assert found["wal_records"] == 0


def test_recent_spares_the_lookup_of_the_root(contend):
    reuse, recent = counts(contend, "pg19+retag=reuse,pg19+retag=recent", *SMALL)
    assert reuse["lwlock_acquisitions"] - recent["lwlock_acquisitions"] == approx(1, abs=0.05)


def test_a_commit_takes_every_stripe(contend):
    plain, striped = counts(contend, "pg19,pg19+lwlock=striped:8", *TPCB, duration="30ms")
    assert striped["lwlock_acquisitions"] - plain["lwlock_acquisitions"] == approx(7, abs=0.2)


def test_a_sweep_without_a_free_list_misses_as_often(contend):
    listed, *others = counts(contend, "pg18,pg19,pg19+clock=batched",
                             *settings("scale=10", "shared_buffers=16MB", "work=0"), duration="30ms")
    assert listed["buffer_misses"] > 1
    assert [found["buffer_misses"] for found in others] == approx([listed["buffer_misses"]] * 2, abs=0.03)


def test_a_sweep_without_a_free_list_takes_the_unused_buffers_first(contend):
    [found] = counts(contend, "pg19", *TPCB, *settings("synchronous_commit=off"), duration="100ms")
    assert found["buffer_misses"] == 0 and 0 < found["clock_ticks"] < 0.02


def test_neighbours_share_cache_lines_only_in_old_releases(contend):
    old, new = profiles(contend, "pg9.4,pg9.6", *SERVER, "--clients", 24, "--workload", "tpcb",
                        *settings("scale=24", "shared_buffers=8MB", "synchronous_commit=off"))
    for two_in_one_line in r"XidGen\+ProcArray", r"BufferDescriptors\[\d+\.\.\d+\]":
        assert any(re.match(two_in_one_line, line["name"]) for line in old["lines"])
        assert not any(re.match(two_in_one_line, line["name"]) for line in new["lines"])


def test_from_18_an_index_only_scan_reads_no_lsn(contend, tmp_path):
    def locks(step):
        file = write_workload(tmp_path, [{"name": "t", "rows": 300}], step)
        return [header_locks(profile) for profile in profiles(
            contend, "pg17,pg18", *NOTEBOOK, "--clients", 1, "--duration", "5ms", "--workload", file,
            *settings("data_checksums=on"))]

    assert locks({"select": "t"}) == approx([1, 1], abs=0.02)
    assert locks({"select": "t", "pages": 0}) == approx([1, 0], abs=0.02)
