"""A simulated server gives the same rows each time, no figure when it fails, and leaves nothing behind."""
import json
import signal
import subprocess
from pathlib import Path

import pytest

from servers import eventually, processes_in

FAULTS = Path(__file__).with_name("faults.patch")
SMALL = ["--workload", "tpcb", "--set", "scale=2", "--clients", "1,6", "--repeats", 2, "--duration", "4ms"]


def points_in(file):
    return json.loads(file.read_text())["points"]


def test_jobs_and_shards_give_the_same_runs(run, command, tmp_path):
    run(*SMALL, "--out", "whole.json")
    for shard in (1, 2):
        run(*SMALL, "--shard", f"{shard}/2", "--out", f"{shard}.json")
    subprocess.run([command[0][0], "merge", "1.json", "2.json", "--out", "merged.json"], cwd=tmp_path,
                   check=True)
    command[0][-1] = "2"
    run(*SMALL, "--out", "parallel.json")
    run(*SMALL, "--seed", 2, "--out", "reseeded.json")
    whole = points_in(tmp_path / "whole.json")
    assert points_in(tmp_path / "merged.json") == points_in(tmp_path / "parallel.json") == whole
    assert points_in(tmp_path / "reseeded.json")[1]["latency_ms"] != whole[1]["latency_ms"]


def test_a_matched_sweep_passes_through_its_point_and_can_be_posted(run, command, tmp_path):
    mail = run("--patch", FAULTS, "--match", "1=20000", "--clients", 1, "--repeats", 1, "--format", "mail",
               "--out", "matched.json", "--report", "report").stdout
    assert points_in(tmp_path / "matched.json")[0]["tps"] == pytest.approx(20000, rel=0.03)
    for words in ("simulated", "the kernel's own locks", "Model range", "faults.patch"):
        assert words in " ".join(mail.split())
    assert all("| pg" in line or "| faults" in line for line in mail.splitlines() if "| CPU" in line)
    assert "simulated" in (tmp_path / "report" / "index.html").read_text()


@pytest.mark.parametrize("fault, cause", [
    ("crash", "terminated by signal 11"), ("panic", "this is a planted panic"), ("sleep", "stalled"),
    ("lose", "the audit failed")])
def test_a_faulty_server_gives_no_figure(run, fault, cause):
    done = run("--patch", FAULTS, "--set", f"test.fault={fault}", "--workload", "tpcb", "--clients", 2,
               "--repeats", 1, "--duration", "20ms", "--format", "json", status=1)
    [[_, plain, faulty]] = json.loads(done.stdout)["rows"]
    assert plain > 0 and faulty is None
    assert cause in done.stderr
    assert fault == "lose" or "The server's log ends" in done.stderr


def test_a_failed_transaction_gives_no_figure(run, tmp_path):
    (tmp_path / "clash.sql").write_text(
        "BEGIN ISOLATION LEVEL REPEATABLE READ;\nUPDATE pgbench_branches SET bbalance = 1;\nCOMMIT;")
    done = run("--script", "clash.sql", "--clients", "1,4", "--repeats", 1, "--duration", "2ms",
               "--format", "json", status=1)
    assert [row[1] is None for row in json.loads(done.stdout)["rows"]] == [False, True]
    assert "serializ" in done.stderr


@pytest.mark.parametrize("script, args, cause", [
    ("SELECT * FROM nowhere;", [], 'relation "nowhere" does not exist'),
    ("SELECT 1;\n\\shell true", [], "\\shell in line 2 of mine.sql"),
    ("COPY (SELECT 1) TO PROGRAM 'cat';", [], "the shell command cat cannot be simulated"),
    ("SELECT 1;", ["--patch", FAULTS, "--set", "test.fault=syscall"],
     "a call of syscall cannot be simulated"),
    ("SELECT 1;", ["--build", "/usr"], "--build cannot be simulated"),
    ("SELECT 1;", ["--set", "machine.access_ns=2"], "set machine.server_instruction_ns instead"),
    ("SELECT 1;", ["--set", "machine.instruction_ns=2"], "has no effect on real PostgreSQL"),
    ("SELECT 1;", ["--set", "threads=2"], "threads cannot be simulated")])
def test_what_cannot_run_is_refused_by_name(run, tmp_path, script, args, cause):
    (tmp_path / "mine.sql").write_text(script)
    assert cause in run("--script", "mine.sql", "--clients", 1, "--duration", "20ms", *args, status=2).stderr


def test_a_plan_that_is_too_large_is_refused(run):
    done = run("--clients", 1, "--set", "shared_buffers=4TB", "--set", "scale=20000", status=3)
    assert "GB of memory" in done.stderr


@pytest.mark.parametrize("stop, status", [(signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)])
def test_stopping_contend_leaves_no_process_or_shared_memory(command, scratch, stop, status):
    words, environment = command
    with subprocess.Popen([*words, "--clients", "30", "--duration", "1h"], env=environment) as contend:
        try:
            assert eventually(lambda: len(processes_in(scratch)) > 35)
            mappings = "".join(Path(f"/proc/{pid}/maps").read_text() for pid in processes_in(scratch))
            assert "contend-board" in mappings and "/dev/shm" not in mappings and "SYSV" not in mappings
            contend.send_signal(stop)
            assert contend.wait(60) == status
        finally:
            contend.kill()
    assert eventually(lambda: not processes_in(scratch))
    assert stop == signal.SIGKILL or not list(scratch.iterdir())
