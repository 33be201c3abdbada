"""usage: check_coverage.py BUILD_FOLDER: fails if the checker never runs some line of variants/.

It needs the target contend_with_coverage. The searches have fixed seeds and lengths, so the verdict is the
same on every host. A comment `// Not reached by the checker: <why>` excuses the line that it ends, or else
the statement, block or function that follows it.
"""
from __future__ import annotations

import json
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
EXCUSE = "// Not reached by the checker: "
SHORT_SEARCH = 300
# Only the variants with a line that is still unreached get these.
LONGER_SEARCHES = (5_000, 50_000)


class CountingContend:
    def __init__(self, build: Path) -> None:
        self._binary = build / "tests/contend_with_coverage"
        self._objects = build / "src/CMakeFiles/contend_counted_variants.dir"
        for stale in self._objects.rglob("*.gcda"):
            stale.unlink()

    def run(self, *arguments: object) -> Any:
        words = [*map(str, arguments), "--format", "json"]
        done = subprocess.run([self._binary, *words], capture_output=True, text=True)
        if done.returncode not in (0, 1):
            sys.exit(f"`contend {' '.join(words)}` ended with status {done.returncode}.\n{done.stderr}")
        return json.loads(done.stdout)

    def check(self, schedules: int, *arguments: str) -> Any:
        """One job keeps gcov's counts exact."""
        return self.run("check", *arguments, "--schedules", schedules, "--jobs", 1)

    def check_each_scenario(self, *arguments: str) -> None:
        """An unsafe variant's first finding would end a search of all its scenarios."""
        for row in self.check(1, *arguments)["searched"]:
            self.check(SHORT_SEARCH, *arguments, "--scenario", row["scenario"])

    def counts(self) -> dict[Path, Counter[int]]:
        """How often each line ran, by file and index, without the lines that only an exception would run."""
        data = sorted(self._objects.rglob("*.cpp.gcno"))
        output = subprocess.check_output(["gcov", "--json-format", "--stdout", *data], text=True)
        counts: dict[Path, Counter[int]] = defaultdict(Counter)
        for document in map(json.loads, output.splitlines()):
            for file in document["files"]:
                path = Path(document["current_working_directory"], file["file"]).resolve()
                for line in file["lines"]:
                    if line["count"] > 0 or line["unexecuted_block"]:
                        counts[path][line["line_number"] - 1] += line["count"]
        return {path: lines for path, lines in counts.items() if ROOT / "variants" in path.parents}


def excused_lines(lines: list[str], comment: int) -> range:
    """The indexes that the comment at this index covers. What follows it ends where its indentation does."""
    first = comment
    while lines[first].lstrip().startswith("//"):
        first += 1
    margin = lines[first][:-len(lines[first].lstrip())]
    end = first + 1
    while first > comment and end < len(lines) and (lines[end] in ("", margin + "}")
                                                    or lines[end].startswith(margin + " ")):
        end += 1
    return range(first, end)


def complaints_about(lines: list[str], counts: Counter[int]) -> list[str]:
    unreached = {index for index, count in counts.items() if count == 0}
    excuses = {index: excused_lines(lines, index) for index, line in enumerate(lines) if EXCUSE in line}
    return ([f"{index + 1}: no schedule reaches `{lines[index].strip()}`"
             for index in sorted(unreached.difference(*excuses.values()))]
            + [f"{index + 1}: the checker does reach this; remove the comment"
               for index, excused in excuses.items() if unreached.isdisjoint(excused)])


def complaints_by_file(counts: dict[Path, Counter[int]]) -> dict[Path, list[str]]:
    found = {file: complaints_about(file.read_text().splitlines(), counts.get(file, Counter()))
             for file in sorted(ROOT.glob("variants/*/*.[ch]pp"))}
    return {file: complaints for file, complaints in found.items() if complaints}


def main(build: Path) -> str:
    contend = CountingContend(build)
    variants = contend.run("list", "variants")["variants"]
    if contend.check(SHORT_SEARCH)["verdict"] != "ok":
        return f"`contend check --schedules {SHORT_SEARCH}` has a finding, and stopped there."
    for variant in variants:
        if variant["unsafe"]:
            contend.check_each_scenario(variant["axis"], "--variants", variant["name"])
    counts = contend.counts()
    for schedules in LONGER_SEARCHES:
        for file in complaints_by_file(counts):
            axis, name = file.parent.name, file.stem.replace("_", "-")
            is_variant = any((each["axis"], each["name"]) == (axis, name) for each in variants)
            contend.check(schedules, axis, *(["--variants", name] if is_variant else []))
            counts = contend.counts()

    lines = [count for counted in counts.values() for count in counted.values()]
    if not any(lines):
        return "gcov counted nothing. It must belong to the GCC that made the build."
    print(f"The checker ran {sum(count > 0 for count in lines)} of {len(lines)} lines of code in variants/.")
    complaints = [f"{file.relative_to(ROOT)}:{complaint}"
                  for file, found in complaints_by_file(counts).items() for complaint in found]
    return "\n".join([*complaints, f"Add a scenario, or a comment `{EXCUSE}<why>`."]) if complaints else ""


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve()) or 0)
