"""usage: tidy_units.py DATABASE FOLDER: chooses the translation units for clang-tidy, and prints their paths.

The engine, the variants and the workloads are compiled once for each machine, and one check is enough.
So a unit is taken only if it brings a source file that no unit before it has. Their commands are written to
FOLDER/compile_commands.json, since clang-tidy would run every command that it finds for a file.
"""
from __future__ import annotations

import json
import re
import sys
from pathlib import Path


def sources_of(unit: Path, build: Path) -> set[Path]:
    """The project's .cpp files in a unit. A generated unit holds them as includes, or holds only data."""
    if build not in unit.parents:
        return {unit}
    if not unit.exists():  # the build has yet to generate it
        return set()
    included = re.findall(r'^#include "(.*\.cpp)"', unit.read_text(), re.M)
    return {source for name in included for source in sources_of(Path(name), build)}


def main(database: Path, folder: Path) -> None:
    units = [(sources_of(Path(entry["file"]), database.parent), entry)
             for entry in json.loads(database.read_text())]
    seen: set[Path] = set()
    chosen = []
    # The largest go first, which also leaves the small ones to even out the end of a parallel run.
    for sources, entry in sorted(units, key=lambda unit: -len(unit[0])):
        if not sources <= seen:
            seen |= sources
            chosen.append(entry)
            print(entry["file"])
    (folder / "compile_commands.json").write_text(json.dumps(chosen))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]))
