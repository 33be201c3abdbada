"""contend check on users' own code: mistakes are found and replay, and their sound twins pass."""
import json
import re
import shlex
from pathlib import Path

import pytest
from sweeping import NOTEBOOK, check

TESTS = Path(__file__).resolve().parents[1]
CHECKED = TESTS / "subjects/checked"
TWINS = CHECKED / "twins.cpp"
WAITING = CHECKED / "waiting.cpp"
LITMUS = CHECKED / "litmus.cpp"
THREADS = CHECKED / "threads.cpp"
HANGS = CHECKED / "hangs.cpp"
PROGRAM = CHECKED / "program.cpp"
HISTORIES = CHECKED / "histories"
QUEUES = CHECKED / "debian_queues.cpp"


def subjects_of(file):
    return re.findall(r'(?:CONTEND_SUBJECT\([^"]*|LITMUS\()"([^"]+)"', file.read_text())


def passes(contend, file, names, *args):
    report = check(contend, file, "--variants", ",".join(names), *args)
    assert report["verdict"] == "ok" and all("No schedule ran" in remark for remark in report["remarks"])
    assert [row["variant"] for row in report["searched"] if row["schedules"] > 0] == names
    return report


def assert_replays(contend, finding):
    again = check(contend, *shlex.split(finding["replay"])[2:], status=1)
    assert again["schedules"] == 1
    for key in "verdict", "message", "tasks", "steps", "replay":
        assert again[key] == finding[key]


def actions(finding):
    return "\n".join(f"{step['task']} {step['source']} {step['action']}" for step in finding["steps"])


# The subject, its verdict, and what its message and its steps must say.
MISTAKES = [
    (TWINS, "unlock", "race", r"twins.cpp:\d+ of Counter.count", r"rmw Counter.lock.held 1 -> 0 \(relaxed\)"),
    (TWINS, "dekker", "race", "Dekker.count", r"load Dekker.wants\[\d\] = 0 \(seq_cst\)  <- STALE"),
    (TWINS, "wake-up", "deadlock", "asleep", "falls asleep on Counter.lock.state = 2"),
    (TWINS, "waiter-count", "deadlock", "asleep", r"Counter.lock.(held = 1|waiters = 0 \S+)  <- STALE"),
    (TWINS, "aba", "invariant", "popped twice", r"rmw Stack.head\S* \{&Stack.nodes\[\d\]"),
    (TWINS, "mcs", "deadlock", "spins", r"store \w's stack-\d+ (0 -> 0|= 0) \(release\)"),
    (TWINS, "free", "race invariant", r"block\d", "frees block"),
    (TWINS, "dangling", "invariant", "use after free: A accesses block1 .* A freed at twins.cpp", "FREED"),
    (TWINS, "bytes", "race", r"Bytes.bytes\[\d\]", "RACE"),
    (TWINS, "strlen", "race", "Strings.text", "RACE"),
    (TWINS, "strcmp", "race", "Strings.text", "RACE"),
    (TWINS, "crash", "invariant", "null pointer", "FAILS"),
    (TWINS, "overflow", "invariant", "overflowed its stack", "FAILS"),
    (TWINS, "assertion", "invariant", "nowhere != nullptr", "FAILS"),
    (TWINS, "exception", "invariant", "too crowded", "FAILS"),
    (TWINS, "constructor", "invariant", "while the subject was built", ""),
    (WAITING, "notify", "deadlock", "lost|do not help", "falls asleep on Roles.filled"),
    (WAITING, "timeout", "invariant", "no item", "times out"),
    (WAITING, "spurious-wake", "invariant", "no item", "wakes up"),
    (WAITING, "lock-order", "deadlock", "asleep", r"falls asleep on TwoLocks.locks\[1\]"),
    (WAITING, "forgotten-unlock", "deadlock", "spins", "spins on ForgetsToUnlock.held"),
    (WAITING, "volatile", "race", r"PollsVolatile.serving", "RACE"),
    (THREADS, "shutdown", "deadlock", "asleep", "destroys the subject"),
    (THREADS, "drain", "invariant", "a job was dropped", "destroys the subject"),
    (THREADS, "server", "race", "Server.answer", r"starts \w"),
]


@pytest.mark.parametrize("file, name, verdicts, message, steps", MISTAKES, ids=[row[1] for row in MISTAKES])
def test_a_mistake_is_found_and_explained(contend, file, name, verdicts, message, steps):
    finding = check(contend, file, "--variants", f"broken-{name}", status=1)
    assert finding["verdict"] in verdicts.split() and re.search(message, finding["message"])
    assert re.search(steps, actions(finding)) and len(finding["steps"]) < 60
    if file != WAITING:
        assert_replays(contend, finding)


@pytest.mark.parametrize("file", [TWINS, WAITING, THREADS], ids=["twins", "waiting", "threads"])
def test_sound_subjects_pass(contend, file):
    sound = [name for name in subjects_of(file) if not re.search("broken|large", name)]
    passes(contend, file, sound, "--schedules", 1500)


@pytest.mark.parametrize("name", [name for name in subjects_of(LITMUS) if name.startswith("allowed")])
def test_an_outcome_that_cpp_allows_is_found(contend, name):
    assert "the weak outcome" in check(contend, LITMUS, "--variants", name, status=1)["message"]


def test_no_schedule_has_an_outcome_that_cpp_forbids(contend):
    forbidden = [name for name in subjects_of(LITMUS) if name.startswith("forbidden")]
    assert passes(contend, LITMUS, forbidden, "--preemptions", 3, "--plots", 12)["exhaustive"]
    passes(contend, LITMUS, forbidden, "--schedules", 4000)


def test_consumers_of_a_long_plot_get_all_the_items_that_they_need(contend):
    assert check(contend, WAITING, "--variants", "batches", "--replay", "clients:300001")["verdict"] == "ok"


def test_an_exhaustive_search_gets_through_spins(contend):
    assert passes(contend, TWINS, ["unlock", "mcs"], "--preemptions", 1, "--plots", 2)["exhaustive"]
    assert check(contend, TWINS, "--variants", "broken-dekker", "--exhaustive", status=1)["verdict"] == "race"


@pytest.mark.parametrize("name, verdict, message", [
    ("few_operations", "race", "Test.slots"),
    ("seq_cst_as_fence", "invariant", "a torn pair was accepted"),
    ("stale_rmw", "invariant", "the box was empty"),
    ("late_starter", "invariant", "B came between A's draws"),
])
def test_a_bug_of_a_public_history_is_found_and_its_fix_passes(contend, name, verdict, message):
    file = HISTORIES / f"{name}.cpp"
    finding = check(contend, file, status=1)
    assert finding["verdict"] == verdict and message in finding["message"] and len(finding["steps"]) < 60
    assert_replays(contend, finding)
    if "FIXED" in file.read_text():
        assert check(contend, file, "--cxxflags=-DFIXED", "--schedules", 4000)["verdict"] == "ok"


def test_the_search_goes_on_past_an_ignored_race(contend):
    file = HISTORIES / "discarded_read.cpp"
    offer = re.search(r"--ignore-race \S+", check(contend, file, status=1)["message"])[0].split()
    assert offer[1] == "discarded_read.cpp:19"
    finding = check(contend, file, *offer, status=1)
    assert finding["message"] == "a slot has two owners"
    assert_replays(contend, finding)
    fixed = contend("check", file, *offer, "--cxxflags=-DFIXED", "--schedules", 4000).stdout
    assert "Races at discarded_read.cpp:19 were ignored" in fixed
    assert check(contend, file, "--ignore-race", "other.cpp:19", status=1)["verdict"] == "race"


def test_a_seqlock_is_judged_by_its_protocol_once_its_race_is_ignored(contend):
    sound = (TWINS, "--variants", "broken-only-by-its-race")
    offer = re.search(r"--ignore-race \S+", check(contend, *sound, status=1)["message"])[0].split()
    assert check(contend, *sound, *offer, "--schedules", 5000)["verdict"] == "ok"
    assert "torn pair" in check(contend, TWINS, "--variants", "broken-seqlock", *offer, status=1)["message"]


def test_a_large_subject_is_restored_between_schedules(contend):
    assert check(contend, TWINS, "--variants", "large-table", "--schedules", 100)["verdict"] == "ok"


def test_operations_set_the_length_of_the_plots(contend):
    ring = HISTORIES / "few_operations.cpp"
    assert check(contend, ring, "--operations", 64, "--schedules", 5000)["verdict"] == "ok"
    assert_replays(contend, check(contend, ring, "--operations", 65, status=1))
    bounds = contend("check", ring, "--preemptions", 1, "--operations", 2).stdout
    assert re.search(r"exhaustive up to 1 preemption on 4 plots .* [234] clients and 2 operations", bounds)


@pytest.mark.parametrize("case, status, words", [
    ("long-loops", 0, "ok:"),
    ("many-threads", 0, "ok:"),
    ("guarding-timeout", 0, "ok:"),
    ("lost-update", 1, "counter == 2"),
    ("late-race", 1, "race: .* of guarded"),
    ("polls-for-ever", 1, "livelock"),
    ("too-many-threads", 2, "more than 32 threads"),
    ("too-long", 2, "fewer rounds"),
])
def test_a_program_is_checked_as_it_is(contend, case, status, words):
    lengths = {"long-loops": ["--schedules", 8], "too-long": ["--budget", "200ms"]}
    length = lengths.get(case, ["--schedules", 500])
    done = contend("check", PROGRAM, *length, env={"CASE": case}, status=status)
    assert re.search(words, done.stdout + done.stderr)


@pytest.mark.parametrize("name, words", [("operation", "livelock: a task runs on without touching"),
                                         ("constructor", "while the subject was built: the code runs on"),
                                         ("audit", "at rest: the code runs on")])
def test_a_hang_does_not_outlast_the_budget(contend, name, words):
    done = contend("check", HANGS, "--variants", name, "--budget", "100ms", status=1)
    assert words in done.stdout + done.stderr


def test_a_check_that_saw_no_access_is_no_pass(contend):
    done = contend("check", HANGS, "--variants", "unseen", "--schedules", 50, status=2)
    assert "no access to memory was seen" in done.stderr


def test_a_finding_does_not_depend_on_jobs(contend):
    one, three = (check(contend, TWINS, "--variants", "broken-aba", "--jobs", n, status=1) for n in (1, 3))
    assert one == three


def test_a_warning_limits_a_pass_and_flags_are_replayed(contend, tmp_path):
    file = tmp_path / "my subject.cpp"
    file.write_text('#include <atomic>\n#include <contend/subject.hpp>\nextern "C" int getpid();\n'
                    "struct Calls {\n  std::atomic<int> calls;\n"
                    "  void operation(contend::Client&) {\n"
                    "    contend::expect(getpid() + calls > LOWEST, \"low\");\n  }\n"
                    '};\nCONTEND_SUBJECT(Calls, "calls");\n')
    done = contend("check", file, "--cxxflags=-DLOWEST=0", "--schedules", 10)
    assert "getpid" in done.stderr and re.search(r"This pass is limited.*getpid", done.stdout, re.S)
    assert_replays(contend, check(contend, file, "--cxxflags=-DLOWEST=2000000000 -O1", status=1))


def test_queues_from_debian_pass(contend):
    report = check(contend, QUEUES, "--variants", "boost-spsc,readerwriterqueue,atomic-queue,xenium-vyukov",
                   "--schedules", 3000)
    assert report["verdict"] == "ok" and report["schedules"] == 12000


@pytest.mark.parametrize("name", ["boost-queue", "boost-stack"])
def test_boost_reads_nodes_that_another_thread_may_be_reusing(contend, name):
    """It discards such a read when its CAS fails, but to C++ the read is a data race all the same."""
    finding = check(contend, QUEUES, "--variants", name, status=1)
    assert finding["verdict"] == "race" and re.search(r"'s read at .* of block\d", finding["message"])


@pytest.mark.parametrize("machine", [["--duration", "10ms"], [*NOTEBOOK, "--duration", "200us"]],
                         ids=["native", "sim"])
def test_queues_from_debian_are_swept(contend, machine):
    done = contend("sweep", QUEUES, "--clients", "2,4", "--repeats", 1, *machine, "--format", "json")
    result = json.loads(done.stdout)
    assert result["columns"] == ["clients", *subjects_of(QUEUES)]
    assert all(cell > 0 for row in result["rows"] for cell in row)


def test_a_loaded_variant_shows_the_store_that_lost_a_wake_up(contend, tmp_path):
    raising = "    node.waiting.store(true, Order::relaxed);\n"
    linking = "    nodes_[before].next.store(me.number, Order::release);\n"
    file = tmp_path / "mcs.cpp"
    sound = (TESTS / "released/variant-mcs.cpp").read_text()
    file.write_text(sound.replace(raising, "").replace(linking, linking + raising))
    findings = [check(contend, "wal", "--load", file, "--variants", "mcs", "--budget", "100s", "--seed", seed,
                      status=1) for seed in (1, 2, 3, 4)]
    for finding in findings:
        assert finding["verdict"] == "deadlock" and len(finding["steps"]) < 60
        assert re.search(r"store (McsNode\S*waiting) \d -> 0 .*store \1 0 -> 1", actions(finding), re.S)
    # In some schedules the third task queues behind the other two, and then it does play a part.
    assert any("plays no part" in actions(finding) for finding in findings)
    assert_replays(contend, findings[0])


@pytest.mark.parametrize("args, words", [
    ("--variants decker", "did you mean 'dekker'"),
    ("--bug LW-1", "only to the engine"),
    ("--load other.cpp", "leave it out"),
    ("--replay clients:1", "one subject"),
    ("--ignore-race twins.cpp", "FILE:LINE"),
])
def test_a_bad_request_names_the_remedy(contend, args, words):
    assert words in contend("check", TWINS, *args.split(), status=2).stderr
