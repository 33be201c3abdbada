"""contend profile. Simulated runs are exact, so most tests use them."""
import json
import os
import re
import subprocess
from collections import defaultdict

import pytest

from result_files import valid
from sweeping import sweep

SMALL = ("--machine", "xeon-8354h-2s", "--clients", 24, "--duration", "2ms", "--warmup", "1ms",
         "--set", "scale=5", "--set", "shared_buffers=8MB")


def document(contend, *args):
    return valid(contend(*args, "--format", "json").stdout, "profile")


def calls(call, path=()):
    yield (*path, call["name"]), call
    for child in call["children"]:
        yield from calls(child, (*path, call["name"]))


def test_the_strategy_lock_is_first_and_spun_on_under_the_clock_sweep(contend):
    profile = document(contend, "profile", "clock", "--variants", "spinlock", "--machine", "server-4s-128t",
                       "--clients", 496)
    assert profile["locks"][0]["name"] == "buffer_strategy_lock"
    assert "buffer_strategy_lock" in profile["findings"][0]
    sweeping = sum(call["time"]["spinning"] for path, call in calls(profile["callers"])
                   if path[-1] == "StrategyGetBuffer")
    assert sweeping > 0.6 * profile["time"]["spinning"] > 0


def test_only_two_lock_sleeps_on_a_partition_while_holding_another(contend):
    two, one = document(contend, "profile", "retag", "--machine", "xeon-8354h-2s", "--clients", 191,
                        "--duration", "5ms")["profiles"]

    def chained(profile):
        return sum(sleep["sleeps"] for sleep in profile["asleep_while_holding"]
                   if sleep["awaited"] == sleep["held"] == "BufferMapping")

    assert (two["variant"], one["variant"]) == ("two-lock", "one-lock")
    assert chained(two) > 0 and chained(one) == 0
    assert any("holding another BufferMapping" in finding for finding in two["findings"])
    changes = [change["us_after"] - change["us_before"] for change in one["comparison"]["changes"]]
    assert changes == sorted(changes, key=abs, reverse=True)
    assert sum(changes) == pytest.approx(191e6 / one["tps"] - 191e6 / two["tps"])


@pytest.mark.parametrize("experiment, extra", [
    ("retag", ()), ("snapshot", ("--workload", "tpcb")), ("wal", ("--workload", "insert-10", "--seed", 7))])
def test_profiling_changes_no_simulated_figure(contend, tmp_path, experiment, extra):
    profiles = document(contend, "profile", experiment, *SMALL, *extra, "--trace", tmp_path / "t")["profiles"]
    result = sweep(contend, experiment, *SMALL, *extra, "--repeats", 1,
                   "--variants", ",".join(profile["variant"] for profile in profiles))
    assert len(profiles) == 2
    for profile, point in zip(profiles, result["points"]):
        assert profile["tps"] == point["runs"][0]["tps"]
        assert sum(profile["time"].values()) == pytest.approx(1)
        lost = [lock["lost_share"] for lock in profile["locks"]]
        assert lost == sorted(lost, reverse=True)
        assert sum(lost) == pytest.approx(profile["time"]["spinning"] + profile["time"]["asleep"])


def test_no_cause_is_given_for_no_difference(contend):
    _, twin = document(contend, "profile", "retag", *SMALL, "--variants", "one-lock,one-lock")["profiles"]
    assert re.fullmatch(r"one-lock #2 has (0\.99|1\.0[01]) times the throughput of one-lock\.",
                        twin["comparison"]["finding"])


def test_the_number_of_jobs_changes_no_byte(contend):
    assert len({contend("profile", "retag", *SMALL, "--jobs", jobs, "--format", "json").stdout
                for jobs in (1, 2)}) == 1


def test_packed_locks_share_falsely_and_padded_ones_do_not(contend):
    def false_transfers(profile):
        return sum(line["false_transfers"] for line in profile["lines"]
                   if line["name"].startswith("BufferMapping["))

    packed, padded = document(contend, "profile", "retag", *SMALL, "--variants", "one-lock",
                              "--set", "lock_stride=32,128")["profiles"]
    assert false_transfers(packed) > 100 and false_transfers(padded) == 0


@pytest.mark.parametrize("handoff", ["wake", "yield"])
def test_a_native_profile_counts_every_acquisition(contend, handoff):
    profile = document(contend, "profile", "snapshot", "--variants", "pgxact", "--clients", 3,
                       "--duration", "200ms", "--set", "scale=1", "--set", "shared_buffers=32MB",
                       "--set", f"handoff={handoff}")
    assert profile["origin"] == "native" and "lines" not in profile
    assert profile["locks"] == profile["profiles"][0]["locks"]
    assert sum(profile["time"].values()) == pytest.approx(1) and profile["time"]["running"] > 0
    assert handoff == "wake" or profile["time"]["waiting_for_client"] == 0
    snapshots = next(lock for lock in profile["locks"] if lock["name"] == "ProcArray")
    assert snapshots["acquisitions"] == pytest.approx(2 * profile["transactions"], rel=0.2)


def test_the_files_agree_with_the_profile(contend, tmp_path):
    text = contend("profile", "retag", *SMALL, "--out", "p.json", "--folded", "p.folded",
                   "--trace", "p.trace", cwd=tmp_path).stdout
    assert text.startswith("Profile of retag, simulated xeon-8354h-2s")
    assert text.index("What changed most") < text.index("locks by time lost") < text.index("hottest cache")

    totals = defaultdict(int)
    for line in (tmp_path / "p.folded").read_text().splitlines():
        stack, count = line.rsplit(" ", 1)
        totals[stack.split(";")[0]] += int(count)
    assert list(totals.values()) == pytest.approx([24 * 2000] * 2, rel=0.01)

    events = json.loads((tmp_path / "p.trace").read_text())["traceEvents"]
    assert {"ReadBuffer", "BufferMapping held"} <= {event["name"] for event in events}
    open_until = defaultdict(list)
    for event in (event for event in events if event["ph"] == "X"):
        start, ends = round(event["ts"] * 1000), open_until[event["tid"]]
        ends[:] = [end for end in ends if end > start] + [start + round(event["dur"] * 1000)]
        assert ends == sorted(ends, reverse=True), "slices of one thread must nest"

    contend("report", "p.json", "--out", "report", cwd=tmp_path)
    page = (tmp_path / "report" / "index.html").read_text()
    assert "BufferMapping" in page and "--folded" not in page and "--trace" not in page


def test_the_files_are_written_though_nobody_reads_the_tables(binary, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    subprocess.run([binary, "profile", "retag", *map(str, SMALL), "--out", tmp_path / "p"], stdout=writer)
    os.close(writer)
    assert json.loads((tmp_path / "p").read_text())["profiles"]


def test_a_trace_is_bounded(contend, tmp_path):
    contend("profile", "pin", "--variants", "cas", "--clients", 2, "--duration", "500ms", "--set", "scale=1",
            "--set", "shared_buffers=32MB", "--set", "work=0", "--trace", tmp_path / "trace")
    assert 1e6 < (tmp_path / "trace").stat().st_size < 30e6


@pytest.mark.parametrize("form, expected", [("csv", "variant,clients,lock,"), ("markdown", "| lock")])
def test_other_formats(contend, form, expected):
    text = contend("profile", "retag", *SMALL, "--format", form).stdout
    assert expected in text and "simulated" in text


def test_markdown_escapes_the_names_above_the_tables(contend, tmp_path):
    machine = json.loads(contend("list", "machines", "i7-1165g7").stdout)
    (tmp_path / "m.json").write_text(json.dumps({**machine, "name": "<b>"}))
    text = contend("profile", "retag", "--machine", tmp_path / "m.json", "--clients", 2, "--duration", "1ms",
                   "--format", "markdown").stdout
    assert r"simulated \<b>" in text.splitlines()[0]


@pytest.mark.parametrize("args, message", [
    (("--folded", "kept"), "--force"),
    (("--trace", "same", "--out", "./same"), "named twice"),
    (("--clients", "1..100"), "limit is 64"),
    (("--variants", "one-lok"), "one-lock"),
])
def test_bad_input_is_refused_before_anything_runs(contend, tmp_path, args, message):
    (tmp_path / "kept").write_text("kept")
    done = contend("profile", "retag", "--machine", "i7-1165g7", *args, cwd=tmp_path, status=2)
    assert message in done.stderr and not done.stdout
    assert [file.read_text() for file in tmp_path.iterdir()] == ["kept"]


def test_of_the_releases_the_last_two_are_compared(contend):
    done = contend("profile", "release", "--machine", "i7-1165g7", "--duration", "1ms", "--format", "json")
    first, second = json.loads(done.stdout)["profiles"]
    assert (first["variant"], second["variant"], second["comparison"]["baseline"]) == ("pg19", "best", "pg19")


def test_pages_prepared_early_end_the_queue_for_them(contend):
    done = contend("profile", "release", "--variants", "best+wal=lockfree-reserve:64,best+wal=early-pages",
                   "--workload", "insert-1000", "--machine", "xeon-8354h-1s", "--clients", 36,
                   "--duration", "5ms", "--set", "scale=1", "--format", "json")
    late, early = [sum(lock["lost_share"] for lock in run["locks"] if lock["name"] == "WALBufMapping")
                   for run in json.loads(done.stdout)["profiles"]]
    assert late > 0.1 and early < 0.01


@pytest.mark.parametrize("form", ["table", "mail", "csv", "json"])
def test_show_prints_a_stored_profile_as_it_was_printed(contend, tmp_path, form):
    printed = contend("profile", "retag", *SMALL, "--format", form, "--out", tmp_path / "saved.json").stdout
    assert contend("show", tmp_path / "saved.json", "--format", form).stdout == printed
