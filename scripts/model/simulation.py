"""Runs cells with `contend sweep`. A simulation is deterministic, so its results are kept and used again."""
import hashlib
import json
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from .machines import Json, Vector, profile
from .tables import Cell

MAX_SECONDS = 900
MB_PER_SCALE = 16
READING_SCALE = 30
# The number of branches decides how often writers meet on a row, so the scores use a table's own scale.
WRITING_SCALE = 1000
STATUS_CACHE_KB = 1024  # of pg_xact, with a large pool, up to PostgreSQL 16


def point_of(binary: Path, arguments: list[str]) -> Json:
    """Runs `contend sweep` once, and returns its first point."""
    done = subprocess.run([binary, "sweep", *arguments, "--repeats=1", "--jobs=1", "--format=json"],
                          capture_output=True, text=True, timeout=MAX_SECONDS, check=False)
    if done.returncode != 0:
        raise SystemExit(f"contend sweep {' '.join(arguments)} failed:\n{done.stdout}{done.stderr}")
    return dict(json.loads(done.stdout)["points"][0])


@dataclass(frozen=True)
class Simulator:
    binary: Path
    cache: Path
    jobs: int
    build: str  # Results are used again only for the same value.

    def sweep(self, cell: Cell, fit: Vector | None, options: list[str]) -> Json:
        """Returns the cell's point. Without a fit, the machine is the built-in one."""
        machine = json.dumps(profile(cell.machine, fit, [], set())) if fit is not None else cell.machine
        arguments = [*cell.arguments, *(f"--set={name}={value}" for name, value in cell.settings), *options]
        saved = self.cache / hashlib.sha256(json.dumps([self.build, machine, arguments]).encode()).hexdigest()
        if not saved.exists():
            with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
                file.write(machine)
                file.flush()
                name = cell.machine if fit is None else file.name
                point = point_of(self.binary, [*arguments, "--machine", name])
            work = point.get("settings", {}).get("work")
            saved.write_text(json.dumps({"tps": point["tps"], "steady": point["steady"], "work": work}))
        return dict(json.loads(saved.read_text()))

    def works(self, cells: list[Cell], fit: Vector | None) -> dict[Cell, str]:
        """The setting `work` for each anchor."""
        def solve(anchor: Cell) -> str:
            match = ["--match", f"{anchor.row}={anchor.published}"]
            return str(self.sweep(shrunk(anchor, True), fit, match)["work"])

        anchors = list(dict.fromkeys(cell.anchor for cell in cells if cell.anchor))
        with ThreadPoolExecutor(self.jobs) as pool:
            return dict(zip(anchors, pool.map(solve, anchors)))

    def predict(self, cells: list[Cell], fit: Vector | None, for_fitting: bool = False) -> dict[Cell, float]:
        """As a user would: with default runs, after matching the anchor."""
        works = self.works(cells, fit)

        def run(cell: Cell) -> float:
            options = [f"--set=work={works[cell.anchor]}"] if cell.anchor else []
            return float(self.sweep(shrunk(cell, for_fitting), fit, options)["tps"])

        with ThreadPoolExecutor(self.jobs) as pool:
            return dict(zip(cells, pool.map(run, cells)))

    def glance(self, cells: list[Cell], fit: Vector, works: dict[Cell, str]) -> list[float]:
        """Short runs on little data. They are good enough for the slope of a cell, and not for its value."""
        def run(cell: Cell) -> float:
            work = works.get(cell.anchor or cell)
            transactions = min(max(40 * cell.row, 2000), 10000) if cell.anchor else 300 if work else 5000
            transactions //= 1 + int(dict(cell.settings).get("children", 0)) // 10
            transactions //= 3 if dict(cell.settings).get("workload") == "tpcb" else 1
            options = ["--duration", f"{max(20, round(1e6 * transactions / cell.published))}us"]
            options += [f"--set=work={work}"] if work else []
            return float(self.sweep(shrunk(cell, True), fit, options)["tps"])

        with ThreadPoolExecutor(self.jobs) as pool:
            return list(pool.map(run, cells))


def shrunk(cell: Cell, even_if_it_writes: bool = False) -> Cell:
    """A large pool takes far longer to build than to run, and changes reads of data that fits by 1%."""
    settings = dict(cell.settings)
    reads = settings.get("workload") == "select-only"
    scale = READING_SCALE if reads else WRITING_SCALE
    pool = settings.get("shared_buffers", "")
    pool_mb = 1024 * int(pool.removesuffix("GB")) if pool.endswith("GB") else 0
    if (reads or even_if_it_writes) and scale < int(settings.get("scale", 0)) <= pool_mb / MB_PER_SCALE:
        if not reads:  # The same share of the lookups in pg_xact has to miss.
            settings["transaction_buffers"] = f"{STATUS_CACHE_KB * scale // int(settings['scale'])}kB"
        settings.update(scale=str(scale), shared_buffers=f"{scale * MB_PER_SCALE}MB")
    return replace(cell, settings=tuple(settings.items()))
