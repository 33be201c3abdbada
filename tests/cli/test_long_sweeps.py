"""A night's sweep cannot be lost: signals, a full disk, resuming and shards, on the simulated machine."""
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


def test_the_recipe_for_gnu_parallel(contend, binary, tmp_path):
    page = (ROOT / "docs/long-sweeps.md").read_text()
    recipe = re.search(r"### GNU parallel\s+```sh\n(.*?)```", page, re.S)
    subprocess.run(["sh", "-ec", recipe[1]], cwd=tmp_path, check=True, capture_output=True, timeout=120,
                   env={"PATH": f"{binary.parent}:{os.environ['PATH']}", "HOME": tmp_path})
    whole = contend(*SWEEP[:-2], "--repeats", 2, *SWEEP[-2:], "--format", "json").stdout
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
