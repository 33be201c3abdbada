"""usage: check_includes.py [ROOT]: fails if an include between parts points the wrong way."""
from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# What each part may include directly. It may also include whatever those parts may.
USES: dict[str, list[str]] = {
    "support": [],
    "results": ["support"],
    "observe": ["support"],
    "machine": ["observe"],
    "engine": ["machine"],
    "variants": ["engine"],
    "workloads": ["engine"],
    "sweep": ["variants", "workloads", "results"],
    "postgres": ["sweep"],
    "micro": ["profiler"],
    "experiments": ["sweep"],
    "check": ["experiments"],
    "profiler": ["experiments"],
    "reproduce": ["experiments"],
    "calibrate": ["experiments"],
    "cli": ["check", "postgres", "micro", "profiler", "reproduce", "calibrate"],
}


def below(part: str) -> set[str]:
    return {part}.union(*map(below, USES[part]))


def faults(root: Path) -> Iterator[str]:
    folders = {folder.name: folder for folder in [*root.glob("src/*"), root / "variants", root / "workloads"]
               if folder.is_dir()}
    for part, folder in sorted(folders.items()):
        if part not in USES:
            yield f"{folder.relative_to(root)}: a new part; add it to USES in scripts/check_includes.py"
            continue
        for file in sorted(folder.rglob("*.[ch]pp")):
            for number, line in enumerate(file.read_text().splitlines(), 1):
                included = re.match(r'\s*#\s*include\s*["<](?:\.\./)*(?:src/)?(\w+)/', line)
                if included and included[1] in folders and included[1] not in below(part):
                    yield f"{file.relative_to(root)}:{number}: {part} may not depend on {included[1]}"


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1])) or 0)
