"""usage: tidy.py BUILD_FOLDER JOBS CLANG_TIDY: runs clang-tidy once on every source file of a build.

Nearly all of clang-tidy's time goes into the standard library's headers, so files with the same flags are
checked in batches. Files whose private names might clash go into different batches, and a batch that still
does not compile is split.
"""
from __future__ import annotations

import json
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
MAX_BATCH = 30
# These tell the machines apart, and the tests and the code that links none of the libraries from the rest.
SEPARATING_FLAG = re.compile(r"-DON_MACHINE=|-DGTEST_|-DFMT_|-Dcontend_guest")
PRIVATE_PART = re.compile(r"^namespace \{$.*?^\}  // namespace$", re.M | re.S)
DECLARED_NAME = re.compile(
    r"^(?!TEST|INSTANTIATE|namespace|template)\w[^=({\n]*?(\w+)(?: final)?(?: :|\[|\(| ?\{| =|;)", re.M)


def private_names(source: Path) -> set[str]:
    return set(DECLARED_NAME.findall("".join(PRIVATE_PART.findall(source.read_text())))) - {"registration"}


def batches_of(sources: list[Path]) -> list[list[Path]]:
    names = {source: private_names(source) for source in sources}
    batches: list[list[Path]] = []
    for source in sources:
        for batch in batches:
            if len(batch) < MAX_BATCH and not any(names[source] & names[other] for other in batch):
                batch.append(source)
                break
        else:
            batches.append([source])
    return batches


def sources_by_flags(build: Path) -> dict[tuple[str, ...], list[Path]]:
    """A file that is compiled for several machines is checked for the first of them.

    Files for the same machine and of the same kind are checked together, with the flags of them all.
    """
    flags_of: dict[Path, list[str]] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        if build not in Path(entry["file"]).parents:
            words = shlex.split(entry["command"].replace("-isystem ", "-isystem"))
            flags = [word for word in words if word.startswith(("-D", "-I", "-isystem", "-std"))]
            flags_of.setdefault(Path(entry["file"]), flags)
    groups: dict[frozenset[str], list[Path]] = {}
    for source, flags in flags_of.items():
        groups.setdefault(frozenset(filter(SEPARATING_FLAG.match, flags)), []).append(source)
    return {tuple(dict.fromkeys(flag for source in sources for flag in flags_of[source])): sources
            for sources in groups.values()}


def findings_in(program: str, flags: tuple[str, ...], batch: list[Path]) -> str:
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as unit:
        for number, source in enumerate(batch):
            unit.write(
                f'#undef registration\n#define registration registration{number}\n#include "{source}"\n')
        unit.flush()
        done = subprocess.run(
            [program, "--quiet", f"--config-file={ROOT}/.clang-tidy", unit.name, "--", *flags],
            capture_output=True, text=True)
    if "clang-diagnostic-error" in done.stdout and len(batch) > 1:
        middle = len(batch) // 2
        return findings_in(program, flags, batch[:middle]) + findings_in(program, flags, batch[middle:])
    return (done.stdout or done.stderr) if done.returncode != 0 else ""


def main(build: Path, jobs: int, program: str) -> str:
    work = [(flags, batch) for flags, sources in sources_by_flags(build).items()
            for batch in batches_of(sources)]
    with ThreadPoolExecutor(jobs) as pool:
        work.sort(key=lambda job: -len(job[1]))
        return "".join(pool.map(lambda job: findings_in(program, *job), work))


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), int(sys.argv[2]), sys.argv[3]) or 0)
