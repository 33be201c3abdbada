"""The `statements` axis. Each run's audit checks that the calls in the table are the statements that ran."""
import json

import pytest
from sweeping import NOTEBOOK, QUICK, settings, sweep


def added_acquisitions(contend, variant, *more):
    off, on = sweep(contend, "statements", "--variants", f"off,{variant}", *NOTEBOOK, "--clients", 1,
                    "--repeats", 1, "--duration", "50ms", "--set", "scale=1", *more)["points"]
    return on["per_transaction"]["lwlock_acquisitions"] - off["per_transaction"]["lwlock_acquisitions"]


def test_it_is_off_in_every_release(contend):
    releases = json.loads(contend("list", "releases", "--format", "json").stdout)["releases"]
    assert {release["statements"] for release in releases} == {"off"}


@pytest.mark.parametrize("variant, added", [("spinlocked", 1), ("entry-lwlock", 2), ("sampled:4", 1 / 4),
                                            ("deferred:8", 1 / 8)])
def test_a_known_query_takes_these_lwlocks(contend, variant, added):
    assert added_acquisitions(contend, variant) == pytest.approx(added, abs=0.03)


def test_a_new_query_also_takes_the_tables_lock_exclusively(contend):
    added = added_acquisitions(contend, "spinlocked", "--workload", "distinct-queries",
                               "--set", "max_statements=100")
    assert added == pytest.approx(2, abs=0.01)


def test_many_distinct_queries_serialize_two_sockets(contend):
    _, off, on = sweep(contend, "statements", "--variants", "off,spinlocked", "--machine", "xeon-8354h-2s",
                       *QUICK, "--clients", 48, "--workload", "distinct-queries",
                       *settings("scale=1"))["rows"][0]
    assert on < off / 2
