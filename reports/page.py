"""index.html: one file that needs no other, no script and no network. All text passes through `escape`."""
from __future__ import annotations

import base64
from html import escape

from .canvas import Chart
from .sections import Section
from .tables import Cell, Table

_CSS = """
:root { --ink: #1f2933; --muted: #5b6673; --rule: #e3e7eb; --wash: #f5f7f9; }
* { box-sizing: border-box; }
body { margin: 0; color: var(--ink); background: #fff; font: 16px/1.55 system-ui, sans-serif; }
main { max-width: 58rem; margin: 0 auto; padding: 2.5rem 1.25rem 4rem; overflow-wrap: anywhere; }
h1 { margin: 0; color: var(--muted); font-size: .85rem; letter-spacing: .09em; text-transform: uppercase; }
h2 { margin: 0; font-size: 1.7rem; line-height: 1.25; }
h3 { margin: 2rem 0 .5rem; font-size: 1rem; }
a { color: #0b5fa5; }
nav ol { margin: 1rem 0 0; padding-left: 1.5rem; }
nav li { margin: .15rem 0; }
nav span, .conditions, figcaption, dt, small { color: var(--muted); }
nav span { margin-left: .4rem; font-size: .9rem; }
section { margin-top: 1rem; }
nav ~ section { margin-top: 3rem; padding-top: 2rem; border-top: 2px solid var(--ink); }
.conditions { margin: .2rem 0 0; }
.badge { padding: .15rem .5rem; border: 1px solid #e0b341; border-radius: .35rem; background: #fff1c9;
  color: #6b4700; font-size: .75rem; letter-spacing: .04em; text-transform: uppercase;
  vertical-align: middle; }
.finding { margin: 1.25rem 0; font-size: 1.12rem; }
figure { margin: 1.75rem 0; break-inside: avoid; }
figure img { display: block; width: 100%; height: auto; border: 1px solid var(--rule); border-radius: .5rem; }
figcaption { margin: .35rem 0; font-size: .82rem; }
img + figcaption { text-align: right; }
.scroll { overflow-x: auto; }
table { min-width: 60%; border-collapse: collapse; font-size: .9rem; font-variant-numeric: tabular-nums; }
th, td { padding: .28rem .7rem; text-align: right; overflow-wrap: normal; }
th { border-bottom: 1.5px solid var(--ink); vertical-align: bottom; }
td { white-space: nowrap; }
tr > :first-child { text-align: left; }
tbody tr:nth-child(even) { background: var(--wash); }
td small { display: inline-block; min-width: 3.2em; }
pre { margin: 0; padding: .8rem 1rem; border-radius: .5rem; background: var(--wash); font-size: .85rem;
  white-space: pre-wrap; user-select: all; }
dl { display: grid; grid-template-columns: max-content 1fr; gap: .15rem 1.25rem; font-size: .85rem; }
dd { margin: 0; }
"""


def chart_file(section: Section, chart: Chart) -> str:
    return f"{section.name}-{chart.kind}"


def render_page(sections: list[Section]) -> str:
    title = ", ".join(list(dict.fromkeys(section.title for section in sections))[:4])
    return "\n".join([
        "<!DOCTYPE html>", '<html lang="en">', '<head><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>contend: {escape(title)}</title>", f"<style>{_CSS}</style></head>",
        "<body><main>", "<h1>contend report</h1>", _contents(sections) if len(sections) > 1 else "",
        *map(_section, sections), "</main></body></html>", ""])


def _contents(sections: list[Section]) -> str:
    items = (f'<li><a href="#{section.name}">{escape(section.title)}</a> '
             f"<span>{escape(section.conditions)}</span></li>" for section in sections)
    return f"<nav><ol>{''.join(items)}</ol></nav>"


def _section(section: Section) -> str:
    badge = ' <span class="badge">simulated</span>' if section.simulated else ""
    charts = [_chart(section, chart) for chart in section.charts]
    notes = "".join(f"<li>{escape(note)}</li>" for note in section.notes)
    facts = "".join(f"<dt>{escape(key)}</dt><dd>{escape(fact)}</dd>" for key, fact in section.facts.items())
    return "\n".join([
        f'<section id="{section.name}">', f"<h2>{escape(section.title)}{badge}</h2>",
        f'<p class="conditions">{escape(section.conditions)}</p>',
        f'<p class="finding">{escape(section.finding)}</p>', f"<ul>{notes}</ul>" if notes else "",
        # The two charts that make the argument, then its figures, then the charts that explain it.
        *charts[:2], *map(_table, section.tables), *charts[2:],
        "<h3>To repeat it</h3>",
        f"<pre>{escape(section.command, quote=False)}</pre>" if section.command
        else "<p>The file records no command.</p>",
        f"<dl>{facts}</dl>", "</section>"])


def _chart(section: Section, chart: Chart) -> str:
    # As an image, a chart's ids and styles cannot clash with those of another.
    source = "data:image/svg+xml;base64," + base64.b64encode(chart.svg).decode()
    return (f'<figure><img alt="Chart of {escape(chart.title)}; {escape(section.conditions)}" src="{source}">'
            f"<figcaption>{chart_file(section, chart)}.svg, .png</figcaption></figure>")


def _table(table: Table) -> str:
    header = "".join(f'<th scope="col">{escape(name)}</th>' for name in table.header)
    rows = "\n".join(f"<tr>{''.join(map(_cell, row))}</tr>" for row in table.rows)
    return (f'<figure><figcaption>{escape(table.caption)}</figcaption><div class="scroll"><table>\n'
            f"<thead><tr>{header}</tr></thead><tbody>\n{rows}\n</tbody></table></div></figure>")


def _cell(cell: Cell) -> str:
    text = f"<b>{escape(cell.text)}</b>" if cell.strong else escape(cell.text)
    return f"<td>{text} <small>{escape(cell.aside)}</small></td>" if cell.aside else f"<td>{text}</td>"
