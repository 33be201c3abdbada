"""usage: generate_docs.py CONTEND [--check]: rewrites or checks the generated parts of the manual.

In a page, such a part lies between the lines `<!-- generated: NAME -->` and `<!-- end -->`.
"""
from __future__ import annotations

import json
import re
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import accuracy_tables
import figure_tables
import findings_tables
from figure_tables import ROOT

PART = re.compile(r"(<!-- generated: (.*?) -->\n).*?(<!-- end -->)", re.S)


def listed(contend: str, what: str) -> Any:
    return json.loads(subprocess.check_output([contend, "list", what, "--format", "json"]))[what]


def unfitted_machines() -> str:
    profiles = (figure_tables.read(str(file)) for file in sorted(ROOT.glob("src/catalog/machines/*.json")))
    return ", ".join(f"`{each['name']}`" for each in profiles if not each["fitted"]) + "."


def page_text(contend: str, page: Path) -> str:
    tables: dict[str, Callable[..., str]] = {
        "unfitted": unfitted_machines, "summary": accuracy_tables.summary, "errors": accuracy_tables.by_table,
        "ranges": accuracy_tables.ranges, "profiles": findings_tables.profiles,
        "gains": partial(findings_tables.gains, contend), "limits": partial(findings_tables.limits, contend),
        "native": partial(findings_tables.native_costs, contend)}

    def filled(part: re.Match[str]) -> str:
        name, *arguments = part[2].split()
        return f"{part[1]}{tables[name](*arguments)}\n{part[3]}"

    return PART.sub(filled, page.read_text())


def schema_text(schema: Path, parameters: list[dict[str, Any]]) -> str:
    def entry(parameter: dict[str, Any]) -> str:
        limits = parameter["schema"]
        rules = {"description": parameter["meaning"], "$ref": "#/$defs/figure", **limits,
                 "properties": {"value": limits}}
        return f'        "{parameter["name"]}": {json.dumps(rules)}'

    return re.sub(r'(\n      "properties": \{\n).*?(\n      \})',
                  lambda found: found[1] + ",\n".join(map(entry, parameters)) + found[2], schema.read_text(),
                  count=1, flags=re.S)


def generated(contend: str) -> dict[Path, str]:
    schema = ROOT / "docs/schemas/machine.schema.json"
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    return {schema: schema_text(schema, listed(contend, "figures")),
            **{page: page_text(contend, page) for page in pages}}


if __name__ == "__main__":
    for file, text in generated(sys.argv[1]).items():
        if sys.argv[2:] != ["--check"]:
            file.write_text(text)
        elif file.read_text() != text:
            sys.exit(f"{file} is out of date; run scripts/generate_docs.py build/contend")
