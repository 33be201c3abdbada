"""usage: generate_docs.py CONTEND [--check]: rewrites or checks the generated parts of docs/."""
from __future__ import annotations

import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

DOCS = Path(__file__).resolve().parents[1] / "docs"


def schema_entry(parameter: dict[str, Any]) -> str:
    limits = parameter["schema"]
    entry = {
        "description": parameter["meaning"],
        "$ref": "#/$defs/figure",
        **limits, "properties": {
            "value": limits
        }
    }
    return f'        "{parameter["name"]}": {json.dumps(entry)}'


def with_block(path: Path, before: str, after: str, block: str) -> str:
    return re.sub(f"({before}).*?({after})", lambda found: found[1] + block + found[2], path.read_text(),
                  count=1, flags=re.S)


def generated(contend: str) -> dict[Path, str]:
    parameters = json.loads(subprocess.check_output([contend, "list", "figures", "--format",
                                                     "json"]))["figures"]
    rows = [f"| `{item['name']}` | {item['range']} | {item['meaning']} |" for item in parameters]
    manual, schema = DOCS / "machines.md", DOCS / "schemas/machine.schema.json"
    return {manual: with_block(manual, r"\| range \| meaning \|\n[-|]+\n", r"\n\n", "\n".join(rows)),
            schema: with_block(schema, r'\n      "properties": \{\n', r"\n      \}",
                               ",\n".join(map(schema_entry, parameters)))}


if __name__ == "__main__":
    for file, text in generated(sys.argv[1]).items():
        if sys.argv[2:] != ["--check"]:
            file.write_text(text)
        elif file.read_text() != text:
            sys.exit(f"{file} is out of date; run scripts/generate_docs.py build/contend")
