"""Follows docs/tutorial.md as a new user would, and the links between the pages of the manual."""
import os
import re
import subprocess
from pathlib import Path

import pytest

DOCS = Path(__file__).resolve().parents[2] / "docs"
SECTIONS = dict(re.findall(r"^## (.*?)\n(.*?)(?=^## |\Z)", (DOCS / "tutorial.md").read_text(), re.M | re.S))


@pytest.fixture
def follow(binary, tmp_path):
    """Saves a section's files, runs its commands, looks for its charts, and returns the output."""
    def run(heading):
        section = SECTIONS[heading]
        for name, text in re.findall(r"Save \w+ as `(\S+)`:\n\n```\w+\n(.*?)```", section, re.S):
            (tmp_path / name).write_text(text)
        script = "".join(re.findall(r"```sh\n(.*?)```", section, re.S))
        done = subprocess.run(["sh", "-ec", script], cwd=tmp_path, capture_output=True, text=True,
                              env={**os.environ, "PATH": f"{binary.parent}:{os.environ['PATH']}"},
                              timeout=300)
        assert done.returncode == 0, done.stdout + done.stderr
        charts = re.findall(r"`(\S+\.png)`", section)
        assert charts and all((tmp_path / chart).read_bytes().startswith(b"\x89PNG") for chart in charts)
        return done.stdout

    return run


def test_every_section_is_followed():
    assert list(SECTIONS) == ["A patch idea", "A workload", "A lock of your own"]


def test_a_patch_idea(follow, tmp_path):
    shown = follow("A patch idea")
    assert "ok: no violation" in shown and "private-count / master" in shown and "model range" in shown
    assert "To repeat it:" in shown and (tmp_path / "idea/why-flame.svg").exists()


def test_a_workload(follow):
    assert "pg18 / pg17" in follow("A workload")


def test_a_lock_of_your_own(follow, contend, tmp_path):
    shown = follow("A lock of your own")
    assert "ok: no violation" in shown and "Counter.lock.serving_" in shown and "ticket / mutex" in shown
    source = tmp_path / "counter.cpp"
    source.write_text(source.read_text().replace("memory_order_release", "memory_order_relaxed"))
    failure = contend("check", source, "--variants", "ticket", status=1).stdout
    assert failure.startswith("race") and "Counter.count" in failure


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_in_the_manual_leads_somewhere():
    broken = []
    for page in [DOCS.parent / "README.md", *DOCS.glob("*.md")]:
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
            target = page.parent / file if file else page
            if not target.exists() or anchor and anchor not in anchors(target):
                broken.append(f"{page.name}: {file}#{anchor}")
    assert broken == []
