"""Runs a binary that was built with tests/additions and tests/released added, and no file changed."""
import json

import pytest
from sweeping import NOTEBOOK, QUICK, settings, sweep

EVICTING = ["sweep", "clock", "--variants", "mistaken", *QUICK, *settings("scale=1", "shared_buffers=4MB")]


@pytest.fixture(scope="module")
def binary(binary):
    return binary.parent / "tests" / "contend_with_additions"


def listed(contend, topic):
    return json.loads(contend("list", topic, "--format", "json").stdout)[topic]


def test_a_new_axis_is_listed_and_older_releases_get_its_oldest_variant(contend):
    assert {"name": "tally_batch", "default": "1",
            "meaning": "how many statements a backend counts privately"} in listed(contend, "settings")
    assert {release["tally"] for release in listed(contend, "releases")} == {"shared"}
    assert sweep(contend, "tally", *NOTEBOOK, *QUICK, "--clients",
                 2)["columns"] == ["clients", "shared", "batched"]


def test_a_release_file_uses_the_new_axis_and_its_setting(contend, tmp_path):
    file = tmp_path / "file.json"
    file.write_text(json.dumps({"format": "contend-release", "version": 1, "name": "mine", "base": "best",
                                "variants": {"tally": "batched"}, "settings": {"tally_batch": 100}}))
    result = sweep(contend, "release", "--variants", f"best,best+tally=batched,{file}", "--machine",
                   "epyc-7r13-2s", "--clients", 96, "--repeats", 1, "--warmup", "200us", "--duration",
                   "300us", *settings("work=0", "scale=1"))
    assert result["columns"][3] == "mine"
    _, shared, batches_of_one, batches_of_100 = result["rows"][0]
    assert shared == batches_of_one != batches_of_100
    contend("check", "--variants", file, "--scenario", "sessions", "--schedules", 50)
    assert "from 1 to 1000" in contend("sweep", "tally", "--set", "tally_batch=0", status=2).stderr


@pytest.mark.parametrize("axis, variant", [("clock", "swap"), ("clock", "private-count"), ("wal", "mcs")])
def test_a_released_variant_runs_on_every_machine(contend, axis, variant):
    for machine in ("native", "i7-1165g7"):
        result = sweep(contend, axis, "--variants", variant, "--machine", machine, "--clients", 2, *QUICK,
                       *settings("scale=1", "shared_buffers=4MB"))
        assert result["rows"][0][1] > 0
    contend("check", axis, "--variants", variant, "--schedules", 200)


def test_a_released_workload_runs(contend):
    result = sweep(contend, "release", "--variants", "pg16", "--workload", "orders-read@1,orders-write@1",
                   *NOTEBOOK, "--clients", 4, *QUICK, *settings("scale=1", "children=10"))
    assert result["points"][0]["per_transaction"]["relation_locks"] == 40


def test_two_variants_with_one_name_are_an_error(contend):
    message = contend("list", status=2, env={"CONTEND_TEST_NAME_CLASH": "1"}).stderr
    assert "clock variant 'atomic' is declared twice" in message
    assert "atomic.cpp" in message and "mistakes.cpp" in message


@pytest.mark.parametrize("machine", ["native", "i7-1165g7"])
@pytest.mark.parametrize("mistake, words", [("changes-itself", "clock=mistaken changed its own members"),
                                            ("spins-for-ever", "stalled"),
                                            ("overflows-stack", "overflowed its stack")])
def test_a_mistake_in_a_variant_is_reported(contend, machine, mistake, words):
    done = contend(*EVICTING, "--machine", machine, "--clients", 1, status=1,
                   *settings(f"mistake={mistake}", "stall_timeout=20ms"))
    assert words in done.stderr


def test_a_stack_without_a_guard_has_a_canary(contend):
    done = contend(*EVICTING, *NOTEBOOK, "--clients", 150,
                   *settings("mistake=overflows-stack", "first_mistaken=140"), status=1)
    assert "overflowed its stack" in done.stderr
