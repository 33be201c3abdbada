"""Follows docs/tutorial.md as a new user would, and the links between the pages of the manual."""
import re

from manual import DOCS, TUTORIAL, follow


def test_every_section_is_followed():
    """tests/postgres follows the first."""
    assert list(TUTORIAL) == ["One constant in PostgreSQL", "A lock of your own", "A patch idea"]


def test_a_patch_idea(binary, tmp_path):
    shown = follow("A patch idea", binary, tmp_path)
    assert "ok: no violation" in shown and "private-count / master" in shown and "model range" in shown


def test_a_lock_of_your_own(binary, contend, tmp_path):
    shown = follow("A lock of your own", binary, tmp_path)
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
