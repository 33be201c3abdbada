"""What the page says of each document: its finding, charts, tables, and how to repeat it."""
from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePath

from . import findings, tables
from .canvas import Chart, house_style
from .documents import Document, Profile, ReproducedTable, Reproduction
from .palette import Palette
from .plotter import drawn_columns
from .profile_charts import profile_charts
from .result import Provenance, Result
from .result_charts import reproduction_charts, result_charts
from .wording import conditions_of, counted


@dataclass
class Section:
    name: str  # the start of its charts' file names, and its anchor
    title: str
    conditions: str
    simulated: bool
    finding: str
    command: str
    charts: list[Chart] = field(default_factory=list)
    tables: list[tables.Table] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    facts: dict[str, str] = field(default_factory=dict)


def make_sections(documents: list[Document]) -> list[Section]:
    palette = Palette(variants for document in documents for variants in _variants_by_chart(document))
    sections = []
    with house_style():
        for document in documents:
            if isinstance(document, Result):
                sections.append(_result_section(document, palette))
            elif isinstance(document, Profile):
                sections.append(_profile_section(document, palette))
            else:
                sections.extend(_reproduction_sections(document, palette))
    return sections


def _variants_by_chart(document: Document) -> list[list[str]]:
    if isinstance(document, Profile):
        return [[run.variant for run in document.runs]]
    results = [document] if isinstance(document, Result) else [table.simulated for table in document.tables]
    return [[column.variant for column in drawn_columns(result)] for result in results]


def _section(provenance: Provenance, finding: str) -> Section:
    path = PurePath(provenance.file)
    settings = " ".join(f"{key}={value}" for key, value in provenance.settings.items())
    facts = {"file": path.name, **provenance.facts, **({"settings": settings} if settings else {})}
    return Section(path.stem, provenance.experiment or path.stem, conditions_of(provenance),
                   provenance.simulated, finding, provenance.command, facts=facts)


def _result_section(result: Result, palette: Palette) -> Section:
    section = _section(result.provenance, findings.of_result(result))
    section.charts = list(result_charts(result, palette))
    section.tables = tables.result_tables(result)
    section.facts.update({f"{build.name} {key}": flags
                          for build in result.builds for key, flags in build.flags.items()})
    section.notes = result.notes
    return section


def _profile_section(profile: Profile, palette: Palette) -> Section:
    section = _section(profile.provenance, findings.of_profile(profile))
    section.title += ": profile"
    section.charts = list(profile_charts(profile, palette))
    section.tables = [tables.time_table(profile)]
    section.tables += [tables.lock_table(profile, run) for run in profile.runs if run.locks]
    section.notes = [f"{run.variant}, {counted(run.clients, 'client')}: {said}"
                     for run in profile.runs if (said := run.failure or " ".join(run.findings))]
    return section


def _reproduction_sections(reproduction: Reproduction, palette: Palette) -> Iterator[Section]:
    if len(reproduction.tables) > 1:
        yield Section(PurePath(reproduction.file).stem, "Published tables, simulated",
                      counted(len(reproduction.tables), "table"), True,
                      findings.of_reproduction(reproduction.tables), reproduction.command,
                      tables=[tables.errors_table(reproduction)])
    for table in reproduction.tables:
        yield _table_section(table, reproduction.command, palette)


def _table_section(table: ReproducedTable, command: str, palette: Palette) -> Section:
    section = _section(table.simulated.provenance, findings.of_reproduction([table]))
    section.name = section.title = table.name
    section.command = command
    section.charts = list(reproduction_charts(table.simulated, table.published, palette))
    section.tables = [tables.side_by_side_table(table)]
    section.notes = [f"{'Holds' if held else 'Does not hold'}: {text}" for text, held in table.conditions]
    section.notes += table.exclusions
    section.facts.update({f"published {key}": fact for key, fact in table.published.provenance.facts.items()})
    return section
