#!/usr/bin/env python3
"""Fails if two files define a type of one name in one namespace.

The parts are compiled apart, so no compiler sees the clash, and the linker silently gives both the same code.
"""
import re
import sys
from collections import defaultdict
from pathlib import Path
from typing import Iterator

ROOT = Path(__file__).resolve().parents[1]
DEFINITION = re.compile(r"(?:struct|class|enum class) (?:alignas\(.*?\) )?(\w+)(?: final)?(?: :[^:].*)? \{")


def types_in(path: Path) -> Iterator[str]:
    namespaces: list[str] = []
    for line in path.read_text().splitlines():
        if opened := re.fullmatch(r"namespace ?([\w:]*) \{", line):
            namespaces.append(opened[1])
        elif line.startswith("}  // namespace"):
            namespaces.pop()
        elif (found := DEFINITION.match(line)) and "" not in namespaces:
            name = "::".join([*namespaces, found[1]])
            machines = [port.parent.name for port in ROOT.glob("src/machine/*/port.hpp")]
            yield from {name.replace("ON_MACHINE", machine) for machine in machines}


def main() -> int:
    files = defaultdict(list)
    for path in sorted(path for folder in ("src", "variants", "workloads")
                       for path in ROOT.glob(f"{folder}/**/*.?pp")):
        for name in types_in(path):
            files[name].append(str(path.relative_to(ROOT)))
    # The native machine has a page store of its own, in place of the one that the others share.
    clashes = {name: where for name, where in files.items()
               if len(where) > 1 and not name.endswith("::PageStore")}
    for name, where in clashes.items():
        print(f"{name} is defined in {' and '.join(where)}; rename one", file=sys.stderr)
    return 1 if clashes else 0


if __name__ == "__main__":
    sys.exit(main())
