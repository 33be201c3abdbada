"""The manual page and the bash completion, as installing makes them from the binary."""
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

PACKAGING = Path(__file__).resolve().parents[2] / "packaging"


@pytest.fixture(scope="module")
def made(binary, tmp_path_factory):
    folder = tmp_path_factory.mktemp("help")
    for kind in ("manual", "completion"):
        subprocess.run([sys.executable, PACKAGING / f"{kind}.py", binary, folder / kind], check=True)
    return folder


def test_the_manual_has_every_command_and_option(contend, made):
    manual = (made / "manual").read_text().replace("\\-", "-")
    commands = json.loads(contend("describe").stdout)["commands"]
    assert {"sweep", "micro"} < {command["name"] for command in commands}
    for command in commands:
        section = manual.split(f".SS \\&contend {command['name']} ")[1].split("\n.SS")[0]
        shown = contend(command["name"], "--help").stdout
        names = [name for option in command["options"] for name in option["names"]]
        assert [name for name in names if name not in section or name not in shown] == []


def test_the_manual_says_what_each_setting_means(made):
    settings = (made / "manual").read_text().split(".SH SETTINGS")[1].split(".SH")[0]
    assert "shared_buffers" in settings and "\\&" not in settings.splitlines()


@pytest.mark.parametrize("line, expected", [
    ("contend sw", ["sweep"]),
    ("contend sweep ret", ["retag"]),
    ("contend sweep retag --mach", ["--machine"]),
    ("contend sweep retag --machine grav", ["graviton2", "graviton3"]),
    ("contend sweep retag --variants two-lock,o", ["two-lock,one-lock"]),
    ("contend sweep wal --variants slots:7", ["7"]),
    ("contend sweep wal --with retag=o", ["one-lock"]),
    ("contend sweep wal --with rel", []),
    ("contend list mach", ["machines"]),
    ("contend micro --benchmark_fi", ["--benchmark_filter="]),
    ("contend check --bug SP", ["SPIN-1"]),
    ("contend pg --set sh", []),
    ("contend import ", []),
    ("contend sweep wal --stat sec", ["second-best"]),
    ("contend doctor --format=mar", ["markdown"]),
    ("contend sweep retag --out ret", []),
    ("contend report ", []),
    ("contend '$(exit) ]' --", []),
])
def test_completion(made, line, expected):
    script = 'source "$0"; COMP_LINE=$1; COMP_POINT=${#1}; _contend; echo "${COMPREPLY[@]}"'
    done = subprocess.run(["bash", "-c", script, made / "completion", line], capture_output=True, text=True)
    assert (done.stdout.split(), done.stderr) == (expected, "")


def test_no_page_holds_a_placeholder():
    for page in [PACKAGING.parent / "README.md", *(PACKAGING.parent / "docs").glob("*.md")]:
        assert not re.search(r"@[A-Z0-9]+@", page.read_text()), page
