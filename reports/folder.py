"""Writes a report into its folder. All is drawn before anything is written; files are replaced whole."""
from __future__ import annotations

import itertools
import os
import re
from pathlib import Path

from .documents import Document
from .page import chart_file, render_page
from .sections import Section, make_sections


def write_folder(documents: list[Document], folder: Path) -> Path:
    """Returns the path of the page."""
    sections = make_sections(documents)
    _name_safely(sections)
    folder.mkdir(parents=True, exist_ok=True)
    for section in sections:
        for chart in section.charts:
            _replace(folder / f"{chart_file(section, chart)}.svg", chart.svg)
            _replace(folder / f"{chart_file(section, chart)}.png", chart.png)
    page = folder / "index.html"
    _replace(page, render_page(sections).encode())
    return page


def _name_safely(sections: list[Section]) -> None:
    """Names come from users' files: none may leave the folder, need quoting, or be used twice."""
    taken: set[str] = set()
    for section in sections:
        stem = re.sub(r"[^a-z0-9_]+", "-", section.name.lower())[:80].strip("-") or "result"
        candidates = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
        section.name = next(name for name in candidates if name not in taken)
        taken.add(section.name)


def _replace(path: Path, contents: bytes) -> None:
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_bytes(contents)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
