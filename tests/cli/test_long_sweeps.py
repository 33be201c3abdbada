"""A night's sweep cannot be lost: signals, a full disk, resuming and shards, on the simulated machine."""
import fcntl
import json
import os
import pty
import re
import resource
import signal
import subprocess
import time

import pytest
from result_files import ROOT, valid

SWEEP = "sweep retag --machine i7-1165g7 --clients 1,4 --duration 5ms".split()
LONG = [*SWEEP, "--repeats", "6"]


def runs_in(path):
    return sum(len(point["runs"]) for point in valid(path.read_text())["points"])


@pytest.fixture(scope="module")
def unbroken(contend):
    return contend(*LONG, "--format", "json").stdout


def assert_resumes(contend, out, unbroken):
    saved = runs_in(out)
    assert 0 < saved < 24 and "Incomplete" in contend("show", out).stdout
    assert f"{saved} of 24 runs are saved" in contend(*LONG, "--out", out, "--resume").stderr
    assert out.read_text() == unbroken and os.listdir(out.parent) == [out.name]


@pytest.mark.parametrize("how, status", [(signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)])
def test_a_stopped_sweep_resumes_to_the_same_bytes(contend, binary, unbroken, tmp_path, how, status):
    out = tmp_path / "r.json"
    with subprocess.Popen([binary, *LONG, "--jobs", "1", "--out", out], stderr=subprocess.DEVNULL) as sweep:
        while not out.exists() and sweep.poll() is None:
            time.sleep(0.001)
        sweep.send_signal(how)
    assert sweep.returncode == status
    assert_resumes(contend, out, unbroken)


def test_a_full_disk_leaves_a_valid_file(contend, binary, unbroken, tmp_path):
    out = tmp_path / "r.json"
    room = len(unbroken) * 3 // 4
    done = subprocess.run([binary, *LONG, "--out", out], capture_output=True, text=True, timeout=120,
                          preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))
    assert done.returncode == 3 and "--resume" in done.stderr
    assert_resumes(contend, out, unbroken)


@pytest.mark.parametrize("options, message", [
    ([], "--force"), (["--resume", "--seed", "2"], "seed is 1, not 2"), (["--resume", "--force"], "one of"),
    (["--resume", "--set", "work=1us"], "another plan"), (["--force", "--shard", "3/2"], "--shard"),
])
def test_a_saved_sweep_is_not_overwritten(contend, unbroken, tmp_path, options, message):
    out = tmp_path / "r.json"
    out.write_text(unbroken)
    assert message in contend(*LONG, "--out", out, *options, status=2).stderr
    assert out.read_text() == unbroken


def test_resuming_and_merging_keep_what_the_user_added(contend, tmp_path):
    for shard in (1, 2):
        out = tmp_path / f"{shard}.json"
        command = [*SWEEP, "--repeats", 1, "--shard", f"{shard}/2", "--out", out, "--resume"]
        contend(*command)
        saved = json.loads(out.read_text())
        saved["points"][0].update(remark="mine", runs=[])
        out.write_text(json.dumps({**saved, "notes": [f"Note {shard}."], "ticket": 7}))
        contend(*command)
    merged = json.loads(contend("merge", "1.json", "2.json", "--format", "json", cwd=tmp_path).stdout)
    assert merged["notes"][-2:] == ["Note 1.", "Note 2."]
    assert merged["ticket"] == 7 and merged["points"][0]["remark"] == "mine"


@pytest.mark.parametrize("command", ["merge", "import"])
def test_force_does_not_replace_the_file_of_a_running_sweep(contend, unbroken, tmp_path, command):
    (tmp_path / "r.json").write_text("running")
    (tmp_path / "link.json").symlink_to("r.json")
    with open(tmp_path / "r.json.journal", "w") as journal:
        fcntl.flock(journal, fcntl.LOCK_EX)
        for out in ("r.json", "link.json"):
            done = contend(command, "-", "--out", out, "--force", input=unbroken, cwd=tmp_path, status=2)
            assert "a running sweep is writing" in done.stderr
    assert (tmp_path / "r.json").read_text() == "running"
    contend(command, "-", "--out", "r.json", "--force", input=unbroken, cwd=tmp_path)


def test_the_report_is_written_though_nobody_reads_the_table(binary, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([binary, *SWEEP, "--repeats", "1", "--report", tmp_path], stdout=writer,
                          stderr=subprocess.DEVNULL, timeout=120)
    os.close(writer)
    assert (tmp_path / "index.html").exists() and done.returncode == -signal.SIGPIPE


@pytest.fixture(scope="module")
def whole(contend):
    return contend(*SWEEP[:-2], "--repeats", 2, *SWEEP[-2:], "--format", "json").stdout


@pytest.fixture
def recipe(binary, tmp_path):
    """Runs the script under a heading of the manual, with shell scripts in place of some programs."""
    def run(heading, **programs):
        for name, body in programs.items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
            (tmp_path / name).chmod(0o755)
        page = (ROOT / "docs/long-sweeps.md").read_text()
        script = re.search(f"### {heading}\n.*?```sh\n(.*?)```", page, re.S)[1]
        return subprocess.run(["sh", "-ec", script], cwd=tmp_path, check=True, capture_output=True, text=True,
                              env={"PATH": f"{tmp_path}:{binary.parent}:/usr/bin:/bin", "HOME": tmp_path},
                              timeout=120)

    return run


def test_the_recipe_for_several_hosts_resumes_each_shard_on_its_host(recipe, whole, tmp_path):
    ssh = 'mkdir -p "$1" && cd "$1" && shift && exec "$@"'
    recipe("GNU parallel on several hosts", ssh=ssh)
    (tmp_path / "retag.json").unlink()
    assert recipe("GNU parallel on several hosts", ssh=ssh).stderr.count("4 of 4 runs are saved") == 2
    assert (tmp_path / "retag.json").read_text() == whole


def test_the_recipe_for_slurm_merges_whatever_happened_on_whichever_cluster(recipe, whole, tmp_path):
    recipe("Slurm", sbatch="""case $1 in
        --parsable) for n in 1 2 3 4; do SLURM_ARRAY_TASK_ID=$n sh "$2" >&2; done; echo '7;cluster' ;;
        --dependency=afterany:7) eval "$4" ;;
        esac""")
    assert (tmp_path / "retag.json").read_text() == whole


def test_the_recipe_for_gnu_parallel(contend, recipe, whole, tmp_path):
    recipe("GNU parallel")
    assert (tmp_path / "retag.json").read_text() == whole

    some = ["part1.json", "part2.json", "part4.json"]
    gaps = contend("merge", *some, cwd=tmp_path, status=2).stderr
    assert "shard 3/4" in gaps and "one-lock with 4 clients" in gaps
    assert "Incomplete" in contend("merge", *some, "--partial", cwd=tmp_path).stdout
    (tmp_path / "other.json").write_text(whole.replace('"seed": 1,', '"seed": 2,'))
    assert "another plan" in contend("merge", *some, "other.json", cwd=tmp_path, status=2).stderr


def test_progress_is_a_bar_only_on_a_terminal(contend, binary):
    assert "\r" not in contend(*SWEEP).stderr
    ours, theirs = pty.openpty()
    subprocess.run([binary, *SWEEP], stdout=subprocess.DEVNULL, stderr=theirs, timeout=120, check=True,
                   env={**os.environ, "TERM": "xterm"})
    assert re.search(rb"\rretag \[[# ]+\] 0/\d+ runs", os.read(ours, 65536))
    os.close(ours)
    os.close(theirs)
