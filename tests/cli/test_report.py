"""`contend report`: finding Python, reading files as the other commands do, and refusing early."""
import html
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
TABLE = {"Columns": ["master", "Clients"], "Rows": [["1200", 1], [], [2300, 2]]}


@pytest.fixture
def saved(tmp_path):
    path = tmp_path / "night run.json"
    path.write_text(json.dumps(TABLE), encoding="utf-16")
    return path


def test_a_copied_binary_reports_from_any_folder(binary, saved, tmp_path):
    shutil.copy(binary, tmp_path / "contend")
    (tmp_path / "json.py").write_text("raise SystemExit('a module of the working folder was run')")
    (tmp_path / "scratch").mkdir()
    subprocess.run(["./contend", "report", saved.name, "--out", "a/b"], cwd=tmp_path, check=True,
                   env={"PATH": sys.exec_prefix + "/bin", "TMPDIR": str(tmp_path / "scratch")})
    assert "2300 transactions per second, from master" in (tmp_path / "a/b/index.html").read_text()
    assert (tmp_path / "a/b/night-run-throughput.svg").exists()
    assert not list((tmp_path / "scratch").iterdir())


def test_standard_input_is_read(contend, tmp_path):
    done = contend("report", "-", "--out", tmp_path, input=json.dumps(TABLE))
    assert done.stdout == "" and "index.html" in done.stderr
    assert (tmp_path / "standard-input-throughput.png").exists()


def test_without_matplotlib_it_says_what_to_install(contend, saved, tmp_path):
    (tmp_path / "matplotlib.py").write_text("raise ImportError")
    for chosen in ("", sys.executable):
        env = {"PYTHONPATH": str(tmp_path), "CONTEND_PYTHON": chosen}
        done = contend("report", saved, "--out", tmp_path / "out", env=env, status=3)
        assert "apt install python3-matplotlib" in done.stderr


@pytest.mark.parametrize("text", ['{"columns": ["clients", "a"], "ro', '{"format": "contend-profile"}',
                                  '{"format": "contend-profile", "profiles": [{"variant": 1}]}',
                                  '{"format": "contend-reproduction", "tables": [[]]}',
                                  '{"format": "contend-reproduction", "version": 2}'])
def test_one_bad_file_writes_nothing(contend, saved, tmp_path, text):
    (tmp_path / "bad.json").write_text(text)
    done = contend("report", saved, "bad.json", "--out", "out", cwd=tmp_path, status=2)
    assert "contend: bad.json" in done.stderr and "Traceback" not in done.stderr
    assert not (tmp_path / "out").exists()


def test_a_file_in_the_way_of_the_folder_is_kept(contend, saved):
    before = saved.read_bytes()
    assert "choose another folder" in contend("report", saved, "--out", saved, status=2).stderr
    assert saved.read_bytes() == before


def test_files_and_folder_are_required(contend, saved):
    assert "--out" in contend("report", saved, status=2).stderr
    assert "FILE" in contend("report", "--out", saved.parent, status=2).stderr


def test_the_package_starts_the_binary(binary, tmp_path):
    (tmp_path / "bare.json").write_text('{"columns": ["clients", "a"], "rows": [[1, 5]]}')
    subprocess.run([sys.executable, "-m", "reports", tmp_path / "bare.json", "--out", tmp_path], cwd=ROOT,
                   check=True, env={"PATH": str(binary.parent)})
    assert (tmp_path / "bare-throughput.svg").exists()


@pytest.mark.parametrize("command, kept, chart", [
    (("profile", "retag", "--machine", "i7-1165g7", "--duration", "1ms"), "profile.json", "profile-time"),
    (("reproduce", "own.json", "--no-fit"), "reproduction.json", "own-throughput")])
def test_a_command_reports_in_one_step(contend, tmp_path, command, kept, chart):
    table = json.loads((ROOT / "results/published/retag-i7-1165g7-128mb.json").read_text())
    (tmp_path / "own.json").write_text(json.dumps({**table, "id": "own", "rows": table["rows"][:2]}))
    assert not contend(*command, "--report", "own.json", cwd=tmp_path, status=2).stdout
    contend(*command, "--report", "out", cwd=tmp_path)
    assert {"index.html", kept, f"{chart}.png"} <= {file.name for file in (tmp_path / "out").iterdir()}


def test_a_saved_profile_is_reported_with_the_findings_of_its_run(contend, tmp_path):
    contend("profile", "release", "--variants", "pg19+wal=slots-atomic:64", "--workload", "insert-1000",
            "--machine", "xeon-8275cl-2s", "--clients", 32, "--duration", "10ms", "--set", "scale=1",
            "--out", tmp_path / "p.json")
    contend("report", tmp_path / "p.json", "--out", tmp_path)
    findings = json.loads((tmp_path / "p.json").read_text())["findings"]
    page = html.unescape((tmp_path / "index.html").read_text())
    assert any("spinning on" in finding for finding in findings)
    assert [finding for finding in findings if finding not in page] == []
