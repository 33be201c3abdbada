"""usage: check_includes.py [ROOT]: fails if an include breaks the order of parts in src/CMakeLists.txt.

It also fails if a file includes too little of fmt for that library's newer versions.
"""
from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from pathlib import Path


def read_parts(root: Path) -> dict[str, set[str]]:
    """For each part, the parts that it may include. Each is declared after those that it uses."""
    allowed = {"contend": {"contend"}}
    declarations = re.findall(r"^contend_(?:part|machine|engine)\((\S+)(?: USES)?([^A-Z)]*)",
                              (root / "src/CMakeLists.txt").read_text(), re.M)
    for part, uses in declarations:
        allowed[part] = {part, "contend"}.union(*(allowed[used] for used in uses.split()))
    return allowed


def faults(root: Path) -> Iterator[str]:
    allowed = read_parts(root)

    def part_of(path: str) -> str | None:
        enclosing = [part for part in allowed if path.startswith(part + "/")]
        return max(enclosing, key=len) if enclosing else None

    for file in sorted(file for folder in ("src/*", "variants", "workloads")
                       for file in root.glob(f"{folder}/**/*.[ch]pp")):
        name = file.relative_to(root).as_posix()
        part = part_of(name.removeprefix("src/")) if name.startswith("src/") else "engine"
        if part is None:
            yield f"{name}: its folder is no part; add it to src/CMakeLists.txt"
            continue
        text = file.read_text()
        if "<fmt/core.h>" in text:
            yield f"{name}: include <fmt/format.h>, because <fmt/core.h> lacks fmt::format in fmt 12"
        if "fmt::join" in text and "<fmt/ranges.h>" not in text:
            yield f"{name}: include <fmt/ranges.h>, which has fmt::join from fmt 11 on"
        for number, line in enumerate(text.splitlines(), 1):
            included = re.match(r'\s*#\s*include\s*["<](?:\.\./)*(?:src/)?([\w/]+)', line)
            used = part_of(included[1]) if included else None
            if used and used not in allowed[part]:
                yield f"{name}:{number}: {part} may not depend on {used}"


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1])) or 0)
