"""contend check: the planted bugs are found and replay, sound variants pass, and bad requests are refused."""
import json
import re
import shlex
from pathlib import Path

import pytest
from sweeping import check

ROOT = Path(__file__).parents[2]

# A search ends at its finding, so a generous budget costs nothing.
BUDGET = ("--budget", "100s")

VERDICTS = {
    "deadlock": "LW-1 LW-2 LW-3 LW-5 LW-6 LW-7 BUF-1 WAL-1 WAL-2 WAL-3 WAL-4 WAL-9",
    "race": "LW-4 HASH-3 WAL-5 SNAP-4 SNAP-6 SNAP-7",
    "invariant": "BUF-5 BUF-6 BUF-7 HASH-1 HASH-2 HASH-4 SNAP-1 SNAP-2 SNAP-3 SNAP-5",
    # What a backend leaves in a lock or a header stops the next one, or else shows in the audit.
    "deadlock invariant": "LW-8 LW-10 BUF-8 BUF-10 BUF-15",
    # These break an order and a value at once, and either may show first.
    "race invariant": "FP-1 FP-2 HASH-5 WAL-11 EXT-1 STAT-1 SPIN-1 BUF-2 BUF-3 BUF-4 WAL-6 WAL-7",
    "invariant race": "LW-9 BUF-9 BUF-11 BUF-13 BUF-14 SNAP-8 SLRU-1 SLRU-2 SLRU-3 SLRU-5 SUB-1 SUB-2",
}
BUGS = {bug: verdicts.split() for verdicts, bugs in VERDICTS.items() for bug in bugs.split()}

# The two that take seconds among all scenarios.
NARROWED = {"LW-5": ("--scenario", "variable"), "WAL-4": ("--scenario", "ring", "--variants", "slots:2")}


def assert_replays(contend, finding):
    words = shlex.split(finding["replay"])
    assert words[:2] == ["contend", "check"]
    again = check(contend, *words[2:], status=1)
    assert again["schedules"] == 1 and not again["remarks"]
    for key in "verdict", "message", "tasks", "steps", "replay":
        assert again[key] == finding[key]


@pytest.mark.parametrize("bug", BUGS)
def test_a_planted_bug_is_found_and_replays(contend, bug):
    finding = check(contend, "--bug", bug, *BUDGET, *NARROWED.get(bug, ()), status=1)
    assert finding["verdict"] in BUGS[bug]
    assert len(finding["replay"]) < 200
    assert_replays(contend, finding)


def test_every_fault_point_is_tested():
    sources = [
        file for folder in ("src/engine", "src/machine", "variants")
        for file in (ROOT / folder).rglob("*.[ch]pp")
    ]
    points = {name for file in sources for name in re.findall(r'fault\("([^"]+)"\)', file.read_text())}
    assert points | {"SNAP-1"} == set(BUGS)


@pytest.mark.parametrize("axis, variant, words", [("snapshot", "cached-lockfree", "xmin"),
                                                  ("freelist", "no-borrow", "within its capacity")])
def test_an_unsafe_variant_fails_when_asked_for(contend, axis, variant, words):
    finding = check(contend, axis, "--variants", variant, *BUDGET, status=1)
    assert words in finding["message"]
    assert_replays(contend, finding)


def test_every_safe_variant_passes_a_short_search(contend):
    report = check(contend, "--schedules", "100")
    assert report["verdict"] == "ok" and not report["exhaustive"] and "replay" not in report
    assert report["schedules"] == 100 * len(report["searched"])
    checked = {(row["axis"], row["variant"].split(":")[0]) for row in report["searched"]
               if row["axis"] != "release"}
    files = {(file.parent.name, file.stem.replace("_", "-")) for file in (ROOT / "variants").glob("*/*.cpp")
             if ".unsafe" not in file.read_text()}
    assert len(checked) == len(files) and ("snapshot", "cached-lockfree") not in checked
    assert any("cached-lockfree" in remark for remark in report["remarks"])


def test_a_plain_check_runs_each_release_on_the_whole_engine(contend):
    releases = json.loads(contend("list", "releases", "--format", "json").stdout)["releases"]
    searched = check(contend, "--schedules", "1")["searched"]
    whole = {row["variant"] for row in searched if (row["axis"], row["scenario"]) == ("release", "sessions")}
    assert whole == {release["name"] for release in releases}


def test_every_variant_that_best_recommends_has_a_planted_bug(contend):
    best = json.loads((ROOT / "src/catalog/releases/best.json").read_text())
    bugs = json.loads(contend("list", "bugs", "--format", "json").stdout)["bugs"]
    assert set(best["variants"].items()) - {(bug["axis"], bug["variant"]) for bug in bugs} == set()


def test_a_deadlock_says_who_waits_for_whom(contend):
    text = contend("check", "--bug", "WAL-1", "--variants", "slots:2", *BUDGET, status=1).stdout
    assert text.startswith("deadlock")
    assert re.search(r"(\w) \(checkpointer\): asleep.*\n.*holds.*\n.*awaits WALInsert\[1\], held by \1", text)
    assert re.search(r"lwlock/\w+\.[ch]pp:\d+ +(load|rmw) WALInsert\[\d\]\.\w+", text)
    assert len(text.splitlines()) < 80


def test_a_race_shows_both_accesses_and_the_whole_trace_is_longer(contend):
    finding = check(contend, "--bug", "HASH-3", *BUDGET, status=1)
    assert "freeList" in finding["message"]
    assert len({step["task"] for step in finding["steps"] if "RACE" in step["action"]}) == 2
    whole = check(contend, *shlex.split(finding["replay"])[2:], "--trace", status=1)
    assert len(whole["steps"]) > len(finding["steps"])


def test_the_result_does_not_depend_on_jobs_but_on_the_seed(contend):
    def output(*args):
        return contend("check", "--bug", "BUF-1", *args, status=1).stdout

    assert output("--jobs", "1") == output("--jobs", "3") != output("--seed", "2")


def test_a_replay_passes_once_the_bug_is_gone(contend):
    words = shlex.split(check(contend, "--bug", "LW-1", *BUDGET, status=1)["replay"])[2:]
    del words[words.index("--bug"):words.index("--bug") + 2]
    assert check(contend, *words)["verdict"] == "ok"


def test_an_exhaustive_search_says_how_far_it_got(contend):
    lock = ("lwlock", "--variants", "cas", "--scenario", "lock")
    none, one = (check(contend, *lock, "--preemptions", bound, *BUDGET) for bound in "01")
    assert none["exhaustive"] and one["exhaustive"] and none["schedules"] < one["schedules"]
    cut_short = check(contend, *lock, "--preemptions", "9", "--budget", "200ms")
    assert cut_short["verdict"] == "ok" and not cut_short["exhaustive"]
    assert_replays(contend, check(contend, *lock, "--bug", "LW-1", "--exhaustive", *BUDGET, status=1))


def test_a_pass_claims_no_more_than_it_tried(contend):
    text = contend("check", "pin", "--schedules", "5").stdout
    assert "not exhaustive" in text and "correct" not in text.lower()
    assert "were not tried" in contend("check", "--budget", "1ms", "--jobs", "1").stdout
    elsewhere = check(contend, "--bug", "LW-7", "--variants", "cas", "--schedules", "5")
    assert elsewhere["remarks"] == ["No schedule reached a step that LW-7 breaks."]


def test_parameters_and_other_axes_can_be_chosen(contend):
    report = check(contend, "wal", "--variants", "slots:2,slots:cpus,slots:256", "--schedules", "10")
    assert {row["variant"] for row in report["searched"]} == {"slots:2", "slots:4", "slots:256"}
    finding = check(contend, "--bug", "WAL-3", "--with", "lwlock=xadd", *BUDGET, status=1)
    assert "lwlock=xadd" in finding["beside"]
    assert_replays(contend, finding)


def test_weakening_notices_the_loss_of_the_header_locks_fence(contend):
    report = check(contend, "pin", "--variants", "cas", "--scenario", "header", "--weaken", "--schedules",
                   "500")
    [fence] = report["fences"]
    assert fence["source"].startswith("pin/cas.cpp:") and report["unnoticed"] == []
    assert check(contend, *shlex.split(fence["replay"])[2:],
                 status=1)["verdict"] == fence["verdict"] == "race"


@pytest.mark.parametrize("args, words", [
    ("wall", "did you mean 'wal'"),
    ("--bug WAL-99", "WAL-1"),
    ("--variants cas", "needs an experiment"),
    ("--variants clock=atomic --with clock=batched", "both choose for clock"),
    ("wal --variants slot", "did you mean 'slots'"),
    ("wal --variants slots:0", "256"),
    ("wal --variants single-lock:2", "takes no number"),
    ("wal --with lwlock", "AXIS=VARIANT"),
    ("wal --with wal=slots --variants slots", "give one of them"),
    ("wal --scenario pool", "ring"),
    ("--operations 5", "a file of your own"),
    ("--budget 10", "--budget"),
    ("--exhaustive --schedules 5", "only one of them"),
    ("--weaken=cas.cpp", "FILE:LINE"),
    ("wal --variants slots --replay ring:1:z9a", "copy the whole command"),
    ("wal --replay ring:1", "one variant"),
])
def test_a_bad_request_names_the_remedy(contend, args, words):
    assert words in contend("check", *args.split(), status=2).stderr


def test_progress_counts_from_the_start_and_spares_a_short_search(contend):
    assert "%" not in contend("check", "pin", "--schedules", 1).stderr
    assert re.search(r"100% in [3-9] s", contend("check", "pin", "--budget", "2500ms", "--jobs", 1).stderr)


@pytest.mark.parametrize("arguments, searched", [
    ("--variants clock=atomic+retag=one-lock", {"clock=atomic", "retag=one-lock"}),
    ("retag --variants reuse+clock=batched,best", {"retag=reuse", "retag=recent"}),
    ("lwlock --variants biased:512", {"lwlock=biased:512"}),
    ("release --variants pg9.3+pin=xadd", {"lwlock=spinlocked", "pin=xadd", "clock=lwlock", "retag=two-lock",
                                           "freelist=single", "wal=single-lock", "snapshot=pgxact",
                                           "slru=single", "extend=one-page", "statements=off"}),
])
def test_releases_and_combinations_are_checked(contend, arguments, searched):
    report = check(contend, *arguments.split(), "--schedules", "2")
    assert {f"{row['axis']}={row['variant']}" for row in report["searched"]} == searched


def test_a_combinations_finding_replays_with_its_other_variants(contend):
    done = contend("check", "--variants", "snapshot=cached-lockfree+lwlock=xadd", "--scenario", "vacuum",
                   "--format", "json", status=1)
    assert "--variants cached-lockfree --with lwlock=xadd" in json.loads(done.stdout)["replay"]
