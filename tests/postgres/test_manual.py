"""The commands with which the README and the tutorial open show a clear effect."""
import json
import re
import shlex
import subprocess

from manual import DOCS, follow


def test_one_constant(command, tmp_path):
    words, environment = command
    shown = follow("One constant in PostgreSQL", words[0], tmp_path, environment)
    ratio = json.loads((tmp_path / "wal.json").read_text())["points"][-1]["ratio"]
    assert ratio["value"] > 1.5 and ratio["significant"]
    assert "WALInsert" in shown and "ok: no violation" in shown and "To repeat it:" in shown


def test_the_first_command_of_the_readme(command):
    words, environment = command
    line = re.search(r"^scripts/contend (.*?[^\\])$", (DOCS.parent / "README.md").read_text(), re.M | re.S)[1]
    shown = subprocess.check_output([words[0], *shlex.split(line.replace("\\\n", "")), "--format", "json"],
                                    cwd=DOCS.parent, env=environment, timeout=900)
    ratio = json.loads(shown)["points"][-1]["ratio"]
    assert ratio["value"] > 2 and ratio["significant"]
