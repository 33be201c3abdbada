"""Draws a report into a new folder, from which src/report/report_folder.cpp copies it to the user's."""
from __future__ import annotations

import base64
import itertools
import re
import sys
from pathlib import Path

import jinja2

from .canvas import Chart, house_style
from .load_chart import load_chart
from .painter import drawn_columns
from .palette import Palette
from .profile_charts import profile_charts
from .result_charts import reproduction_charts, result_charts
from .view import Section, read_sections


def run(view_file: str, out: str) -> int:
    """The entry point for `contend report`. Returns one of contend's exit statuses."""
    try:
        write_folder(read_sections(Path(view_file).read_text(encoding="utf-8")), Path(out))
    except OSError as error:
        print(f"contend: cannot write to {out}: {error.strerror}; set TMPDIR to a folder with room",
              file=sys.stderr)
        return 3
    except KeyboardInterrupt:
        return 130
    return 0


def write_folder(sections: list[Section], folder: Path) -> None:
    _name_safely(sections)
    palette = Palette([column.variant for column in drawn_columns(section.curves)]
                      + [run.variant for run in section.profiles] for section in sections)
    with house_style():
        charts = {section.name: _draw(section, palette) for section in sections}
    templates = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True,
                                   undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    templates.filters["base64"] = lambda data: base64.b64encode(data).decode()
    page = templates.get_template("page.html").render(sections=sections, charts=charts)

    folder.mkdir()
    for name in charts:
        for chart in charts[name]:
            (folder / f"{name}-{chart.kind}.svg").write_bytes(chart.svg)
            (folder / f"{name}-{chart.kind}.png").write_bytes(chart.png)
    (folder / "index.html").write_bytes(page.encode() + b"\n")


def _draw(section: Section, palette: Palette) -> list[Chart]:
    if section.profiles:
        return list(profile_charts(section.heading, section.profiles, palette))
    if section.published:
        return list(reproduction_charts(section.curves, section.published, palette))
    return [*load_chart(section.heading, section.loads), *result_charts(section.curves, palette)]


def _name_safely(sections: list[Section]) -> None:
    """Names come from users' files. None may leave the folder, need quoting, or be used twice."""
    taken: set[str] = set()
    for section in sections:
        stem = re.sub(r"[^a-z0-9_]+", "-", section.name.lower())[:80].strip("-") or "result"
        candidates = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
        section.name = next(name for name in candidates if name not in taken)
        taken.add(section.name)
