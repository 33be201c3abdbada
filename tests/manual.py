"""Follows a part of the manual as a new user would."""
import os
import re
import subprocess
from pathlib import Path

DOCS = Path(__file__).resolve().parents[1] / "docs"
TUTORIAL = dict(re.findall(r"^## (.*?)\n(.*?)(?=^## |\Z)", (DOCS / "tutorial.md").read_text(), re.M | re.S))


def follow(heading, binary, folder, environment=os.environ):
    """Saves the files of a section of the tutorial, runs its commands, and looks for its charts."""
    section = TUTORIAL[heading]
    for name, text in re.findall(r"Save \w+ as `(\S+)`:\n\n```\w+\n(.*?)```", section, re.S):
        (folder / name).write_text(text)
    script = "".join(re.findall(r"```sh\n(.*?)```", section, re.S))
    done = subprocess.run(["sh", "-ec", script], cwd=folder, capture_output=True, text=True, timeout=900,
                          env={**environment, "PATH": f"{Path(binary).parent}:{os.environ['PATH']}"})
    assert done.returncode == 0, done.stdout + done.stderr
    charts = re.findall(r"`(\S+\.png)`", section)
    assert charts and all((folder / chart).read_bytes().startswith(b"\x89PNG") for chart in charts)
    return done.stdout
